# Each of demo, test, bench and lint is enough on a fresh Debian 12 machine: it installs what is
# missing, builds Foothill into .venv with pip, and runs. Later builds are incremental.

PYTHON ?= python3
VENV ?= .venv
BUILD ?= build/wheel
WERROR ?= OFF
# More for pip, such as --config-settings=cmake.build-type=Debug.
PIP_FLAGS ?=

BUILD_PACKAGES := g++ cmake ninja-build ccache lld python3-venv python3-dev llvm-19-dev \
  libzstd-dev zlib1g-dev libzip-dev libsleef-dev libfmt-dev libprotozero-dev libflatbuffers-dev \
  flatbuffers-compiler libxxhash-dev nlohmann-json3-dev libcli11-dev
TEST_PACKAGES := libgtest-dev libgmock-dev pkg-config
LINT_PACKAGES := clang-format-19 clang-tidy-19

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find include src tools python tests examples $(wildcard bench) \
  -name '*.cpp' -o -name '*.h' -o -name '*.c')
BUILD_REQUIREMENTS := import tomllib; \
  print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")

# $(call install,more Debian packages,pip extras,whether to build the C++ tests)
# The build tools live in the environment: with pip's isolation their paths would change on every
# call, and each build would start again.
define install
	@scripts/install-packages $(BUILD_PACKAGES) $(1)
	@test -x "$(BIN)/pip" || { echo "Creating $(VENV)"; $(PYTHON) -m venv "$(VENV)"; }
	@"$(BIN)/python" -c '$(BUILD_REQUIREMENTS)' | xargs -d '\n' "$(BIN)/pip" install --quiet
	@echo "Building Foothill and installing it into $(VENV). The first build takes some minutes."
	@"$(BIN)/pip" install --no-build-isolation ".$(2)" --config-settings=build-dir=$(BUILD) \
	  --config-settings=cmake.define.FOOTHILL_TESTS=$(3) \
	  --config-settings=cmake.define.FOOTHILL_WERROR=$(WERROR) $(PIP_FLAGS)
endef

export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: help demo test test-torch bench models lint format
.NOTPARALLEL:

help:
	@echo "make demo    build, then run a C++ and a Python example"
	@echo "make test    build, then run the C++ and Python tests"
	@echo "make test-torch  build, then test the PyTorch back end (fetches a small PyTorch)"
	@echo "make bench   build, then compare speed with other engines (downloads a model)"
	@echo "make models  build, then check nine pretrained models (downloads them, and PyTorch)"
	@echo "make lint    check formatting, clang-tidy, ruff and mypy"
	@echo "make format  reformat the sources, with the tools that make lint installs"

demo:
	$(call install,,,OFF)
	$(CXX) $$(foothill config --cflags) examples/cpp/first_graph.cpp -o $(BUILD)/first_graph \
	  $$(foothill config --libs)
	cd $(BUILD) && ./first_graph
	"$(BIN)/python" examples/python/first_graph.py

test:
	$(call install,$(TEST_PACKAGES),[test],ON)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc)
	"$(BIN)/pytest" -q

test-torch:
	$(call install,$(TEST_PACKAGES),[test],ON)
	FOOTHILL_TEST_BUILD=$(BUILD) scripts/test-torch "$(BIN)/python" build/torch-env

# BENCH holds arguments: make bench BENCH="fused --threads 1".
# OPERATORS holds those for the comparison with NumPy and PyTorch: OPERATORS="sort pooling".
bench:
	$(call install,,[bench],OFF)
	$(CXX) -O2 -march=native $$(foothill config --cflags) bench/run_graph.cpp \
	  -o $(BUILD)/run_graph $$(foothill config --libs)
	"$(BIN)/python" bench/run.py $(BENCH)
	$(BUILD)/run_graph
	bash -c 'time $(CXX) -O2 $$(foothill config --cflags) -c bench/one_operator.cpp -o /dev/null'
	"$(BIN)/python" bench/run_acl.py
	"$(BIN)/python" bench/operators.py $(OPERATORS)
	"$(BIN)/python" bench/run_formulas.py

# MODELS picks some: make models MODELS="resnet-50 bert".
models:
	$(call install,,[models],OFF)
	"$(BIN)/python" scripts/models/check.py $(MODELS)

# clang-tidy needs the build's generated headers, and mypy the packages that bench/ imports.
LINT_EXTRAS := [lint,bench]
lint:
	$(call install,$(TEST_PACKAGES) $(LINT_PACKAGES),$(LINT_EXTRAS),ON)
	@echo clang-format-19 --dry-run; clang-format-19 --dry-run --Werror $(CPP_FILES)
	"$(BIN)/ruff" format --check .
	"$(BIN)/ruff" check .
	"$(BIN)/mypy" python examples scripts $(wildcard bench)
	"$(BIN)/python" scripts/tidy.py $(BUILD)

format:
	@clang-format-19 -i $(CPP_FILES)
	"$(BIN)/ruff" check --select I --fix .
	"$(BIN)/ruff" format .

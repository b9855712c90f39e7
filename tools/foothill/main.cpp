// The command line. CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "api/extensions.h"
#include "commands.h"
#include "common/usage.h"

namespace foothill::tool {
namespace {

constexpr int kMaxThreads = 1024;

constexpr const char* kFooter = R"(Examples:
  foothill inspect model.onnx
  foothill run model.onnx image.npy --output results.npz
  foothill bench model.om

Each subcommand has its own --help. The exit status is 0 on success, 1 on failure, and 2 for a
wrong command line.)";

constexpr const char* kRunFooter = R"(Examples:
  foothill run model.onnx                        # on random inputs
  foothill run model.onnx image.npy -o logits.npy
  foothill run model.om inputs.npz -o outputs.npz
  foothill run model.om ids=ids.bin --shape ids:1,16 --random --json)";

constexpr const char* kBenchFooter = R"(Examples:
  foothill bench model.onnx --dim batch=8 --threads 4
  foothill bench model.om inputs.npz --runs 100 --json)";

constexpr const char* kOpsFooter = R"(Examples:
  foothill ops SoftmaxV2
  foothill ops --search "pool 3d"
  foothill ops --html > operators.html)";

struct Arguments {
  OpsQuery query;
  std::vector<ConfigItem> items;
  Job job;
  Timing timing;
  std::string header;
  std::string output;
  bool as_json = false;
};

void add_config(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("config", "Print how to build against Foothill");
  const auto add_item = [&](const char* flag, ConfigItem item, const char* help) {
    command.add_flag_callback(flag, [&given, item] { given.items.push_back(item); }, help);
  };
  add_item("--cflags", ConfigItem::kCflags, "The compiler's flags");
  add_item("--libs", ConfigItem::kLibs, "The linker's flags, with the run path");
  add_item("--prefix", ConfigItem::kPrefix, "The root of the install tree");
  command.footer("Example:\n  c++ $(foothill config --cflags) main.cpp $(foothill config --libs)");
  command.require_option(1, 0)->callback([&] { std::cout << config(given.items); });
}

void add_ops(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("ops", "List the operators, or describe some");
  OpsQuery& query = given.query;
  command.add_option("names", query.names, "Operators to describe in full");
  command.add_option("--search", query.words, "Only those whose entry has all these words")
      ->type_name("WORDS");
  CLI::Option* const json = command.add_flag("--json", given.as_json, "Print a JSON list");
  command.add_flag("--html", query.as_html, "Print a web page with a search box")->excludes(json);
  command.footer(kOpsFooter);
  command.callback([&] { std::cout << ops(given.query, given.as_json); });
}

void add_gen_es(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("gen-es", "Write the Python module for REG_OP prototypes");
  command.add_option("header", given.header, "A C++ header")->required();
  command.add_option("-o,--output", given.output, "The .py file. By default it is printed");
  command.footer("Example:\n  foothill gen-es my_ops.h -o es_my_ops.py");
  command.callback([&] { std::cout << gen_es(given.header, given.output); });
}

void add_op_libraries(CLI::App& command) {
  const auto load = [](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) api::load_op_library(path);
  };
  command
      .add_option_function<std::vector<std::string>>("--op-library", load,
                                                     "A library of your own operators and passes")
      ->type_name("FILE.so")
      ->allow_extra_args(false);
}

void add_model(CLI::App& command, Arguments& given) {
  add_op_libraries(command);
  command.add_option("model", given.job.model, "An .onnx or .om file")->required();
  command.add_flag("--json", given.as_json, "Print a JSON object");
}

void add_job(CLI::App& command, Arguments& given) {
  Job& job = given.job;
  add_model(command, given);
  command.add_option("inputs,-i,--input", job.inputs, "Files: .npy, .npz or raw .bin")
      ->type_name("[NAME=]FILE");
  command.add_flag("--random", job.random, "Make up the inputs that no file gives");
  command.add_option("--shape", job.shapes, "The shape of a raw or random input")
      ->type_name("NAME:1,3,8")
      ->allow_extra_args(false);
  command.add_option("--dim", job.dims, "The size of a named dimension")
      ->type_name("NAME=SIZE")
      ->allow_extra_args(false);
  command.add_option("--seed", job.seed, "For random inputs")->capture_default_str();
  command.add_option("--threads", job.threads, "0 takes FOOTHILL_THREADS, or else every core")
      ->check(CLI::Range(0, kMaxThreads));
  command.add_option("--precision", job.precision, "Multiply float32 matrices in bfloat16")
      ->type_name("bf16");
}

void add_inspect(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("inspect", "Describe a model");
  add_model(command, given);
  command.footer("Example:\n  foothill inspect model.onnx");
  command.callback([&] { std::cout << inspect(given.job.model, given.as_json); });
}

void add_run(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("run", "Run a model once");
  add_job(command, given);
  command.add_option("-o,--output", given.output, "An .npz, a folder/, or one .npy or .bin");
  command.footer(kRunFooter);
  command.callback([&] { std::cout << run(given.job, given.output, given.as_json); });
}

void add_bench(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("bench", "Time a model");
  Timing& timing = given.timing;
  add_job(command, given);
  command.add_option("--warmup", timing.warmup, "Runs that are not timed")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  CLI::Option* const seconds = command.add_option("--seconds", timing.seconds, "How long to run")
                                   ->check(CLI::PositiveNumber)
                                   ->capture_default_str();
  command.add_option("--runs", timing.runs, "How many runs to time")
      ->check(CLI::PositiveNumber)
      ->excludes(seconds);
  command.footer(kBenchFooter);
  command.callback([&] { std::cout << bench(given.job, given.timing, given.as_json); });
}

}  // namespace
}  // namespace foothill::tool

int main(int argc, char** argv) try {
  using namespace foothill::tool;
  CLI::App app("Foothill: a graph compiler and runtime with Graph Engine's interface", "foothill");
  app.set_version_flag("--version", FOOTHILL_VERSION);
  app.require_subcommand(1);
  Arguments given;
  for (const auto add : {add_run, add_bench, add_inspect, add_ops, add_gen_es, add_config}) {
    add(app, given);
  }
  app.footer(kFooter);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
} catch (const std::exception& error) {
  using namespace foothill::tool;
  std::cerr << "foothill: " << error.what() << '\n';
  return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitUsage : kExitFailure;
}

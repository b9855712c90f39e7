#!/usr/bin/env bash
# Installs the project, moves the tree, and builds clients in the ways that programs for CANN do.
set -euo pipefail
cmake=$1 cc=$2 cxx=$3 programs=$4 build=$5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
scratch=$(pwd -P)
export FOOTHILL_CACHE_DIR=$scratch/cache
unset LD_LIBRARY_PATH

"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
root=$scratch/toolkit
mv first "$root"

echo "The tree has no links, and holds the library once"
[ -z "$(find "$root" -type l)" ]
[ "$(find "$root" -name '*.so' -size +300k)" = "$root/lib64/libfoothill.so" ]
grep -Eqx 'version=([^.]+\.){3}[^.]+' "$root"/*-linux/ascend_toolkit_install.info

echo "The forwarder has every public symbol"
public_symbols() {
  nm -DC --defined-only "$root/lib64/$1" | grep -v ' W \|foothill::' | cut -d' ' -f3- | sort
}
diff <(public_symbols libfoothill.so) <(public_symbols libfoothill_forwarder.so)

echo "set_env.sh finds the tree, from bash and from sh"
show='echo "$ASCEND_TOOLKIT_HOME $DDK_PATH $NPU_HOST_LIB $(command -v atc) $LD_LIBRARY_PATH"'
expected="$root $root $root/runtime/lib64/stub $root/bin/atc $root/lib64"
[ "$(bash -euc ". toolkit/set_env.sh; $show")" = "$expected" ]
[ "$(PATH=$root/bin:$PATH sh -euc ". toolkit/set_env.sh; $show")" = "$expected" ]

echo "Each of ACL's headers is C"
strict=(-pedantic -Wall -Wextra -Werror)
find "$root/include/acl" -name '*.h' | while read -r header; do
  "$cc" -std=c99 "${strict[@]}" -Wstrict-prototypes -fsyntax-only -include "$header" -x c /dev/null
done

echo "Each include folder has the whole tree, and they can be mixed"
for folder in acllib atc compiler runtime; do
  diff <(cd "$root/include" && find . | sort) <(cd "$root/$folder/include" && find . | sort)
  printf '#include "%s"\n' acl/acl.h acl/ops/acl_dvpp.h "$root/include/acl/acl.h" |
    "$cc" -I"$root/$folder/include" -fsyntax-only -x c -
done

"$cc" -std=c99 "${strict[@]}" -I"$root/runtime/include" -c "$programs/acl_client.c"
"$cxx" -std=c++11 "${strict[@]}" -D_GLIBCXX_USE_CXX11_ABI=0 -I"$root/opp/built-in/op_proto/inc" \
  -I"$root"/compiler/include{,/graph,/ge,/parser} -c "$programs/save_model.cpp"

# Takes an object, a folder and libraries. The program runs with only that folder as its run path,
# and with no run path but lib64 in the environment.
link_and_run() {
  echo "$*"
  local flags=("$1" -L"$root/$2" "${@:3}")
  "$cxx" "${flags[@]}" -Wl,-rpath,"$root/$2" -o client
  ./client
  "$cxx" "${flags[@]}" -o client
  LD_LIBRARY_PATH=$root/lib64 ./client
}
link_and_run save_model.o compiler/lib64/stub -lgraph -lge_compiler -lfmk_parser
link_and_run save_model.o compiler/lib64 -lge_runner -no-pie
link_and_run save_model.o atc/lib64 -lascendcl -lge_compiler
link_and_run save_model.o lib64 -lascendcl -lacl_op_compiler -lfmk_onnx_parser
link_and_run save_model.o lib64 -lgraph -lge_runner -lascendcl -lnnopbase -lopapi -lhccl
link_and_run save_model.o lib64 -lopsproto -lgraph_base
link_and_run acl_client.o runtime/lib64/stub -lascendcl -lacl_dvpp -lacl_cblas
link_and_run acl_client.o acllib/lib64 -lascendcl
link_and_run acl_client.o "opp/built-in/op_proto/lib/linux/$(uname -m)" -lopsproto

echo "Some names can be opened at run time"
"$cc" -x c - -o open <<'PROGRAM'
#include <dlfcn.h>
#include <stddef.h>
int main(int count, char** words) {
  void* library = dlopen(words[1], RTLD_NOW);
  size_t (*size_of)(int) = library ? dlsym(library, "aclDataTypeSize") : NULL;
  return size_of && size_of(0) == 4 && dlclose(library) == 0 ? 0 : 1;
}
PROGRAM
LD_LIBRARY_PATH=$root/lib64 ./open libge_runner.so
./open "$root/runtime/lib64/libascendcl.so"

echo "pkg-config and CMake find the tree"
(
  . "$root/set_env.sh"
  "$cc" "$programs/acl_client.c" $(pkg-config --cflags --libs foothill) -o with_pkg_config
  unset LD_LIBRARY_PATH
  CC=$cc "$cmake" -S "$programs/package" -B package -G Ninja >/dev/null
  "$cmake" --build package
)
./with_pkg_config
package/with_package
package/with_paths
./open package/libmiddle.so

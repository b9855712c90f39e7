#!/usr/bin/env bash
# Installs the project, moves the tree, and builds clients against it as a user would.
set -euo pipefail
cmake=$1 cxx=$2 source=$3 build=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
scratch=$(pwd -P)
export FOOTHILL_CACHE_DIR=$scratch/cache

"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved here"
mv first "$prefix"
PATH=$prefix/bin:$PATH
[ "$(foothill config --prefix)" = "$prefix" ]
foothill ops --json >ops.json
grep -q '"name": "Data"' ops.json

strict=(-std=c++11 -pedantic -Wall -Wextra -Werror)
eval "cflags=($(foothill config --cflags)) libs=($(foothill config --libs))"

echo "Each header compiles by itself, with no flags"
find "$prefix/include" -name '*.h' | while read -r header; do
  "$cxx" "${strict[@]}" -fsyntax-only -include "$header" -x c++ /dev/null
done

echo "The example runs"
"$cxx" "${strict[@]}" "${cflags[@]}" "$source/examples/cpp/first_graph.cpp" "${libs[@]}" -o example
./example

echo "The example of expressions runs, with the old string ABI too"
"$cxx" "${strict[@]}" -D_GLIBCXX_USE_CXX11_ABI=0 "${cflags[@]}" \
  "$source/examples/cpp/expressions.cpp" "${libs[@]}" -o expressions
./expressions

for abi in 0 1; do
  echo "A client with _GLIBCXX_USE_CXX11_ABI=$abi runs"
  "$cxx" "${strict[@]}" -D_GLIBCXX_USE_CXX11_ABI=$abi "${cflags[@]}" \
    "$source/tests/cpp/api/programs/old_client.cpp" "${libs[@]}" -o old_client
  ./old_client
done

echo "No std::string is exported from namespace ge"
nm -DC --defined-only "$prefix/lib64/libfoothill.so" | grep ' T ge::' >symbols
if grep 'basic_string\|cxx11' symbols; then exit 1; fi

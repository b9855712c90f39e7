// GE's string options, and what they do to a graph. docs/options.md lists the keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/options.h"
#include "graph/graph.h"

namespace foothill::api {

using Options = std::map<std::string, std::string>;

// `base` with `overrides` on top. Keys come out in their usual spelling, so that two spellings of
// one option override each other.
Options merge_options(const Options& base, const Options& overrides);

// Fails on a value that does not parse, and on an option that would change results but that is not
// implemented. Returns the keys that it has never heard of: the caller warns or fails.
graph::Strings check_options(const Options& options);
// The same, but fails on the first of those keys.
void check_all_known(const Options& options);
// The same, with a warning for each of those keys.
graph::Strings check_and_warn(const Options& options);
// The same, but fails with `fix` on an option that would have an effect.
void check_have_no_effect(const Options& options, const std::string& fix);

// Applies the options that change a graph's inputs and outputs: shapes, ranges, gears, float16
// inputs, image preprocessing, the choice of outputs and their types.
graph::Graph apply_options(graph::Graph graph, const Options& options);

// Reads "foothill.threads" and "foothill.precision".
CompileOptions compile_options(const Options& options);

// The sizes that a model was built for. Models here run at any size; gears are kept for the
// clients that ask for them.
struct Gears {
  enum class Kind : uint8_t { kNone, kBatch, kImageSize, kDims };
  Kind kind = Kind::kNone;
  std::vector<Ints> sizes;  // For each gear: {batch}, {height, width}, or one size for each -1.
};
Gears gears_of(const Options& options);

}  // namespace foothill::api

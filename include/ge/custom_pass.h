// Your own passes over graphs. They run, in the order registered, on every graph that is added to a
// session, built or loaded. One with the name of another takes its place. See docs/passes.md.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "es_builder.h"

namespace ge {

// What a pattern has found.
struct PatternMatch {
  NamedAttrs attributes;  // The free ones.
  std::map<size_t, Tensor>
      constants;  // Those of the inputs that are constants. They are read-only.
};

using Pattern = std::function<es::Values(const es::Values& inputs)>;
// Gives a value for each of the pattern's, or none to leave this match alone.
using Replacement = std::function<es::Values(const es::Values& inputs, const PatternMatch& match)>;

// `pattern` is called at once, with `input_count` values that stand for anything. Its attributes
// must equal the graph's, except for the free ones.
graphStatus RegisterPatternPass(StringRef name, size_t input_count, const Pattern& pattern,
                                const Replacement& replacement,
                                const std::vector<AscendString>& free_attributes = {}) noexcept;

// `edit` changes a copy of the graph, through GNode, or assigns another graph to it.
graphStatus RegisterGraphPass(StringRef name,
                              const std::function<graphStatus(Graph& graph)>& edit) noexcept;

graphStatus RemovePass(StringRef name) noexcept;

}  // namespace ge

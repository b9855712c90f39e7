// Compares a pattern with the nodes around one node of a graph.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "graph/pattern.h"

namespace foothill::graph {

// Who makes and who uses each value. The graph must outlive it, unchanged.
class GraphIndex {
 public:
  explicit GraphIndex(const Graph& graph);

  struct Source {
    const Node* node = nullptr;  // Null for an input, a constant or an outer value.
    size_t position = 0;
  };
  Source source(const std::string& value) const;
  // Absent unless the value is a constant, in any of its spellings.
  Tensor literal(const std::string& value) const;
  int64_t uses(const std::string& value) const;
  bool has_control_edge(const Node& node) const;
  bool defines(const std::string& value) const { return values_.contains(value); }

 private:
  struct Entry {
    Source source;
    const Tensor* literal = nullptr;
    int64_t uses = 0;
  };
  Entry find(const std::string& value) const;

  std::unordered_map<std::string, Entry> values_;
  std::unordered_set<std::string> awaited_;
};

struct Occurrence {
  std::map<std::string, std::string> values;  // From the pattern's names to the graph's.
  std::map<const Node*, const Node*> nodes;   // Likewise.
  std::set<const Node*> replaced;             // With the constants that only these need.
  Attributes free_attributes;
};

// Where the pattern ends in `root`, and has none of the nodes that are `gone`.
std::optional<Occurrence> find_occurrence(const Rewrite& rewrite, const GraphIndex& pattern,
                                          const GraphIndex& graph, const Node& root,
                                          const std::unordered_set<const Node*>& gone);

}  // namespace foothill::graph

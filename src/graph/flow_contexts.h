// Where the nodes of a graph with Switch and Enter run: in which loops, and on which side of which
// predicates. The contexts form a tree.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "graph/graph.h"

namespace foothill::graph {

struct FlowContext {
  enum class Kind : uint8_t { kFrame, kFalse, kTrue };

  const FlowContext* parent = nullptr;  // Null for the graph itself.
  Kind kind = Kind::kFrame;
  std::string key;  // The name of the frame, or of the predicate's first source.
  int depth = 0;

  bool is_branch() const { return kind != Kind::kFrame; }
  // True if this is `other` or lies in it.
  bool is_within(const FlowContext& other) const;
  // True if `other` runs whenever this does.
  bool implies(const FlowContext& other) const;
};

class FlowContexts {
 public:
  const FlowContext* root() const { return &root_; }
  const FlowContext* child(const FlowContext* parent, FlowContext::Kind kind,
                           const std::string& key);
  // The other side of a branch.
  const FlowContext* opposite(const FlowContext* branch);

 private:
  FlowContext root_;
  std::map<std::tuple<const FlowContext*, FlowContext::Kind, std::string>, FlowContext> children_;
};

// A choice between the two sides of a predicate, made into an output of an If.
inline constexpr std::string_view kJoin = "Join";

struct PlacedNode {
  Node node;
  // For a Join, whose inputs are the false and then the true side, either of the two.
  const FlowContext* context;
};

struct FlowLoop {
  struct Carried {
    std::string initial;  // Outside the loop.
    std::string current;  // An input of the body.
    std::string next;     // An output of the body.
    std::string last;     // An output of the loop.
  };
  std::string predicate;
  std::vector<Carried> carried;
};

// A graph's nodes, without Merge and with no cycle.
struct PlacedGraph {
  FlowContexts contexts;
  std::vector<PlacedNode> nodes;
  std::map<const FlowContext*, std::string> predicates;  // For each branch.
  std::map<const FlowContext*, FlowLoop> loops;
};

// Moves the nodes of `graph` into `placed`, and may add constants and change outputs.
void place_nodes(Graph& graph, PlacedGraph& placed, int64_t& names_made);

}  // namespace foothill::graph

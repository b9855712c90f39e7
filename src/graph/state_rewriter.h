// Rewrites one graph or subgraph for `purify`. Each use of a Variable becomes a use of the value
// that it holds at that point, and each update makes a new value.
#pragma once

#include <memory>

#include "graph/op_def.h"
#include "graph/state_scope.h"

namespace foothill::graph {

class StateRewriter {
 public:
  StateRewriter(StateTable& table, StateScope* outer, StateScope::Kind kind, const Graph& source);

  StateScope& scope() { return scope_; }
  // Leaves the new nodes in the scope.
  void run();
  // The Variable that `value` is, or is an Identity of.
  std::optional<size_t> variable_behind(const std::string& value) const;

 private:
  void rewrite(Node node, const OpDef& def);
  void pass_references_on(Node& node);
  void store_updates(Node& node, const OpDef& def, std::vector<Strings> ports);
  void save(const Strings& values);

  const Graph& source_;
  StateScope scope_;
  std::unordered_map<std::string, size_t> copies_;
};

// For If, While and the like. Adds the new node to `scope`.
void rewrite_control_flow(StateScope& scope, Node node, const OpDef& def);

// Gives the node these values at each port.
void set_inputs(Node& node, const OpDef& def, const std::vector<Strings>& ports);

}  // namespace foothill::graph

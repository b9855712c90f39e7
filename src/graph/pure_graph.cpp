#include "graph/pure_graph.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/arguments.h"
#include "graph/edges.h"
#include "graph/registry.h"
#include "graph/rewriting.h"
#include "graph/state_rewriter.h"
#include "graph/structured_flow.h"

namespace foothill::graph {
namespace {

// Null for a user's operator that has its body.
OpDefPtr definition(const Node& node) {
  return node.body ? nullptr : find_op(node.domain, node.type, node.version);
}

bool is_variable(const Node& node) { return is_ge(node, "Variable") || is_ge(node, "VarHandleOp"); }

bool updates_an_input(const Node& node) {
  const OpDefPtr def = definition(node);
  return def && std::ranges::any_of(def->inputs, &PortDef::updated);
}

bool has_updating_subgraph(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    const auto* subgraph = std::get_if<GraphPtr>(&attribute.second);
    return subgraph != nullptr && *subgraph != nullptr && has_node(**subgraph, updates_an_input);
  });
}

// For each updated input, where the new value of its first element is among the results.
std::vector<size_t> result_positions(const Node& node, const OpDef& def,
                                     const std::vector<Strings>& ports) {
  std::vector<size_t> positions(ports.size(), SIZE_MAX);
  size_t next = 0;
  for (const PortDef& output : def.outputs) {
    const size_t port =
        std::ranges::find(def.inputs, output.name, &PortDef::name) - def.inputs.begin();
    if (port < ports.size()) positions[port] = next;
    if (output.kind != PortKind::kDynamic) {
      ++next;
    } else {
      next +=
          port < ports.size() ? ports[port].size() : node.outputs.size() + 1 - def.outputs.size();
    }
  }
  for (size_t port = 0; port < ports.size(); ++port) {
    if (!def.inputs[port].updated || positions[port] != SIZE_MAX) continue;
    positions[port] = std::exchange(next, next + ports[port].size());
  }
  return positions;
}

bool has_fixed_shape(const TensorSpec& spec) {
  return std::ranges::none_of(spec.sizes(), [](int64_t size) { return size < 0; });
}

// True if the node can do without a value in the Variable that is its input.
bool needs_only_declaration(const Node& node, const TensorSpec& spec) {
  const auto is_one = [&](const char* type) { return is_ge(node, type); };
  return is_one("ConstLike") ||
         (has_fixed_shape(spec) &&
          std::ranges::any_of(std::array{"Shape", "Size", "Rank", "ZerosLike", "OnesLike"},
                              is_one));
}

}  // namespace

void set_inputs(Node& node, const OpDef& def, const std::vector<Strings>& ports) {
  node.inputs.clear();
  for (size_t i = 0; i < ports.size(); ++i) {
    for (const std::string& value : ports[i]) node.inputs.push_back({def.inputs[i].name, value});
  }
}

StateRewriter::StateRewriter(StateTable& table, StateScope* outer, StateScope::Kind kind,
                             const Graph& source)
    : source_(source), scope_(table, outer, kind, source) {}

void StateRewriter::run() {
  const Strings outer = scope_.is_root() ? Strings() : captured_values(source_);
  std::vector<bool> updates;
  for (const Node& node : source_.nodes) {
    updates.push_back(updates_an_input(node) || has_updating_subgraph(node));
  }
  const Edges edges = find_edges(source_, outer);
  std::vector<UpdateSet> before(source_.nodes.size());
  size_t update = 0;
  // With the updates last, a read seldom has to look past one that it does not wait for.
  for (const size_t position : sorted_nodes(source_, outer, updates)) {
    Node node = source_.nodes[position];
    UpdateSet seen = std::move(before[position]);
    const bool sees_all = updates[position] && !updates_an_input(node);
    scope_.start_node(update, sees_all ? nullptr : &seen);
    node.control_inputs.clear();  // The order of the nodes now says the same.
    const OpDefPtr def = node.body ? std::make_shared<const OpDef>() : definition(node);
    at_node(source_.nodes[position], [&] { rewrite(std::move(node), *def); });
    if (updates[position]) seen.add(update++);
    for (const size_t consumer : edges[position]) before[consumer].add(seen);
  }
  scope_.start_node(update, nullptr);
}

std::optional<size_t> StateRewriter::variable_behind(const std::string& value) const {
  if (const std::optional<Reference> target = scope_.reference(value)) return target->variable;
  const auto found = copies_.find(value);
  return found != copies_.end() ? std::optional(found->second) : std::nullopt;
}

void StateRewriter::rewrite(Node node, const OpDef& def) {
  if (!def.subgraphs.empty()) return rewrite_control_flow(scope_, std::move(node), def);
  const std::vector<Strings> ports = node.body ? std::vector<Strings>() : match_inputs(node, def);
  if (is_variable(node)) {
    const Reference target = scope_.table().declare(node);
    for (const std::string& output : node.outputs) {
      if (!output.empty()) scope_.bind(output, target);
    }
    return;
  }
  if (is_ge(node, "Save")) return save(ports[0]);
  if (std::ranges::any_of(def.inputs, &PortDef::updated)) {
    return store_updates(node, def, ports);
  }
  if (is_ge(node, "IsVariableInitialized") || is_ge(node, "VarIsInitializedOp")) {
    if (const std::optional<Reference> target = scope_.reference(ports[0][0])) {
      node = forward_node(node.name, {scope_.read({target->variable, true})}, node.outputs);
    }
  } else if (!node.inputs.empty() && scope_.reference(node.inputs[0].value)) {
    std::string& value = node.inputs[0].value;
    const size_t variable = variable_behind(value).value_or(0);
    if (needs_only_declaration(node, scope_.table().pure().state[variable].spec)) {
      value = scope_.read({variable});
    }
  }
  pass_references_on(node);
  for (Argument& argument : node.inputs) argument.value = scope_.contents(argument.value);
  scope_.nodes().push_back(std::move(node));
}

// An Identity reads a Variable, but passes a handle on.
void StateRewriter::pass_references_on(Node& node) {
  const bool is_copy = is_ge(node, "Identity") || is_ge(node, "IdentityN");
  if (!is_copy && !is_internal(node, "Forward") && !is_dataflow_control(node)) return;
  if (is_ge(node, "LoopCond")) return;
  const bool is_switch = is_ge(node, "Switch");
  const auto source_of = [&](size_t output) { return is_switch ? 0 : output; };
  std::vector<size_t> passed;
  for (size_t i = 0; i < node.outputs.size() && source_of(i) < node.inputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    const std::string& value = node.inputs[source_of(i)].value;
    const std::optional<Reference> target = scope_.reference(value);
    if (target && (target->is_handle || !is_copy)) {
      scope_.bind(node.outputs[i], *target);
      passed.push_back(source_of(i));
    } else if (const std::optional<size_t> variable = variable_behind(value)) {
      copies_[node.outputs[i]] = *variable;
    }
  }
  for (const size_t i : passed) node.inputs[i].value = scope_.table().always_true();
}

void StateRewriter::store_updates(Node& node, const OpDef& def, std::vector<Strings> ports) {
  StateTable& table = scope_.table();
  const bool overwrites = is_ge(node, "Assign") || is_ge(node, "AssignVariableOp");
  const std::vector<size_t> positions = result_positions(node, def, ports);
  std::vector<std::pair<Reference, size_t>> targets;
  for (size_t port = 0; port < ports.size(); ++port) {
    for (size_t i = 0; i < ports[port].size(); ++i) {
      std::string& value = ports[port][i];
      const std::optional<Reference> target = scope_.reference(value);
      if (!target || !def.inputs[port].updated) {
        value = scope_.contents(value);
        continue;
      }
      const size_t variable = target->variable;
      if (!overwrites) scope_.require_assigned(variable, scope_.latest({variable, true}));
      value = scope_.latest({variable});
      targets.emplace_back(*target, positions[port] + i);
    }
  }
  set_inputs(node, def, ports);
  for (const auto& [target, position] : targets) {
    const StateUse& use = table.pure().state[target.variable];
    node.outputs.resize(std::max(node.outputs.size(), position + 1));
    std::string& output = node.outputs[position];
    if (!output.empty()) scope_.bind(output, target);
    output = table.fresh(use.name);
    scope_.write({target.variable}, output);
    if (overwrites) scope_.write({target.variable, true}, table.always_true());
    // Before its first assignment such a Variable has no shape to compare with.
    if (is_ge(node, "Assign") && !use.is_input && !has_fixed_shape(use.spec)) {
      node.attributes["validate_shape"] = false;
    }
  }
  scope_.nodes().push_back(std::move(node));
}

void StateRewriter::save(const Strings& values) {
  if (!scope_.is_root()) {
    fail_unsupported("it is inside a subgraph or a branch", "move it to the graph itself");
  }
  PureGraph& pure = scope_.table().pure();
  Strings& names = pure.saved ? *pure.saved : pure.saved.emplace();
  for (const std::string& value : values) {
    const std::optional<size_t> variable = variable_behind(value);
    names.push_back(variable ? pure.state[*variable].name : value);
    pure.graph.outputs.push_back({names.back(), scope_.contents(value)});
  }
}

bool needs_purifying(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, &Input::is_reference) ||
         has_node(graph, [](const Node& node) {
           return is_variable(node) || is_ge(node, "Save") || is_dataflow_control(node);
         });
}

PureGraph purify(const Graph& graph) {
  check_ops_are_known(graph);
  const Graph source = with_structured_flow(graph);
  PureGraph pure{{source.name, source.inputs, source.constants, {}, source.outputs}};
  StateTable table(pure);
  StateRewriter rewriter(table, nullptr, StateScope::Kind::kRoot, source);
  StateScope& scope = rewriter.scope();
  for (size_t i = 0; i < source.inputs.size(); ++i) {
    if (!source.inputs[i].is_reference) continue;
    const std::string alias = table.fresh(source.inputs[i].name);
    scope.nodes().push_back(forward_node(alias, {source.inputs[i].name}, {alias}));
    scope.bind(source.inputs[i].name, table.declare_input(i, alias));
  }
  rewriter.run();
  for (size_t i = 0; i < source.outputs.size(); ++i) {
    pure.graph.outputs[i].value = scope.contents(source.outputs[i].value);
  }
  for (const Cell cell : scope.written()) table.set_result(cell, scope.latest(cell));
  pure.graph.nodes = std::move(scope.nodes());
  return pure;
}

}  // namespace foothill::graph

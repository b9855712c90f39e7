// Finds the context of each node in one pass from producers to consumers.
//
// Switch, Enter and their kin stay in the graph and pass their input on: it is their outputs that
// belong to another context. A loop becomes a body that runs until its predicate is false, with the
// loop's own Switches as an ordinary conditional inside.
#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/arguments.h"
#include "graph/flow_contexts.h"
#include "graph/registry.h"
#include "graph/rewriting.h"

namespace foothill::graph {
namespace {

using Context = const FlowContext*;
using enum FlowContext::Kind;

struct Origin {
  Context alive;       // Where the value exists.
  Context home;        // Where its producer runs.
  std::string source;  // The value that it is an unchanged copy of, or itself.
  bool is_variable = false;
};

// One of the inputs of a Merge.
struct Alternative {
  Context context;
  std::string value;
  std::string index;
};

struct BackEdge {
  std::string value;
  int position;  // Among the inputs of the Merge.
};

[[noreturn]] void fail_unstructured(const std::string& cause) {
  fail_unsupported(cause,
                   "nest conditionals and loops as TensorFlow does, with every value that enters "
                   "one passing through its Switch or Enter; or use If and While");
}

class Placement {
 public:
  Placement(Graph& graph, PlacedGraph& placed, int64_t& names_made)
      : graph_(graph), placed_(placed), root_(placed.contexts.root()), names_made_(names_made) {}

  void run() {
    const Strings outer = captured_values(graph_);
    for (Node& node : graph_.nodes) at_node(node, [&] { order_inputs(node); });
    for (const Output& output : graph_.outputs) used_.insert(output.value);
    cut_back_edges();
    add_gates();
    for (const size_t position : sorted_nodes(graph_, outer)) {
      Node& node = graph_.nodes[position];
      at_node(node, [&] { place(node); });
    }
    graph_.nodes.clear();
    for (auto& [frame, loop] : placed_.loops) close_loop(frame, loop);
    for (Output& output : graph_.outputs) bring_out(output);
  }

 private:
  std::string fresh(std::string_view stem) { return format("{}#{}", stem, names_made_++); }

  std::string constant(DType dtype, int64_t value) {
    graph_.constants.push_back({fresh("constant"), Tensor::full(dtype, {}, value)});
    return graph_.constants.back().name;
  }

  // Gives each of the operators that this pass reads its inputs in order, and all its outputs.
  void order_inputs(Node& node) {
    for (std::string& value : used_values(node)) used_.insert(std::move(value));
    const auto is_one = [&](const char* type) { return is_ge(node, type); };
    if (!std::ranges::any_of(
            std::array{"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "Identity"},
            is_one)) {
      return;
    }
    const OpDefPtr def = find_op(node.domain, node.type);
    match_attributes(node, *def);
    const std::vector<Strings> ports = match_inputs(node, *def);
    if (ports[0].empty()) fail("it has no inputs", "link at least one");
    node.inputs.clear();
    for (size_t i = 0; i < ports.size(); ++i) {
      for (const std::string& value : ports[i]) node.inputs.push_back({def->inputs[i].name, value});
    }
    node.outputs.resize(def->outputs.size());
    for (std::string& output : node.outputs) {
      if (output.empty()) output = fresh(node.name);
    }
  }

  void cut_back_edges() {
    std::unordered_set<std::string> next_values;
    for (const Node& node : graph_.nodes) {
      if (is_ge(node, "NextIteration")) next_values.insert(node.outputs[0]);
    }
    const auto is_next = [&](const Argument& input) { return next_values.contains(input.value); };
    for (Node& node : graph_.nodes) {
      const auto count = std::ranges::count_if(node.inputs, is_next);
      if (count == 0) continue;
      if (!is_ge(node, "Merge") || count != 1 || node.inputs.size() != 2) {
        fail_at(node, ErrorKind::kInvalid,
                {"it takes the output of a NextIteration, but is not the Merge of a loop",
                 "link NextIteration only to a Merge whose one other input is an Enter"});
      }
      const int position = is_next(node.inputs[0]) ? 0 : 1;
      back_edges_[node.outputs[0]] = {node.inputs[position].value, position};
      node.inputs.erase(node.inputs.begin() + position);
    }
  }

  // All the Enters of a frame pass through one node, so that the frame's place is known before
  // anything in it is placed.
  void add_gates() {
    std::map<std::string, Node> gates;
    std::unordered_map<std::string, std::string> gate_of_enter;
    for (Node& node : graph_.nodes) {
      if (!is_ge(node, "Enter")) continue;
      const auto frame = attribute_of<std::string>(node, "frame_name");
      const auto [entry, is_new] = gates.try_emplace(frame);
      Node& gate = entry->second;
      if (is_new) gate = forward_node(fresh(frame), {}, {});
      frame_of_gate_[gate.name] = frame;
      gate_of_enter[node.name] = gate.name;
      gate.outputs.push_back(std::exchange(node.outputs[0], fresh(node.name)));
      gate.inputs.push_back({"x", node.outputs[0]});
    }
    for (Node& node : graph_.nodes) {
      for (std::string& name : node.control_inputs) {
        if (gate_of_enter.contains(name)) name = gate_of_enter[name];
      }
    }
    for (auto& [frame, gate] : gates) graph_.nodes.push_back(std::move(gate));
  }

  Origin origin(const std::string& value) const {
    const auto found = origins_.find(value);
    return found != origins_.end() ? found->second : Origin{root_, root_, value};
  }

  bool is_usable(const std::string& value, Context context) const {
    const Origin from = origin(value);
    return context->implies(*from.alive) && context->is_within(*from.home);
  }

  // The innermost context of the node's inputs.
  Context context_of(const Node& node) const {
    const Strings values = used_values(node);
    std::vector<Context> contexts = {root_};
    for (const std::string& value : values) contexts.push_back(origin(value).alive);
    for (const std::string& name : node.control_inputs) contexts.push_back(after_.at(name));
    const Context deepest = std::ranges::max(contexts, {}, &FlowContext::depth);
    if (!std::ranges::all_of(contexts, [&](Context other) { return deepest->implies(*other); }) ||
        !std::ranges::all_of(values, [&](auto& value) { return is_usable(value, deepest); })) {
      fail_unstructured("its inputs come from different branches or loops");
    }
    return deepest;
  }

  // Its outputs exist in `alive`.
  void add(Node node, Context home, Context alive) {
    for (const std::string& output : node.outputs) {
      origins_.try_emplace(output, Origin{alive, home, output, is_ge(node, "Variable")});
    }
    after_[node.name] = alive;
    placed_.nodes.push_back({std::move(node), home});
  }

  void note_copy(const std::string& copy, const std::string& of, Context home, Context alive) {
    const Origin from = origin(of);
    // Two reads of a Variable may differ.
    origins_[copy] = {alive, home, from.is_variable ? copy : from.source};
  }

  void place(const Node& node) {
    if (is_ge(node, "Merge")) {
      return back_edges_.contains(node.outputs[0]) ? place_loop_merge(node) : place_merge(node);
    }
    if (is_ge(node, "Exit")) return place_exit(node);
    const Context home = context_of(node);
    Context alive = home;
    if (is_ge(node, "Switch")) {
      place_sides(node, home);
    } else if (is_ge(node, "Identity") || is_ge(node, "Enter")) {
      note_copy(node.outputs[0], node.inputs[0].value, home, home);
    } else if (is_ge(node, "LoopCond")) {
      FlowLoop& loop = loop_at(home);
      if (!loop.predicate.empty()) fail("its loop already has a LoopCond", "keep one of them");
      loop.predicate = node.outputs[0];
    } else if (is_internal(node, "Forward") && frame_of_gate_.contains(node.name)) {
      alive = placed_.contexts.child(home, kFrame, frame_of_gate_[node.name]);
      placed_.loops[alive];
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        note_copy(node.outputs[i], node.inputs[i].value, home, alive);
      }
    }
    add(node, home, alive);
  }

  FlowLoop& loop_at(Context context) {
    const auto found = placed_.loops.find(context);
    if (found == placed_.loops.end()) fail_unstructured("it is not at the head of a loop");
    return found->second;
  }

  void place_sides(const Node& node, Context home) {
    const std::string& predicate = node.inputs[1].value;
    const std::string key = origin(predicate).source;
    const Context no = placed_.contexts.child(home, kFalse, key);
    const Context yes = placed_.contexts.opposite(no);
    note_copy(node.outputs[0], node.inputs[0].value, home, no);
    note_copy(node.outputs[1], node.inputs[0].value, home, yes);
    if (placed_.predicates.contains(no)) return;
    // It is read once, in case it is a Variable that a branch changes.
    const std::string read = placed_.predicates[no] = placed_.predicates[yes] = fresh(node.name);
    add({.name = read,
         .type = "Identity",
         .inputs = {{"x", predicate}},
         .outputs = {read},
         .control_inputs = node.control_inputs},
        home, home);
  }

  // `value` is on the side `branch`, and `other` on the opposite one.
  std::string join(std::string_view stem, Context branch, std::string value, std::string other) {
    if (branch->kind == kTrue) std::swap(value, other);
    std::string joined = fresh(stem);
    origins_[joined] = {branch->parent, branch->parent, joined};
    placed_.nodes.push_back({{.name = joined,
                              .domain = std::string(kInternalDomain),
                              .type = std::string(kJoin),
                              .inputs = {{"", value}, {"", other}},
                              .outputs = {joined}},
                             branch});
    return joined;
  }

  // Joins the innermost input with its opposite until one is left.
  void place_merge(const Node& node) {
    const bool wants_index = used_.contains(node.outputs[1]);
    std::vector<Alternative> left;
    for (int64_t i = 0; i < std::ssize(node.inputs); ++i) {
      const std::string& value = node.inputs[i].value;
      const Context context = origin(value).alive;
      // Of those that arrive together, the first wins.
      if (std::ranges::count(left, context, &Alternative::context) > 0) continue;
      left.push_back({context, value, wants_index ? constant(DType::kI32, i) : ""});
    }
    while (left.size() > 1) {
      const auto inner = std::ranges::max_element(
          left, {}, [](const Alternative& entry) { return entry.context->depth; });
      const Context branch = inner->context;
      const Context opposite = branch->is_branch() ? placed_.contexts.opposite(branch) : nullptr;
      const auto partner = std::ranges::find_if(left, [&](const Alternative& entry) {
        return opposite != nullptr && entry.context->kind == opposite->kind &&
               entry.context->key == opposite->key && is_usable(entry.value, opposite);
      });
      if (partner == left.end()) {
        fail_unstructured(
            format("its input {} has none from the other side of its Switch", quote(inner->value)));
      }
      inner->context = branch->parent;
      inner->value = join(node.name, branch, inner->value, partner->value);
      if (wants_index) inner->index = join(node.name, branch, inner->index, partner->index);
      left.erase(partner);
    }
    add(merged(node, left[0].value, left[0].index), left[0].context, left[0].context);
  }

  static Node merged(const Node& merge, const std::string& value, const std::string& index) {
    Node node = index.empty() ? forward_node(merge.name, {value}, {merge.outputs[0]})
                              : forward_node(merge.name, {value, index}, merge.outputs);
    node.control_inputs = merge.control_inputs;
    return node;
  }

  void place_loop_merge(const Node& node) {
    const Origin entered = origin(node.inputs[0].value);
    const Context frame = entered.alive;
    FlowLoop& loop = loop_at(frame);
    if (entered.home == frame) fail_unstructured("its first value does not come from an Enter");
    const auto carry = [&](const std::string& initial, const std::string& next) {
      loop.carried.push_back({initial, fresh(node.name), next, fresh(node.name)});
      return loop.carried.back().current;
    };
    const BackEdge& back = back_edges_.at(node.outputs[0]);
    const std::string value = carry(node.inputs[0].value, back.value);
    last_values_[node.outputs[0]] = loop.carried.back().last;
    std::string index;
    if (used_.contains(node.outputs[1])) {
      const std::string first = constant(DType::kI32, 1 - back.position);
      index = carry(first, constant(DType::kI32, back.position));
    }
    add(merged(node, value, index), frame, frame);
  }

  void place_exit(Node node) {
    const Origin from = origin(node.inputs[0].value);
    const Context frame = from.alive->parent;
    if (from.alive->kind != kFalse || !last_values_.contains(from.source) ||
        origin(from.source).home != frame || from.alive->key != loop_at(frame).predicate) {
      fail_unstructured("its input is not the false output of a Switch on a loop's Merge");
    }
    node.inputs[0].value = last_values_[from.source];
    add(std::move(node), frame->parent, frame->parent);
  }

  // When the predicate is false, each value stays as it is.
  void close_loop(Context frame, FlowLoop& loop) {
    const Context body = placed_.contexts.child(frame, kTrue, loop.predicate);
    if (!placed_.predicates.contains(body)) {
      fail_unstructured(format("the loop {} has no Switch on a LoopCond", quote(frame->key)));
    }
    for (FlowLoop::Carried& carried : loop.carried) {
      if (!is_usable(carried.next, body)) {
        fail_unstructured(format("{} is not computed in every iteration of the loop {}",
                                 quote(carried.next), quote(frame->key)));
      }
      carried.next = join(frame->key, body, carried.next, carried.current);
    }
  }

  // An output from one side of a Switch is an error in the runs that take the other.
  void bring_out(Output& output) {
    for (Context side = origin(output.value).alive; side != root_; side = side->parent) {
      if (!side->is_branch()) {
        fail(format("the output {} is inside the loop {}", quote(output.name), quote(side->key)),
             "pass it through an Exit");
      }
      const std::string absent = fresh(output.name);
      Node failure = require_node(
          output.name, constant(DType::kBool, 0),
          {"this output is on the side of a Switch that is not taken", "join both with a Merge"});
      failure.outputs = {absent};
      placed_.nodes.push_back({std::move(failure), placed_.contexts.opposite(side)});
      output.value = join(output.name, side, output.value, absent);
    }
  }

  Graph& graph_;
  PlacedGraph& placed_;
  const Context root_;
  int64_t& names_made_;
  std::unordered_set<std::string> used_;
  std::unordered_map<std::string, BackEdge> back_edges_;      // By the output of the Merge.
  std::unordered_map<std::string, std::string> last_values_;  // The same.
  std::unordered_map<std::string, std::string> frame_of_gate_;
  std::unordered_map<std::string, Origin> origins_;
  std::unordered_map<std::string, Context> after_;  // Where a control edge from a node leads.
};

}  // namespace

void place_nodes(Graph& graph, PlacedGraph& placed, int64_t& names_made) {
  Placement(graph, placed, names_made).run();
}

}  // namespace foothill::graph

#include "graph/pattern_matcher.h"

#include <algorithm>
#include <utility>

#include "graph/arguments.h"
#include "graph/registry.h"

namespace foothill::graph {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

const Tensor* literal_of(const Node& node) {
  const bool is_standard = node.domain == kGeDomain || node.domain == kOnnxDomain;
  if (!is_standard || !is_among(node.type, {"Const", "Constant", "ConstLike"})) return nullptr;
  const auto value = node.attributes.find("value");
  return value == node.attributes.end() ? nullptr : std::get_if<Tensor>(&value->second);
}

// A pattern's 0.1 stands for the nearest number of whichever float type the graph has.
bool same_numbers(const Tensor& wanted, const Tensor& found) {
  if (!found.present() || wanted.shape() != found.shape()) return false;
  if (!kRealTypes.contains(wanted.dtype()) || !kRealTypes.contains(found.dtype())) {
    return identical(wanted, found);
  }
  for (int64_t i = 0; i < wanted.size(); ++i) {
    const Scalar a = is_float(found.dtype()) ? wanted.at(i).converted(found.dtype()) : wanted.at(i);
    const Scalar b = found.at(i);
    if (a.as_double() != b.as_double() || a.as_int() != b.as_int()) return false;
  }
  return true;
}

bool same_attribute(const Attribute& a, const Attribute& b) {
  // C++ clients and ONNX files hold floats, and Python doubles.
  const auto same_float = [](double x, double y) {
    return x == y || x == static_cast<float>(y) || y == static_cast<float>(x);
  };
  if (a.index() != b.index()) return false;
  return std::visit(
      [&]<typename T>(const T& value) {
        const T& other = std::get<T>(b);
        if constexpr (std::is_same_v<T, Tensor>) {
          return identical(value, other);
        } else if constexpr (std::is_same_v<T, Tensors>) {
          return std::ranges::equal(value, other, identical);
        } else if constexpr (std::is_same_v<T, double>) {
          return same_float(value, other);
        } else if constexpr (std::is_same_v<T, Floats>) {
          return std::ranges::equal(value, other, same_float);
        } else {
          return value == other;
        }
      },
      a);
}

// A node with its defaults filled in and its inputs in the order of the ports.
struct Normalized {
  Attributes attributes;
  Strings inputs;  // An empty name follows each port.
};

// Nothing for a malformed node, which compiling reports.
std::optional<Normalized> normalized(const Node& node, const OpDef* def) try {
  Normalized result;
  if (def == nullptr) {
    for (const Argument& argument : node.inputs) {
      result.inputs.insert(result.inputs.end(), {argument.value, ""});
    }
    result.attributes = node.attributes;
    return result;
  }
  for (const Strings& port : match_inputs(node, *def)) {
    result.inputs.insert(result.inputs.end(), port.begin(), port.end());
    result.inputs.emplace_back();
  }
  const auto values = match_attributes(node, *def);
  for (size_t i = 0; i < values.size(); ++i) {
    if (const auto& value = values[i]) result.attributes[def->attributes[i].name] = *value;
  }
  return result;
} catch (const Error&) {
  return std::nullopt;
}

// True if `found` is an ONNX node that means what the GE operator does by default.
bool is_onnx_twin(const Node& wanted, const Node& found) {
  if (wanted.domain != kGeDomain || found.domain != kOnnxDomain || !found.attributes.empty()) {
    return false;
  }
  if (wanted.type == "BatchMatMulV2") return found.type == "MatMul";
  return wanted.type == found.type &&
         is_among(found.type, {"Abs", "Add", "Div", "Erf", "Exp", "Log", "Mul", "Neg", "Pow",
                               "Relu", "Sigmoid", "Sqrt", "Sub", "Tanh"});
}

class Search {
 public:
  Search(const Rewrite& rewrite, const GraphIndex& pattern, const GraphIndex& graph,
         const std::unordered_set<const Node*>& gone)
      : rewrite_(rewrite), pattern_(pattern), graph_(graph), gone_(gone) {}

  std::optional<Occurrence> run(const Node& root) {
    const std::string& first = rewrite_.pattern->outputs[0].value;
    const GraphIndex::Source wanted = pattern_.source(first);
    root_ = &root;
    State start;
    if (!match_node(*wanted.node, root, start)) return std::nullopt;
    choices_.push_back(std::move(start));
    while (!choices_.empty()) {
      State state = std::move(choices_.back());
      choices_.pop_back();
      if (complete(state) && is_enclosed(state)) return std::move(state.found);
    }
    return std::nullopt;
  }

 private:
  struct State {
    Occurrence found;
    std::vector<std::pair<std::string, std::string>> pending;  // A pattern's value, and a graph's.
    std::set<const Node*> literals;
  };

  bool complete(State& state) {
    while (!state.pending.empty()) {
      const auto [wanted, found] = std::move(state.pending.back());
      state.pending.pop_back();
      const GraphIndex::Source source = graph_.source(found);
      if (const Tensor literal = pattern_.literal(wanted); literal.present()) {
        if (!same_numbers(literal, graph_.literal(found))) return false;
        if (source.node != nullptr) state.literals.insert(source.node);
        continue;
      }
      const auto [bound, is_new] = state.found.values.emplace(wanted, found);
      if (bound->second != found) return false;
      const GraphIndex::Source maker = pattern_.source(wanted);
      if (!is_new || maker.node == nullptr) continue;
      if (source.node == nullptr || source.position != maker.position ||
          !match_node(*maker.node, *source.node, state)) {
        return false;
      }
    }
    return true;
  }

  bool match_attributes_of(Attributes wanted, Attributes found, Attributes& free) const {
    for (const std::string& name : rewrite_.free_attributes) {
      wanted.erase(name);
      const auto value = found.extract(name);
      if (value.empty()) continue;
      if (!same_attribute(free.emplace(name, value.mapped()).first->second, value.mapped())) {
        return false;
      }
    }
    return std::ranges::equal(wanted, found, [](const auto& a, const auto& b) {
      return a.first == b.first && same_attribute(a.second, b.second);
    });
  }

  // The other order of a commutative operator's inputs is kept for later.
  bool match_node(const Node& wanted, const Node& found, State& state) {
    const bool is_twin = is_onnx_twin(wanted, found);
    if (!is_twin && (wanted.type != found.type || wanted.domain != found.domain)) return false;
    const auto [bound, is_new] = state.found.nodes.emplace(&wanted, &found);
    if (!is_new) return bound->second == &found;
    if (gone_.contains(&found) || graph_.has_control_edge(found) ||
        !std::ranges::includes(found.input_formats, wanted.input_formats)) {
      return false;
    }
    const OpDefPtr def = find_op(wanted.domain, wanted.type, wanted.version);
    if (!is_twin && def != find_op(found.domain, found.type, found.version)) return false;
    const auto a = normalized(wanted, def.get());
    const auto b = normalized(found, def.get());
    if (!a || !b || a->inputs.size() != b->inputs.size() ||
        !match_attributes_of(a->attributes, b->attributes, state.found.free_attributes)) {
      return false;
    }
    const size_t first = state.pending.size();
    for (size_t i = 0; i < a->inputs.size(); ++i) {
      if (a->inputs[i].empty() != b->inputs[i].empty()) return false;
      if (!a->inputs[i].empty()) state.pending.emplace_back(a->inputs[i], b->inputs[i]);
    }
    state.found.replaced.insert(&found);
    if (wanted.domain == kGeDomain && is_among(wanted.type, {"Add", "Mul", "Maximum", "Minimum"}) &&
        state.pending.size() == first + 2 &&
        state.pending[first].second != state.pending[first + 1].second) {
      State& other = choices_.emplace_back(state);
      std::swap(other.pending[first].second, other.pending[first + 1].second);
    }
    return true;
  }

  // True if nothing else needs a value that the replacement does not give.
  bool is_enclosed(State& state) const {
    std::set<const Node*>& replaced = state.found.replaced;
    std::map<std::string, int64_t> inner_uses;
    const auto count = [&](const Node& node) {
      for (const std::string& value : used_values(node)) ++inner_uses[value];
    };
    for (const Node* const node : replaced) count(*node);
    std::set<std::string> inputs;
    for (const Input& input : rewrite_.pattern->inputs) {
      const auto bound = state.found.values.find(input.name);
      if (bound == state.found.values.end()) return false;
      if (replaced.contains(graph_.source(bound->second).node)) return false;
      inputs.insert(bound->second);
    }
    for (const Node* const node : state.literals) {
      const std::string& value = node->outputs[0];
      if (inner_uses[value] != graph_.uses(value) || inputs.contains(value) ||
          graph_.has_control_edge(*node)) {
        continue;
      }
      replaced.insert(node);
      count(*node);
    }
    std::set<std::string> given;
    for (const Output& output : rewrite_.pattern->outputs) {
      const size_t position = pattern_.source(output.value).position;
      if (position >= root_->outputs.size()) return false;
      given.insert(state.found.values[output.value] = root_->outputs[position]);
    }
    return std::ranges::all_of(replaced, [&](const Node* node) {
      return std::ranges::all_of(node->outputs, [&](const std::string& value) {
        return value.empty() || given.contains(value) || inner_uses[value] == graph_.uses(value);
      });
    });
  }

  const Rewrite& rewrite_;
  const GraphIndex& pattern_;
  const GraphIndex& graph_;
  const std::unordered_set<const Node*>& gone_;
  const Node* root_ = nullptr;
  std::vector<State> choices_;
};

}  // namespace

GraphIndex::GraphIndex(const Graph& graph) {
  for (const Input& input : graph.inputs) values_[input.name];
  for (const Constant& constant : graph.constants) values_[constant.name].literal = &constant.value;
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Entry& entry = values_[node.outputs[i]];
      entry.source = {&node, i};
      entry.literal = literal_of(node);
    }
    for (const std::string& value : used_values(node)) ++values_[value].uses;
    awaited_.insert(node.control_inputs.begin(), node.control_inputs.end());
  }
  for (const Output& output : graph.outputs) ++values_[output.value].uses;
}

GraphIndex::Entry GraphIndex::find(const std::string& value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? Entry() : found->second;
}

GraphIndex::Source GraphIndex::source(const std::string& value) const { return find(value).source; }

Tensor GraphIndex::literal(const std::string& value) const {
  const Tensor* const tensor = find(value).literal;
  return tensor != nullptr ? *tensor : Tensor();
}

int64_t GraphIndex::uses(const std::string& value) const { return find(value).uses; }

bool GraphIndex::has_control_edge(const Node& node) const {
  return !node.control_inputs.empty() || awaited_.contains(node.name);
}

std::optional<Occurrence> find_occurrence(const Rewrite& rewrite, const GraphIndex& pattern,
                                          const GraphIndex& graph, const Node& root,
                                          const std::unordered_set<const Node*>& gone) {
  return Search(rewrite, pattern, graph, gone).run(root);
}

}  // namespace foothill::graph

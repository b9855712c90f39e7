#include "graph/pattern.h"

#include <algorithm>
#include <utility>

#include "graph/pattern_matcher.h"
#include "graph/registry.h"
#include "graph/renaming.h"
#include "graph/rewriting.h"

namespace foothill::graph {
namespace {

// The search may try both orders at each commutative node.
constexpr size_t kMostPatternNodes = 128;

class Sweep {
 public:
  Sweep(const Graph& graph, const Rewrite& rewrite, const GraphIndex& pattern)
      : graph_(graph), rewrite_(rewrite), pattern_(pattern), index_(graph) {
    for (const Node& node : graph.nodes) new_names_.insert(node.name);
  }

  Graph run() {
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const auto found = find_occurrence(rewrite_, pattern_, index_, *node, gone_);
      if (found) at_node(*node, [&] { replace(*node, *found); });
    }
    Graph result{graph_.name, graph_.inputs, graph_.constants, {}, graph_.outputs};
    std::ranges::move(constants_, std::back_inserter(result.constants));
    for (const Node& node : graph_.nodes) {
      if (!gone_.contains(&node)) result.nodes.push_back(node);
      const auto added = replacements_.find(&node);
      if (added == replacements_.end()) continue;
      std::ranges::move(added->second, std::back_inserter(result.nodes));
    }
    return result;
  }

 private:
  std::string fresh(const Node& root, const std::string& part) {
    const std::string stem = format("{}/{}", root.name, part);
    std::string name = stem;
    while (index_.defines(name) || !new_names_.insert(name).second) {
      name = format("{}_{}", stem, ++suffix_);
    }
    return name;
  }

  void replace(const Node& root, const Occurrence& found) {
    const Graph& pattern = *rewrite_.pattern;
    Match match{found.free_attributes};
    for (const Input& input : pattern.inputs) {
      match.constants.push_back(index_.literal(found.values.at(input.name)));
    }
    std::optional<Graph> replacement = rewrite_.replacement(match);
    if (!replacement) return;
    if (replacement->inputs.size() != pattern.inputs.size() ||
        replacement->outputs.size() != pattern.outputs.size()) {
      fail(format("the replacement gives {} values, but the pattern {}",
                  replacement->outputs.size(), pattern.outputs.size()),
           "return one value for each result of the pattern");
    }
    replacements_[&root] = spliced(std::move(*replacement), root, found);
    gone_.insert(found.replaced.begin(), found.replaced.end());
  }

  // The results keep their names, so nothing that uses them changes.
  std::vector<Node> spliced(Graph replacement, const Node& root, const Occurrence& found) {
    const Graph& pattern = *rewrite_.pattern;
    Renaming values;
    for (size_t i = 0; i < pattern.inputs.size(); ++i) {
      values[replacement.inputs[i].name] = found.values.at(pattern.inputs[i].name);
    }
    for (const auto& [name, value] : replacement.constants) {
      constants_.push_back({values[name] = fresh(root, name), value});
    }
    std::vector<Node> copies;
    for (size_t i = 0; i < pattern.outputs.size(); ++i) {
      const std::string& wanted = found.values.at(pattern.outputs[i].value);
      if (wanted.empty()) continue;
      const auto [named, is_new] = values.emplace(replacement.outputs[i].value, wanted);
      if (is_new) continue;
      copies.push_back({.name = i == 0 ? root.name : fresh(root, "Identity"),
                        .type = "Identity",
                        .inputs = {{"x", named->second}},
                        .outputs = {wanted}});
    }
    Renaming nodes;
    const std::string& first_result = found.values.at(pattern.outputs[0].value);
    for (const Node& node : replacement.nodes) {
      bool is_last = false;
      for (const std::string& value : node.outputs) {
        if (value.empty()) continue;
        if (!values.contains(value)) values[value] = fresh(root, value);
        is_last = is_last || values[value] == first_result;
      }
      nodes[node.name] = is_last ? root.name : fresh(root, node.name);
      if (is_ge(node, "Variable")) nodes[node.name] = node.name;  // Graphs share it by its name.
    }
    const Formats layouts = formats_by_value(found);
    for (Node& node : replacement.nodes) {
      node.name = nodes[node.name];
      for (std::string& name : node.control_inputs) name = nodes[name];
      for (std::string& value : node.outputs) value = value.empty() ? value : values[value];
      for (auto& [port, value] : node.inputs) {
        if (value.empty()) continue;
        value = values[value];
        const auto layout = layouts.find(value);
        if (layout != layouts.end()) node.input_formats.emplace(port, layout->second);
      }
      rename_captures(node, values);
    }
    std::ranges::move(copies, std::back_inserter(replacement.nodes));
    return std::move(replacement.nodes);
  }

  static Formats formats_by_value(const Occurrence& found) {
    Formats layouts;
    for (const Node* const node : found.replaced) {
      for (const auto& [port, value] : node->inputs) {
        const auto layout = node->input_formats.find(port);
        if (layout != node->input_formats.end()) layouts.emplace(value, layout->second);
      }
    }
    return layouts;
  }

  const Graph& graph_;
  const Rewrite& rewrite_;
  const GraphIndex& pattern_;
  const GraphIndex index_;
  std::unordered_set<const Node*> gone_;
  std::unordered_map<const Node*, std::vector<Node>> replacements_;
  std::vector<Constant> constants_;
  std::unordered_set<std::string> new_names_;
  int64_t suffix_ = 0;
};

Graph sweep_all(Graph graph, const Rewrite& rewrite, const GraphIndex& pattern) {
  for (Node& node : graph.nodes) {
    for (auto& [name, attribute] : node.attributes) {
      auto* const subgraph = std::get_if<GraphPtr>(&attribute);
      if (subgraph == nullptr || *subgraph == nullptr) continue;
      *subgraph = std::make_shared<const Graph>(sweep_all(**subgraph, rewrite, pattern));
    }
  }
  return Sweep(graph, rewrite, pattern).run();
}

bool has_attribute(const Node& node, const std::string& name) {
  const OpDefPtr def = find_op(node.domain, node.type, node.version);
  return node.attributes.contains(name) ||
         (def && std::ranges::count(def->attributes, name, &AttrDef::name) > 0);
}

}  // namespace

void check_pattern(const Rewrite& rewrite) {
  const Graph& pattern = *rewrite.pattern;
  if (pattern.nodes.size() > kMostPatternNodes) {
    fail(format("the pattern has over {} nodes", kMostPatternNodes), "split it into several");
  }
  const GraphIndex index(pattern);
  const Node* const root =
      pattern.outputs.empty() ? nullptr : index.source(pattern.outputs[0].value).node;
  std::set<std::string> results;
  const auto is_result = [&](const Output& output) {
    return index.source(output.value).node == root && results.insert(output.value).second;
  };
  if (root == nullptr || index.literal(pattern.outputs[0].value).present() ||
      !std::ranges::all_of(pattern.outputs, is_result)) {
    fail("the pattern does not end in one operator", "return results of one operator, each once");
  }
  std::set<std::string> used;
  for (const Node& node : pattern.nodes) {
    const auto is_subgraph = [](const auto& item) {
      return std::holds_alternative<GraphPtr>(item.second);
    };
    if (std::ranges::any_of(node.attributes, is_subgraph) || !node.control_inputs.empty()) {
      fail_unsupported(format("the pattern's {} has a subgraph or a control edge", describe(node)),
                       "write a pass that edits the graph");
    }
    if (is_ge(node, "ConstLike")) continue;
    for (const Argument& argument : node.inputs) used.insert(argument.value);
  }
  for (const Input& input : pattern.inputs) {
    if (used.contains(input.name)) continue;
    fail(format("the pattern does not use its input {}", quote(input.name)), "leave it out");
  }
  for (const std::string& name : rewrite.free_attributes) {
    const auto has = [&](const Node& node) { return has_attribute(node, name); };
    if (std::ranges::any_of(pattern.nodes, has)) continue;
    fail(format("no operator of the pattern has the attribute {}", quote(name)),
         "check its spelling with `foothill ops`");
  }
}

Graph apply_rewrite(Graph graph, const Rewrite& rewrite) {
  return sweep_all(std::move(graph), rewrite, GraphIndex(*rewrite.pattern));
}

}  // namespace foothill::graph

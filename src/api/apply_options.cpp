// What options do to a graph's inputs and outputs.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "api/option_keys.h"
#include "api/option_values.h"
#include "api/options.h"
#include "graph/ge_types.h"
#include "import/aipp/preprocessing.h"
#include "import/in_file.h"
#include "support/error.h"

namespace foothill::api {
namespace {

using graph::DimSpec;
using graph::Graph;
using graph::Node;
using graph::Strings;

template <typename Items>
std::string quoted_names(const Items& items) {
  constexpr size_t kShown = 12;
  Strings names;
  for (size_t i = 0; i < std::min(items.size(), kShown); ++i) names.push_back(quote(items[i].name));
  if (items.size() > kShown) names.emplace_back("...");
  return join(names);
}

size_t find_input(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.inputs, name, &graph::Input::name);
  if (found == graph.inputs.end()) {
    fail(format("the graph has no input {}", quote(name)),
         format("name one of its inputs: {}", quoted_names(graph.inputs)));
  }
  return found - graph.inputs.begin();
}

// Returns the inputs that it changed, in the order named.
std::vector<size_t> set_shapes(Graph& graph, std::string_view text, bool keep_rank) {
  const std::vector<InputShape> shapes = parse_shapes(text);
  std::vector<size_t> changed;
  std::vector<bool> seen(graph.inputs.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const size_t position = shapes[i].input.empty() ? i : find_input(graph, shapes[i].input);
    if (position >= graph.inputs.size()) {
      fail(format("there are {} shapes for {} inputs", shapes.size(), graph.inputs.size()),
           "give one shape for each input");
    }
    graph::Input& input = graph.inputs[position];
    if (seen[position]) fail(format("{} is named twice", quote(input.name)), "name it once");
    seen[position] = true;

    auto dims = shapes[i].dims;
    const auto& declared = input.spec.dims;
    if (keep_rank && !declared) continue;
    const bool same_rank = dims && declared && dims->size() == declared->size();
    if (keep_rank && !same_rank) {
      fail(format("the range has another rank than input {}, which is {}", quote(input.name),
                  input.spec),
           "give a size or a range for each of its dimensions");
    }
    for (size_t axis = 0; same_rank && axis < dims->size(); ++axis) {
      if ((*dims)[axis].size == graph::kUnknownSize) (*dims)[axis].name = (*declared)[axis].name;
    }
    input.spec.dims = std::move(dims);
    changed.push_back(position);
  }
  return changed;
}

std::vector<DimSpec*> unknown_dims(graph::Input& input) {
  std::vector<DimSpec*> unknown;
  if (!input.spec.dims) return unknown;
  for (DimSpec& dim : *input.spec.dims) {
    if (dim.size == graph::kUnknownSize) unknown.push_back(&dim);
  }
  return unknown;
}

// Gears become the ranges of the dimensions that they vary.
void set_gears(Graph& graph, const Gears& gears, const std::vector<size_t>& inputs) {
  // A batch or image gear applies to each input, and a dims gear to all of them together.
  std::vector<std::vector<DimSpec*>> groups;
  for (const size_t position : inputs) {
    const std::vector<DimSpec*> unknown = unknown_dims(graph.inputs[position]);
    if (unknown.empty()) continue;
    if (groups.empty() || gears.kind != Gears::Kind::kDims) groups.emplace_back();
    groups.back().insert(groups.back().end(), unknown.begin(), unknown.end());
  }
  if (groups.empty()) groups.emplace_back();
  const size_t length = gears.sizes.front().size();
  for (const std::vector<DimSpec*>& group : groups) {
    if (group.size() != length) {
      fail(format("each gear sets {} dimensions, but {} are unknown", length, group.size()),
           "in the option input_shape, write -1 for exactly the dimensions that the gears vary");
    }
    for (size_t i = 0; i < length; ++i) {
      const auto [least, most] =
          std::ranges::minmax_element(gears.sizes, {}, [i](const Ints& gear) { return gear[i]; });
      group[i]->min = (*least)[i];
      group[i]->max = (*most)[i];
    }
  }
}

Node cast_node(const std::string& from, const std::string& to, DType dtype) {
  return {.name = to,
          .type = "Cast",
          .inputs = {{"x", from}},
          .outputs = {to},
          .attributes = {{"dst_type", graph::to_ge(dtype)}}};
}

using Renames = std::unordered_map<std::string, std::string>;

void rename_uses(Graph& graph, const Renames& renames) {
  const auto rename = [&](std::string& value) {
    if (const auto found = renames.find(value); found != renames.end()) value = found->second;
  };
  for (graph::Output& output : graph.outputs) rename(output.value);
  for (Node& node : graph.nodes) {
    for (graph::Argument& argument : node.inputs) rename(argument.value);
    for (auto& [name, attribute] : node.attributes) {
      auto* const subgraph = std::get_if<graph::GraphPtr>(&attribute);
      if (subgraph == nullptr || *subgraph == nullptr) continue;
      Renames captured;
      for (const std::string& value : graph::captured_values(**subgraph)) {
        if (const auto found = renames.find(value); found != renames.end()) captured.insert(*found);
      }
      if (captured.empty()) continue;
      auto copy = std::make_shared<Graph>(**subgraph);
      rename_uses(*copy, captured);
      *subgraph = std::move(copy);
    }
  }
}

// The inputs arrive as float16, and the graph goes on computing in their declared types.
void set_half_inputs(Graph& graph, std::string_view text) {
  FreshNames names(graph);
  Renames renames;
  std::vector<Node> casts;
  for (const std::string& name : parse_names(text)) {
    graph::Input& input = graph.inputs[find_input(graph, name)];
    if (input.spec.dtype == DType::kF16) continue;
    renames[name] = names.take(format("{}/as_{}", name, input.spec.dtype));
    casts.push_back(cast_node(name, renames[name], input.spec.dtype));
    input.spec.dtype = DType::kF16;
    input.default_value = {};  // It has the old type, and the user means to feed this input.
  }
  rename_uses(graph, renames);
  graph.nodes.insert(graph.nodes.end(), casts.begin(), casts.end());
}

void preprocess_input(Graph& graph, const aipp::Config& config, const Options& options,
                      std::vector<bool>& done) {
  const size_t position = config.input_name.empty() ? static_cast<size_t>(config.input_position)
                                                    : find_input(graph, config.input_name);
  if (position >= graph.inputs.size()) {
    fail(format("related_input_rank is {}", config.input_position),
         format("count from 0 among the inputs {}", quoted_names(graph.inputs)));
  }
  graph::Input& input = graph.inputs[position];
  if (done[position]) {
    fail(format("the input {} has another aipp_op", quote(input.name)),
         "give each its own related_input_rank");
  }
  done[position] = true;
  with_option(options, kHalfInputs, [&](std::string_view text) {
    if (std::ranges::count(parse_names(text), input.name) == 0) return;
    fail(format("with AIPP the input {} takes bytes", quote(input.name)), "leave it out here");
  });
  bool is_nhwc = false;
  with_option(options, kInputFormat,
              [&](std::string_view text) { is_nhwc = lower_case(text) == "nhwc"; });

  FreshNames names(graph);
  Graph added;
  NodeWriter writer(added, names, input.name + "/aipp");
  rename_uses(graph, {{input.name, aipp::write_preprocessing(config, input, is_nhwc, writer)}});
  std::ranges::move(added.nodes, std::back_inserter(graph.nodes));
  std::ranges::move(added.constants, std::back_inserter(graph.constants));
}

void insert_preprocessing(Graph& graph, const std::string& path, const Options& options) {
  const TextField file = TextField::read(path);
  std::vector<bool> done(graph.inputs.size());
  in_file(path, [&] {
    for (const aipp::Config& config : aipp::read_configs(file)) {
      try {
        preprocess_input(graph, config, options, done);
      } catch (Error& error) {
        error.add_place(format("line {}", config.line));
        throw;
      }
    }
  });
}

// Finds the value that "<node>:<index>", or the name of a value, stands for.
class ValueFinder {
 public:
  explicit ValueFinder(const Graph& graph) {
    // The first meaning of a name stays.
    for (const Node& node : graph.nodes) {
      for (const std::string& value : node.outputs) add(value, value);
    }
    for (const graph::Input& input : graph.inputs) add(input.name, input.name);
    for (const graph::Constant& constant : graph.constants) add(constant.name, constant.name);
    for (const graph::Input& input : graph.inputs) add(input.name + ":0", input.name);
    for (const Node& node : graph.nodes) {
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        add(format("{}:{}", node.name, i), node.outputs[i]);
      }
    }
    for (const graph::Output& output : graph.outputs) add(output.name, output.value);
  }

  const std::string& find(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) {
      fail(format("no node of the graph has the output {}", quote(name)),
           "write the node's name, a colon and the index of its output, as in conv1:0");
    }
    return found->second;
  }

 private:
  void add(const std::string& name, const std::string& value) {
    if (!value.empty()) values_.try_emplace(name, value);
  }

  std::unordered_map<std::string, std::string> values_;
};

// People cut a graph to lose the part that does not work, so that part is not even checked.
void drop_unneeded_nodes(Graph& graph) {
  std::unordered_map<std::string, size_t> producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& value : graph.nodes[i].outputs) {
      if (!value.empty()) producers.emplace(value, i);
    }
  }
  std::unordered_map<std::string, size_t> positions;
  for (size_t i = 0; i < graph.nodes.size(); ++i) positions.emplace(graph.nodes[i].name, i);
  std::vector<bool> needed(graph.nodes.size());
  std::unordered_set<std::string> used;
  std::vector<size_t> pending;
  const auto need = [&](const auto& nodes, const std::string& name) {
    const auto found = nodes.find(name);
    if (found == nodes.end() || needed[found->second]) return;
    needed[found->second] = true;
    pending.push_back(found->second);
  };
  const auto use = [&](const std::string& value) {
    used.insert(value);
    need(producers, value);
  };
  for (const graph::Output& output : graph.outputs) use(output.value);
  while (!pending.empty()) {
    const Node& node = graph.nodes[pending.back()];
    pending.pop_back();
    std::ranges::for_each(graph::used_values(node), use);
    for (const std::string& name : node.control_inputs) need(positions, name);
  }
  std::vector<Node> kept;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (needed[i]) kept.push_back(std::move(graph.nodes[i]));
  }
  graph.nodes = std::move(kept);
  std::erase_if(graph.constants,
                [&](const auto& constant) { return !used.contains(constant.name); });
}

void choose_outputs(Graph& graph, std::string_view text) {
  const ValueFinder values(graph);
  const Strings names = parse_output_names(text);
  if (names.empty()) return;
  graph.outputs.clear();
  for (const std::string& name : names) graph.outputs.push_back({name, values.find(name)});
  drop_unneeded_nodes(graph);
}

void set_output_types(Graph& graph, std::string_view text) {
  const ValueFinder values(graph);
  std::vector<std::optional<DType>> types(graph.outputs.size());
  for (const auto& [name, dtype] : parse_output_types(text)) {
    bool matched = name.empty();
    for (size_t i = 0; i < types.size(); ++i) {
      if (name.empty()) {
        types[i] = types[i].value_or(dtype);
      } else if (graph.outputs[i].value == values.find(name)) {
        types[i] = dtype;
        matched = true;
      }
    }
    if (!matched) {
      fail(format("{} is not an output of the graph", quote(name)),
           format("name one of its outputs: {}", quoted_names(graph.outputs)));
    }
  }
  FreshNames names(graph);
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i]) continue;
    std::string& value = graph.outputs[i].value;
    const std::string converted = names.take(format("{}/as_{}", value, *types[i]));
    graph.nodes.push_back(cast_node(value, converted, *types[i]));
    value = converted;
  }
}

}  // namespace

Graph apply_options(Graph graph, const Options& given) {
  const Options options = merge_options({}, given);
  check_options(options);

  // Gears count the unknown dimensions in the order of input_shape, if there is one.
  std::vector<size_t> geared(graph.inputs.size());
  std::iota(geared.begin(), geared.end(), 0);
  with_option(options, kInputShape,
              [&](std::string_view text) { geared = set_shapes(graph, text, false); });
  with_option(options, kInputShapeRange,
              [&](std::string_view text) { set_shapes(graph, text, true); });
  for (const std::string_view key : {kDynamicBatchSize, kDynamicImageSize, kDynamicDims}) {
    with_option(options, key,
                [&](std::string_view) { set_gears(graph, gears_of(options), geared); });
  }
  with_option(options, kOutNodes, [&](std::string_view text) { choose_outputs(graph, text); });
  with_option(options, kOutputType, [&](std::string_view text) { set_output_types(graph, text); });
  with_option(options, kInsertOpFile,
              [&](const std::string& path) { insert_preprocessing(graph, path, options); });
  with_option(options, kHalfInputs, [&](std::string_view text) { set_half_inputs(graph, text); });
  return graph;
}

}  // namespace foothill::api

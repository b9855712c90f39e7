#include <algorithm>
#include <map>

#include "api/extensions.h"
#include "commands.h"
#include "common/json.h"
#include "compiler/model.h"
#include "import/load.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

// Of a graph and its subgraphs.
struct Census {
  std::map<std::string, int64_t> opsets;
  std::map<std::string, int64_t> operators;
  int64_t nodes = 0;
  int64_t parameters = 0;
  size_t weight_bytes = 0;

  void add(const Tensor& tensor) {
    parameters += tensor.size();
    weight_bytes += tensor.byte_size();
  }

  void add(const graph::Graph& graph) {
    for (const graph::Input& input : graph.inputs) add(input.default_value);
    for (const graph::Constant& constant : graph.constants) add(constant.value);
    for (const graph::Node& node : graph.nodes) {
      ++nodes;
      ++operators[node.type];
      opsets[node.domain] = std::max(opsets[node.domain], node.version);
      for (const auto& [name, attribute] : node.attributes) {
        if (const auto* const tensor = std::get_if<Tensor>(&attribute)) add(*tensor);
        const auto* const subgraph = std::get_if<graph::GraphPtr>(&attribute);
        if (subgraph != nullptr && *subgraph != nullptr) add(**subgraph);
      }
    }
  }
};

// A model that does not compile is still worth describing.
struct Verdict {
  std::vector<graph::TensorSpec> outputs;  // Empty if they are not known.
  std::string problem;
};

Verdict try_compiling(const graph::Graph& graph) {
  try {
    return {Model(api::extended(graph), {.fold_weights = false}).output_specs()};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

std::string pairs_text(const auto& pairs) {
  graph::Strings items;
  for (const auto& [name, value] : pairs) items.push_back(format("{} {}", name, value));
  return join(items);
}

std::string text_report(const graph::ModelFile& file, const Census& census,
                        const Verdict& verdict) {
  const graph::Graph& graph = file.graph;
  std::string text = format("graph     {}\n", quote(graph.name));
  for (const graph::Input& input : graph.inputs) {
    text += format("input     {} {}{}\n", quote(input.name), input.spec,
                   input.default_value.present() ? " (has a default)" : "");
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    text += format("output    {}{}\n", quote(graph.outputs[i].name),
                   verdict.outputs.empty() ? "" : format(" {}", verdict.outputs[i]));
  }
  text += format("weights   {} elements, {} bytes\n", census.parameters, census.weight_bytes);
  text += format("opsets    {}\n", pairs_text(census.opsets));
  text += format("nodes     {}: {}\n", census.nodes, pairs_text(census.operators));
  for (const auto& [key, value] : file.options) text += format("option    {}={}\n", key, value);
  return verdict.problem.empty() ? text : text + format("problem   {}\n", verdict.problem);
}

Json json_report(const graph::ModelFile& file, const Census& census, const Verdict& verdict) {
  const graph::Graph& graph = file.graph;
  Json json = {{"name", graph.name},
               {"inputs", Json::array()},
               {"outputs", Json::array()},
               {"parameters", census.parameters},
               {"weight_bytes", census.weight_bytes},
               {"opsets", census.opsets},
               {"nodes", census.nodes},
               {"operators", census.operators},
               {"options", file.options},
               {"problem", verdict.problem.empty() ? Json() : Json(verdict.problem)}};
  for (const graph::Input& input : graph.inputs) json["inputs"].push_back(input_json(input));
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string& name = graph.outputs[i].name;
    json["outputs"].push_back(verdict.outputs.empty()
                                  ? Json{{"name", name}, {"dtype", nullptr}, {"shape", nullptr}}
                                  : spec_json(name, verdict.outputs[i]));
  }
  return json;
}

}  // namespace

std::string inspect(const std::string& path, bool as_json) {
  const graph::ModelFile file = load_model(path);
  Census census;
  census.add(file.graph);
  const Verdict verdict = try_compiling(file.graph);
  return as_json ? json_text(json_report(file, census, verdict))
                 : text_report(file, census, verdict);
}

}  // namespace foothill::tool

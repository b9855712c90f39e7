#include "common/json.h"

#include <cmath>

#include "support/format.h"

namespace foothill::tool {
namespace {

struct ToJson {
  template <typename T>
  Json operator()(const T& value) const {
    return value;
  }
  Json operator()(double value) const { return number_json(value); }
  Json operator()(DType dtype) const { return numpy_name(dtype); }
  Json operator()(const Tensor& tensor) const {
    return tensor.present() ? Json(to_string(tensor)) : Json();
  }
  Json operator()(const graph::GraphPtr& graph) const {
    return graph ? graph_json(*graph) : Json();
  }
  template <typename T>
  Json operator()(const std::vector<T>& values) const {
    Json list = Json::array();
    for (const T& value : values) list.push_back((*this)(value));
    return list;
  }
};

Json node_json(const graph::Node& node) {
  Json json = {{"name", node.name},           {"domain", node.domain},   {"type", node.type},
               {"version", node.version},     {"inputs", Json::array()}, {"outputs", node.outputs},
               {"attributes", Json::object()}};
  for (const graph::Argument& argument : node.inputs) json["inputs"].push_back(argument.value);
  for (const auto& [name, value] : node.attributes) {
    json["attributes"][name] = attribute_json(value);
  }
  if (node.body) json["body"] = graph_json(*node.body);
  return json;
}

}  // namespace

Json number_json(double value) {
  if (std::isnan(value)) return "nan";
  return std::isinf(value) ? Json(format("{}", value)) : Json(value);
}

Json attribute_json(const graph::Attribute& attribute) { return std::visit(ToJson(), attribute); }

Json spec_json(const std::string& name, const graph::TensorSpec& spec) {
  Json json = {{"name", name}, {"dtype", numpy_name(spec.dtype)}, {"shape", nullptr}};
  if (!spec.dims) return json;
  Json& shape = json["shape"] = Json::array();
  for (const graph::DimSpec& dim : *spec.dims) {
    if (dim.size != graph::kUnknownSize) {
      shape.push_back(dim.size);
    } else {
      shape.push_back(dim.name.empty() ? Json() : Json(dim.name));
    }
  }
  return json;
}

Json input_json(const graph::Input& input) {
  Json json = spec_json(input.name, input.spec);
  json["has_default"] = input.default_value.present();
  if (!input.spec.dims) return json;
  for (const graph::DimSpec& dim : *input.spec.dims) {
    const bool fixed = dim.size != graph::kUnknownSize;
    json["range"].push_back(fixed ? Ints{dim.size, dim.size} : Ints{dim.min, dim.max});
  }
  return json;
}

Json graph_json(const graph::Graph& graph) {
  Json json = {{"name", graph.name},
               {"inputs", Json::array()},
               {"outputs", Json::array()},
               {"constants", Json::array()},
               {"nodes", Json::array()}};
  for (const graph::Input& input : graph.inputs) json["inputs"].push_back(input_json(input));
  for (const auto& [name, value] : graph.outputs) {
    json["outputs"].push_back({{"name", name}, {"value", value}});
  }
  for (const auto& [name, value] : graph.constants) {
    json["constants"].push_back(
        spec_json(name, graph::TensorSpec::from_sizes(value.dtype(), value.shape())));
  }
  for (const graph::Node& node : graph.nodes) json["nodes"].push_back(node_json(node));
  return json;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

}  // namespace foothill::tool

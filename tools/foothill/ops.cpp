#include "api/prototypes.h"
#include "commands.h"
#include "common/json.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

using graph::PortKind;

// The ONNX operator set that the operator belongs to, as a model's opset_import names it.
Json operator_set(const graph::OpDef& def) {
  if (def.domain == graph::kGeDomain) return {};
  return def.domain == graph::kOnnxDomain ? "ai.onnx" : def.domain;
}

Json port_json(const graph::PortDef& port) {
  std::string_view kind = "required";
  if (port.kind != PortKind::kRequired) {
    kind = port.kind == PortKind::kOptional ? "optional" : "dynamic";
  }
  return {{"name", port.name}, {"kind", kind}};
}

Json prototype_json(const graph::OpDef& def) {
  Json op = {{"name", def.type},
             {"domain", def.domain == graph::kGeDomain ? graph::kGeDomain : graph::kOnnxDomain},
             {"operator_set", operator_set(def)},
             {"since", def.since},
             {"header", def.header.empty() ? Json() : Json(def.header)},
             {"doc", def.doc},
             {"inputs", Json::array()},
             {"outputs", Json::array()},
             {"attributes", Json::array()}};
  for (const graph::PortDef& port : def.inputs) {
    op["inputs"].emplace_back(port_json(port))["dtypes"] = attribute_json(port.types.members());
  }
  for (const graph::PortDef& port : def.outputs) op["outputs"].push_back(port_json(port));
  for (const graph::AttrDef& attr : def.attributes) {
    Json& entry =
        op["attributes"].emplace_back(Json{{"name", attr.name},
                                           {"type", graph::attribute_type_name(attr.value)},
                                           {"required", attr.required}});
    if (attr.has_default) entry["default"] = attribute_json(attr.value);
  }
  return op;
}

graph::Strings port_names(const std::vector<graph::PortDef>& ports) {
  graph::Strings names;
  for (const graph::PortDef& port : ports) {
    names.push_back(port.name);
    if (port.kind == PortKind::kOptional) names.back() += "?";
    if (port.kind == PortKind::kDynamic) names.back() += "...";
  }
  return names;
}

// "ge    SoftmaxV2(x, axes: ListInt = [-1]) -> y"
std::string prototype_line(const graph::OpDef& def) {
  graph::Strings parameters = port_names(def.inputs);
  for (const graph::AttrDef& attr : def.attributes) {
    parameters.push_back(format("{}{}: {}", attr.name, attr.required || attr.has_default ? "" : "?",
                                graph::attribute_type_name(attr.value)));
    if (attr.has_default) parameters.back() += " = " + attribute_json(attr.value).dump();
  }
  const std::string opset = def.domain == graph::kGeDomain ? "" : format("-{}", def.since);
  return format("{:5} {}{}({}) -> {}\n", def.domain, def.type, opset, join(parameters),
                join(port_names(def.outputs)));
}

}  // namespace

std::string ops(bool as_json) {
  std::string lines;
  Json list = Json::array();
  for (const graph::OpDefPtr& def : api::all_prototypes()) {
    if (as_json) {
      list.push_back(prototype_json(*def));
    } else {
      lines += prototype_line(*def);
    }
  }
  return as_json ? json_text(list) : lines;
}

}  // namespace foothill::tool

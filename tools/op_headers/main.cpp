// Writes the C++ operator headers from the engine's definitions. The build runs it.
//
//   foothill_op_headers PREFIX/opp
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <map>
#include <sstream>
#include <string>

#include "api/prototypes.h"
#include "support/error.h"
#include "support/file.h"

namespace foothill {
namespace {

using graph::PortKind;

// Clients include these by name, so each exists even while it declares nothing.
constexpr std::string_view kGroups[] = {
    "array_ops.h",
    "control_flow_ops.h",
    "elewise_calculation_ops.h",
    "functional_ops.h",
    "image_ops.h",
    "math_ops.h",
    "matrix_calculation_ops.h",
    "nn_batch_norm_ops.h",
    "nn_calculation_ops.h",
    "nn_norm_ops.h",
    "nn_ops.h",
    "nn_pooling_ops.h",
    "nn_training_ops.h",
    "nonlinear_fuc_ops.h",
    "pad_ops.h",
    "quantize_ops.h",
    "reduce_ops.h",
    "save_ops.h",
    "selection_ops.h",
    "split_combination_ops.h",
    "state_ops.h",
    "transformation_ops.h",
};

constexpr std::string_view kPreamble =
    "// Generated from Foothill's operator definitions. Do not edit.\n#pragma once\n\n";

std::string enumerator(DType dtype) {
  if (dtype == DType::kF32) return "DT_FLOAT";
  if (dtype == DType::kF64) return "DT_DOUBLE";
  if (dtype == DType::kBF16) return "DT_BF16";
  std::string name = "DT_";
  for (const char c : numpy_name(dtype)) name += static_cast<char>(std::toupper(c));
  return name;
}

// A default, as a C++11 expression.
struct Literal {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(DType dtype) const { return enumerator(dtype); }
  std::string operator()(const std::string& text) const { return quote(text); }
  std::string operator()(int64_t value) const {
    return value == std::numeric_limits<int64_t>::min() ? "INT64_MIN" : format("{}", value);
  }
  std::string operator()(double value) const {
    if (std::isnan(value)) return "__builtin_nanf(\"\")";
    if (std::isinf(value)) return value < 0 ? "-__builtin_inff()" : "__builtin_inff()";
    const std::string digits = format("{}", value);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }
  std::string operator()(const Tensor& tensor) const {
    expect(!tensor.present(), "a GE operator's tensor attribute is empty by default");
    return "Tensor()";
  }
  std::string operator()(const graph::GraphPtr&) const { fail_internal("a default subgraph"); }
  template <typename T>
  std::string operator()(const std::vector<T>& values) const {
    graph::Strings items;
    for (const T& value : values) items.push_back((*this)(value));
    return "{" + join(items) + "}";
  }
};

std::string port_clause(const graph::PortDef& port, bool is_input) {
  std::string_view kind;
  if (port.kind == PortKind::kDynamic) kind = "DYNAMIC_";
  if (port.kind == PortKind::kOptional && is_input) kind = "OPTIONAL_";
  const std::vector<DType> types = port.types.members();
  return format("{}{}({}, {})", kind, is_input ? "INPUT" : "OUTPUT", port.name,
                types.size() == all_dtypes().size() ? "TensorType::ALL()"
                                                    : format("TensorType({})", Literal()(types)));
}

std::string attribute_clause(const graph::AttrDef& attr) {
  if (std::holds_alternative<graph::GraphPtr>(attr.value)) return format("GRAPH({})", attr.name);
  const std::string_view type = graph::attribute_type_name(attr.value);
  if (attr.has_default) {
    return format("ATTR({}, {}, {})", attr.name, type, std::visit(Literal(), attr.value));
  }
  return format("{}_ATTR({}, {})", attr.required ? "REQUIRED" : "FOOTHILL_OPTIONAL", attr.name,
                type);
}

std::string declaration(const graph::OpDef& def) {
  std::string text;
  std::istringstream doc(def.doc);
  for (std::string line; std::getline(doc, line);) text += format("// {}\n", line);
  graph::Strings clauses;
  for (const graph::PortDef& port : def.inputs) clauses.push_back(port_clause(port, true));
  for (const graph::PortDef& port : def.outputs) clauses.push_back(port_clause(port, false));
  for (const graph::AttrDef& attr : def.attributes) clauses.push_back(attribute_clause(attr));
  clauses.emplace_back("FOOTHILL_END_BUILT_IN_OP()");
  return format("{}REG_OP({})\n    .{}\n\n", text, def.type, join(clauses, "\n    ."));
}

std::string include(std::string_view header) { return format("#include \"{}\"\n", header); }

// The text of each header, after the preamble.
std::map<std::string, std::string> headers() {
  std::map<std::string, std::string> declarations;
  for (const std::string_view group : kGroups) declarations[std::string(group)];
  for (const graph::OpDefPtr& def : api::all_prototypes()) {
    // A GE node is always of version 1.
    if (def->domain != graph::kGeDomain || def->since != 1) continue;
    expect(!def->header.empty(), format("the GE operator {} names its header", def->type));
    declarations[def->header] += declaration(*def);
  }
  std::map<std::string, std::string> files;
  for (const auto& [group, text] : declarations) {
    files[group] += format("{}\nnamespace ge {{\n\n{}}}  // namespace ge\n",
                           include("graph/operator_reg.h"), text);
    files["all_ops.h"] += include(group);
  }
  for (const auto& [group, text] : declarations) {
    if (group.starts_with("nn_") && group != "nn_ops.h")
      files["nn_ops.h"].insert(0, include(group));
  }
  files["ops_proto_math.h"] = include("all_ops.h");
  files["selection.h"] += include("selection_ops.h");
  return files;
}

// An unchanged header keeps its time, so that what includes it is not compiled again.
void write_if_changed(const std::filesystem::path& path, const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  if (exists(path) && std::ranges::equal(read_file(path).bytes(), bytes)) return;
  create_directories(path.parent_path());
  write_file_atomically(path, bytes);
}

}  // namespace
}  // namespace foothill

int main(int argc, char** argv) try {
  using namespace foothill;
  if (argc != 2) fail("no folder was given", "run foothill_op_headers PREFIX/opp");
  const std::filesystem::path opp = argv[1];
  for (const auto& [name, text] : headers()) {
    write_if_changed(opp / "built-in/op_proto/inc" / name, format("{}{}", kPreamble, text));
    // Where clients of releases before 6 look.
    write_if_changed(opp / "op_proto/built-in/inc" / name,
                     format("{}{}", kPreamble, include("../../../built-in/op_proto/inc/" + name)));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "foothill_op_headers: %s\n", error.what());
  return 1;
}

// Writes the C++ operator headers from the engine's definitions. The build runs it.
//
//   foothill_op_headers PREFIX/opp
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>

#include "api/prototypes.h"
#include "functions.h"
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
    "// Generated from Foothill's operator definitions. Do not edit.\n"
    "// `foothill ops NAME` gives an operator's types and defaults.\n#pragma once\n\n";

constexpr std::string_view kMembersHeader = "foothill_op_members.h";

std::string include(std::string_view header) { return format("#include \"{}\"\n", header); }

// The members for a port or an attribute are a base class, which all the operators that have one of
// that name share. REG_OP would give each class its own, and twice the time to compile.
class Members {
 public:
  graph::Strings bases_of(const graph::OpDef& def) {
    graph::Strings bases;
    for (const graph::PortDef& port : def.inputs) bases.push_back(for_port("INPUT", port));
    for (const graph::PortDef& port : def.outputs) bases.push_back(for_port("OUTPUT", port));
    for (const graph::AttrDef& attr : def.attributes) {
      const std::string_view type = graph::attribute_type_name(attr.value);
      bases.push_back(add(format("ATTR_{}_{}", type, attr.name),
                          format("ATTR_MEMBERS(\"{0}\", _{0}, Op{1})", attr.name, type)));
    }
    for (const graph::PortDef& port : def.subgraphs) bases.push_back(for_port("GRAPH", port));
    return bases;
  }

  std::string header() const {
    std::string text;
    for (const auto& [name, members] : bases_) {
      text += format("template <typename Self>\nstruct {} {{ FOOTHILL_{} }};\n", name, members);
    }
    return format("{}\nnamespace ge {{\nnamespace members {{\n\n{}\n}}\n}}\n",
                  include("graph/operator_reg.h"), text);
  }

 private:
  std::string for_port(std::string_view side, const graph::PortDef& port) {
    const std::string kind =
        format("{}{}", port.kind == PortKind::kDynamic ? "DYNAMIC_" : "", side);
    return add(format("{}_{}", kind, port.name),
               format("{0}_MEMBERS(\"{1}\", _{1})", kind, port.name));
  }

  const std::string& add(std::string name, std::string members) {
    return bases_.emplace(std::move(name), std::move(members)).first->first;
  }

  std::map<std::string, std::string> bases_;
};

std::string declaration(const graph::OpDef& def, Members& members) {
  std::string text;
  std::istringstream doc(def.doc);
  for (std::string line; std::getline(doc, line);) text += format("// {}\n", line);
  text += format("class {} : public ::ge::Operator", def.type);
  for (const std::string& base : members.bases_of(def)) {
    text += format(",\n    public members::{}<{}>", base, def.type);
  }
  return text + format(R"( {{
 public:
  {0}() : {0}("") {{}}
  explicit {0}(::ge::StringRef name)
      : ::ge::Operator(::ge::OperatorFactory::CreateOperator(name, "{0}")) {{}}
}};

)",
                       def.type);
}

// The text of each header, after the preamble.
std::map<std::string, std::string> headers() {
  Members members;
  std::map<std::string, std::string> declarations;
  for (const std::string_view group : kGroups) declarations[std::string(group)];
  for (const graph::OpDefPtr& def : api::all_prototypes()) {
    // A GE node is always of version 1.
    if (def->domain != graph::kGeDomain || def->since != 1) continue;
    expect(!def->header.empty(), format("the GE operator {} names its header", def->type));
    declarations[def->header] += declaration(*def, members);
  }
  std::map<std::string, std::string> files{{std::string(kMembersHeader), members.header()}};
  for (const auto& [group, text] : declarations) {
    files[group] +=
        format("{}\nnamespace ge {{\nnamespace op {{\n\n{}}}\n}}\n", include(kMembersHeader), text);
    files["all_ops.h"] += include(group);
  }
  for (const auto& [group, text] : declarations) {
    if (group.starts_with("nn_") && group != "nn_ops.h")
      files["nn_ops.h"].insert(0, include(group));
  }
  files["es_ops.h"] = builder_functions();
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

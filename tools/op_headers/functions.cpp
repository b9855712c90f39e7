#include "functions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "graph/ge_types.h"
#include "graph/registry.h"

namespace foothill {
namespace {

using graph::PortKind;

// By GE's name of the attribute's type.
const std::map<std::string_view, std::string_view> kParameterTypes = {
    {"Int", "int64_t"},
    {"Float", "double"},
    {"Bool", "bool"},
    {"String", "::ge::StringRef"},
    {"Type", "::ge::DataType"},
    {"Tensor", "const ::ge::Tensor&"},
    {"ListInt", "const std::vector<int64_t>&"},
    {"ListFloat", "const std::vector<double>&"},
    {"ListBool", "const std::vector<bool>&"},
    {"ListString", "const ::ge::StringList&"},
    {"ListType", "const std::vector<::ge::DataType>&"},
    {"ListTensor", "const std::vector<::ge::Tensor>&"},
    {"ListListInt", "const std::vector<std::vector<int64_t>>&"},
};

// Keywords and common macros that a prototype could use as a name.
const std::set<std::string> kReserved = {
    "I",      "and",     "auto",     "bool",      "break",   "case",   "catch",
    "char",   "class",   "const",    "continue",  "default", "delete", "do",
    "double", "else",    "enum",     "export",    "false",   "float",  "for",
    "if",     "int",     "long",     "namespace", "new",     "not",    "operator",
    "or",     "private", "public",   "register",  "return",  "short",  "signed",
    "static", "struct",  "switch",   "template",  "this",    "throw",  "true",
    "try",    "union",   "unsigned", "using",     "void",    "while",  "xor"};

// A C++ expression for a default. Nothing if it has no plain one: the engine then supplies it.
using Text = std::optional<std::string>;

Text spelled(int64_t value) { return value == INT64_MIN ? "INT64_MIN" : format("{}", value); }
Text spelled(bool value) { return value ? "true" : "false"; }
Text spelled(double value) {
  if (!std::isfinite(value)) return std::nullopt;
  const std::string digits = format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}
Text spelled(const std::string& value) { return quote(value); }
Text spelled(DType value) { return format("static_cast<::ge::DataType>({})", graph::to_ge(value)); }
Text spelled(const Tensor&) { return std::nullopt; }
Text spelled(const graph::GraphPtr&) { return std::nullopt; }
template <typename T>
Text spelled(const std::vector<T>& values) {
  graph::Strings items;
  for (const T& value : values) {
    const Text item = spelled(value);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return format("{{{}}}", join(items));
}

bool is_dynamic(const graph::PortDef& port) { return port.kind == PortKind::kDynamic; }

class Function {
 public:
  explicit Function(const graph::OpDef& def) : def_(def) {
    for (const graph::PortDef& port : def.inputs) {
      const bool may_be_absent = port.kind != PortKind::kRequired;
      inputs_.push_back(
          add(is_dynamic(port) ? "const Values&" : "const Value&", port.name,
              may_be_absent && !(is_dynamic(port) && inputs_.empty()) ? Text("{}") : Text()));
    }
    for (const graph::PortDef& port : def.subgraphs) {
      subgraphs_.push_back(is_dynamic(port)
                               ? add("const Functions&", port.name, {})
                               : format("{{{}}}", add("const Function&", port.name, {})));
    }
    for (const bool required : {true, false}) {
      for (const graph::AttrDef& attribute : def.attributes) {
        if (attribute.required == required) add_attribute(attribute);
      }
    }
    if (def.subgraphs.empty() && std::ranges::any_of(def.outputs, is_dynamic)) {
      output_count_ = add("size_t", "dynamic_outputs", "0");
    }
  }

  std::string text() const {
    std::string doc;
    std::istringstream lines(def_.doc);
    for (std::string line; std::getline(lines, line);) doc += format("// {}\n", line);
    const std::string head = format("{}({})", def_.type, join(declarations()));
    const std::string call =
        format("Call(\"{}\", {{{}}}, {{{}}}, {{{}}}, {})", def_.type, join(inputs_),
               join(attributes_), join(subgraphs_), output_count_);
    if (std::ranges::any_of(def_.outputs, is_dynamic)) {
      return format("{}inline Values {} {{\n  return {};\n}}\n\n", doc, head, call);
    }
    if (def_.outputs.size() < 2) {
      return format("{}inline Value {} {{\n  return {}[0];\n}}\n\n", doc, head, call);
    }
    graph::Strings members;
    graph::Strings elements;
    for (const graph::PortDef& port : def_.outputs) {
      members.push_back(port.name + (kReserved.contains(port.name) ? "_" : ""));
      elements.push_back(format("all_outputs[{}]", elements.size()));
    }
    return format(
        "struct {0}Outputs {{ Value {1}; }};\n{2}inline {0}Outputs {3} {{\n"
        "  const Values all_outputs = {4};\n  return {{{5}}};\n}}\n\n",
        def_.type, join(members), doc, head, call, join(elements));
  }

 private:
  struct Parameter {
    std::string declaration;
    Text default_value;
  };

  // Gives the parameter's name.
  std::string add(std::string_view type, std::string name, Text default_value) {
    while (!names_.insert(name).second) name += '_';
    parameters_.push_back({format("{} {}", type, name), std::move(default_value)});
    return name;
  }

  void add_attribute(const graph::AttrDef& attribute) {
    // Call fills in the length of a dynamic input.
    if (attribute.name == "N" && std::ranges::any_of(def_.inputs, is_dynamic)) return;
    const Text value =
        attribute.has_default
            ? std::visit([](const auto& held) { return spelled(held); }, attribute.value)
            : Text();
    const std::string_view type = kParameterTypes.at(graph::attribute_type_name(attribute.value));
    const std::string name = attribute.required || value
                                 ? add(type, attribute.name, value)
                                 : add("const ::ge::AttrValue&", attribute.name, "{}");
    attributes_.push_back(format("{{\"{}\", {}}}", attribute.name, name));
  }

  // Only the parameters after the last required one can have defaults.
  graph::Strings declarations() const {
    graph::Strings all(parameters_.size());
    bool is_trailing = true;
    for (size_t i = all.size(); i-- > 0;) {
      const auto& [declaration, default_value] = parameters_[i];
      is_trailing = is_trailing && default_value;
      all[i] = is_trailing ? format("{} = {}", declaration, *default_value) : declaration;
    }
    return all;
  }

  const graph::OpDef& def_;
  std::set<std::string> names_ = kReserved;
  std::vector<Parameter> parameters_;
  graph::Strings inputs_;
  graph::Strings attributes_;
  graph::Strings subgraphs_;
  std::string output_count_ = "0";
};

}  // namespace

std::string builder_functions() {
  std::string text;
  for (const graph::OpDefPtr& def : graph::all_ops()) {
    if (def->domain == graph::kGeDomain && def->since == 1) text += Function(*def).text();
  }
  return format("#include \"ge/es_builder.h\"\n\nnamespace ge {{\nnamespace es {{\n\n{}}}\n}}\n",
                text);
}

}  // namespace foothill

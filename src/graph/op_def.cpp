#include "graph/op_def.h"

#include <algorithm>

namespace foothill::graph {
namespace {

const OpFamily* newest_family = nullptr;

std::string format_at(const Formats& formats, std::string_view port) {
  const auto found = formats.find(port);
  return found == formats.end() ? std::string(kPlainFormat) : found->second;
}

}  // namespace

std::string OpContext::input_format(std::string_view port) const {
  return format_at(node.input_formats, port);
}

std::string OpContext::output_format(std::string_view port) const {
  return format_at(node.output_formats, port);
}

OpBuilder& OpBuilder::header(std::string_view name) {
  def_.header = name;
  return *this;
}

OpBuilder& OpBuilder::doc(std::string_view text) {
  def_.doc = text;
  return *this;
}

OpBuilder& OpBuilder::input(std::string_view name, DTypeSet types) {
  def_.inputs.push_back({std::string(name), PortKind::kRequired, types});
  return *this;
}

OpBuilder& OpBuilder::optional_input(std::string_view name, DTypeSet types) {
  def_.inputs.push_back({std::string(name), PortKind::kOptional, types});
  return *this;
}

OpBuilder& OpBuilder::dynamic_input(std::string_view name, DTypeSet types) {
  def_.inputs.push_back({std::string(name), PortKind::kDynamic, types});
  return *this;
}

OpBuilder& OpBuilder::output(std::string_view name) {
  return add_output(name, PortKind::kRequired);
}

OpBuilder& OpBuilder::optional_output(std::string_view name) {
  return add_output(name, PortKind::kOptional);
}

OpBuilder& OpBuilder::dynamic_output(std::string_view name) {
  return add_output(name, PortKind::kDynamic);
}

OpBuilder& OpBuilder::add_output(std::string_view name, PortKind kind) {
  def_.outputs.push_back({std::string(name), kind});
  const bool is_reference =
      def_.domain == kGeDomain && std::ranges::count(def_.inputs, name, &PortDef::name) > 0;
  return is_reference ? updates(name) : *this;
}

OpBuilder& OpBuilder::unlinked_input(std::string_view name, DTypeSet types) {
  def_.inputs.push_back({.name = std::string(name), .types = types, .unlinked = true});
  return *this;
}

OpBuilder& OpBuilder::updates(std::string_view input) {
  const auto port = std::ranges::find(def_.inputs, input, &PortDef::name);
  expect(port != def_.inputs.end(), "an operator updates an input that it has declared");
  port->updated = true;
  return *this;
}

OpBuilder& OpBuilder::subgraph(std::string_view name) {
  def_.subgraphs.push_back({std::string(name), PortKind::kRequired});
  return *this;
}

OpBuilder& OpBuilder::dynamic_subgraph(std::string_view name) {
  def_.subgraphs.push_back({std::string(name), PortKind::kDynamic});
  return *this;
}

OpBuilder& OpBuilder::add_attr(std::string_view name, Attribute value, bool has_default,
                               bool required) {
  def_.attributes.push_back({std::string(name), std::move(value), has_default, required});
  return *this;
}

void OpBuilder::check_parameters(std::initializer_list<detail::Parameter> parameters) const {
  const auto need = [&](bool holds, std::string_view what) {
    if (!holds) fail_internal(format("the lowering of {} must take {}", def_.type, what));
  };
  need(parameters.size() == def_.inputs.size() + def_.attributes.size(),
       "every input and attribute");
  const detail::Parameter* parameter = parameters.begin();
  for (const PortDef& port : def_.inputs) {
    need(parameter->is_input && parameter->kind == port.kind, format("{} as declared", port.name));
    ++parameter;
  }
  for (const AttrDef& attribute : def_.attributes) {
    const bool always_present = attribute.has_default || attribute.required;
    need(!parameter->is_input && parameter->attribute_type == attribute.value.index() &&
             (always_present || parameter->kind == PortKind::kOptional),
         format("{} as declared", attribute.name));
    ++parameter;
  }
}

OpBuilder OpList::add(std::string_view domain, std::string_view type, int64_t since) {
  defs_.push_back({.domain = std::string(domain), .type = std::string(type), .since = since});
  return OpBuilder(defs_.back());
}

OpFamily::OpFamily(void (*define)(OpList&)) noexcept : define_(define), next_(newest_family) {
  newest_family = this;
}

void OpFamily::define_all(OpList& ops) {
  for (const OpFamily* family = newest_family; family != nullptr; family = family->next_) {
    family->define_(ops);
  }
}

}  // namespace foothill::graph

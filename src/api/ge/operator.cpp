#include <algorithm>

#include "api/ge/operator_state.h"
#include "ge/ge_api.h"

namespace foothill::api {
namespace {

constexpr uint32_t kMaxSubgraphs = 65536;

// For the members that have no status to return: a failure waits in the operator.
template <typename Body>
void edit(const ge::Operator& handle, Body body) noexcept {
  status_of([&] {
    OperatorState& op = state_of(handle);
    try {
      body(op);
    } catch (...) {
      if (!op.mistake) op.mistake = current_error();
      throw;
    }
  });
}

// `choose` picks one of the source's outputs. A later link replaces this one, even if it failed.
template <typename Choose>
void link(Port& input, const ge::Operator& source, Choose choose) {
  if (input.source_op != nullptr) std::erase(input.source_op->consumers, &input);
  input.source_op = nullptr;
  input.source = nullptr;
  input.link_problem.reset();
  try {
    OperatorState& producer = state_of(source);
    keep_together(*input.owner, producer);
    producer.consumers.push_back(&input);
    input.source_op = &producer;
    input.source = &choose(producer.outputs);
  } catch (const Error& error) {
    const std::string from = input.source_op ? " to " + describe(*input.source_op) : "";
    input.link_problem = {format("input {} could not be linked{}: {}", quote(input.name), from,
                                 error.problem().cause),
                          error.problem().fix};
    return;
  }
  ge::TensorDesc desc = input.source->desc;
  if (desc.GetFormat() != input.desc.GetFormat()) desc.SetFormat(input.desc.GetFormat());
  describe_input(input, desc);
}

void link_by_name(Port& input, const ge::Operator& source, std::string_view output) {
  link(input, source, [&](const Ports& outputs) -> const Port& {
    return output.empty() ? outputs.only() : outputs.named(output);
  });
}

void link_by_index(Port& input, const ge::Operator& source, uint32_t output) {
  link(input, source, [&](const Ports& outputs) -> const Port& { return outputs.at(output); });
}

SubgraphSlot& subgraph_slot(OperatorState& op, std::string_view name) {
  const auto found = std::ranges::find(op.subgraphs, name, &SubgraphSlot::name);
  if (found == op.subgraphs.end()) {
    fail_at(op, format("there is no subgraph {}", quote(name)), "use a name from its prototype");
  }
  return *found;
}

SubgraphSlot::Instance& subgraph_instance(OperatorState& op, std::string_view name, size_t index) {
  SubgraphSlot& slot = subgraph_slot(op, name);
  if (index >= slot.instances.size()) {
    fail_at(op, format("there is no subgraph {} of {}", index, quote(name)),
            format("call create_dynamic_subgraph_{} with a larger count first", name));
  }
  return slot.instances[index];
}

}  // namespace
}  // namespace foothill::api

namespace ge {

using namespace foothill::api;

Operator::Operator(StringRef type) : Operator("", type) {}

Operator::Operator(StringRef name, StringRef type)
    : state_(value_of([&] { return make_operator(view(name), view(type)); })) {}

Operator::~Operator() = default;

graphStatus Operator::GetName(AscendString& name) const {
  return status_of([&] { name = detail::ToAscend(state_of(*this).name); });
}

graphStatus Operator::GetOpType(AscendString& type) const {
  return status_of([&] { type = detail::ToAscend(state_of(*this).type); });
}

Operator& Operator::SetInput(StringRef input, const Operator& source) {
  return SetInput(input, source, "");
}

Operator& Operator::SetInput(StringRef input, const Operator& source, StringRef output) {
  edit(*this, [&](auto& op) { link_by_name(op.inputs.named(view(input)), source, view(output)); });
  return *this;
}

Operator& Operator::SetInput(StringRef input, const Operator& source, uint32_t output) {
  edit(*this, [&](auto& op) { link_by_index(op.inputs.named(view(input)), source, output); });
  return *this;
}

Operator& Operator::SetInput(uint32_t input, const Operator& source, uint32_t output) {
  edit(*this, [&](auto& op) { link_by_index(op.inputs.at(input), source, output); });
  return *this;
}

Operator& Operator::SetDynamicInput(StringRef input, uint32_t index, const Operator& source,
                                    StringRef output) {
  edit(*this, [&](auto& op) {
    link_by_name(op.inputs.element(view(input), index), source, view(output));
  });
  return *this;
}

Operator& Operator::SetDynamicInput(StringRef input, uint32_t index, const Operator& source,
                                    uint32_t output) {
  edit(*this,
       [&](auto& op) { link_by_index(op.inputs.element(view(input), index), source, output); });
  return *this;
}

Operator& Operator::AddControlInput(const Operator& source) {
  edit(*this, [&](OperatorState& op) {
    if (source.IsEmpty()) {
      fail_at(op, "a control input is an empty handle", "assign an operator to it first");
    }
    OperatorState& before = state_of(source);
    keep_together(op, before);
    op.control_inputs.push_back(&before);
    before.control_outputs.push_back(&op);
  });
  return *this;
}

graphStatus Operator::GetInputConstData(StringRef input, Tensor& data) const {
  return status_of([&] {
    const Port& port = state_of(*this).inputs.named(view(input));
    data = constant_value(port.source ? port.source_op : nullptr, port);
  });
}

size_t Operator::GetInputsSize() const { return state_ ? state_->inputs.size() : 0; }

TensorDesc Operator::GetInputDesc(StringRef input) const {
  return value_of([&] { return state_of(*this).inputs.named(view(input)).desc; });
}

TensorDesc Operator::GetInputDesc(uint32_t index) const {
  return value_of([&] { return state_of(*this).inputs.at(index).desc; });
}

graphStatus Operator::TryGetInputDesc(StringRef input, TensorDesc& desc) const {
  return status_of([&] { desc = state_of(*this).inputs.named(view(input)).desc; });
}

graphStatus Operator::UpdateInputDesc(StringRef input, const TensorDesc& desc) {
  return status_of([&] { describe_input(state_of(*this).inputs.named(view(input)), desc); });
}

graphStatus Operator::UpdateInputDesc(uint32_t index, const TensorDesc& desc) {
  return status_of([&] { describe_input(state_of(*this).inputs.at(index), desc); });
}

int32_t Operator::GetDynamicInputNum(StringRef input) const {
  return state_ ? static_cast<int32_t>(state_->inputs.dynamic_count(view(input))) : 0;
}

TensorDesc Operator::GetDynamicInputDesc(StringRef input, uint32_t index) const {
  return value_of([&] { return state_of(*this).inputs.element(view(input), index).desc; });
}

graphStatus Operator::UpdateDynamicInputDesc(StringRef input, uint32_t index,
                                             const TensorDesc& desc) {
  return status_of(
      [&] { describe_input(state_of(*this).inputs.element(view(input), index), desc); });
}

size_t Operator::GetOutputsSize() const { return state_ ? state_->outputs.size() : 0; }

TensorDesc Operator::GetOutputDesc(StringRef output) const {
  return value_of([&] { return state_of(*this).outputs.named(view(output)).desc; });
}

TensorDesc Operator::GetOutputDesc(uint32_t index) const {
  return value_of([&] { return state_of(*this).outputs.at(index).desc; });
}

graphStatus Operator::UpdateOutputDesc(StringRef output, const TensorDesc& desc) {
  return status_of([&] { describe_output(state_of(*this).outputs.named(view(output)), desc); });
}

graphStatus Operator::UpdateOutputDesc(uint32_t index, const TensorDesc& desc) {
  return status_of([&] { describe_output(state_of(*this).outputs.at(index), desc); });
}

int32_t Operator::GetDynamicOutputNum(StringRef output) const {
  return state_ ? static_cast<int32_t>(state_->outputs.dynamic_count(view(output))) : 0;
}

TensorDesc Operator::GetDynamicOutputDesc(StringRef output, uint32_t index) const {
  return value_of([&] { return state_of(*this).outputs.element(view(output), index).desc; });
}

graphStatus Operator::UpdateDynamicOutputDesc(StringRef output, uint32_t index,
                                              const TensorDesc& desc) {
  return status_of(
      [&] { describe_output(state_of(*this).outputs.element(view(output), index), desc); });
}

Operator& Operator::SetAttr(StringRef name, const AttrValue& value) {
  edit(*this, [&](OperatorState& op) {
    AttrSlot& slot = op.attributes[std::string(view(name))];
    // `SetAttr("axes", {})` arrives as an empty value, and means an empty list.
    slot.value = value.IsEmpty() ? AttrValue(OpListInt()) : value;
    slot.set = true;
  });
  return *this;
}

graphStatus Operator::GetAttr(StringRef name, AttrValue& value) const {
  return status_of([&] {
    const OperatorState& op = state_of(*this);
    const auto found = op.attributes.find(view(name));
    if (found == op.attributes.end() || found->second.value.IsEmpty()) {
      fail_at(op, foothill::format("attribute {} has no value", foothill::quote(view(name))),
              "set it first");
    }
    value = found->second.value;
  });
}

size_t Operator::GetSubgraphNamesCount() const { return state_ ? state_->subgraphs.size() : 0; }

graphStatus Operator::GetSubgraphNames(std::vector<AscendString>& names) const {
  return status_of([&] {
    for (const SubgraphSlot& slot : state_of(*this).subgraphs) {
      names.push_back(detail::ToAscend(slot.name));
    }
  });
}

SubgraphBuilder Operator::GetSubgraphBuilder(StringRef name) const {
  return GetDynamicSubgraphBuilder(name, 0);
}

SubgraphBuilder Operator::GetDynamicSubgraphBuilder(StringRef name, uint32_t index) const {
  return value_of([&] { return subgraph_instance(state_of(*this), view(name), index).builder; });
}

void Operator::InputRegister(StringRef name) {
  edit(*this, [&](auto& op) { op.inputs.declare(view(name), /*optional=*/false); });
}

void Operator::OptionalInputRegister(StringRef name) {
  edit(*this, [&](auto& op) { op.inputs.declare(view(name), /*optional=*/true); });
}

void Operator::OutputRegister(StringRef name) {
  edit(*this, [&](auto& op) { op.outputs.declare(view(name), /*optional=*/false); });
}

void Operator::DynamicInputRegister(StringRef name, uint32_t count, bool push_back) {
  DynamicInputRegisterByIndex(name, count, push_back ? GetInputsSize() : 0);
}

void Operator::DynamicInputRegisterByIndex(StringRef name, uint32_t count, size_t position) {
  edit(*this, [&](auto& op) { op.inputs.declare_dynamic(view(name), count, position); });
}

void Operator::DynamicOutputRegister(StringRef name, uint32_t count, bool push_back) {
  edit(*this, [&](auto& op) {
    op.outputs.declare_dynamic(view(name), count, push_back ? op.outputs.size() : 0);
  });
}

void Operator::AttrRegister(StringRef name, const AttrValue& default_value) {
  edit(*this, [&](OperatorState& op) {
    AttrSlot& slot = op.attributes[std::string(view(name))];
    slot.declared = true;
    if (!slot.set) slot.value = default_value;
  });
}

// The engine's definition says whether it is really required.
void Operator::RequiredAttrRegister(StringRef name) { AttrRegister(name, {}); }

void Operator::SubgraphRegister(StringRef name, bool dynamic) {
  edit(*this, [&](OperatorState& op) {
    op.subgraphs.push_back({.name = std::string(view(name)), .dynamic = dynamic});
    if (!dynamic) op.subgraphs.back().instances.emplace_back();
  });
}

void Operator::SubgraphCountRegister(StringRef name, uint32_t count) {
  edit(*this, [&](OperatorState& op) {
    if (count > kMaxSubgraphs) {
      fail_at(op, foothill::format("there cannot be {} subgraphs", count),
              foothill::format("create at most {}", kMaxSubgraphs));
    }
    subgraph_slot(op, view(name)).instances.resize(count);
  });
}

void Operator::SetSubgraphBuilder(StringRef name, uint32_t index, const SubgraphBuilder& builder) {
  edit(*this, [&](auto& op) { subgraph_instance(op, view(name), index) = {.builder = builder}; });
}

}  // namespace ge

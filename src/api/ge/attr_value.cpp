#include <utility>

#include "api/ge/attr_state.h"
#include "graph/ge_types.h"

namespace foothill::api {
namespace {

using StatePtr = std::shared_ptr<const AttrState>;

template <typename T>
StatePtr hold(T value) {
  return std::make_shared<const AttrState>(AttrState{std::move(value)});
}

template <typename From, typename Convert>
auto each(const std::vector<From>& values, Convert convert) {
  std::vector<decltype(convert(values.front()))> converted;
  converted.reserve(values.size());
  for (const From& value : values) converted.push_back(convert(value));
  return converted;
}

template <typename Held>
const Held& held(const StatePtr& state) {
  const Held* const value = state ? std::get_if<Held>(&state->value) : nullptr;
  if (value == nullptr) {
    fail("the attribute does not hold the type that was asked for",
         "read it into a variable of the type that it was set with");
  }
  return *value;
}

template <typename T>
ge::graphStatus get(const StatePtr& state, T& value) {
  return status_of([&] { value = held<T>(state); });
}

template <typename T>
T narrow(int64_t value) {
  if (!std::in_range<T>(value)) {
    fail(format("the attribute's value {} does not fit 32 bits", value), "read it as an int64_t");
  }
  return static_cast<T>(value);
}

ge::Tensor deep_copy(const ge::Tensor& tensor) { return tensor.Clone(); }
float to_float(double value) { return static_cast<float>(value); }

struct ToEngine {
  int64_t operator()(int64_t value) const { return value; }
  double operator()(double value) const { return value; }
  bool operator()(bool value) const { return value; }
  std::string operator()(const ge::AscendString& text) const { return std::string(view(text)); }
  DType operator()(ge::DataType type) const { return graph::require_dtype_from_ge(type); }
  Tensor operator()(const ge::Tensor& tensor) const { return to_engine(tensor); }
  std::string operator()(const std::vector<uint8_t>& bytes) const {
    return {bytes.begin(), bytes.end()};
  }
  std::string operator()(const ge::NamedAttrs&) const {
    fail_unsupported("no operator takes a NamedAttrs", "set a value of the declared type");
  }
  template <typename T>
  auto operator()(const std::vector<T>& values) const {
    return each(values, *this);
  }
};

struct ToClient {
  int64_t operator()(int64_t value) const { return value; }
  double operator()(double value) const { return value; }
  bool operator()(bool value) const { return value; }
  ge::AscendString operator()(const std::string& text) const { return {text.data(), text.size()}; }
  ge::DataType operator()(DType dtype) const {
    return static_cast<ge::DataType>(graph::to_ge(dtype));
  }
  ge::Tensor operator()(const Tensor& tensor) const {
    return tensor.present() ? to_client(tensor) : ge::Tensor();
  }
  ge::AttrValue operator()(const graph::GraphPtr&) const { return {}; }
  template <typename T>
  auto operator()(const std::vector<T>& values) const {
    return each(values, *this);
  }
};

}  // namespace

graph::Attribute to_engine(const ge::AttrValue& value) {
  return std::visit([](const auto& item) { return graph::Attribute(ToEngine()(item)); },
                    Access::state(value)->value);
}

ge::AttrValue to_client(const graph::Attribute& attribute) {
  // The constructor would copy the weights, which nothing can change through an attribute.
  if (const auto* const tensor = std::get_if<Tensor>(&attribute)) {
    return Access::wrap<ge::AttrValue>(hold(ToClient()(*tensor)));
  }
  return std::visit([](const auto& item) { return ge::AttrValue(ToClient()(item)); }, attribute);
}

}  // namespace foothill::api

namespace ge {

using foothill::Ints;
using foothill::api::deep_copy;
using foothill::api::each;
using foothill::api::get;
using foothill::api::held;
using foothill::api::hold;
using foothill::api::narrow;
using foothill::api::status_of;
using foothill::graph::Floats;

AttrValue::AttrValue(int64_t value) : state_(hold(value)) {}
AttrValue::AttrValue(double value) : state_(hold(value)) {}
AttrValue::AttrValue(bool value) : state_(hold(value)) {}
AttrValue::AttrValue(StringRef value) : state_(hold(detail::ToAscend(value))) {}
AttrValue::AttrValue(DataType value) : state_(hold(value)) {}
AttrValue::AttrValue(const Tensor& value) : state_(hold(value.Clone())) {}
AttrValue::AttrValue(const std::vector<uint8_t>& bytes) : state_(hold(bytes)) {}
AttrValue::AttrValue(const NamedAttrs& value) : state_(hold(value)) {}
AttrValue::AttrValue(const Ints& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<int32_t>& values)
    : AttrValue(Ints(values.begin(), values.end())) {}
AttrValue::AttrValue(const std::vector<uint32_t>& values)
    : AttrValue(Ints(values.begin(), values.end())) {}
AttrValue::AttrValue(const std::vector<float>& values)
    : AttrValue(Floats(values.begin(), values.end())) {}
AttrValue::AttrValue(const Floats& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<bool>& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<AscendString>& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<DataType>& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<Tensor>& values) : state_(hold(each(values, deep_copy))) {}
AttrValue::AttrValue(const std::vector<std::vector<uint8_t>>& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<NamedAttrs>& values) : state_(hold(values)) {}
AttrValue::AttrValue(const std::vector<Ints>& values) : state_(hold(values)) {}

graphStatus AttrValue::GetValue(int64_t& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(bool& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(AscendString& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(DataType& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(std::vector<uint8_t>& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(NamedAttrs& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(Ints& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(std::vector<bool>& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(std::vector<DataType>& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(std::vector<NamedAttrs>& value) const { return get(state_, value); }
graphStatus AttrValue::GetValue(std::vector<Ints>& value) const { return get(state_, value); }

graphStatus AttrValue::GetValue(std::vector<AscendString>& value) const {
  return get(state_, value);
}

graphStatus AttrValue::GetValue(std::vector<std::vector<uint8_t>>& value) const {
  return get(state_, value);
}

graphStatus AttrValue::GetValue(int32_t& value) const {
  return status_of([&] { value = narrow<int32_t>(held<int64_t>(state_)); });
}

graphStatus AttrValue::GetValue(uint32_t& value) const {
  return status_of([&] { value = narrow<uint32_t>(held<int64_t>(state_)); });
}

graphStatus AttrValue::GetValue(float& value) const {
  return status_of([&] { value = static_cast<float>(held<double>(state_)); });
}

graphStatus AttrValue::GetValue(Tensor& value) const {
  return status_of([&] { value = held<Tensor>(state_).Clone(); });
}

graphStatus AttrValue::GetValue(std::vector<int32_t>& value) const {
  return status_of([&] { value = each(held<Ints>(state_), narrow<int32_t>); });
}

graphStatus AttrValue::GetValue(std::vector<uint32_t>& value) const {
  return status_of([&] { value = each(held<Ints>(state_), narrow<uint32_t>); });
}

graphStatus AttrValue::GetValue(std::vector<float>& value) const {
  return status_of([&] { value = each(held<Floats>(state_), foothill::api::to_float); });
}

graphStatus AttrValue::GetValue(std::vector<Tensor>& value) const {
  return status_of([&] { value = each(held<std::vector<Tensor>>(state_), deep_copy); });
}

}  // namespace ge

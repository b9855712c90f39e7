// The values of operators' attributes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ascend_string.h"
#include "ge_error_codes.h"
#include "tensor.h"
#include "types.h"

// GE's header puts these in the global namespace, and clients lean on that.
using std::make_shared;
using std::map;
using std::pair;
using std::string;
using std::to_string;
using std::unique_ptr;
using std::vector;

namespace foothill {
namespace api {
struct AttrState;
}  // namespace api
}  // namespace foothill

namespace ge {

class NamedAttrs;

// A parameter that takes a list of any kind of string.
class StringList {
 public:
  StringList(std::vector<AscendString> items) : items_(std::move(items)) {}
  StringList(const std::vector<std::string>& items) { Append(items); }
  StringList(std::initializer_list<StringRef> items) { Append(items); }

  const std::vector<AscendString>& items() const { return items_; }

 private:
  template <typename Items>
  void Append(const Items& items) {
    for (const auto& item : items) items_.push_back(detail::ToAscend(item));
  }

  std::vector<AscendString> items_;
};

// An immutable value of any attribute type. It keeps its own copy of a tensor.
class AttrValue {
 public:
  using INT = int64_t;
  using FLOAT = float;
  using STR = std::string;

  AttrValue() = default;
  AttrValue(int64_t value);
  AttrValue(int32_t value) : AttrValue(static_cast<int64_t>(value)) {}
  AttrValue(uint32_t value) : AttrValue(static_cast<int64_t>(value)) {}
  AttrValue(uint64_t value) : AttrValue(static_cast<int64_t>(value)) {}
  AttrValue(long long value) : AttrValue(static_cast<int64_t>(value)) {}
  AttrValue(double value);
  AttrValue(bool value);
  AttrValue(StringRef value);
  AttrValue(const char* value) : AttrValue(StringRef(value)) {}
  AttrValue(const std::string& value) : AttrValue(StringRef(value)) {}
  AttrValue(const AscendString& value) : AttrValue(StringRef(value)) {}
  AttrValue(DataType value);
  AttrValue(const Tensor& value);
  AttrValue(const std::vector<uint8_t>& bytes);
  AttrValue(const NamedAttrs& value);
  AttrValue(const std::vector<int64_t>& values);
  AttrValue(const std::vector<int32_t>& values);
  AttrValue(const std::vector<uint32_t>& values);
  AttrValue(const std::vector<float>& values);
  AttrValue(const std::vector<double>& values);
  AttrValue(const std::vector<bool>& values);
  AttrValue(const std::vector<AscendString>& values);
  AttrValue(const StringList& values) : AttrValue(values.items()) {}
  AttrValue(const std::vector<std::string>& values) : AttrValue(StringList(values)) {}
  AttrValue(const std::vector<DataType>& values);
  AttrValue(const std::vector<Tensor>& values);
  AttrValue(const std::vector<std::vector<uint8_t>>& values);
  AttrValue(const std::vector<NamedAttrs>& values);
  AttrValue(const std::vector<std::vector<int64_t>>& values);
  // For lists written in braces.
  AttrValue(std::initializer_list<int64_t> values) : AttrValue(std::vector<int64_t>(values)) {}
  AttrValue(std::initializer_list<const char*> values)
      : AttrValue(std::vector<AscendString>(values.begin(), values.end())) {}
  template <typename T>
  AttrValue(std::initializer_list<T> values) : AttrValue(std::vector<T>(values)) {}

  template <typename T, typename Given>
  static AttrValue CreateFrom(Given&& value) {
    return AttrValue(T(std::forward<Given>(value)));
  }

  bool IsEmpty() const { return state_ == nullptr; }

  // Each fails, leaving `value` alone, if this holds another type or a number that does not fit.
  graphStatus GetValue(int64_t& value) const;
  graphStatus GetValue(int32_t& value) const;
  graphStatus GetValue(uint32_t& value) const;
  graphStatus GetValue(float& value) const;
  graphStatus GetValue(bool& value) const;
  graphStatus GetValue(AscendString& value) const;
  graphStatus GetValue(DataType& value) const;
  graphStatus GetValue(Tensor& value) const;
  graphStatus GetValue(std::vector<uint8_t>& value) const;
  graphStatus GetValue(NamedAttrs& value) const;
  graphStatus GetValue(std::vector<int64_t>& value) const;
  graphStatus GetValue(std::vector<int32_t>& value) const;
  graphStatus GetValue(std::vector<uint32_t>& value) const;
  graphStatus GetValue(std::vector<float>& value) const;
  graphStatus GetValue(std::vector<bool>& value) const;
  graphStatus GetValue(std::vector<AscendString>& value) const;
  graphStatus GetValue(std::vector<DataType>& value) const;
  graphStatus GetValue(std::vector<Tensor>& value) const;
  graphStatus GetValue(std::vector<std::vector<uint8_t>>& value) const;
  graphStatus GetValue(std::vector<NamedAttrs>& value) const;
  graphStatus GetValue(std::vector<std::vector<int64_t>>& value) const;
  graphStatus GetValue(AttrValue& value) const {
    value = *this;
    return GRAPH_SUCCESS;
  }
  graphStatus GetValue(std::string& value) const {
    AscendString text;
    const graphStatus status = GetValue(text);
    if (status == GRAPH_SUCCESS) value = detail::ToStd(text);
    return status;
  }
  graphStatus GetValue(std::vector<std::string>& value) const {
    std::vector<AscendString> texts;
    const graphStatus status = GetValue(texts);
    if (status == GRAPH_SUCCESS) value.clear();
    for (const AscendString& text : texts) value.push_back(detail::ToStd(text));
    return status;
  }
  // The older spelling, `GetValue<AttrValue::INT>(value)`.
  template <typename T, typename Target>
  graphStatus GetValue(Target& value) const {
    T held{};
    const graphStatus status = GetValue(held);
    if (status == GRAPH_SUCCESS) value = static_cast<Target>(held);
    return status;
  }

 private:
  friend struct detail::Access;
  std::shared_ptr<const foothill::api::AttrState> state_;
};

// A named group of attributes.
class NamedAttrs {
 public:
  void SetName(StringRef name) { name_ = detail::ToAscend(name); }
  std::string GetName() const { return detail::ToStd(name_); }

  void SetAttr(StringRef name, const AttrValue& value) { items_[detail::ToAscend(name)] = value; }
  AttrValue GetItem(StringRef name) const {
    const auto found = items_.find(detail::ToAscend(name));
    return found == items_.end() ? AttrValue() : found->second;
  }
  const std::map<AscendString, AttrValue>& GetItems() const { return items_; }

 private:
  AscendString name_;
  std::map<AscendString, AttrValue> items_;
};

}  // namespace ge

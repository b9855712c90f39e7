// Builds graphs from expressions. Include "es_ops.h", which adds a function for every operator:
//
//   es::GraphBuilder builder("classifier");
//   es::Value x = builder.CreateInput("x", DT_FLOAT, {-1, 4});
//   Graph graph = builder.Build(es::SoftmaxV2(es::MatMul(x, weights) + 1));
//
// Nothing here throws on a mistake. It is kept, and reported when a graph that depends on it is
// added to a session or built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "../graph/graph.h"

namespace foothill {
namespace api {
struct Expression;
}  // namespace api
}  // namespace foothill

namespace ge {
namespace detail {

template <typename T>
using IfNumber = typename std::enable_if<std::is_arithmetic<T>::value && sizeof(T) <= 8>::type;

template <typename T>
constexpr DataType BySize(DataType one, DataType two, DataType four, DataType eight) {
  return sizeof(T) == 1 ? one : sizeof(T) == 2 ? two : sizeof(T) == 4 ? four : eight;
}

template <typename T>
constexpr DataType DataTypeOf() {
  return std::is_same<T, bool>::value       ? DT_BOOL
         : std::is_floating_point<T>::value ? (sizeof(T) == 4 ? DT_FLOAT : DT_DOUBLE)
         : std::is_signed<T>::value         ? BySize<T>(DT_INT8, DT_INT16, DT_INT32, DT_INT64)
                                            : BySize<T>(DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64);
}

template <typename T>
Tensor ToTensor(const std::vector<T>& elements, const std::vector<int64_t>& shape) {
  return Tensor(TensorDesc(Shape(shape), FORMAT_ND, DataTypeOf<T>()),
                reinterpret_cast<const uint8_t*>(elements.data()), elements.size() * sizeof(T));
}

inline Tensor ToTensor(const std::vector<bool>& elements, const std::vector<int64_t>& shape) {
  return Tensor(TensorDesc(Shape(shape), FORMAT_ND, DT_BOOL),
                std::vector<uint8_t>(elements.begin(), elements.end()));
}

}  // namespace detail

namespace es {

// A tensor in a graph under construction. A handle: it keeps alive whatever it is computed from.
class Value {
 public:
  Value() = default;  // An optional input that is absent.
  // A constant of the tensor's own type. It is copied.
  Value(const Tensor& tensor);
  // A number or a list of them. It takes the type of the nearest input that allows the same types,
  // as in `x * 2`; failing that, float or int64 where the operator allows it.
  template <typename T, typename = detail::IfNumber<T>>
  Value(T number) : Value(Literal(detail::ToTensor(std::vector<T>(1, number), {}))) {}
  template <typename T, typename = detail::IfNumber<T>>
  Value(const std::vector<T>& list)
      : Value(Literal(detail::ToTensor(list, {static_cast<int64_t>(list.size())}))) {}
  template <typename T, typename = detail::IfNumber<T>>
  Value(std::initializer_list<T> list) : Value(std::vector<T>(list)) {}
  Value(std::initializer_list<int64_t> list) : Value(std::vector<int64_t>(list)) {}

  Value(const Value&) = default;
  Value& operator=(const Value&) & = default;

  bool IsEmpty() const { return node_ == nullptr; }

  // These change the node that gives the value, for the graphs that are built afterwards.
  Value SetName(StringRef name) const;
  Value SetAttr(StringRef name, const AttrValue& value) const;
  Value After(const Value& earlier) const;  // Adds a control edge.
  // Says what the axes mean, to operators such as Conv2D. It moves no elements.
  Value SetFormat(Format format) const;

 private:
  friend struct ::foothill::api::Expression;
  static Value Literal(const Tensor& numbers);

  std::shared_ptr<foothill::api::Expression> node_;
  size_t position_ = 0;
};

// The elements of a dynamic input or output. One value is a list of one.
class Values : public std::vector<Value> {
 public:
  Values() = default;
  Values(const Value& value) : std::vector<Value>(1, value) {}
  Values(std::initializer_list<Value> values) : std::vector<Value>(values) {}
  Values(std::vector<Value> values) : std::vector<Value>(std::move(values)) {}

  // An index out of range is a mistake like any other. To assign to an element, use `at`.
  Value operator[](size_t index) const;
};

// Builds a subgraph from its inputs. It is called once, at once, and may use values from outside.
using Function = std::function<Values(const Values&)>;
using Functions = std::vector<Function>;
using Attributes = std::vector<std::pair<AscendString, AttrValue>>;

// Adds an operator by its type, which may be one of your own. `inputs` has an entry for each port,
// and `subgraphs` for each subgraph port. Gives the outputs in order. `dynamic_outputs` is needed
// only where no attribute, dynamic input or subgraph gives the length of a dynamic output.
Values Call(StringRef type, const std::vector<Values>& inputs, const Attributes& attributes = {},
            const std::vector<Functions>& subgraphs = {}, size_t dynamic_outputs = 0);

// Runs one of two branches, which give the same number of values, of the same types and ranks.
Values If(const Value& condition, const std::function<Values()>& then_branch,
          const std::function<Values()>& else_branch);

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);  // These two truncate, as C++ does.
Value operator%(const Value& a, const Value& b);
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
Value operator>(const Value& a, const Value& b);
Value operator>=(const Value& a, const Value& b);
Value operator==(const Value& a, const Value& b);
Value operator!=(const Value& a, const Value& b);
Value operator&&(const Value& a, const Value& b);  // These two compute both sides.
Value operator||(const Value& a, const Value& b);
Value operator-(const Value& x);
Value operator!(const Value& x);
inline Value& operator+=(Value& a, const Value& b) { return a = a + b; }
inline Value& operator-=(Value& a, const Value& b) { return a = a - b; }
inline Value& operator*=(Value& a, const Value& b) { return a = a * b; }
inline Value& operator/=(Value& a, const Value& b) { return a = a / b; }

// Holds a graph's name and inputs.
class GraphBuilder {
 public:
  explicit GraphBuilder(StringRef name = "graph") : name_(detail::ToAscend(name)) {}

  // Adds an input after the others. A size of -1 varies, and {-2} is an unknown rank.
  Value CreateInput(StringRef name, DataType type = DT_FLOAT,
                    const std::vector<int64_t>& shape = UNKNOWN_RANK, Format format = FORMAT_ND);
  // A constant of the elements' own type. They are copied.
  template <typename T, typename = detail::IfNumber<T>>
  static Value CreateConst(const std::vector<T>& elements, const std::vector<int64_t>& shape) {
    return CreateExactly(detail::ToTensor(elements, shape), elements.size());
  }
  // A tensor that lasts between runs, and that a session's graphs share by its name.
  static Value CreateVariable(StringRef name, DataType type, const std::vector<int64_t>& shape);

  // A new graph of the inputs and of what `outputs` and `targets` depend on. Targets run, but give
  // no output. The builder and the values stay usable.
  Graph Build(const Values& outputs, const Values& targets = {}) const;

 private:
  static Value CreateExactly(const Tensor& tensor, size_t count);

  AscendString name_;
  Values inputs_;
};

}  // namespace es
}  // namespace ge

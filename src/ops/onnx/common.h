// What the definitions of ONNX operators share.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "graph/onnx_types.h"
#include "graph/op_def.h"
#include "ir/known.h"
#include "ir/ops.h"
#include "nn/checks.h"

namespace foothill::onnx {

using graph::dtype_from_onnx;
using graph::OpBuilder;
using graph::OpContext;
using graph::OpFamily;
using graph::OpList;
using ir::kKeepDims;
using ir::Op;
using ir::Shape;
using ir::Value;
using ir::Values;
using OptionalValue = std::optional<Value>;

// The meaning of a string attribute that names one of a few choices.
template <typename T>
T choice(std::string_view attribute, std::string_view text,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  graph::Strings names;
  for (const auto& [name, meaning] : choices) {
    if (name == text) return meaning;
    names.push_back(quote(name));
  }
  fail(format("{} is {}", attribute, quote(text)), format("use one of {}", join(names)));
}

using nn::require_rank;

// Fails unless a list, such as the ends of a slice, has `expected` entries.
inline void require_entries(std::string_view name, size_t count, size_t expected) {
  if (count != expected) {
    fail(format("{} has {} entries", name, count), format("give it {}", expected));
  }
}

// In the order given, counted from the front. Fails on a repeated axis.
inline Ints listed_axes(Ints axes, int64_t rank) {
  ir::normalize_axes(axes, rank);
  for (int64_t& axis : axes) axis = ir::normalize_axis(axis, rank);
  return axes;
}

inline std::optional<Ints> optional_ints(OptionalValue x) {
  return x ? std::optional(require_ints(*x)) : std::nullopt;
}

}  // namespace foothill::onnx

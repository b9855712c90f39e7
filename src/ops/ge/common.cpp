#include "ops/ge/common.h"

#include <utility>

namespace foothill::ops::ge {

OpBuilder define(OpList& ops, std::string_view type, std::string_view header,
                 std::string_view doc) {
  return ops.ge(type).header(header).doc(doc);
}

OpBuilder define_unary(OpList& ops, std::string_view type, std::string_view header,
                       std::string_view doc, DTypeSet types) {
  return define(ops, type, header, doc).input("x", types).output("y");
}

OpBuilder define_binary(OpList& ops, std::string_view type, std::string_view doc, DTypeSet types) {
  return define(ops, type, kElewiseOps, doc).input("x1", types).input("x2", types).output("y");
}

void check_same_type(Value a, Value b) {
  if (plain_type(a.dtype()) != plain_type(b.dtype())) {
    fail(format("the inputs {} and {} have different types", a, b), "cast them to one type");
  }
}

int64_t single_axis(Value axis) {
  const Ints axes = require_ints(axis);
  if (axes.size() != 1) fail(format("the axis is given as {}", axes), "give exactly one axis");
  return axes[0];
}

DType index_type(DType dtype, std::string_view name) {
  if (!kIndices.contains(dtype)) {
    fail(format("{} is {}, which is not a type for indices", name, dtype), "use int32 or int64");
  }
  return dtype;
}

void check_count(std::string_view name, int64_t declared, size_t actual, std::string_view things) {
  if (std::cmp_not_equal(declared, actual)) {
    fail(format("{} is {}, but the number of {} is {}", name, declared, things, actual),
         "make the two agree");
  }
}

void fail_choice(std::string_view name, std::string_view value, std::string_view choices) {
  fail(format("{} is {}", name, quote(value)), format("use {}", choices));
}

}  // namespace foothill::ops::ge

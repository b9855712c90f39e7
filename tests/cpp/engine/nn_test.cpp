// Sizes must stay simple, since every kernel downstream indexes with them. The values that these
// functions compute are tested through the operators, against NumPy.
#include <gtest/gtest.h>

#include <limits>

#include "nn/indexing.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"

namespace foothill::nn {
namespace {

using ir::Shape;
using ir::Value;

constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();

class Sizes : public testing::Test {
 protected:
  // Also checks that nothing was left to test at run time.
  void expect_shape(Value value, const Shape& expected) const {
    EXPECT_EQ(format("{}", value.shape()), format("{}", expected));
    for (const ir::Check& check : builder.program().checks) ADD_FAILURE() << check.problem.cause;
  }

  ir::Builder builder;
  const Expr batch = builder.new_symbol("batch");
  const Expr seq = builder.new_symbol("seq");
  const Value x = builder.input({DType::kF32, {batch, seq, 12}});
};

TEST_F(Sizes, OfAPrefix) {
  expect_shape(strided_slice(builder.full(DType::kF32, {512}, 0), 0, 0, seq), {min(seq, 512)});
}

TEST_F(Sizes, OfASliceToTheEnd) {
  expect_shape(strided_slice(x, 1, 0, kHighest), x.shape());
  expect_shape(strided_slice(x, 1, kLowest, std::nullopt), x.shape());
  expect_shape(strided_slice(x, 1, -1, kLowest, -1), x.shape());
  expect_shape(strided_slice(x, 1, kHighest, kLowest, -1), x.shape());
}

TEST_F(Sizes, OfAReshapeByItsOwnSizes) {
  for (const Zero zero : {Zero::kCopiesSize, Zero::kCopiesIfItFits}) {
    expect_shape(reshape_inferring(x, {0, 0, 3, 4}, zero), {batch, seq, 3, 4});
    expect_shape(reshape_inferring(x, {batch, seq, -1, 4}, zero), {batch, seq, 3, 4});
    const Value rows = reshape_inferring(x, {-1, 12}, zero);
    expect_shape(rows, {batch * seq, 12});
    expect_shape(reshape_inferring(rows, {batch, seq, 12}, zero), x.shape());
  }
}

TEST_F(Sizes, OfARange) {
  const auto number = [&](int64_t value) { return builder.scalar(DType::kI64, value); };
  expect_shape(range(number(0), builder.dim(seq), number(1)), {seq});
  expect_shape(range(builder.dim(seq), number(0), number(-1)), {seq});
}

TEST_F(Sizes, SurviveTake) {
  const Value last =
      take(builder.dims({batch, seq}), builder.ints({-1}), 0, Negative::kCountsFromEnd);
  EXPECT_EQ(last.node().exprs, Exprs{seq});
}

}  // namespace
}  // namespace foothill::nn

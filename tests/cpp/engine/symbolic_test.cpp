#include <gtest/gtest.h>

#include <array>
#include <random>

#include "support/error.h"
#include "symbolic/expr.h"

namespace foothill {
namespace {

Expr size_symbol(int id, const std::string& name) { return Expr::symbol(id, name, {0, 1 << 20}); }

TEST(Symbolic, EqualPolynomialsHaveOneForm) {
  const Expr a = size_symbol(0, "a");
  const Expr b = size_symbol(1, "b");
  EXPECT_EQ((a + b) * (a - b), a * a - b * b);
  EXPECT_EQ(((a + 1) * b).hash(), (b + b * a).hash());
  EXPECT_EQ(to_string(a * b * 3 - a + 2), "3*a*b-a+2");
}

TEST(Symbolic, UnflattenUndoesFlatten) {
  const Exprs shape{size_symbol(0, "batch"), 12, size_symbol(1, "n") + 2, 32};
  const Exprs coordinates = coordinates_of(shape);
  EXPECT_EQ(unflatten(flatten(coordinates, shape), shape), coordinates);
  const Expr position = Expr::coordinate(0, product(shape));
  EXPECT_EQ(flatten(unflatten(position, shape), shape), position);
}

TEST(Symbolic, ASliceBroadcastsToTheSizeThatItCameFrom) {
  const Expr n = size_symbol(0, "n");
  EXPECT_EQ(broadcast_size(min(n, 512), n), n);
  EXPECT_NE(broadcast_size(min(n, 1), size_symbol(1, "m")), n);
}

TEST(Symbolic, OverflowIsAnError) {
  const Expr n = Expr::symbol(0, "n", {});
  EXPECT_THROW(evaluate(n * n, std::array{int64_t{1} << 40}), Error);
}

// An expression beside the value that plain integer arithmetic gives for it.
struct Sample {
  Expr expr;
  int64_t value;
};

Sample combine(std::mt19937& random, const Sample& a, const Sample& b) {
  const int64_t divisor = std::max<int64_t>(b.value, 1);
  const int64_t remainder = (a.value % divisor + divisor) % divisor;
  const bool divides = b.value >= 1;
  // clang-format off
  switch (random() % 9) {
    case 0: return {a.expr - b.expr, a.value - b.value};
    case 1: return {a.expr * b.expr, a.value * b.value};
    case 2: return divides ? Sample{floor_div(a.expr, b.expr), (a.value - remainder) / divisor} : a;
    case 3: return divides ? Sample{mod(a.expr, b.expr), remainder} : a;
    case 4: return {min(a.expr, b.expr), std::min(a.value, b.value)};
    case 5: return {max(a.expr, b.expr), std::max(a.value, b.value)};
    case 6: return {is_less(a.expr, b.expr), a.value < b.value};
    case 7: return {is_equal(a.expr, b.expr), a.value == b.value};
    default: return {a.expr + b.expr, a.value + b.value};
  }
  // clang-format on
}

TEST(Symbolic, SimplificationRangesAndProofsAgreeWithArithmetic) {
  std::mt19937 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int round = 0; round < 1500; ++round) {
    const std::array symbols{1 + below(9), below(9)};
    const std::array coordinates{below(symbols[0]), below(4)};
    std::vector<Sample> pool{{size_symbol(0, "n"), symbols[0]},
                             {size_symbol(1, "m"), symbols[1]},
                             {Expr::coordinate(0, size_symbol(0, "n")), coordinates[0]},
                             {Expr::coordinate(1, 4), coordinates[1]}};
    for (const int64_t constant : {below(7) - 3, int64_t{2}, int64_t{4}, int64_t{12}}) {
      pool.push_back({constant, constant});
    }
    for (int step = 0; step < 14; ++step) {
      const Sample a = pool[pool.size() - 1 - below(step % 2 == 0 ? 3 : std::ssize(pool))];
      const Sample result = combine(random, a, pool[below(std::ssize(pool))]);
      const std::string text = to_string(result.expr);
      ASSERT_EQ(evaluate(result.expr, symbols, coordinates), result.value) << text;
      ASSERT_LE(result.expr.range().low, result.value) << text;
      ASSERT_GE(result.expr.range().high, result.value) << text;
      ASSERT_TRUE(result.value >= 0 || !prove_nonnegative(result.expr)) << text;
      if (std::abs(result.value) < 1000 && result.expr.complexity() < 30) pool.push_back(result);
    }
  }
}

}  // namespace
}  // namespace foothill

// Complex values in the builder, against std::complex, compiled and interpreted.
#include "ir/complex.h"

#include <bit>
#include <complex>

#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/text.h"
#include "nn/cumulative.h"
#include "nn/scatter.h"

namespace foothill::testing {
namespace {

using ir::Value;
using Complex = std::complex<float>;
using Numbers = std::vector<Complex>;

constexpr Complex kA(1, 2);
constexpr Complex kB(-3, 1);
constexpr Complex kC(1, -4);

template <typename T>
void expect_gives(const std::function<Value(Value)>& function, const std::vector<T>& expected) {
  ir::Builder builder;
  const Value x = builder.input({DType::kC64, {builder.new_symbol("n")}});
  const ir::Program program = ir::parse_program(to_string(builder.finish({function(x)})));
  const Tensors inputs = {Tensor::copy_of(DType::kC64, {3}, Numbers{kA, kB, kC}.data())};
  for (const bool interpret : {false, true}) {
    CompileOptions options;
    options.interpret = interpret;
    const Tensor result = compile_program(program, options).run(inputs)[0];
    ASSERT_EQ(size_of(result.dtype()), sizeof(T));
    const std::span<T> elements = result.elements<T>();
    EXPECT_EQ(std::vector(elements.begin(), elements.end()), expected);
  }
}

TEST(Complex, AccumulatesInRoutines) {
  expect_gives([](Value x) { return nn::cumulative_sum(x, 0, {.reverse = true}); },
               Numbers{kA + kB + kC, kB + kC, kC});
  expect_gives([](Value x) { return nn::cumulative_product(x, 0, {.exclusive = true}); },
               Numbers{1, kA, kA * kB});
}

TEST(Complex, ScattersWithEachCombiner) {
  const auto scatter = [](nn::Combiner combiner) {
    return [combiner](Value x) {
      return nn::scatter_elements(x, x.builder().ints({1, 1, 0}), x, 0, combiner,
                                  nn::Negative::kCountsFromEnd);
    };
  };
  expect_gives(scatter(std::nullopt), Numbers{kC, kB, kC});
  expect_gives(scatter(ir::Op::kMul), Numbers{kA * kC, kB * kA * kB, kC});
  expect_gives(scatter(ir::Op::kMax), Numbers{kA, kA, kC});
  expect_gives(scatter(ir::Op::kMin), Numbers{kC, kB, kC});
}

TEST(Complex, MultipliesMatrices) {
  expect_gives([](Value x) { return matmul(x, x * abs(real_part(x))); },
               Numbers{kA * kA + 3.0F * kB * kB + kC * kC});
}

TEST(Complex, BitcastsInTheOrderOfMemory) {
  const auto bits = [](Complex z) { return std::bit_cast<int64_t>(z); };
  expect_gives([](Value x) { return bitcast(x, DType::kI64); }, Ints{bits(kA), bits(kB), bits(kC)});
  expect_gives([](Value x) { return bitcast(bitcast(x, DType::kF64), DType::kC64); },
               Numbers{kA, kB, kC});
}

}  // namespace
}  // namespace foothill::testing

// What fuses, what shares code and what shares memory.
#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/interpreter.h"
#include "nn/activation.h"
#include "nn/normalization.h"
#include "nn/reduction.h"
#include "passes/rules.h"
#include "passes/schedule.h"

namespace foothill::testing {
namespace {

using ir::Shape;
using ir::Value;

class Fusion : public ::testing::Test {
 protected:
  Value input(const Shape& shape, DType dtype = DType::kF32) {
    return builder.input({dtype, shape});
  }
  Value weights(const Ints& shape) {
    return builder.constant(whole_numbers(DType::kF32, shape, ++seed));
  }

  // Also checks the results, with 7 for every symbol.
  Executable compile(const ir::Values& outputs) {
    const ir::Program program = builder.finish(outputs);
    const Executable compiled = compile_program(program, {});
    const Tensors inputs = whole_number_inputs(program, Ints(program.symbols.size(), 7));
    const Tensors expected = interpret(program, inputs);
    const Tensors actual = compiled.run(inputs);
    for (size_t i = 0; i < actual.size(); ++i) {
      for (int64_t k = 0; k < expected[i].size(); ++k) {
        const double wanted = expected[i].at(k).as_double();
        EXPECT_NEAR(actual[i].at(k).as_double(), wanted, 1e-5 * (1 + std::abs(wanted)));
      }
    }
    return compiled;
  }

  ir::Builder builder;
  const Expr n = builder.new_symbol("n");
  uint32_t seed = 0;
};

TEST_F(Fusion, AnOptimiserStepWithThreeOutputsIsOneKernel) {
  const Value gradient = input({n, 24});
  const Value mean = input({n, 24}) * 0.9 + gradient * 0.1;
  const Value square = abs(input({n, 24})) * 0.999 + gradient * gradient * 0.001;
  const Value updated = input({n, 24}) - mean * 0.01 / (sqrt(square) + 1e-3);
  const Executable compiled = compile({updated, mean, square});
  EXPECT_EQ(compiled.steps, 1);
  EXPECT_EQ(compiled.distinct_kernels, 1);
}

TEST_F(Fusion, SoftmaxIsOneStep) {
  EXPECT_EQ(compile({nn::softmax(input({n, 40}), {1})}).steps, 1);
}

TEST_F(Fusion, LayerNormIsOneStep) {
  const Value x = input({n, 3, 40});
  EXPECT_EQ(compile({nn::layer_norm(x, {2}, 1e-5, weights({40}), weights({40})).y}).steps, 1);
}

TEST_F(Fusion, AttentionIsOneStepAfterItsKeysAndValuesArePacked) {
  const Value q = input({3, n, 16});
  const Value k = input({3, n, 16});
  const Value v = input({3, n, 16});
  const Value scores = matmul(q, transpose(k, {0, 2, 1})) * 0.25;
  EXPECT_LE(compile({matmul(nn::softmax(scores, {2}), v)}).steps, 3);
}

TEST_F(Fusion, AGatherJoinsItsUser) {
  const Value ids = abs(input({n, 1}, DType::kI64));
  const Shape shape{n, 24};
  const Value found = gather(weights({5, 24}), shape, coordinates_of(shape), {0}, {ids});
  const Executable compiled = compile({found + input(shape)});
  EXPECT_EQ(compiled.steps, 1);
  EXPECT_EQ(compiled.distinct_kernels, 1);
}

TEST_F(Fusion, BiasActivationAndResidualJoinTheMatMul) {
  const Value x = input({n, 32});
  const Executable compiled = compile({nn::gelu(matmul(x, weights({32, 32})) + weights({32})) + x});
  EXPECT_EQ(compiled.steps, 1);
  EXPECT_EQ(compiled.distinct_kernels, 1);
}

TEST_F(Fusion, EqualLayersShareAKernel) {
  Value x = input({n, 32});
  for (int layer = 0; layer < 6; ++layer) x = nn::relu(matmul(x, weights({32, 32}))) % 5;
  const Executable compiled = compile({x});
  EXPECT_EQ(compiled.steps, 6);
  EXPECT_EQ(compiled.distinct_kernels, 1);
}

TEST_F(Fusion, ThePartsOfASplitOrAConcatShareKernels) {
  const Value x = input({40, n, 5});
  ir::Values parts;
  for (int part = 0; part < 40; ++part) parts.push_back(-slice(x, 0, 39 - part, 1));
  EXPECT_LE(compile({ir::concat(parts, 1)}).distinct_kernels, 3);
}

// As one expression, the index would have 2^40 terms.
TEST_F(Fusion, ALongChainOfReflectionsIsCutUp) {
  Value x = input({24});
  const Expr shifted = Expr::coordinate(0, 24) - 3;
  for (int i = 0; i < 40; ++i) x = view(x, {24}, {mod(max(shifted, -shifted) * 5 + i, 24)});
  EXPECT_GT(compile({x}).steps, 1);
}

TEST_F(Fusion, ALongStackReusesItsMemory) {
  Value x = input({n, 32});
  const Value matrix = weights({32, 32});
  for (int layer = 0; layer < 50; ++layer) x = nn::relu(matmul(x, matrix)) + x;
  const ir::Program packed = passes::rewrite(builder.finish({x}), {passes::pack_matmuls({})});
  const runtime::Plan plan = passes::schedule(packed, {}).plan;
  EXPECT_GE(plan.steps.size(), 50);
  EXPECT_LE(plan.slot_count, 4);
}

}  // namespace
}  // namespace foothill::testing

// Products of bytes, and of float32 rounded to bfloat16.
#include <algorithm>
#include <limits>
#include <random>
#include <tuple>

#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/dot.h"
#include "ir/interpreter.h"
#include "ir/text.h"
#include "nn/conv.h"
#include "nn/quantization.h"
#include "passes/rules.h"

namespace foothill::testing {
namespace {

using ir::Builder;
using ir::Op;
using ir::Program;
using ir::Shape;
using ir::Value;

constexpr DType kByteTypes[] = {DType::kU8, DType::kI8};
constexpr loops::VectorUnit kWithDots{512, 32, true, true, true};
constexpr loops::VectorUnit kWithPairsOnly{256, 16, true, false, false};

// Bytes take every value. Floats are whole numbers that need rounding, and have exact sums.
Tensor sample(DType dtype, const Ints& shape, uint32_t seed) {
  std::mt19937 random(seed);
  const Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int number = static_cast<int>(random() % 1024) - 512;
    tensor.set(i, is_float(dtype) && i % 3 != 0 ? number / 128 : number);
  }
  return tensor;
}

Tensors samples(const Program& program, const Ints& symbols = {}) {
  Tensors inputs = whole_number_inputs(program, symbols);
  uint32_t seed = 0;
  for (Tensor& input : inputs) input = sample(input.dtype(), input.shape(), ++seed);
  return inputs;
}

Tensor filled(DType dtype, const Ints& shape, Scalar value) {
  const Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, value);
  return tensor;
}

Program packed(const Program& program, const loops::VectorUnit& unit, bool round_to_bf16) {
  using namespace passes;
  return rewrite(rewrite(program, {simplify_views, simplify_algebra, sink_transposes}),
                 {pack_matmuls(unit, round_to_bf16)});
}

bool uses_dot(const Program& program) {
  return std::ranges::any_of(program.nodes, [&](const ir::Node& node) {
    return node.op == Op::kMatMul &&
           ir::find_dot(program[node.operands[0]].type.dtype, program[node.operands[1]].type.dtype);
  });
}

// `program` must become dot matmuls that agree with `reference`, interpreted and compiled.
void check(const Program& program, const Program& reference, const std::vector<Tensors>& input_sets,
           Precision precision) {
  std::vector<std::function<Tensors(const Tensors&)>> runners;
  for (const loops::VectorUnit& unit : {kWithDots, kWithPairsOnly}) {
    const Program rewritten = packed(program, unit, precision == Precision::kBf16);
    ASSERT_TRUE(uses_dot(rewritten)) << to_string(rewritten);
    runners.emplace_back([=](const Tensors& inputs) { return interpret(rewritten, inputs); });
  }
  for (const int bits : {512, 256, 128}) {
    runners.emplace_back(
        compile_program(program, {.threads = 2, .vector_bits = bits, .precision = precision}).run);
  }
  for (const Tensors& inputs : input_sets) {
    Tensors guarded;
    for (const Tensor& input : inputs) guarded.push_back(guarded_copy(input));
    const Tensor expected = interpret(reference, inputs)[0];
    for (size_t i = 0; i < runners.size(); ++i) {
      ASSERT_TRUE(same_values(runners[i](guarded)[0], expected))
          << format("from runner {} for inputs {} of\n{}", i, inputs, program);
    }
  }
}

void check_bytes(const Program& program, const std::vector<Ints>& symbol_sets = {{}}) {
  std::vector<Tensors> input_sets;
  input_sets.reserve(symbol_sets.size());
  for (const Ints& symbols : symbol_sets) input_sets.push_back(samples(program, symbols));
  check(program, program, input_sets, Precision::kModel);
}

const std::vector<Ints> kSizes = {{7, 13, 70}, {1, 4, 3},  {25, 1, 17}, {9, 34, 64},
                                  {0, 5, 9},   {3, 0, 18}, {4, 6, 0}};

TEST(ByteProducts, EverySignednessAtAnySize) {
  for (const DType left : kByteTypes) {
    for (const DType right : kByteTypes) {
      Builder builder;
      const Expr m = builder.new_symbol("m");
      const Expr k = builder.new_symbol("k");
      const Expr n = builder.new_symbol("n");
      const Value a = builder.input({left, {m, k}});
      const Value b = builder.input({right, {k, n}});
      const Value a_zero = builder.input({left, {}});
      const Value b_zero = builder.input({right, {}});
      check_bytes(builder.finish({nn::centred_matmul(a, a_zero, b, b_zero)}), kSizes);
    }
  }
}

TEST(ByteProducts, FixedDepthsThatEndInAShortGroup) {
  for (const int depth : {2, 3, 5, 1607}) {
    Builder builder;
    const Value a = builder.input({DType::kU8, {3, depth}});
    const Value b = builder.input({DType::kI8, {depth, 64}});
    check_bytes(builder.finish({nn::centred_matmul(a, {}, b, {})}));
  }
}

TEST(ByteProducts, EpiloguesWithOtherTypesAndLayouts) {
  Builder builder;
  const Expr n = builder.new_symbol("n");
  const Value a = builder.input({DType::kU8, {7, 6}});
  const Value b = builder.input({DType::kI8, {6, n}});
  const Value crosswise = transpose(builder.input({DType::kF64, {n, 7}}), {1, 0});
  const Value spaced = slice(builder.input({DType::kI16, {n * 2}}), 0, 1, n, 2);
  const Value sums = nn::centred_matmul(a, {}, b, {});
  const Value mixed =
      select(sums < 0, cast(sums, DType::kF64) + crosswise, cast(spaced, DType::kF64));
  check_bytes(builder.finish({cast(mixed / 64, DType::kI8)}), {{3}, {64}, {113}});
}

TEST(ByteProducts, ZeroPointsForEachRowAndColumnOfABatch) {
  Builder builder;
  const Value a = builder.input({DType::kI8, {2, 7, 22}});
  const Value b = builder.input({DType::kU8, {2, 22, 19}});
  const Value a_zero = builder.input({DType::kI8, {2, 7, 1}});
  const Value b_zero = builder.input({DType::kU8, {2, 1, 19}});
  check_bytes(builder.finish({nn::centred_matmul(a, a_zero, b, b_zero)}));
}

TEST(ByteProducts, StoredWeightsAndZeroPoints) {
  for (const Tensor& zeros : {filled(DType::kU8, {270}, 128), sample(DType::kU8, {270}, 1)}) {
    Builder builder;
    const Expr batch = builder.new_symbol("batch");
    const Value a = builder.input({DType::kU8, {batch, 3, 12}});
    const Value b = builder.constant(sample(DType::kU8, {12, 270}, 2));
    check_bytes(builder.finish({nn::centred_matmul(a, builder.scalar(DType::kU8, 3), b,
                                                   builder.constant(zeros))}),
                {{1}, {3}});
  }
}

TEST(ByteProducts, TransposedAndStoredLeftOperands) {
  for (const bool is_stored : {false, true}) {
    Builder builder;
    const Value b = builder.input({DType::kI8, {24, 257}});
    const Value a = is_stored ? builder.constant(sample(DType::kU8, {24, 13}, 1))
                              : builder.input({DType::kU8, {24, 13}});
    check_bytes(builder.finish({nn::centred_matmul(transpose(a, {1, 0}), {}, b, {})}));
  }
}

// Two products of 255 and -128 overflow 16 bits, and enough of them wrap 32.
TEST(ByteProducts, ExtremesDoNotSaturate) {
  constexpr int64_t kDepth = 70001;
  Builder builder;
  const Value a = builder.input({DType::kU8, {3, kDepth}});
  const Value b = builder.input({DType::kI8, {kDepth, 3}});
  const Program program = builder.finish({nn::centred_matmul(a, {}, b, {})});
  const Tensors inputs{filled(DType::kU8, {3, kDepth}, 255), filled(DType::kI8, {kDepth, 3}, -128)};
  for (const int bits : {512, 256, 128}) {
    EXPECT_TRUE(same_values(compile_program(program, {.vector_bits = bits}).run(inputs)[0],
                            filled(DType::kI32, {3, 3}, kDepth * 255 * -128)));
  }
}

TEST(ByteProducts, ConvolutionsPadWithTheZeroPoint) {
  for (const auto& [channels, groups, outputs] :
       {std::tuple(8, 1, 12), std::tuple(3, 1, 256), std::tuple(16, 2, 12)}) {
    for (const DType dtype : kByteTypes) {
      Builder builder;
      const Value x = builder.input({dtype, {2, channels, 5, 4}});
      const Value x_zero = builder.input({dtype, {}});
      const Value w = builder.constant(sample(dtype, {outputs, channels / groups, 3, 3}, 1));
      const Value w_zero = builder.constant(sample(dtype, {outputs, 1, 1, 1}, 2));
      check_bytes(builder.finish({nn::conv(nn::centred(x, x_zero), nn::centred(w, w_zero), {},
                                           {.strides = {2, 1}, .pads = {1, 0, 2, 1}}, groups)}));
    }
  }
}

// Powers of two, so that the float32 sums are exact too.
Value scales(Builder& builder, const Ints& shape) {
  const Tensor tensor(DType::kF32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, 0.5 / (1 << (i % 5)));
  return builder.constant(tensor);
}

TEST(ByteProducts, DequantizedMatrices) {
  Builder builder;
  const Value a = builder.input({DType::kU8, {builder.new_symbol("m"), 30}});
  const Value b = builder.constant(sample(DType::kI8, {20, 30}, 1));
  const Value left = nn::dequantize(a, scales(builder, {}), builder.scalar(DType::kU8, 131));
  const Value right = nn::dequantize(b, scales(builder, {20, 1}), {});
  check_bytes(builder.finish({matmul(left, transpose(right, {1, 0}))}), {{1}, {9}});
}

TEST(ByteProducts, DequantizedConvolution) {
  Builder builder;
  const Value x = builder.input({DType::kI8, {1, 16, 5, 6}});
  const Value w = builder.constant(sample(DType::kI8, {9, 16, 2, 3}, 1));
  check_bytes(builder.finish({nn::conv(
      nn::dequantize(x, scales(builder, {}), builder.scalar(DType::kI8, -7)),
      nn::dequantize(w, scales(builder, {9, 1, 1, 1}), {}), {}, {.pads = {1, 1, 0, 1}})}));
}

TEST(ByteProducts, FloatsStayFloatsUnlessIntegersAreSafe) {
  const auto is_rewritten = [](int64_t depth, const std::function<Value(Value)>& make_left) {
    Builder builder;
    const Value a = make_left(cast(builder.input({DType::kU8, {5, depth}}), DType::kI32));
    const Value b =
        nn::dequantize(builder.input({DType::kI8, {depth, 6}}), scales(builder, {}), {});
    return uses_dot(packed(builder.finish({matmul(a, b)}), kWithDots, false));
  };
  const auto real = [](Value x) { return cast(x, DType::kF32); };
  EXPECT_TRUE(is_rewritten(33000, [&](Value x) { return real(x - 3) * 0.1; }));
  EXPECT_FALSE(is_rewritten(34000, [&](Value x) { return real(x - 3) * 0.1; }));
  EXPECT_FALSE(is_rewritten(8, [&](Value x) { return real(x - 100000000) * 0.1; }));
  EXPECT_FALSE(is_rewritten(8, [&](Value x) { return real(x) * 1e37; }));
  EXPECT_FALSE(is_rewritten(8, [&](Value x) { return real(x) * scales(x.builder(), {8}); }));
}

TEST(ByteProducts, LookalikesAreLeftAlone) {
  const auto expect_plain = [](const std::function<Value(Value)>& make_left) {
    Builder builder;
    const Value a = make_left(cast(builder.input({DType::kU8, {5, 8}}), DType::kI32));
    const Value b = cast(builder.input({DType::kI8, {8, 6}}), DType::kI32);
    const Program program = builder.finish({matmul(a, b)});
    EXPECT_FALSE(uses_dot(packed(program, kWithDots, false)));
    EXPECT_TRUE(matches_interpreter(program, {samples(program)}));
  };
  const auto padded = [](Value x, int fill) {
    const Shape shape{7, 8};
    return padded_view(x, shape, coordinates_of(shape), x.builder().scalar(DType::kI32, fill));
  };
  expect_plain([](Value x) { return x - x.builder().input({DType::kI32, {8}}); });
  expect_plain([&](Value x) { return padded(x, 1000); });
  expect_plain([&](Value x) { return padded(x - 300, 0); });
}

// `multiply` passes each operand through its second argument.
using Rounding = std::function<Value(Value)>;
void check_bf16(const std::function<Value(Builder&, const Rounding&)>& multiply,
                const std::vector<Ints>& symbol_sets = {{}}) {
  const auto build = [&](const Rounding& round) {
    Builder builder;
    return builder.finish({multiply(builder, round)});
  };
  const Program program = build([](Value x) { return x; });
  std::vector<Tensors> input_sets;
  input_sets.reserve(symbol_sets.size());
  for (const Ints& symbols : symbol_sets) input_sets.push_back(samples(program, symbols));
  check(program, build([](Value x) { return widen(cast(x, DType::kBF16)); }), input_sets,
        Precision::kBf16);
}

TEST(Bf16Products, AnySize) {
  check_bf16(
      [](Builder& builder, const Rounding& round) {
        const Expr m = builder.new_symbol("m");
        const Expr k = builder.new_symbol("k");
        const Expr n = builder.new_symbol("n");
        const Value a = builder.input({DType::kF32, {2, m, k}});
        const Value b = builder.input({DType::kF32, {2, n, k}});
        return matmul(round(a), transpose(round(b), {0, 2, 1}));
      },
      kSizes);
}

TEST(Bf16Products, Convolutions) {
  for (const int channels : {3, 4}) {
    check_bf16([&](Builder& builder, const Rounding& round) {
      const Value x = builder.input({DType::kF32, {1, channels, 6, 5}});
      const Value w =
          builder.constant(sample(DType::kF32, {channels == 3 ? 256 : 9, channels, 3, 3}, 1));
      return nn::conv(round(x), round(w), {}, {.pads = {1, 1, 1, 1}});
    });
  }
}

TEST(Bf16Products, TinyAndUniformConstants) {
  check_bf16([](Builder& builder, const Rounding& round) {
    const Value a = builder.input({DType::kF32, {5, 4}});
    return matmul(round(a), round(builder.constant(sample(DType::kF32, {4, 3}, 1))));
  });
  check_bf16([](Builder& builder, const Rounding& round) {
    const Value b = builder.input({DType::kF32, {4, 5}});
    return matmul(round(builder.full(DType::kF32, {3, 4}, 259)), round(b));
  });
  check_bf16([](Builder& builder, const Rounding& round) {
    const Value a = builder.input({DType::kF32, {5, 4}});
    return matmul(round(a), round(builder.full(DType::kF32, {4, 16}, 259)));
  });
}

// A row's last group is half padding, which must not meet the next row's infinity.
TEST(Bf16Products, NanAndInfinityStayInTheirRows) {
  Builder builder;
  const Value a = builder.input({DType::kF32, {4, 3}});
  const Value b = builder.input({DType::kF32, {3, 5}});
  const Program program = builder.finish({matmul(a, b)});
  const Tensor left = filled(DType::kF32, {4, 3}, 1);
  left.set(3, std::numeric_limits<double>::infinity());
  left.set(9, std::numeric_limits<double>::quiet_NaN());
  check(program, program, {{left, filled(DType::kF32, {3, 5}, 2)}}, Precision::kBf16);
}

TEST(Bf16Products, AModelsOwnSubnormalsSurviveByDefault) {
  Builder builder;
  const Value a = builder.input({DType::kBF16, {4, 8}});
  const Program program =
      builder.finish({matmul(a, builder.constant(filled(DType::kBF16, {8, 40}, 1)))});
  const Tensors inputs{filled(DType::kBF16, {4, 8}, 0x1p-132)};
  EXPECT_TRUE(same_values(compile_program(program, {}).run(inputs)[0],
                          filled(DType::kBF16, {4, 40}, 0x1p-129)));
}

}  // namespace
}  // namespace foothill::testing

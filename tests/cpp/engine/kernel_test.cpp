// Generated code at the sizes that small random programs do not reach.
#include <gmock/gmock.h>

#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/known.h"
#include "ir/ops.h"
#include "nn/selection.h"

namespace foothill::testing {
namespace {

using ir::Op;
using ir::Shape;
using ir::Value;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Kernels : public ::testing::TestWithParam<int> {
 protected:
  static CompileOptions options(int threads = 3) {
    return {.threads = threads, .vector_bits = GetParam()};
  }

  static void check(const ir::Program& program, const std::vector<Ints>& sizes = {{}}) {
    std::vector<Tensors> input_sets;
    input_sets.reserve(sizes.size());
    for (const Ints& symbols : sizes) input_sets.push_back(whole_number_inputs(program, symbols));
    EXPECT_TRUE(matches_interpreter(program, input_sets, options()));
  }

  // The sums round, so this shows any change in their order.
  static void check_thread_counts_agree(const ir::Program& program, const Ints& symbols) {
    const Tensors inputs = whole_number_inputs(program, symbols);
    for (const Tensor& input : inputs) {
      for (float& x : input.elements<float>()) x *= 0.137F;
    }
    const Tensors expected = compile_program(program, options(1)).run(inputs);
    for (const int threads : {2, 7}) {
      const Tensors actual = compile_program(program, options(threads)).run(inputs);
      for (size_t i = 0; i < actual.size(); ++i) {
        EXPECT_TRUE(identical(actual[i], expected[i])) << threads << " threads, output " << i;
      }
    }
  }

  Value input(const Shape& shape, DType dtype = DType::kF32) {
    return builder.input({dtype, shape});
  }

  ir::Builder builder;
};

// relu(a b + bias), over the symbols rows, depth and columns.
ir::Program dynamic_layer(DType dtype) {
  ir::Builder builder;
  const Expr rows = builder.new_symbol("rows");
  const Expr depth = builder.new_symbol("depth");
  const Expr columns = builder.new_symbol("columns");
  const Value a = builder.input({dtype, {rows, depth}});
  const Value b = builder.input({dtype, {depth, columns}});
  const Value bias = builder.input({dtype, {columns}});
  return builder.finish({maximum(matmul(a, b) + bias, 0)});
}

// The same with constant weights.
ir::Program static_layer(int64_t rows, int64_t depth, int64_t columns) {
  ir::Builder builder;
  const Value a = builder.input({DType::kF32, {rows, depth}});
  const Value b = builder.constant(whole_numbers(DType::kF32, {depth, columns}, 7));
  return builder.finish({maximum(matmul(a, b) + 1, 0)});
}

TEST_P(Kernels, MatMulWithEveryRowAndColumnTail) {
  std::vector<Ints> sizes;
  for (int64_t columns = 1; columns <= 130; ++columns)
    sizes.push_back({columns % 7 + 1, 3, columns});
  for (int64_t rows = 1; rows <= 26; ++rows) sizes.push_back({rows, 5, 19});
  check(dynamic_layer(DType::kF32), sizes);
}

TEST_P(Kernels, MatMulWithStaticTails) {
  for (const int64_t columns : {1, 3, 17, 40, 65}) check(static_layer(columns % 11, 21, columns));
}

TEST_P(Kernels, MatMulOfEveryTypeAndOfNothing) {
  for (const DType dtype :
       {DType::kF32, DType::kF64, DType::kF16, DType::kI8, DType::kI32, DType::kI64, DType::kU64}) {
    check(dynamic_layer(dtype), {{13, 9, 37}, {0, 4, 5}, {4, 0, 5}, {4, 5, 0}, {1, 1, 1}});
  }
}

TEST_P(Kernels, MatMulDeeperThanABlock) {
  // A block of the widest tile's panel has this many rows.
  const int64_t block = GetParam() == 512 ? 1600 : GetParam() == 256 ? 6400 : 12800;
  check(dynamic_layer(DType::kF32), {{7, block, 5}, {7, block + 1, 5}, {3, 2 * block + 3, 9}});
  check(static_layer(7, block + 3, GetParam() / 8));
}

TEST_P(Kernels, MatMulWithSeveralBandsOfRows) {
  const ir::Program program = dynamic_layer(DType::kF32);
  for (const int threads : {1, 3}) {
    EXPECT_TRUE(matches_interpreter(
        program,
        {whole_number_inputs(program, {401, 7, 18}), whole_number_inputs(program, {193, 1601, 3})},
        options(threads)));
  }
}

TEST_P(Kernels, MatMulOverBatchesThatBroadcast) {
  const Expr batch = builder.new_symbol("batch");
  const Expr rows = builder.new_symbol("rows");
  const Expr other = builder.new_symbol("other");
  const Value a = input({batch, 3, rows, 20});
  const Value fed = input({other, 1, 20, 35});
  const Value weights = builder.constant(whole_numbers(DType::kF32, {3, 20, 35}));
  check(builder.finish({matmul(a, fed), matmul(a, weights)}),
        {{2, 11, 2}, {4, 29, 1}, {1, 3, 2}, {0, 5, 0}, {2, 0, 2}});
}

TEST_P(Kernels, MatMulWithWeightsThatPartOfAStaticBatchShares) {
  const Value weights = builder.constant(whole_numbers(DType::kF32, {3, 20, 35}));
  check(builder.finish({matmul(input({2, 3, 9, 20}), weights)}));
}

TEST_P(Kernels, MatMulWithAnEpilogueOfAnotherWidth) {
  const Value wide = matmul(input({5, 6}, DType::kF64), input({6, 21}, DType::kF64));
  const Value narrow = matmul(input({5, 6}), input({6, 21}));
  check(builder.finish({sin(cast(wide, DType::kF32)), exp(cast(wide, DType::kF32)),
                        cos(cast(narrow, DType::kF64))}));
}

TEST_P(Kernels, LongReductions) {
  const Expr n = builder.new_symbol("n");
  const Value x = input({n});
  const Value table = input({n, 3});
  check(builder.finish({reduce_sum(x, {0}), reduce_max(x - 9, {0}), reduce_min(x + 9, {0}),
                        reduce_sum(table, {0}), reduce_sum(table, {0, 1})}),
        {{0}, {1}, {2731}, {8192}, {8193}, {20011}});
}

TEST_P(Kernels, LongStaticReductions) {
  const Value prime = input({32771}, DType::kI32);
  const Value cube = input({130, 2, 260});
  check(builder.finish({reduce_sum(prime, {0}), reduce(Op::kReduceProd, prime | 1, {0}),
                        reduce_sum(cube, {0, 2}), reduce_max(cube < -9, {0, 1, 2})}));
}

TEST_P(Kernels, ChainsOverManyBlocksOfRows) {
  const Expr heads = builder.new_symbol("heads");
  const Expr rows = builder.new_symbol("rows");
  const Value q = input({heads, rows, 8});
  const Value k = input({heads, rows, 8});
  const Value scores = matmul(q, transpose(k, {0, 2, 1}));
  const Value shifted = scores - reduce_max(scores, {-1}, ir::kKeepDims);
  check(builder.finish({matmul(shifted, k), reduce_sum(shifted, {-1})}),
        {{3, 77}, {50, 3}, {1, 1}, {0, 4}, {2, 0}});
}

TEST_P(Kernels, ResultsDoNotDependOnTheNumberOfThreads) {
  const Expr rows = builder.new_symbol("rows");
  const Value x = input({3, rows, 100});
  const Value weights = input({100, 150});
  const Value scores = matmul(x, transpose(x, {0, 2, 1}));
  const Value powers = exp(scores - reduce_max(scores, {-1}, ir::kKeepDims));
  const Value attended = matmul(powers / reduce_sum(powers, {-1}, ir::kKeepDims), x);
  const Value hidden = tanh(matmul(attended, weights));
  check_thread_counts_agree(builder.finish({hidden, reduce_sum(hidden, {0, 1}),
                                            reduce_sum(hidden, {0, 1, 2}), sin(x) * erf(x)}),
                            {307});
  check_thread_counts_agree(dynamic_layer(DType::kF32), {50, 1700, 70});
}

TEST_P(Kernels, AnIndexOutOfRangeNamesItsNode) {
  const Expr n = builder.new_symbol("n");
  const Value indices = input({n}, DType::kI64);
  const Value table = input({10});
  builder.set_origin(builder.add_origin("the lookup"));
  const Value found = gather(table, {n}, {0}, {0}, {indices});
  builder.set_origin(builder.add_origin("the sum"));
  const Executable compiled = compile_program(builder.finish({found + 1}), options());

  const Tensors inputs{Tensor::full(DType::kI64, {100003}, 9), Tensor::full(DType::kF32, {10}, 2)};
  for (const int64_t position : {0, 50001, 100002}) {
    for (const int64_t index : Ints{10, -1, int64_t{1} << 32, INT64_MIN}) {
      inputs[0].set(position, index);
      EXPECT_THAT(error_from([&] { compiled.run(inputs); }),
                  AllOf(HasSubstr("the lookup"), HasSubstr(format("index {} ", index)),
                        HasSubstr("size 10")));
    }
    inputs[0].set(position, 0);
  }
  EXPECT_TRUE(identical(compiled.run(inputs)[0], Tensor::full(DType::kF32, {100003}, 3)));
}

TEST_P(Kernels, AnyByteButZeroIsTrue) {
  const Value a = input({300}, DType::kBool);
  const Value b = input({300}, DType::kBool);
  const ir::Program program = builder.finish(
      {a & b, a ^ b, ~a, equal(a, b), a < b, cast(a, DType::kF32), cast(a, DType::kU8),
       select(a, cast(b, DType::kI32), 7), reduce_min(a | ~a, {0}), nn::nonzero(a)});
  const Tensors raw{Tensor(DType::kBool, {300}), Tensor(DType::kBool, {300})};
  const Tensors clean{Tensor(DType::kBool, {300}), Tensor(DType::kBool, {300})};
  for (size_t k = 0; k < raw.size(); ++k) {
    for (int64_t i = 0; i < 300; ++i) {
      const auto byte = static_cast<uint8_t>(i % (3 + k) == 0 ? 0 : i << k);
      raw[k].elements<uint8_t>()[i] = byte;
      clean[k].set(i, byte != 0);
    }
  }
  const Tensors expected = compile_program(program, {.interpret = true}).run(clean);
  for (const CompileOptions& way : {options(), CompileOptions{.interpret = true}}) {
    const Tensors actual = compile_program(program, way).run(raw);
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(identical(actual[i], expected[i])) << i;
  }
}

TEST_P(Kernels, SizesThatAreReadAtRunTime) {
  const Value x = input({40, 9});
  const Value wanted = input({1}, DType::kI64);
  const Value early = x * 2;
  const Expr count = ir::as_sizes(wanted + 1)[0];
  builder.require(is_at_most(0, count) * is_at_most(count, 40),
                  [] { return Problem{"the count is wrong", "mend it"}; });
  const Value top = slice(early, 0, 0, count);
  const ir::Program program =
      builder.finish({early, reduce_sum(top, {0}), matmul(top, transpose(top, {1, 0}))});
  const auto inputs = [](int64_t last) {
    return Tensors{whole_numbers(DType::kF32, {40, 9}), Tensor::from_ints({last})};
  };
  EXPECT_TRUE(matches_interpreter(program, {inputs(4), inputs(39), inputs(-1)}, options()));
  for (const int64_t last : Ints{40, -2, INT64_MAX - 1}) {
    EXPECT_THAT(error_from([&] { compile_program(program, options()).run(inputs(last)); }),
                HasSubstr("the count is wrong"));
  }
}

INSTANTIATE_TEST_SUITE_P(VectorBits, Kernels, ::testing::Values(512, 256, 128));

}  // namespace
}  // namespace foothill::testing

#include "compare.h"
#include "ir/ops.h"

namespace foothill::testing {
namespace {

// Attention's two products over a cache, with a row maximum between them so that they chain.
TEST(FewRows, BothFormsOfAMatMulOverACacheGiveItsValue) {
  ir::Builder builder;
  const Expr heads = builder.new_symbol("heads");
  const Expr rows = builder.new_symbol("rows");
  const Expr cached = builder.new_symbol("cached");
  const ir::Value queries = builder.input({DType::kF32, {heads, rows, 24}});
  const ir::Value keys = builder.input({DType::kF32, {heads, cached, 24}});
  const ir::Value values = builder.input({DType::kF32, {heads, cached, 20}});
  const ir::Value scores = matmul(queries, transpose(keys * 2, {0, 2, 1})) + 1;
  const ir::Value mixed = matmul(scores - reduce_max(scores, {-1}, ir::kKeepDims), values);
  const ir::Value alone = matmul(queries, transpose(-keys, {0, 2, 1}));
  const ir::Program program = builder.finish({mixed, alone + 3});

  std::vector<Tensors> input_sets;
  for (const int64_t row_count : {0, 1, 2, 3, 29}) {
    for (const int64_t length : {0, 1, 150}) {
      input_sets.push_back({whole_numbers(DType::kF32, {5, row_count, 24}, 1),
                            whole_numbers(DType::kF32, {5, length, 24}, 2),
                            whole_numbers(DType::kF32, {5, length, 20}, 3)});
    }
  }
  for (const int bits : {512, 256, 128}) {
    EXPECT_TRUE(matches_interpreter(program, input_sets, {.threads = 2, .vector_bits = bits}));
  }
}

}  // namespace
}  // namespace foothill::testing

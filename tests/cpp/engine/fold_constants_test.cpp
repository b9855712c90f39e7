#include "passes/fold_constants.h"

#include <gmock/gmock.h>

#include "compare.h"
#include "ir/interpreter.h"
#include "ir/ops.h"

namespace foothill::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int64_t kLarge = 1 << 16;

// The product of an input and what `work` makes of `weights`.
ir::Program scaled_by(const Tensor& weights, const std::function<ir::Value(ir::Value)>& work) {
  ir::Builder builder;
  const ir::Value x = builder.input({DType::kF32, {kLarge}});
  return builder.finish({x * work(builder.constant(weights))});
}

class SharedFolding : public ::testing::Test {
 protected:
  ir::Program fold(const ir::Program& program) {
    const auto evaluate = [&](const ir::Program& work) {
      ++evaluations_;
      return interpret(work, {});
    };
    ir::Program folded = passes::fold_constants(program, evaluate, {&shared_});
    const Tensors inputs = whole_number_inputs(program);
    EXPECT_TRUE(identical(interpret(folded, inputs)[0], interpret(program, inputs)[0]));
    return folded;
  }
  int evaluations() const { return evaluations_; }

 private:
  passes::FoldedConstants shared_;
  int evaluations_ = 0;
};

TEST_F(SharedFolding, DoesEqualWorkOnceWhileItsResultLives) {
  const Tensor weights = whole_numbers(DType::kF32, {kLarge}, 1);
  const auto square = [](ir::Value w) { return w * w; };
  {
    const ir::Program first = fold(scaled_by(weights, square));
    fold(scaled_by(weights, square));
    EXPECT_EQ(evaluations(), 1);
  }
  fold(scaled_by(weights, square));
  EXPECT_EQ(evaluations(), 2);
}

TEST_F(SharedFolding, TellsOtherWorkApart) {
  const Tensor weights = whole_numbers(DType::kF32, {kLarge}, 1);
  const std::vector<ir::Program> kept{fold(scaled_by(weights, [](ir::Value w) { return w + 2; })),
                                      fold(scaled_by(weights, [](ir::Value w) { return w + 3; })),
                                      fold(scaled_by(weights, [](ir::Value w) { return w * 3; }))};
  EXPECT_EQ(evaluations(), 3);
}

TEST_F(SharedFolding, IsNotMisledByReusedMemory) {
  const Tensor memory(DType::kF32, {kLarge});
  std::vector<ir::Program> kept;
  for (const uint32_t seed : {1, 2}) {
    std::ranges::copy(whole_numbers(DType::kF32, {kLarge}, seed).elements<float>(),
                      memory.elements<float>().begin());
    const Tensor weights(DType::kF32, {kLarge}, Bytes(memory.data(), [](std::byte*) {}));
    kept.push_back(fold(scaled_by(weights, [](ir::Value w) { return w * w; })));
  }
  EXPECT_EQ(evaluations(), 2);
}

TEST(FoldInPieces, ReleasesEachConstantAfterItsLastReader) {
  // Each result is a piece to itself. Nothing reads the elements.
  const Ints shape{3 << 20};
  const Tensor early(DType::kF32, shape);
  const Tensor late(DType::kF32, shape);
  const Tensor kept(DType::kF32, shape);
  ir::Builder builder;
  const ir::Value x = builder.input({DType::kF32, ir::to_shape(shape)});
  const ir::Value first = builder.constant(early) * builder.constant(late);
  const ir::Value second = builder.constant(kept) + 1;
  const ir::Value third = first + builder.constant(late);
  const ir::Program program =
      builder.finish({x * first, x * second, x * third, x * builder.constant(kept)});

  std::vector<std::vector<const std::byte*>> released;
  const auto evaluate = [&](const ir::Program& work) {
    EXPECT_EQ(work.outputs.size(), 1);
    return Tensors{Tensor(DType::kF32, shape)};
  };
  const auto release = [&](const Tensors& tensors) {
    released.emplace_back();
    for (const Tensor& tensor : tensors) {
      if (tensor.shape() == shape) released.back().push_back(tensor.data());
    }
  };
  passes::fold_constants(program, evaluate, {.release = release});
  EXPECT_THAT(released,
              ElementsAre(ElementsAre(early.data()), IsEmpty(), ElementsAre(late.data())));
}

}  // namespace
}  // namespace foothill::testing

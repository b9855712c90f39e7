// What a steady run takes from the heap. It replaces malloc, so it is a program of its own.
#include <gtest/gtest.h>

#include <atomic>

#include "compiler/model.h"
#include "engine/onnx_graph.h"

namespace {
std::atomic<int64_t> allocations = 0;
}  // namespace

extern "C" {
void* system_malloc(size_t size) asm("__libc_malloc");
void* system_memalign(size_t alignment, size_t size) asm("__libc_memalign");

void* malloc(size_t size) noexcept {
  ++allocations;
  return system_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++allocations;
  return system_memalign(alignment, size);
}
}

namespace foothill::testing {
namespace {

constexpr int64_t kWidth = 64;

template <typename Action>
int64_t allocations_in(const Action& action) {
  const int64_t before = allocations;
  action();
  return allocations - before;
}

// softmax(h h') h for h = x W, and the shape of the scores.
graph::Graph attention(const Ints& declared) {
  graph::Graph graph = graph_of_x(declared);
  const std::string weights = constant(graph, Tensor::full(DType::kF32, {kWidth, kWidth}, 0.01));
  const std::string hidden = add(graph, "MatMul", {"x", weights});
  const std::string scores = add(graph, "MatMul", {hidden, add(graph, "Transpose", {hidden})});
  const std::string mixed = add(graph, "MatMul", {add(graph, "Softmax", {scores}), hidden});
  graph.outputs = {{"mixed", mixed}, {"shape", add(graph, "Shape", {scores})}};
  return graph;
}

Tensors inputs_of(int64_t rows) { return {Tensor::full(DType::kF32, {rows, kWidth}, 1)}; }

Tensors outputs_of(int64_t rows) {
  return {Tensor(DType::kF32, {rows, kWidth}), Tensor(DType::kI64, {2})};
}

// Memory grows with the sizes, so a run is steady once each of them has been seen.
void expect_no_allocations(const Model& model) {
  for (const bool is_steady : {false, true}) {
    for (const int64_t rows : {300, 1, 37}) {
      const Tensors inputs = inputs_of(rows);
      const Tensors outputs = outputs_of(rows);
      const int64_t count = allocations_in([&] { model.run_into(inputs, outputs); });
      EXPECT_TRUE(!is_steady || count == 0) << count << " allocations for " << rows << " rows";
      EXPECT_NEAR(outputs[0].elements<float>().back(), 0.64, 1e-4);
      EXPECT_EQ(outputs[1].to_ints(), (Ints{rows, rows}));
    }
  }
}

TEST(Allocations, NoneWhenTheCallerSuppliesTheOutputs) {
  for (const int threads : {1, 2}) {
    expect_no_allocations(Model(attention({-1, kWidth}), {.threads = threads}));
  }
}

TEST(Allocations, NoneWhenTheInputsDepartFromTheirDeclaration) {
  expect_no_allocations(Model(attention({5, kWidth}), {.inputs_override_specs = true}));
}

TEST(Allocations, OtherwiseOnlyThoseOfTheOutputs) {
  const Model model(attention({-1, kWidth}));
  const Tensors inputs = inputs_of(300);
  model.run(inputs);
  const int64_t for_outputs = allocations_in([] {
    Tensors outputs;
    outputs.reserve(2);
    outputs.emplace_back(DType::kF32, Ints{300, kWidth});
    outputs.emplace_back(DType::kI64, Ints{2});
  });
  EXPECT_GT(for_outputs, 0);
  EXPECT_EQ(allocations_in([&] { model.run(inputs); }), for_outputs);
}

}  // namespace
}  // namespace foothill::testing

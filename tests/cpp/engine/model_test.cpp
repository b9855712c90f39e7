// Model: specialisation, threads and forks.
#include "compiler/model.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "compare.h"
#include "onnx_graph.h"

namespace foothill::testing {
namespace {

using graph::Graph;
using graph::TensorSpec;

Graph finished(Graph graph, const std::string& result) {
  graph.outputs.push_back({"y", result});
  return graph;
}

// |x W + shift|. Each shift needs a kernel of its own.
Graph layer(int shift) {
  Graph graph = graph_of_x({-1, 64});
  const std::string weights = constant(graph, whole_numbers(DType::kF32, {64, 64}));
  const std::string offset = constant(graph, Tensor::full(DType::kF32, {}, shift));
  const std::string sum = add(graph, "Add", {add(graph, "MatMul", {"x", weights}), offset});
  const std::string result = add(graph, "Abs", {sum});
  return finished(graph, result);
}

// Enough rows for several threads.
bool runs_correctly(const Model& model, int64_t rows = 200) {
  const Tensors inputs{whole_numbers(DType::kF32, {rows, 64}, rows)};
  return identical(model.run(inputs)[0], Model(model.graph(), {.interpret = true}).run(inputs)[0]);
}

// The child is killed if it hangs.
bool holds_in_a_child(const std::function<bool()>& condition) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(condition() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Model, ShapeArithmeticLeavesNoSteps) {
  Graph graph = graph_of_x({-1, -1, 12});
  const std::string leading =
      add(graph, "Gather", {add(graph, "Shape", {"x"}), ints(graph, {0, 1})});
  const std::string sizes = add(graph, "Concat", {leading, ints(graph, {-1, 4})}, {{"axis", 0}});
  const std::string result = add(graph, "Neg", {add(graph, "Reshape", {"x", sizes})});
  const Model model(finished(graph, result));
  for (const int64_t rows : {1, 5}) {
    const Tensor y = model.run(Tensors{Tensor::full(DType::kF32, {2, rows, 12}, 1)})[0];
    EXPECT_TRUE(identical(y, Tensor::full(DType::kF32, {2, rows, 3, 4}, -1)));
  }
  EXPECT_EQ(model.statistics().steps, 1);
  EXPECT_EQ(model.statistics().compilations, 1);
}

// Anything that followed the edges by recursion, or each path by itself, would not finish.
TEST(Model, TakesALongChainOfDiamonds) {
  Graph graph = graph_of_x({-1});
  std::string x = "x";
  for (int diamond = 0; diamond < 7001; ++diamond) {
    const std::string size = add(graph, "Abs", {x});
    x = add(graph, "Min", {size, add(graph, "Neg", {x})});
  }
  const Tensor y = Model(finished(graph, x)).run(Tensors{Tensor::full(DType::kF32, {3}, 2)})[0];
  EXPECT_TRUE(identical(y, Tensor::full(DType::kF32, {3}, -2)));
}

TEST(Model, CompilesOnceForEachRank) {
  Graph graph = graph_of_x({-2});
  const std::string result = add(graph, "Neg", {"x"});
  const Model model(finished(graph, result));
  EXPECT_TRUE(model.output_specs().empty());
  for (const Ints& shape : {Ints{3}, Ints{2, 4}, Ints{}, Ints{9}, Ints{1, 0}}) {
    const Tensor y = model.run(Tensors{Tensor::full(DType::kF32, shape, 2)})[0];
    EXPECT_TRUE(identical(y, Tensor::full(DType::kF32, shape, -2)));
  }
  EXPECT_EQ(model.statistics().compilations, 3);
}

TEST(Model, KeepsOnlyTheRecentValuesThatItSpecialisedOn) {
  constexpr int64_t kRank = 12;
  Graph graph = graph_of_x({5});
  graph.inputs.push_back({"axes", TensorSpec::from_sizes(DType::kI64, {1})});
  graph.inputs.push_back({"more", TensorSpec::from_sizes(DType::kI64, {1})});
  const std::string tall =
      add(graph, "Reshape", {"x", ints(graph, {5, 1, 1, 1, 1, 1, 1, 1, 1, 1})});
  const std::string result =
      add(graph, "Unsqueeze", {add(graph, "Unsqueeze", {tall, "axes"}), "more"});
  const Model model(finished(graph, result));
  // The caller reuses its tensors, so the model has to keep copies.
  const Tensors inputs{whole_numbers(DType::kF32, {5}), Tensor::from_ints({0}),
                       Tensor::from_ints({0})};
  const auto compilations_after = [&](int64_t choice) {
    inputs[1].set(0, choice / 10);
    inputs[2].set(0, choice % 10);
    Ints shape(kRank, 1);
    const int64_t position = choice / 10 == 0 ? 1 : 0;
    shape[position + (choice % 10 <= position ? 1 : 0)] = 5;
    EXPECT_TRUE(identical(model.run(inputs)[0], inputs[0].reshaped(shape))) << choice;
    return model.statistics().compilations;
  };
  for (int64_t choice = 0; choice < 100; ++choice) {
    EXPECT_EQ(compilations_after(choice), choice + 1);
  }
  EXPECT_EQ(compilations_after(98), 100);
  EXPECT_EQ(compilations_after(0), 101);
}

TEST(Model, CompilesAndRunsOnSeveralThreadsAtOnce) {
  const Model model(layer(1001), {.threads = 3});
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const Tensors inputs{whole_numbers(DType::kF32, {150 + thread, 64}, thread)};
      const Tensor first = model.run(inputs)[0];
      for (int run = 0; run < 100; ++run) EXPECT_TRUE(identical(model.run(inputs)[0], first));
      EXPECT_TRUE(runs_correctly(model, 150 + thread));
    });
  }
  threads.clear();
  EXPECT_EQ(model.statistics().compilations, 1);
}

TEST(Model, WorksInAChildAfterThePoolHasRun) {
  const Model model(layer(1002), {.threads = 3});
  ASSERT_TRUE(runs_correctly(model));
  EXPECT_TRUE(holds_in_a_child(
      [&] { return runs_correctly(model) && runs_correctly(Model(layer(1003), {.threads = 3})); }));
  EXPECT_TRUE(runs_correctly(model));
}

TEST(Model, WorksInAChildThatIsForkedWhileOthersRunAndCompile) {
  const Model model(layer(1004), {.threads = 3});
  const Tensors inputs{whole_numbers(DType::kF32, {200, 64})};
  const std::jthread runner([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) model.run(inputs);
  });
  const std::jthread compiler([](const std::stop_token& stop) {
    for (int shift = 2000; !stop.stop_requested(); ++shift) {
      Model(layer(shift), {.threads = 2}).compile();
    }
  });
  for (int child = 0; child < 6; ++child) {
    EXPECT_TRUE(holds_in_a_child([&] {
      return runs_correctly(model) && runs_correctly(Model(layer(1005), {.threads = 2}), 3);
    }));
  }
}

TEST(Model, RunsIntoAlignedMemoryOfTheCaller) {
  const Model model(layer(1));
  const Tensors inputs{whole_numbers(DType::kF32, {3, 64})};
  const Tensor memory = Tensor::full(DType::kF32, {3, 64}, -1);
  model.run_into(inputs, Tensors{memory});
  EXPECT_TRUE(identical(memory, model.run(inputs)[0]));

  const Tensor wider(DType::kF32, {4, 64});
  const auto error_with = [&](const Tensor& output) {
    return error_from([&] { model.run_into(inputs, Tensors{output}); });
  };
  EXPECT_THAT(error_with(Tensor::borrow(DType::kF32, {3, 64}, wider.data() + 2)),
              ::testing::HasSubstr("not aligned"));
  EXPECT_THAT(error_with(Tensor()), ::testing::HasSubstr("is missing"));
}

}  // namespace
}  // namespace foothill::testing

// Clients' operators and passes.
#include <numeric>
#include <stdexcept>

#include "client.h"
#include "ge/custom_op.h"
#include "ge/custom_pass.h"
#include "ge/ge_ir_build.h"

namespace ge {

REG_OP(WeightedSum)
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT}))
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(weight, Float)
    .OP_END_FACTORY_REG(WeightedSum)

        REG_OP(RunningSum)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(start, Float, 10)
    .OP_END_FACTORY_REG(RunningSum)
        COMMON_INFER_FUNC_REG(RunningSum, ELMTWISE_INFER_SHAPEANDTYPE("x", "y"));

REG_OP(Positives)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Positives) IMPLEMT_INFERFUNC(Positives, infer_positives) {
  return op.update_output_desc_y(TensorDesc(Shape({-1})));
}
INFER_FUNC_REG(Positives, infer_positives);

REG_OP(Shapeless)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Shapeless)

        namespace test {
  namespace {

  using Tensors = std::vector<Tensor>;

  class Custom : public SessionTest {
   protected:
    void TearDown() override {
      RemovePass("test");
      SessionTest::TearDown();
    }

    Floats result(const es::Values& y, const Floats& fed) {
      return elements(run(builder.Build(y), {floats(fed)})[0]);
    }
    Status status_of_run(const es::Values& y, const Floats& fed) {
      Tensors outputs;
      const Status added = session.AddGraph(++last_id, builder.Build(y));
      return added != SUCCESS ? added : session.RunGraph(last_id, {floats(fed)}, outputs);
    }
    es::Value weighted(const es::Value& bias) const {
      return es::Call("WeightedSum", {bias, {x, x}}, {{"weight", 3}})[0];
    }

    es::GraphBuilder builder;
    const es::Value x = builder.CreateInput("x", DT_FLOAT, {-1});
  };

  void register_weighted_sum() {
    const auto compute = [](const op::WeightedSum& op, const es::Values& inputs) {
      const size_t first = inputs.size() - op.GetDynamicInputNum("x");
      es::Value sum = inputs[first];
      for (size_t i = first + 1; i < inputs.size(); ++i) sum += inputs[i];
      sum = es::Formula("y[i] = s[i] * w", {{"s", sum}, {"w", op.get_attr_weight()}});
      return first == 0 ? sum : sum + inputs[0];
    };
    ASSERT_EQ(RegisterComputation<op::WeightedSum>(compute), GRAPH_SUCCESS);
  }

  TEST_F(Custom, AComputationIsCompiledAndSaved) {
    register_weighted_sum();
    EXPECT_EQ(result(weighted({}), {1, 2}), (Floats{6, 12}));
    EXPECT_EQ(result(weighted(x), {1, 2, 3}), (Floats{7, 14, 21}));

    ModelBufferData model;
    ASSERT_EQ(aclgrphBuildModel(builder.Build(weighted(x)), Options(), model), GRAPH_SUCCESS);
    const std::string path = testing::TempDir() + "custom_computation";
    ASSERT_EQ(aclgrphSaveModel(path.c_str(), model), GRAPH_SUCCESS);

    // The stored body wins over a later definition, also after a trip through a client's graph.
    RegisterComputation("WeightedSum", [](const Operator&, const es::Values& in) { return in[0]; });
    Graph loaded;
    ASSERT_EQ(loaded.LoadFromFile(path + ".om"), GRAPH_SUCCESS);
    RegisterGraphPass("test", [](Graph&) { return GRAPH_SUCCESS; });
    EXPECT_EQ(elements(run(loaded, {floats({1, 2})})[0]), (Floats{7, 14}));
    EXPECT_THAT(run_model_file(path + ".om", "1 2"), testing::HasSubstr("7 14"));
  }

  TEST_F(Custom, AKernelIsCompiledOnceForEachShape) {
    const auto sizes = std::make_shared<Ints>();
    RegisterKernelCompiler<op::RunningSum>([sizes](const op::RunningSum& op) -> Kernel {
      const int64_t count = op.get_output_desc_y().GetShape().GetDim(0);
      sizes->push_back(count);
      return [count, start = op.get_attr_start()](const Tensors& inputs, Tensors& outputs) {
        const auto* given = reinterpret_cast<const float*>(inputs[0].GetData());
        std::inclusive_scan(given, given + count, reinterpret_cast<float*>(outputs[0].GetData()),
                            std::plus<>(), start);
        return GRAPH_SUCCESS;
      };
    });
    EXPECT_EQ(result(es::Call("RunningSum", {-x})[0] + x, {1, 2, 3}), (Floats{10, 9, 7}));
    EXPECT_EQ(elements(run(last_id, {floats({5})})[0]), Floats{10});
    EXPECT_EQ(elements(run(last_id, {floats({0, 1, 0})})[0]), (Floats{10, 10, 9}));
    EXPECT_EQ(*sizes, (Ints{3, 1}));
  }

  TEST_F(Custom, AKernelMayChooseItsSizeOrFail) {
    RegisterKernel<op::Positives>(
        [](const op::Positives&, const Tensors& inputs, Tensors& outputs) {
          Floats values = elements(inputs[0]);
          if (values[0] == 100) throw std::domain_error("too large");
          if (values[0] == 200) return GRAPH_FAILED;
          std::erase_if(values, [](float value) { return value <= 0; });
          if (!values.empty()) outputs[0] = floats(values);
          return GRAPH_SUCCESS;
        });
    const es::Value y = es::Call("Positives", {x})[0].SetName("picky") * 2;
    expect_failure(status_of_run(y, {100}), {"picky", "its kernel threw an exception: too large"});
    expect_failure(status_of_run(y, {200}), {"picky", "its kernel returned"});
    expect_failure(status_of_run(y, {-1}), {"picky", "gave nothing for output 0"});
    EXPECT_EQ(elements(run(last_id, {floats({1, -2, 3})})[0]), (Floats{2, 6}));
  }

  TEST_F(Custom, MistakesInRegistration) {
    const KernelCompiler none = [](const Operator&) { return Kernel(); };
    expect_failure(RegisterKernelCompiler("Undeclared", none), {"Undeclared", "REG_OP"});
    expect_failure(RegisterKernelCompiler("Reshape", none), {"Reshape"});
    expect_failure(LoadOpLibrary("/no/such/library.so"), {"/no/such/library.so"});
    RegisterKernelCompiler("Shapeless", none);
    expect_failure(status_of_run(es::Call("Shapeless", {x}), {1}), {"INFER_FUNC_REG"});
    RegisterKernelCompiler("RunningSum", none);
    expect_failure(status_of_run(es::Call("RunningSum", {x}), {1}),
                   {"gave no kernel for [f32[1]]"});
  }

  TEST_F(Custom, APatternIsReplaced) {
    const auto leaky = [](const es::Value& value, float slope) {
      return es::Call("LeakyRelu", {value}, {{"negative_slope", slope}})[0];
    };
    const Replacement replacement = [](const es::Values& in, const PatternMatch& match) {
      float slope = 0;
      match.attributes.GetItem("negative_slope").GetValue(slope);
      if (!match.constants.contains(1)) return es::Values();
      return es::Values(in[0] + slope + elements(match.constants.at(1))[0]);
    };
    const Pattern pattern = [&](const es::Values& in) { return leaky(in[0], 0) * in[1]; };
    ASSERT_EQ(RegisterPatternPass("test", 2, pattern, replacement, {"negative_slope"}), SUCCESS);
    EXPECT_EQ(result(es::Value(floats({10})) * leaky(x, 0.5), {-2}), Floats{8.5});
    EXPECT_EQ(result(leaky(x, 0.5) * x, {-2}), Floats{2});
    expect_failure(RegisterPatternPass("test", 3, pattern, replacement),
                   {"does not use its input"});
  }

  TEST_F(Custom, APassEditsTheGraph) {
    RegisterGraphPass("test", [](Graph& graph) {
      for (GNode& node : graph.GetDirectNode()) {
        AscendString type;
        node.GetType(type);
        if (type == "Abs") throw std::runtime_error("no Abs here");
        if (type != "Neg") continue;
        const auto [source, output] = node.GetInDataNodesAndPortIndexs(0);
        const auto consumers = node.GetOutDataNodesAndPortIndexs(0);
        graph.RemoveNode(node);
        for (const auto& [user, input] : consumers)
          graph.AddDataEdge(*source, output, *user, input);
      }
      return GRAPH_SUCCESS;
    });
    expect_failure(status_of_run(es::Call("Abs", {x}), {1}), {"pass \"test\"", "no Abs here"});
    EXPECT_EQ(result(-x + 10, {1}), Floats{11});
    ASSERT_EQ(RemovePass("test"), GRAPH_SUCCESS);
    EXPECT_EQ(result(-x + 10, {1}), Floats{9});
    expect_failure(RemovePass("test"), {"there is no pass"});
  }

  }  // namespace
}  // namespace test
}  // namespace ge

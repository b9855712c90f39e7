// Runs on streams and with callbacks, and the summary of a compiled graph.
#include <atomic>
#include <future>
#include <optional>
#include <thread>

#include "acl/acl.h"
#include "client.h"
#include "elewise_calculation_ops.h"
#include "reduce_ops.h"
#include "selection_ops.h"
#include "state_ops.h"

namespace ge::test {
namespace {

using testing::ElementsAre;

class StreamRuns : public SessionTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(aclrtCreateStream(&stream), ACL_SUCCESS);
    const op::Data x = input("x");
    ASSERT_EQ(session.AddGraph(kNegate, graph_of({x}, {op::Neg("n").set_input_x(x)})), SUCCESS);
  }
  void TearDown() override {
    aclrtDestroyStream(stream);
    SessionTest::TearDown();
  }
  void finish() const { ASSERT_EQ(aclrtSynchronizeStream(stream), ACL_SUCCESS); }

  static constexpr uint32_t kNegate = 0;
  aclrtStream stream = nullptr;
};

template <typename T>
Tensor lent(std::vector<T>& values, DataType type = DT_FLOAT) {
  Tensor tensor(TensorDesc(Shape({std::ssize(values)}), FORMAT_ND, type));
  tensor.SetData(reinterpret_cast<uint8_t*>(values.data()), values.size() * sizeof(T), nullptr);
  return tensor;
}

std::vector<gert::Tensor> bound(void* memory, int64_t count) {
  std::vector<gert::Tensor> tensors(1);
  tensors[0].MutableStorageShape().SetDimNum(1);
  tensors[0].MutableStorageShape().SetDim(0, count);
  tensors[0].SetData(gert::TensorData(memory, nullptr, count * sizeof(float), gert::kOnDeviceHbm));
  return tensors;
}

class CountingAllocator : public Allocator {
 public:
  MemBlock* Malloc(size_t size) override {
    if (size > kMostBytes) return nullptr;
    ++live;
    return new MemBlock(*this, last = std::malloc(size), size);
  }
  void Free(MemBlock* block) override {
    --live;
    std::free(block->GetAddr());
    delete block;
  }

  static constexpr size_t kMostBytes = 8;
  std::atomic<int> live = 0;
  void* last = nullptr;
};

TEST_F(StreamRuns, TakeTheirTurnAndUseTheCallersMemory) {
  ASSERT_EQ(session.LoadGraph(kNegate, {}, stream), SUCCESS);
  Floats a{0, 0};
  Floats b{0, 0};
  const Floats start{1, 2};
  ASSERT_EQ(aclrtMemcpyAsync(a.data(), 8, start.data(), 8, ACL_MEMCPY_HOST_TO_DEVICE, stream), 0);
  for (int i = 0; i < 101; ++i) {
    std::vector<gert::Tensor> outputs = bound(i % 2 == 0 ? b.data() : a.data(), 2);
    ASSERT_EQ(session.ExecuteGraphWithStreamAsync(
                  kNegate, stream, bound(i % 2 == 0 ? a.data() : b.data(), 2), outputs),
              SUCCESS);
  }
  ASSERT_EQ(session.RemoveGraph(kNegate), SUCCESS);
  finish();
  EXPECT_THAT(a, ElementsAre(1, 2));
  EXPECT_THAT(b, ElementsAre(-1, -2));
}

TEST_F(StreamRuns, ReturnBeforeTheRunWithTheShapesSet) {
  // The stream is held up in the allocator, where it frees the output that nobody wanted.
  class Gate : public CountingAllocator {
   public:
    void Free(MemBlock* block) override {
      if (std::this_thread::get_id() != caller) {
        entered = true;
        open.get_future().wait();
      }
      CountingAllocator::Free(block);
    }
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<bool> entered = false;
    std::promise<void> open;
  };
  const auto gate = std::make_shared<Gate>();
  ASSERT_EQ(session.RegisterExternalAllocator(stream, gate), SUCCESS);
  while (!gate->entered) {
    for (std::vector<Tensor> unwanted; unwanted.empty();) {
      ASSERT_EQ(session.RunGraphWithStreamAsync(kNegate, stream, {floats({1})}, unwanted), SUCCESS);
    }
    while (gate->live > 0 && !gate->entered) std::this_thread::yield();
  }

  Floats x{0, 0};
  Floats room{7, 7, 7};
  std::vector<Tensor> outputs{lent(room)};
  EXPECT_EQ(session.RunGraphWithStreamAsync(kNegate, stream, {lent(x)}, outputs), SUCCESS);
  EXPECT_EQ(outputs[0].GetTensorDesc().GetShape().GetDims(), Ints{2});
  EXPECT_THAT(room, ElementsAre(7, 7, 7));
  x[0] = x[1] = 5;
  gate->open.set_value();
  finish();
  EXPECT_THAT(room, ElementsAre(-5, -5, 7));
}

TEST_F(StreamRuns, AllocateTheOutputsThatHaveNoMemory) {
  Floats x{1, 2};
  std::vector<gert::Tensor> first;
  std::vector<gert::Tensor> second(1);
  ASSERT_EQ(session.ExecuteGraphWithStreamAsync(kNegate, stream, bound(x.data(), 2), first),
            SUCCESS);
  ASSERT_EQ(session.ExecuteGraphWithStreamAsync(kNegate, stream, first, second), SUCCESS);
  first.clear();
  gert::TensorData kept;
  ASSERT_EQ(kept.ShareFrom(second[0].GetTensorData()), GRAPH_SUCCESS);
  EXPECT_EQ(second[0].GetOriginShape(), gert::Shape({2}));
  second.clear();
  finish();
  EXPECT_EQ(static_cast<float*>(kept.GetAddr())[1], 2);
}

TEST_F(StreamRuns, UseAnExternalAllocatorWhileItIsRegistered) {
  const auto allocator = std::make_shared<CountingAllocator>();
  ASSERT_EQ(session.RegisterExternalAllocator(stream, allocator), SUCCESS);
  std::vector<Tensor> outputs;
  expect_failure(session.RunGraphWithStreamAsync(kNegate, stream, {floats({1, 2, 3})}, outputs),
                 {"external allocator", "12 bytes"});
  ASSERT_EQ(session.RunGraphWithStreamAsync(kNegate, stream, {floats({1, 2})}, outputs), SUCCESS);
  finish();
  EXPECT_EQ(outputs[0].GetData(), allocator->last);
  EXPECT_THAT(elements(outputs[0]), ElementsAre(-1, -2));
  outputs.clear();
  EXPECT_EQ(allocator->live, 0);
  ASSERT_EQ(session.UnregisterExternalAllocator(stream), SUCCESS);
  EXPECT_EQ(session.RunGraphWithStreamAsync(kNegate, stream, {floats({1, 2, 3})}, outputs),
            SUCCESS);
  expect_failure(session.RegisterExternalAllocator(stream, nullptr), {"null"});
}

TEST_F(StreamRuns, AnOutputMayBeItsInputOrMisaligned) {
  Floats x{1, 2, 0};
  std::vector<gert::Tensor> outputs = bound(x.data(), 2);
  ASSERT_EQ(session.ExecuteGraphWithStreamAsync(kNegate, stream, outputs, outputs), SUCCESS);
  std::vector<gert::Tensor> shifted = bound(reinterpret_cast<char*>(x.data()) + 1, 2);
  ASSERT_EQ(session.ExecuteGraphWithStreamAsync(kNegate, stream, outputs, shifted), SUCCESS);
  ASSERT_EQ(session.ExecuteGraphWithStreamAsync(kNegate, stream, shifted, outputs), SUCCESS);
  finish();
  EXPECT_THAT(Floats(x.begin(), x.begin() + 2), ElementsAre(-1, -2));
}

TEST_F(StreamRuns, WaitForTheValuesThatDecideShapes) {
  const op::Data x = input("x", {1, 2});
  op::Data number("number");
  number.update_input_desc_x(TensorDesc(Shape({1}), FORMAT_ND, DT_INT32));
  auto sum = op::ReduceSum().set_input_x(x).set_input_axes(number);
  ASSERT_EQ(session.AddGraph(1, graph_of({x, number}, {sum})), SUCCESS);
  std::vector<int32_t> value{0};
  const int32_t one = 1;
  ASSERT_EQ(aclrtMemcpyAsync(value.data(), 4, &one, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream), 0);
  std::vector<Tensor> outputs;
  ASSERT_EQ(
      session.RunGraphWithStreamAsync(
          1, stream, {tensor<float>(DT_FLOAT, {1, 2}, {3, 4}), lent(value, DT_INT32)}, outputs),
      SUCCESS);
  finish();
  EXPECT_THAT(elements(outputs[0]), ElementsAre(7));

  const op::Data pattern = input("pattern");
  const op::Data count("count");
  auto tiled = op::Tile().set_input_x(pattern).set_input_multiples(count);
  ASSERT_EQ(session.AddGraph(2, graph_of({pattern, count}, {tiled})), SUCCESS);
  Floats room(3);
  outputs = {lent(room)};
  ASSERT_EQ(session.RunGraphWithStreamAsync(
                2, stream, {floats({5}), tensor<int32_t>(DT_INT32, {1}, {2})}, outputs),
            SUCCESS);
  finish();
  EXPECT_EQ(outputs[0].GetTensorDesc().GetShape().GetDims(), Ints{2});
  EXPECT_THAT(room, ElementsAre(5, 5, 0));
}

TEST_F(StreamRuns, UpdateAndSaveVariablesInOrder) {
  for (const char* type : {"Assign", "AssignAdd", "Save"}) {
    op::Variable w("w");
    w.update_output_desc_y(TensorDesc(Shape({1})));
    Operator use = OperatorFactory::CreateOperator("use", type);
    if (use.GetOpType() == "Save") {
      use.DynamicInputRegister("tensors", 1);
    } else {
      use.SetInput("value", op::Const().set_attr_value(floats({3})));
    }
    ASSERT_EQ(session.AddGraph(++last_id, graph_of({w}, {use.SetInput(0, w, 0)})), SUCCESS);
  }
  Floats saved;
  session.RegisterCallBackFunc("Save", [&](uint32_t, const std::map<AscendString, Tensor>& values) {
    saved = elements(values.at("w"));
    return SUCCESS;
  });
  for (const uint32_t id : {last_id - 2, last_id - 1, last_id - 1, last_id}) {
    std::vector<Tensor> outputs;
    ASSERT_EQ(session.RunGraphWithStreamAsync(id, stream, {}, outputs), SUCCESS) << GEGetErrorMsg();
  }
  finish();
  EXPECT_THAT(saved, ElementsAre(9));
}

TEST_F(StreamRuns, AnOutputThatProvesTooLargeChangesNoVariable) {
  auto w = op::Variable("w").set_attr_value(floats({1, 1}));
  w.update_output_desc_y(TensorDesc(Shape({2})));
  Operator update = OperatorFactory::CreateOperator("update", "AssignAdd");
  update.SetInput(0, w, 0).SetInput("value", op::Const().set_attr_value(floats({1, 1})));
  Operator places = OperatorFactory::CreateOperator("places", "NonZero");
  ASSERT_EQ(session.AddGraph(1, graph_of({w}, {places.SetInput(0, update, 0), update})), SUCCESS);
  std::vector<int64_t> room(1);
  std::vector<Tensor> outputs{lent(room, DT_INT64), Tensor()};
  expect_failure(session.RunGraphWithStreamAsync(1, stream, {}, outputs), {"holds 8"});
  outputs.clear();
  ASSERT_EQ(session.RunGraphWithStreamAsync(1, stream, {}, outputs), SUCCESS);
  finish();
  EXPECT_THAT(elements(outputs[1]), ElementsAre(2, 2));
}

TEST_F(StreamRuns, MistakesShowAtTheCall) {
  Floats x{1, 2};
  Floats room{0};
  std::vector<gert::Tensor> outputs = bound(room.data(), 1);
  const auto execute = [&](uint32_t id, void* on, const std::vector<gert::Tensor>& inputs) {
    return session.ExecuteGraphWithStreamAsync(id, on, inputs, outputs);
  };
  expect_failure(execute(kNegate, stream, bound(x.data(), 2)), {"\"n:0\"", "8 bytes", "holds 4"});
  expect_failure(execute(kNegate, stream, bound(nullptr, 1)), {"input 0", "holds 0"});
  expect_failure(execute(kNegate, stream, {}), {"takes 1 inputs"});
  expect_failure(execute(kNegate, x.data(), bound(x.data(), 1)), {"stream"});
  EXPECT_EQ(execute(9, stream, bound(x.data(), 1)), status::kNoSuchGraph);
  outputs.resize(2);
  expect_failure(execute(kNegate, stream, bound(x.data(), 1)), {"2 tensors"});
  expect_failure(session.LoadGraph(kNegate, {{"ge.outputDatatype", "FP16"}}, stream), {"AddGraph"});
}

TEST_F(StreamRuns, AFaultInTheDataShowsAtTheNextSynchronisation) {
  const op::Data table = input("table");
  const op::Data indices("indices");
  auto picked = op::Gather("pick").set_input_x(table).set_input_indices(indices);
  ASSERT_EQ(session.AddGraph(1, graph_of({table, indices}, {picked})), SUCCESS);
  std::vector<Tensor> outputs;
  ASSERT_EQ(session.RunGraphWithStreamAsync(
                1, stream, {floats({1}), tensor<int32_t>(DT_INT32, {1}, {4})}, outputs),
            SUCCESS);
  EXPECT_NE(aclrtSynchronizeStream(stream), ACL_SUCCESS);
  EXPECT_THAT(aclGetRecentErrMsg(), testing::HasSubstr("\"pick\""));
}

TEST_F(StreamRuns, CallbacksComeInOrderBeforeTheSessionEnds) {
  Floats seen;
  std::string message;
  const auto note = [&](Status status, std::vector<Tensor>& outputs) {
    if (status == SUCCESS) seen.push_back(elements(outputs.at(0))[0]);
    if (status != SUCCESS) message = GEGetErrorMsg();
  };
  EXPECT_EQ(session.RunGraphAsync(kNegate, {floats({1})}, note), SUCCESS);
  EXPECT_EQ(session.RunGraphAsync(kNegate, {tensor<uint8_t>(DT_BOOL, {1}, {1})}, note), SUCCESS);
  EXPECT_EQ(session.RunGraphAsync(kNegate, {floats({2})}, note), SUCCESS);
  EXPECT_EQ(session.RunGraphAsync(9, {floats({3})}, note), status::kNoSuchGraph);
  expect_failure(session.RunGraphAsync(kNegate, {floats({4})}, nullptr), {"callback"});
  session = start();
  EXPECT_THAT(seen, ElementsAre(-1, -2));
  EXPECT_THAT(message, testing::HasSubstr("\"n\" (Neg)"));
}

TEST_F(StreamRuns, ACallbackMayHoldTheLastHandleToItsSession) {
  std::promise<void> replaced;
  std::promise<void> ended;
  auto last = std::make_shared<std::optional<Session>>(session);
  ASSERT_EQ(session.RunGraphAsync(kNegate, {floats({1})},
                                  [&, last](Status, std::vector<Tensor>&) {
                                    replaced.get_future().wait();
                                    last->reset();
                                    ended.set_value();
                                  }),
            SUCCESS);
  session = start();
  replaced.set_value();
  EXPECT_EQ(ended.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
}

TEST_F(StreamRuns, ASummaryTellsWhetherSizesAreFixed) {
  std::vector<Shape> shapes;
  std::vector<DataType> types;
  CompiledGraphSummaryPtr summary = session.GetCompiledGraphSummary(kNegate);
  ASSERT_EQ(summary->GetOutputShapes(shapes), SUCCESS);
  EXPECT_FALSE(summary->IsStatic());
  EXPECT_EQ(shapes.at(0).GetDims(), Ints{-1});

  ASSERT_EQ(session.BuildGraph(kNegate, std::vector<InputTensorInfo>{{DT_INT32, {4}, nullptr, 0}}),
            SUCCESS);
  summary = session.GetCompiledGraphSummary(kNegate);
  summary->GetOutputShapes(shapes);
  summary->GetOutputDtypes(types);
  EXPECT_TRUE(summary->IsStatic());
  EXPECT_EQ(shapes.at(0).GetDims(), Ints{4});
  EXPECT_THAT(types, ElementsAre(DT_INT32));

  EXPECT_FALSE(session.IsGraphNeedRebuild(kNegate));
  EXPECT_TRUE(session.IsGraphNeedRebuild(9));
  EXPECT_EQ(session.GetCompiledGraphSummary(9), nullptr);
  EXPECT_EQ(session.SetGraphConstMemoryBase(9, nullptr, 0), status::kNoSuchGraph);
}

}  // namespace
}  // namespace ge::test

// ACL's streams, events and callbacks, and its life around fork and exit.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <future>
#include <thread>

#include "acl/acl.h"
#include "acl/ops/acl_dvpp.h"
#include "client.h"
#include "elewise_calculation_ops.h"
#include "ge/ge_ir_build.h"

namespace ge::test {
namespace {

using testing::Each;
using testing::HasSubstr;

#define ASSERT_OK(call) ASSERT_EQ(call, ACL_SUCCESS) << aclGetRecentErrMsg()

void check(aclError status) {
  if (status != ACL_SUCCESS) throw std::runtime_error(aclGetRecentErrMsg());
}

aclrtStream new_stream() {
  aclrtStream stream = nullptr;
  check(aclrtCreateStream(&stream));
  return stream;
}

// Holds a stream at a blocking callback until `open`, by not running that callback.
class Gate {
 public:
  explicit Gate(aclrtStream stream) {
    check(aclrtSubscribeReport(pthread_self(), stream));
    check(aclrtLaunchCallback([](void*) {}, nullptr, ACL_CALLBACK_BLOCK, stream));
  }
  static void open() { check(aclrtProcessReport(-1)); }
};

// Large enough for the thread pool to take part.
constexpr int64_t kSize = 1 << 18;

// y = x * x + offset, built in this process as OpenCV does it.
uint32_t load_model(float offset) {
  auto x = input("x", {kSize});
  const auto y = op::Add("y")
                     .set_input_x1(op::Square("square").set_input_x(x))
                     .set_input_x2(op::Const().set_attr_value(floats({offset})));
  ModelBufferData built{};
  if (aclgrphBuildModel(graph_of({x}, {y}), Options(), built) != GRAPH_SUCCESS) {
    throw std::runtime_error(GEGetErrorMsg());
  }
  uint32_t model = 0;
  check(aclmdlLoadFromMem(built.data.get(), built.length, &model));
  return model;
}

aclmdlDataset* dataset_of(Floats& values) {
  aclmdlDataset* const dataset = aclmdlCreateDataset();
  check(aclmdlAddDatasetBuffer(dataset,
                               aclCreateDataBuffer(values.data(), values.size() * sizeof(float))));
  return dataset;
}

bool maps_three_to(float expected, uint32_t model, aclrtStream stream) {
  Floats x(kSize, 3);
  Floats y(kSize);
  Floats in_stream(kSize);
  check(aclmdlExecute(model, dataset_of(x), dataset_of(y)));
  check(aclmdlExecuteAsync(model, dataset_of(x), dataset_of(in_stream), stream));
  check(aclrtSynchronizeStream(stream));
  return y == Floats(kSize, expected) && in_stream == y;
}

// The child ends with `exit`, which runs the static destructors.
template <typename Body>
bool holds_in_child(const Body& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    std::exit([&]() noexcept { return body(); }() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(AclFork, AChildBuildsRunsAndExitsAfterTheParentHasRunModels) {
  aclrtStream stream = new_stream();
  const uint32_t model = load_model(1);
  ASSERT_TRUE(maps_three_to(10, model, stream));
  std::atomic<bool> stop = false;
  std::thread busy([&] {
    aclrtStream own = new_stream();
    while (!stop) EXPECT_TRUE(maps_three_to(10, model, own));
  });
  for (const float offset : {2.0F, 3.0F, 4.0F}) {
    EXPECT_TRUE(holds_in_child([&] {
      std::atexit([] { aclFinalize(); });
      return maps_three_to(9 + offset, load_model(offset), stream) &&
             maps_three_to(10, model, nullptr);
    }));
  }
  stop = true;
  busy.join();
  EXPECT_TRUE(maps_three_to(10, model, stream));
}

TEST(AclFork, UnfinishedWorkRunsOnlyInTheParent) {
  aclrtStream stream = new_stream();
  const Gate gate(stream);
  char byte = 0;
  ASSERT_OK(aclrtMemsetAsync(&byte, 1, 7, 1, stream));
  EXPECT_TRUE(holds_in_child([&] {
    return aclrtSynchronizeStream(stream) != ACL_SUCCESS &&
           std::string(aclGetRecentErrMsg()).find("forked") != std::string::npos && byte == 0 &&
           aclrtProcessReport(0) == ACL_ERROR_RT_REPORT_TIMEOUT;
  }));
  Gate::open();
  ASSERT_OK(aclrtDestroyStream(stream));
  EXPECT_EQ(byte, 7);
}

TEST(AclStreams, TasksRunInOrder) {
  aclrtStream stream = new_stream();
  std::array<char, 1000> bytes = {42};
  for (size_t i = 1; i < bytes.size(); ++i) {
    ASSERT_OK(aclrtMemcpyAsync(&bytes[i], 1, &bytes[i - 1], 1, ACL_MEMCPY_HOST_TO_HOST, stream));
  }
  ASSERT_OK(aclrtSynchronizeDevice());
  EXPECT_THAT(bytes, Each(42));
  ASSERT_OK(aclrtDestroyStream(stream));
  EXPECT_EQ(aclrtSynchronizeStream(stream), ACL_ERROR_INVALID_RESOURCE_HANDLE);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("aclrtSynchronizeStream"));
}

TEST(AclStreams, AnEventOrdersOneStreamAfterAnother) {
  aclrtStream first = new_stream();
  aclrtStream second = new_stream();
  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtCreateEvent(&event));
  ASSERT_OK(aclrtStreamWaitEvent(second, event));  // Not recorded, so it holds nothing up.
  ASSERT_OK(aclrtSynchronizeStream(second));

  const Gate gate(first);
  char source = 0;
  char copy = 0;
  ASSERT_OK(aclrtMemsetAsync(&source, 1, 5, 1, first));
  ASSERT_OK(aclrtRecordEvent(event, first));
  ASSERT_OK(aclrtStreamWaitEvent(second, event));
  ASSERT_OK(aclrtMemcpyAsync(&copy, 1, &source, 1, ACL_MEMCPY_DEVICE_TO_HOST, second));
  aclrtEventStatus status{};
  ASSERT_OK(aclrtQueryEvent(event, &status));
  EXPECT_EQ(status, ACL_EVENT_STATUS_NOT_READY);
  ASSERT_OK(aclrtResetEvent(event, second));
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(second, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);

  Gate::open();
  ASSERT_OK(aclrtSynchronizeStream(second));
  EXPECT_EQ(copy, 5);
}

TEST(AclStreams, EachContextHasItsOwnDefaultStream) {
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, 0));
  const Gate gate(nullptr);
  EXPECT_EQ(std::async(std::launch::async, aclrtSynchronizeStream, nullptr).get(), ACL_SUCCESS);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(nullptr, 0), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  Gate::open();
  ASSERT_OK(aclrtDestroyContext(context));
}

TEST(AclCallbacks, OneThatDoesNotBlockLetsTheStreamGoOn) {
  aclrtStream stream = new_stream();
  int calls = 0;
  const aclrtCallback count = [](void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(aclrtLaunchCallback(count, &calls, ACL_CALLBACK_NO_BLOCK, stream),
            ACL_ERROR_RT_STREAM_NO_CB_REG);
  ASSERT_OK(aclrtSubscribeReport(pthread_self(), stream));
  EXPECT_EQ(aclrtSubscribeReport(pthread_self(), stream), ACL_ERROR_RT_STREAM_SUBSCRIBE);
  for (int i = 0; i < 2; ++i) {
    ASSERT_OK(aclrtLaunchCallback(count, &calls, ACL_CALLBACK_NO_BLOCK, stream));
  }
  ASSERT_OK(aclrtSynchronizeStream(stream));
  EXPECT_EQ(calls, 0);
  ASSERT_OK(aclrtProcessReport(0));
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT);
}

TEST(AclCallbacks, UnsubscribingEarlyIsAnErrorAndNotAHang) {
  aclrtStream stream = new_stream();
  const Gate gate(stream);
  ASSERT_OK(aclrtUnSubscribeReport(pthread_self(), stream));
  EXPECT_EQ(aclrtSynchronizeStream(stream), ACL_ERROR_RT_STREAM_NO_CB_REG);
  ASSERT_OK(aclrtSynchronizeStream(stream));
}

TEST(AclMemory, CopiesRows) {
  std::string to = "........";
  ASSERT_OK(aclrtMemcpy2d(to.data(), 4, "abcdef", 3, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT_EQ(to, "ab..de..");
  EXPECT_EQ(aclrtMemcpy2d(to.data(), 1, "abcdef", 3, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE),
            ACL_ERROR_INVALID_PARAM);
}

TEST(AclValues, HalfPrecision) {
  EXPECT_EQ(aclFloatToFloat16(-2.5F), 0xC100);
  EXPECT_EQ(aclFloat16ToFloat(0x3C01), 1 + 1.0F / 1024);
}

TEST(AclRefusals, NameTheCall) {
  EXPECT_EQ(acldvppCreateChannelDesc(), nullptr);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("acldvppCreateChannelDesc: DVPP media"));
  EXPECT_EQ(aclmdlSetInputAIPP(1, nullptr, 0, nullptr), ACL_ERROR_FEATURE_UNSUPPORTED);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("aclmdlSetInputAIPP: dynamic AIPP"));
  EXPECT_EQ(aclopSetModelDir("."), ACL_ERROR_FEATURE_UNSUPPORTED);
}

}  // namespace
}  // namespace ge::test

// Times Session::RunGraph on the sum of two vectors, beside aclmdlExecute and beside plain loops
// that allocate their result.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <numeric>
#include <vector>

#include "acl/acl.h"
#include "all_ops.h"
#include "ge/ge_api.h"
#include "ge/ge_ir_build.h"

namespace {

constexpr int64_t kSize = 1024;
constexpr int kRounds = 1001;
constexpr int kCallsPerRound = 500;

using Floats = std::vector<float>;

// Makes the compiler believe that the memory is read, and that any memory may have changed.
void use(const void* data) { asm volatile("" : : "r"(data) : "memory"); }

// With a known size and no aliasing, -O2 vectorises it.
void add(const float* __restrict a, const float* __restrict b, float* __restrict sum) {
  for (int64_t i = 0; i < kSize; ++i) sum[i] = a[i] + b[i];
}

ge::TensorDesc vector_desc() { return ge::TensorDesc(ge::Shape({kSize})); }

ge::Tensor counting_from(float first) {
  Floats values(kSize);
  std::iota(values.begin(), values.end(), first);
  return {vector_desc(), reinterpret_cast<const uint8_t*>(values.data()), kSize * sizeof(float)};
}

const float* floats_of(const ge::Tensor& tensor) {
  return reinterpret_cast<const float*>(tensor.GetData());
}

ge::Graph sum_graph() {
  ge::op::Data a("a");
  ge::op::Data b("b");
  a.update_input_desc_x(vector_desc());
  b.update_input_desc_x(vector_desc());
  const auto sum = ge::op::Add("add").set_input_x1(a).set_input_x2(b);
  ge::Graph graph("sum");
  graph.SetInputs({a, b}).SetOutputs({sum});
  return graph;
}

aclmdlDataset* dataset_of(const std::vector<const float*>& vectors) {
  aclmdlDataset* const dataset = aclmdlCreateDataset();
  for (const float* data : vectors) {
    aclmdlAddDatasetBuffer(dataset,
                           aclCreateDataBuffer(const_cast<float*>(data), kSize * sizeof(float)));
  }
  return dataset;
}

class Timings {
 public:
  template <typename Call>
  void add_round(const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCallsPerRound; ++i) call();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    nanoseconds_.push_back(took.count() / kCallsPerRound);
  }

  double median() {
    std::sort(nanoseconds_.begin(), nanoseconds_.end());
    return nanoseconds_[nanoseconds_.size() / 2];
  }

 private:
  std::vector<double> nanoseconds_;
};

int report_failure(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

}  // namespace

int main() {
  const std::vector<ge::Tensor> inputs{counting_from(0), counting_from(0.5F)};
  const float* const a = floats_of(inputs[0]);
  const float* const b = floats_of(inputs[1]);

  if (ge::GEInitialize({}) != ge::SUCCESS) return report_failure(ge::GEGetErrorMsgV2().GetString());
  const std::map<ge::AscendString, ge::AscendString> options;
  ge::Session session(options);
  bool succeeded = session.AddGraph(0, sum_graph()) == ge::SUCCESS;
  const auto run_graph = [&] {
    std::vector<ge::Tensor> outputs;
    succeeded = succeeded && session.RunGraph(0, inputs, outputs) == ge::SUCCESS;
    return outputs;
  };

  ge::ModelBufferData built{};
  uint32_t model = 0;
  succeeded = succeeded && ge::aclgrphBuildModel(sum_graph(), options, built) == ge::SUCCESS &&
              aclmdlLoadFromMem(built.data.get(), built.length, &model) == ACL_SUCCESS;
  const ge::Tensor executed = counting_from(0);
  aclmdlDataset* const input_set = dataset_of({a, b});
  aclmdlDataset* const output_set = dataset_of({floats_of(executed)});

  Timings graph;
  Timings acl;
  Timings with_vector;
  Timings with_new;
  for (int round = 0; round < kRounds; ++round) {
    graph.add_round(run_graph);
    acl.add_round([&] {
      succeeded = succeeded && aclmdlExecute(model, input_set, output_set) == ACL_SUCCESS;
    });
    with_vector.add_round([&] {
      Floats sum(kSize);
      add(a, b, sum.data());
      use(sum.data());
    });
    with_new.add_round([&] {
      const std::unique_ptr<float[]> sum(new float[kSize]);
      add(a, b, sum.get());
      use(sum.get());
    });
  }

  const std::vector<ge::Tensor> outputs = run_graph();
  if (!succeeded) return report_failure(ge::GEGetErrorMsgV2().GetString());
  Floats expected(kSize);
  add(a, b, expected.data());
  if (!std::equal(expected.begin(), expected.end(), floats_of(outputs[0]))) {
    return report_failure("RunGraph gave a wrong sum");
  }
  if (!std::equal(expected.begin(), expected.end(), floats_of(executed))) {
    return report_failure("aclmdlExecute gave a wrong sum");
  }

  std::printf("\n| Adding 1,024 floats in C++ | Median, ns | RunGraph takes |\n|---|--:|--:|\n");
  const auto print_row = [&](const char* name, Timings& timings) {
    std::printf("| %s | %.0f | %.2fx |\n", name, timings.median(),
                graph.median() / timings.median());
  };
  print_row("`Session::RunGraph`", graph);
  print_row("`aclmdlExecute`", acl);
  print_row("a loop into a `std::vector`", with_vector);
  print_row("a loop into `new float[]`", with_new);
  ge::GEFinalize();
}

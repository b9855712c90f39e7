// Runs models on the client's tensors.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "api/ge/spare_outputs.h"
#include "api/ge/tensor_state.h"
#include "api/session.h"

namespace foothill::api {

// Calls `given(position, tensor)` or `omitted(position)` for each input, in order. A parsed graph's
// inputs that have defaults may be left out, all together.
// Returns how many calls it made.
template <typename Given, typename Omitted>
size_t for_each_input(const graph::Graph& graph, const std::vector<ge::Tensor>& inputs, Given given,
                      Omitted omitted) {
  const std::vector<graph::Input>& declared = graph.inputs;
  const auto is_required = [](const graph::Input& input) { return !input.default_value.present(); };
  const bool only_required = inputs.size() < declared.size() &&
                             std::ranges::count_if(declared, is_required) == std::ssize(inputs);
  const size_t count = only_required ? declared.size() : inputs.size();
  for (size_t i = 0, next = 0; i < count; ++i) {
    if (only_required && !is_required(declared[i])) {
      omitted(i);
      continue;
    }
    try {
      given(i, inputs[next]);
    } catch (Error& error) {
      error.add_place(i < declared.size() ? format("input {} ({})", next, quote(declared[i].name))
                                          : format("input {}", next));
      throw;
    }
    ++next;
  }
  return count;
}

// A misaligned input is copied, so it cannot be one that the graph updates in place.
void check_alignment(const graph::Input& declared, const Tensor& input);

// Thread-safe. It keeps the model, shapes and descriptions of the last run, because finding and
// making them again takes longer than a small graph does. It keeps none of the client's bytes.
class GraphRunner {
 public:
  // Changes `outputs` only if it succeeds. They may be the same list as `inputs`.
  void run(const Session& session, uint32_t graph_id, const std::vector<ge::Tensor>& inputs,
           std::vector<ge::Tensor>& outputs);
  // Call after a graph of the session has been removed or replaced.
  void forget();

 private:
  struct Run {
    uint32_t graph_id = 0;
    std::shared_ptr<const Model> model;
    Tensors inputs;
    size_t input_count = 0;
    bool inputs_are_as_declared = false;  // With every size fixed.
    std::vector<ge::TensorDesc> outputs;
    int runs_as_declared = 0;             // Counts up to the run that looks for `spare`.
    std::unique_ptr<SpareOutputs> spare;  // For inputs that are as declared.

    void feed(const std::vector<ge::Tensor>& given, Tensors& aligned_copies);
    std::vector<ge::Tensor> fresh_outputs();
  };
  class Loan;

  std::atomic<bool> is_lent_ = false;
  std::atomic<bool> is_stale_ = false;
  Run last_;
};

}  // namespace foothill::api

// Runs models on the client's tensors.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "api/ge/tensor_state.h"
#include "compiler/model.h"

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

// Thread-safe. It keeps the shapes and descriptions that the last run converted, because making
// them again takes longer than a small graph does. It keeps none of the client's bytes.
class GraphRunner {
 public:
  // Changes `outputs` only if it succeeds. They may be the same list as `inputs`.
  void run(const Model& model, const std::vector<ge::Tensor>& inputs,
           std::vector<ge::Tensor>& outputs);

 private:
  struct Conversions {
    Tensors inputs;
    std::vector<ge::TensorDesc> outputs;
  };
  class Loan;

  std::atomic<bool> is_lent_ = false;
  Conversions last_;
};

}  // namespace foothill::api

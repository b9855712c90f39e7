#include "compiler/output_checks.h"

#include "support/error.h"

namespace foothill {
namespace {

uintptr_t address_of(const Tensor& tensor) { return reinterpret_cast<uintptr_t>(tensor.data()); }

bool overlap(const Tensor& a, const Tensor& b) {
  return a.size() > 0 && b.size() > 0 && address_of(a) < address_of(b) + b.byte_size() &&
         address_of(b) < address_of(a) + a.byte_size();
}

std::string output_name(const graph::Graph& graph, size_t position) {
  return format("output {} ({})", position, quote(graph.outputs[position].name));
}

void check_output_count(const graph::Graph& graph, size_t count) {
  if (count == graph.outputs.size()) return;
  graph::Strings names;
  for (const auto& output : graph.outputs) names.push_back(quote(output.name));
  fail(format("the graph {} has {} output{} but is given memory for {}", quote(graph.name),
              names.size(), names.size() == 1 ? "" : "s", count),
       format("give memory for each of {}", join(names)));
}

}  // namespace

void check_output_memory(const graph::Graph& graph, std::span<const Tensor> inputs,
                         std::span<const Tensor> outputs) {
  check_output_count(graph, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = outputs[i];
    const auto refuse = [&](const std::string& fault, const char* fix) {
      fail(format("the memory for {} {}", output_name(graph, i), fault), fix);
    };
    if (!output.present() || (output.data() == nullptr && output.size() > 0)) {
      refuse("is missing", "give memory for every output");
    }
    if (address_of(output) % alignment_of(output.dtype()) != 0) {
      refuse("is not aligned", "start it at a multiple of the size of its elements");
    }
    const char* const separate = "give each output memory of its own";
    // Surplus inputs are refused later, with their signature.
    for (size_t j = 0; j < inputs.size() && j < graph.inputs.size(); ++j) {
      if (overlap(output, inputs[j])) {
        refuse(format("overlaps the input {}", quote(graph.inputs[j].name)), separate);
      }
    }
    for (size_t j = 0; j < i; ++j) {
      if (overlap(output, outputs[j])) refuse("overlaps " + output_name(graph, j), separate);
    }
  }
}

void fail_wrong_output(const graph::Graph& graph, const runtime::WrongOutput& wrong,
                       std::span<const Tensor> outputs) {
  fail(format("{} is {}{} but the memory given for it is {}", output_name(graph, wrong.position),
              wrong.dtype, wrong.shape, outputs[wrong.position]),
       "give memory of the output's type and shape");
}

}  // namespace foothill

#include "random_input.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <unordered_map>

#include "api/option_values.h"
#include "elements.h"
#include "graph/structured_flow.h"

namespace foothill::tool {
namespace {

bool mentions(std::string_view name, std::string_view word) {
  return api::lower_case(name).find(word) != std::string::npos;
}

// The fewest rows of the constant tables that `input` indexes.
std::optional<int64_t> table_rows(const graph::Graph& graph, const std::string& input) {
  // Its loops are cycles, so it has no order.
  if (std::ranges::any_of(graph.nodes, graph::is_dataflow_control)) return std::nullopt;
  const std::set<std::string_view> keep_values = {"Cast",    "Flatten", "Identity",
                                                  "Reshape", "Squeeze", "Unsqueeze"};
  std::unordered_map<std::string_view, Ints> tables;
  for (const auto& [name, value] : graph.constants) tables[name] = value.shape();
  std::set<std::string_view> indices = {input};
  std::optional<int64_t> rows;
  for (const size_t position : graph::sorted_nodes(graph)) {
    const graph::Node& node = graph.nodes[position];
    if (node.inputs.empty() || node.outputs.empty()) continue;
    const std::string& first = node.inputs[0].value;
    if (keep_values.contains(node.type) && indices.contains(first)) indices.insert(node.outputs[0]);
    if (node.type != "Gather" || node.inputs.size() != 2) continue;
    const auto table = tables.find(first);
    if (table == tables.end() || !indices.contains(node.inputs[1].value)) continue;
    const auto given = node.attributes.find("axis");
    const auto* axis = given == node.attributes.end() ? nullptr : get_if<int64_t>(&given->second);
    const int64_t rank = std::ssize(table->second);
    const int64_t index = axis == nullptr ? 0 : *axis + (*axis < 0 ? rank : 0);
    if (index < 0 || index >= rank) continue;
    rows = std::min(rows.value_or(kMaxElements), table->second[index]);
  }
  return rows;
}

// From `first`, there are `count` whole numbers to choose among.
struct Choices {
  int64_t first;
  int64_t count;
};

Choices integer_choices(const graph::Graph& graph, const graph::Input& input,
                        const Tensor& tensor) {
  constexpr Choices kOnes = {1, 1};
  constexpr int64_t kByteValues = 256;
  constexpr int64_t kLongestShape = 8;
  const DType dtype = tensor.dtype();
  if (mentions(input.name, "mask")) return kOnes;
  if (dtype == DType::kBool) return {0, 2};
  if (const std::optional<int64_t> rows = table_rows(graph, input.name)) {
    return {0, std::clamp<int64_t>(*rows, 1, Scalar::highest(dtype).as_int())};
  }
  if (size_of(dtype) == 1) return {Scalar::lowest(dtype).as_int(), kByteValues};
  // A few integers are likely to be sizes or counts.
  if (tensor.shape().size() <= 1 && tensor.size() <= kLongestShape) return kOnes;
  return {0, 2};
}

Ints modest_codes(DType dtype) {
  constexpr double kLargest = 16;
  const Tensor numbers = decoded(all_codes(dtype));
  Ints codes;
  for (int64_t code = 0; code < numbers.size(); ++code) {
    if (std::abs(numbers.at(code).as_double()) <= kLargest) codes.push_back(code);
  }
  return codes;
}

}  // namespace

int64_t likely_size(const graph::DimSpec& dim, size_t axis) {
  constexpr int64_t kLength = 32;
  constexpr int64_t kChannels = 3;
  constexpr int64_t kImageSide = 224;
  int64_t size = kLength;
  if (axis == 0 || mentions(dim.name, "batch")) size = 1;
  if (mentions(dim.name, "channel")) size = kChannels;
  if (mentions(dim.name, "height") || mentions(dim.name, "width")) size = kImageSide;
  if (dim.max != graph::kUnknownSize) size = std::min(size, dim.max);
  return std::max(size, dim.min);
}

// The standard's distributions differ between libraries, so only its generator is used.
Tensor random_input(const graph::Graph& graph, const graph::Input& input, const Ints& shape,
                    std::mt19937_64& generator) {
  constexpr int kFractionBits = 24;
  const DType dtype = input.spec.dtype;
  const Tensor tensor(dtype, shape);
  const auto fill = [&](auto draw) {
    const Tensor numbers = is_complex(dtype) ? as_pairs(tensor) : tensor;
    for (int64_t i = 0; i < numbers.size(); ++i) numbers.set(i, draw());
  };
  if (is_narrow(dtype)) {
    const Ints codes = modest_codes(dtype);
    fill([&] { return codes[generator() % codes.size()]; });
  } else if (is_float(real_type(dtype))) {
    fill([&] { return std::ldexp(generator() % (1 << kFractionBits), -kFractionBits); });
  } else {
    const Choices choices = integer_choices(graph, input, tensor);
    fill([&] { return choices.first + static_cast<int64_t>(generator() % choices.count); });
  }
  return tensor;
}

}  // namespace foothill::tool

// Users' operators: how they are registered, and those that run a kernel of the user's own.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/op_def.h"

namespace foothill::graph {

// Among the attributes that a callback gets: how many values each input port has.
inline constexpr std::string_view kInputCounts = "_input_counts";

// A node, as a user's callback sees it.
struct CustomCall {
  std::vector<TensorSpec> inputs;  // The present ones, in the order of the ports.
  Attributes attributes;           // With the defaults.
  size_t output_count = 0;
};

CustomCall describe_call(const OpArguments& arguments, const OpDef& def);

// The inputs last only for the call. An output whose shape is known arrives allocated, and the
// kernel may replace any with a tensor that owns its memory. Several threads may call it at once.
using Kernel = std::function<void(std::span<const Tensor> inputs, Tensors& outputs)>;

// Neither function is called with a lock held.
struct KernelSource {
  // An unknown size that has the name of one of the inputs' is that size.
  std::function<std::vector<TensorSpec>(const CustomCall&)> infer;
  // For inputs whose sizes are all known. It is called when a run first meets them, or while
  // compiling if they do not vary.
  std::function<Kernel(const CustomCall&, const std::vector<TensorSpec>& outputs)> build;
};

// `prototype` as an operator that runs a kernel. A model file holds only its type and attributes.
OpDef with_kernel(OpDef prototype, KernelSource source);

// Registers a GE operator, and binds the ONNX nodes that `onnx` names, if any, to it: "domain"
// for those of the same type, or "domain::Type".
void register_custom_op(const OpDef& def, std::string_view onnx);

// At any version.
bool is_built_in(std::string_view domain, std::string_view type);

}  // namespace foothill::graph

#include "compiler/output_shapes.h"

#include <algorithm>

#include "ir/binding.h"

namespace foothill {

OutputShapes::OutputShapes(const ir::Program& program) {
  for (const ir::NodeId id : program.inputs) {
    inputs_.push_back(program[id].type);
    for (const Expr& size : inputs_.back().shape) {
      input_symbols_ = std::max(input_symbols_, symbols_needed(size));
    }
  }
  for (const ir::NodeId id : program.outputs) outputs_.push_back(program[id].type);
}

std::vector<graph::TensorSpec> OutputShapes::evaluate(std::span<const Tensor> inputs) const {
  Ints symbols(input_symbols_);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    ir::bind_shape(inputs_[i].shape, inputs[i].shape(), 0, symbols);
  }
  std::vector<graph::TensorSpec> specs;
  specs.reserve(outputs_.size());
  for (const ir::Type& type : outputs_) {
    std::vector<graph::DimSpec> dims(type.shape.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (symbols_needed(type.shape[axis]) > input_symbols_) continue;
      dims[axis].size =
          std::max(foothill::evaluate(type.shape[axis], symbols), graph::kUnknownSize);
    }
    specs.push_back({type.dtype, std::move(dims)});
  }
  return specs;
}

}  // namespace foothill

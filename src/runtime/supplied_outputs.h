// Outputs whose memory the caller of a run supplies.
#pragma once

#include <span>

#include "support/tensor.h"

namespace foothill::runtime {

// Thrown when a supplied tensor does not have the type and shape of its output.
struct WrongOutput {
  size_t position;
  DType dtype;
  Ints shape;  // -1 for a size that is not known yet.
};

// Writes nothing unless every result fits.
void copy_outputs(const Tensors& results, std::span<const Tensor> supplied);

}  // namespace foothill::runtime

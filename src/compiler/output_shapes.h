// How the shapes of a program's outputs follow from those of its inputs.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"
#include "ir/program.h"

namespace foothill {

class OutputShapes {
 public:
  OutputShapes() = default;
  explicit OutputShapes(const ir::Program& program);

  // Reads only the inputs' shapes. A size is unknown if it depends on data, or if it is negative
  // because the program would refuse these inputs.
  std::vector<graph::TensorSpec> evaluate(std::span<const Tensor> inputs) const;

 private:
  std::vector<ir::Type> inputs_;
  std::vector<ir::Type> outputs_;
  int input_symbols_ = 0;
};

}  // namespace foothill

// Clients include this for shape functions. GE's InferenceContext describes resource handles, which
// no operator here has.
#pragma once

#include "shape_functions.h"
#include "tensor.h"
#include "types.h"

namespace ge {

class ShapeAndType {
 public:
  ShapeAndType() = default;
  ShapeAndType(const Shape& shape, DataType type) : desc_(shape, FORMAT_ND, type) {}

  Shape GetShape() const { return desc_.GetShape(); }
  void SetShape(const Shape& shape) { desc_.SetShape(shape); }
  DataType GetDataType() const { return desc_.GetDataType(); }
  void SetType(DataType type) { desc_.SetDataType(type); }

 private:
  TensorDesc desc_;
};

}  // namespace ge

// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>

#include "support/file.h"

namespace foothill::tool {

bool is_npy(const Buffer& file);

// NumPy saves the types of ml_dtypes as plain bytes, so those are read as `expected`.
Tensor read_npy(const Buffer& file, DType expected);

// What comes before the tensor's elements in its file.
std::string npy_header(const Tensor& tensor);

}  // namespace foothill::tool

// The weights in a caffemodel file. Field numbers are those of caffe.proto.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "support/tensor.h"

namespace foothill::caffe {

// Each layer's blobs, as float32, by its name.
using Weights = std::unordered_map<std::string, Tensors>;

// Reads all three generations of layers. The result keeps nothing of the bytes.
Weights read_weights(std::string_view bytes);

}  // namespace foothill::caffe

#include "runtime/supplied_outputs.h"

#include <algorithm>

namespace foothill::runtime {

void copy_outputs(const Tensors& results, std::span<const Tensor> supplied) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (plain_type(results[i].dtype()) != plain_type(supplied[i].dtype()) ||
        results[i].shape() != supplied[i].shape()) {
      throw WrongOutput{i, results[i].dtype(), results[i].shape()};
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    std::copy_n(results[i].data(), results[i].byte_size(), supplied[i].data());
  }
}

}  // namespace foothill::runtime

// Small results are used again once the client has let go of them, because allocating them takes
// longer than a small graph does.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "api/ge/tensor_state.h"

namespace foothill::api {

class SpareOutputs {
 public:
  // The same memory, as the engine and as the client see it.
  struct Set {
    Tensors targets;
    std::vector<ge::Tensor> handles;
  };

  // Null unless every size is fixed, and the outputs are small enough to keep.
  static std::unique_ptr<SpareOutputs> make(const std::vector<graph::TensorSpec>& specs);

  // A set that the client has no share in.
  const Set& next();

 private:
  bool is_free(const Set& set) const;
  Set allocate() const;

  Tensors shapes_;  // These have no elements.
  std::vector<ge::TensorDesc> descs_;
  // Two, because a loop usually holds its last results while it runs again.
  std::array<Set, 2> sets_;
  size_t replaced_last_ = 0;
};

}  // namespace foothill::api

// What is behind ge::TensorDesc and ge::Tensor, and their conversions to the engine's types.
#pragma once

#include <utility>
#include <vector>

#include "api/ge/boundary.h"
#include "graph/graph.h"
#include "graph/tensor.h"
#include "support/file.h"

namespace foothill::api {

struct DescState {
  Ints dims;
  std::vector<std::pair<int64_t, int64_t>> range;
  ge::Format format = ge::FORMAT_ND;
  ge::DataType type = ge::DT_FLOAT;
  Ints origin_dims;
  ge::Format origin_format = ge::FORMAT_ND;
  ge::Placement placement = ge::kPlacementHost;
  int64_t size = 0;
  int64_t real_dim_count = 0;
  ge::AscendString name;
};

struct TensorState {
  ge::TensorDesc desc;
  Buffer buffer;
};

const DescState& state_of(const ge::TensorDesc& desc);

bool has_fixed_sizes(const graph::TensorSpec& spec);

// These fail on a type or a layout that the engine does not have.
graph::TensorSpec to_spec(const ge::TensorDesc& desc);
// Shares the bytes, unless they are misaligned. Fails if there are too few for the shape.
Tensor to_engine(const ge::Tensor& tensor);
// The same, but the bytes may be misaligned. `borrow` takes no share in them.
Tensor share(const ge::Tensor& tensor);
Tensor borrow(const ge::Tensor& tensor);
bool is_aligned(const Tensor& tensor);
// True only if `borrow(tensor)` would give `view`, with no warning.
bool is_view_of(const Tensor& view, const ge::Tensor& tensor);

// A narrow type becomes DT_UNDEFINED, and the names of dimensions are dropped.
ge::TensorDesc to_desc(const graph::TensorSpec& spec);
ge::Tensor to_client(const Tensor& tensor);  // Shares the bytes.

// The two halves of `to_client`.
ge::TensorDesc desc_of(const Tensor& tensor);
void share_bytes(const Tensor& from, ge::Tensor& to);
// True if `desc`, which is the default or came from `desc_of`, is what that gives for `tensor`.
bool describes(const ge::TensorDesc& desc, const Tensor& tensor);

}  // namespace foothill::api

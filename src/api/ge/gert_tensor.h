// Conversions of gert::Tensor. None copies elements.
#pragma once

#include "api/ge/tensor_state.h"
#include "exe_graph/runtime/tensor.h"

namespace foothill::api {

// These two hold a share in memory that the engine allocated, and only borrow the client's.
Buffer memory_of(const gert::Tensor& tensor);
ge::Tensor view_of(const gert::Tensor& tensor);

// Gives `target` the shape and type of `result`, and its memory too if `target` has none.
void assign(gert::Tensor& target, const Tensor& result);

}  // namespace foothill::api

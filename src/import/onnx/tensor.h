// TensorProto and SparseTensorProto.
#pragma once

#include <string_view>

#include "graph/graph.h"
#include "import/onnx/external_data.h"
#include "import/onnx/source.h"

namespace foothill::onnx {

// The result owns its elements.
graph::Constant read_tensor(std::string_view message, Source& source, ExternalData& external_data);
// The result is dense.
graph::Constant read_sparse_tensor(std::string_view message, Source& source,
                                   ExternalData& external_data);

}  // namespace foothill::onnx

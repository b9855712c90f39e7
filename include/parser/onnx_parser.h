// From an ONNX model to a graph that can be inspected, edited, run and built.
#pragma once

#include <cstddef>
#include <map>

#include "../ge/ge_api_types.h"
#include "../graph/ascend_string.h"
#include "../graph/ge_error_codes.h"
#include "../graph/graph.h"
#include "../graph/types.h"

namespace ge {

// `graph` may be empty, and is left as it was on failure. The options are ir_option::INPUT_SHAPE,
// INPUT_DATA_NAMES, INPUT_FP16_NODES, OUT_NODES and OUTPUT. An unknown one is an error.
graphStatus aclgrphParseONNX(const char* model_file,
                             const std::map<AscendString, AscendString>& options, Graph& graph);

// The bytes are needed only during the call. They cannot refer to external data.
graphStatus aclgrphParseONNXFromMem(const char* buffer, size_t size,
                                    const std::map<AscendString, AscendString>& options,
                                    Graph& graph);

}  // namespace ge

// From a frozen TensorFlow graph to a graph. The options are those of the ONNX parser.
#pragma once

#include "onnx_parser.h"

namespace ge {

graphStatus aclgrphParseTensorFlow(const char* model_file, Graph& graph);
graphStatus aclgrphParseTensorFlow(const char* model_file,
                                   const std::map<AscendString, AscendString>& options,
                                   Graph& graph);

}  // namespace ge

// From a Caffe model to a graph. The options are those of the ONNX parser.
#pragma once

#include "onnx_parser.h"

namespace ge {

graphStatus aclgrphParseCaffe(const char* model_file, const char* weights_file, Graph& graph);
graphStatus aclgrphParseCaffe(const char* model_file, const char* weights_file,
                              const std::map<AscendString, AscendString>& options, Graph& graph);

}  // namespace ge

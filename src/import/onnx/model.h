// Reads an ONNX model into an operator graph. Field numbers are those of onnx.proto.
#pragma once

#include <filesystem>

#include "graph/graph.h"
#include "import/onnx/source.h"

namespace foothill::onnx {

// Local functions are inlined. `path` locates external data, and is empty for a model in memory.
// The graph keeps nothing of the source's bytes.
graph::Graph read_model(Source& source, const std::filesystem::path& path);

}  // namespace foothill::onnx

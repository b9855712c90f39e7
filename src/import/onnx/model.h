// Reads an ONNX model into an operator graph. Field numbers are those of onnx.proto.
#pragma once

#include <filesystem>
#include <string_view>

#include "graph/graph.h"

namespace foothill::onnx {

// Local functions are inlined. `path` locates external data, and is empty for a model in memory.
// The graph keeps nothing of `bytes`.
graph::Graph read_model(std::string_view bytes, const std::filesystem::path& path);

}  // namespace foothill::onnx

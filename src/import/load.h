// Reads a model: ONNX, TensorFlow or .om, whichever its content says it is. A .prototxt or a
// .caffemodel file is a Caffe model, with the other of the two beside it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "graph/model_file.h"

namespace foothill {

enum class Formats : uint8_t { kAny, kOnnxOnly, kTensorFlowOnly };

// An error names the file. The graph owns its weights, so the file may change afterwards.
graph::Graph load_graph(const std::filesystem::path& path);
// The same, with the options that an .om was built with.
graph::ModelFile load_model(const std::filesystem::path& path, Formats formats = Formats::kAny);

// `weights` may be empty, for a network that has none.
graph::Graph load_caffe(const std::filesystem::path& prototxt,
                        const std::filesystem::path& weights);

// The bytes are needed only during the call. They cannot refer to ONNX external data, which is
// found through the model's folder.
graph::Graph load_graph(std::span<const std::byte> bytes, Formats formats = Formats::kAny);

}  // namespace foothill

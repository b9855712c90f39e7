// The .om file: an operator graph, its options and its weights. See docs/model-file.md.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "graph/graph.h"
#include "support/file.h"

namespace foothill::graph {

struct ModelFile {
  Graph graph;
  std::map<std::string, std::string> options;
};

// Equal models give equal bytes. Writing to a path is atomic, and does not copy the weights.
Buffer write_model(const ModelFile& model);
void write_model(const ModelFile& model, const std::string& path);

// These fail on anything but a whole, undamaged file of a version that this release knows.
// The weights share `contents`, which must come from `read_file` or `Buffer::copy_of`.
ModelFile read_model(const Buffer& contents);
// Copies `bytes`, which need not outlive the call.
ModelFile read_model(std::span<const std::byte> bytes);
ModelFile read_model(const std::string& path);

// True if `bytes` begin like an .om file, ours or Huawei's, so that `read_model` is the one to
// open it or to say why it cannot.
bool is_model_file(std::span<const std::byte> bytes);

}  // namespace foothill::graph

// One layer of a Caffe network, and the functions that write it as GE operators.
#pragma once

#include <span>
#include <string_view>

#include "import/node_writer.h"
#include "import/text_message.h"

namespace foothill::caffe {

struct Layer {
  const TextField& text;
  NodeWriter& writer;
  graph::Strings bottoms;  // The values, and not the names of the blobs that hold them.
  graph::Strings tops;
  const Tensors& blobs;

  // These fail if the layer has no such thing.
  const std::string& bottom(size_t position = 0) const;
  const Tensor& blob(size_t position) const;
  // A blob as a constant of rank 1: old files give every blob four axes.
  std::string vector(size_t position) const;
  // Fails unless the weight file has this many, which shows that it is for another network.
  void expect_blobs(size_t count) const;

  graph::Node& finish(std::string_view type, const graph::Strings& inputs,
                      graph::Attributes attributes = {}) const;
  // With the bottoms as its inputs.
  void become(std::string_view type, graph::Attributes attributes = {}) const;
};

struct LayerType {
  std::string_view name;
  void (*write)(Layer&);
};

std::span<const LayerType> basic_layers();
std::span<const LayerType> image_layers();

}  // namespace foothill::caffe

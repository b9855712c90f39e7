#include "import/caffe/layer.h"

#include <utility>

namespace foothill::caffe {

const std::string& Layer::bottom(size_t position) const {
  if (position >= bottoms.size()) {
    text.fail_here(format("it has {} bottoms", bottoms.size()), format("give it {}", position + 1));
  }
  return bottoms[position];
}

const Tensor& Layer::blob(size_t position) const {
  if (position >= blobs.size()) expect_blobs(position + 1);
  return blobs[position];
}

std::string Layer::vector(size_t position) const {
  return writer.constant(blob(position).reshaped({blob(position).size()}));
}

void Layer::expect_blobs(size_t count) const {
  if (blobs.size() == count) return;
  text.fail_here(format("it needs {} blobs of weights, and has {}", count, blobs.size()),
                 "give the caffemodel that has a layer of this name, with the same bias_term");
}

graph::Node& Layer::finish(std::string_view type, const graph::Strings& inputs,
                           graph::Attributes attributes) const {
  return writer.finish(type, inputs, std::move(attributes), tops);
}

void Layer::become(std::string_view type, graph::Attributes attributes) const {
  finish(type, bottoms, std::move(attributes));
}

}  // namespace foothill::caffe

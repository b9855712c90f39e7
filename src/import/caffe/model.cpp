#include "import/caffe/model.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "import/caffe/layer.h"

namespace foothill::caffe {
namespace {

using graph::Strings;

constexpr size_t kImageRank = 4;

// The first generation of layers wrote INNER_PRODUCT for "InnerProduct".
std::string plain_spelling(std::string_view type) {
  std::string plain;
  for (const unsigned char c : type) {
    if (c != '_') plain += static_cast<char>(std::tolower(c));
  }
  return plain;
}

const LayerType* find_type(std::string_view type) {
  const std::string wanted = plain_spelling(type);
  for (const std::span<const LayerType> types : {basic_layers(), image_layers()}) {
    for (const LayerType& candidate : types) {
      if (plain_spelling(candidate.name) == wanted) return &candidate;
    }
  }
  return nullptr;
}

// The network is in the test phase, at level 0, with no stages.
bool rule_applies(const TextField* rule) {
  rule->ignore_all();
  return rule->choice("phase", {"TRAIN", "TEST"}, 1) == 1 && rule->all("stage").empty() &&
         rule->integer("min_level", 0) <= 0 && rule->integer("max_level", 0) >= 0;
}

bool is_included(const TextField& layer) {
  const std::vector<const TextField*> includes = layer.all("include");
  return std::ranges::count_if(layer.all("exclude"), rule_applies) == 0 &&
         (includes.empty() || std::ranges::count_if(includes, rule_applies) != 0);
}

std::vector<Ints> shapes_in(const TextField& message, std::string_view name) {
  std::vector<Ints> shapes;
  for (const TextField* const shape : message.all(name))
    shapes.push_back(shape->list<int64_t>("dim"));
  return shapes;
}

class Importer {
 public:
  Importer(const TextField& net, const Weights& weights) : net_(net), weights_(weights) {}

  graph::Graph run() {
    graph_.name = net_.optional<std::string>("name").value_or("");
    net_.ignore({"force_backward", "debug_info"});
    const std::vector<const TextField*> layers = included_layers();
    add_net_inputs();
    for (const TextField* const layer : layers) {
      const std::string name = layer->optional<std::string>("name").value_or("");
      const auto type = layer->required<std::string>("type");
      try {
        add_layer(*layer, name, type);
      } catch (Error& error) {
        error.add_place(format("layer {} ({})", quote(name), type));
        throw;
      }
    }
    net_.refuse_unread();
    for (const std::string& value : made_) {
      if (!used_.contains(value)) graph_.outputs.push_back({value, value});
    }
    if (graph_.outputs.empty()) {
      fail("the network has no layer that gives a result", "give the network's deploy.prototxt");
    }
    return std::move(graph_);
  }

 private:
  std::vector<const TextField*> included_layers() {
    std::vector<const TextField*> layers;
    for (const char* const generation : {"layers", "layer"}) {
      for (const TextField* const layer : net_.all(generation)) {
        if (!is_included(*layer)) {
          layer->ignore_all();
          continue;
        }
        layers.push_back(layer);
        names_.reserve(layer->optional<std::string>("name").value_or(""));
        for (const std::string& top : layer->list<std::string>("top")) {
          names_.reserve(top);
          last_writers_[top] = layer;
        }
      }
    }
    return layers;
  }

  void add_net_inputs() {
    std::vector<Ints> shapes = shapes_in(net_, "input_shape");
    const std::vector<const TextField*> sizes = net_.all("input_dim");
    if (sizes.size() % kImageRank != 0) {
      sizes.back()->fail_here(format("input_dim is given {} times", sizes.size()),
                              "give it four times for each input");
    }
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (i % kImageRank == 0) shapes.emplace_back();
      shapes.back().push_back(sizes[i]->as<int64_t>());
    }
    const std::vector<const TextField*> inputs = net_.all("input");
    add_inputs(inputs.empty() ? net_ : *inputs[0], net_.list<std::string>("input"), shapes);
  }

  // There may be one shape for each, one for all, or none.
  void add_inputs(const TextField& place, const Strings& blobs, const std::vector<Ints>& shapes) {
    if (shapes.size() > 1 && shapes.size() != blobs.size()) {
      place.fail_here(format("there are {} shapes for {} inputs", shapes.size(), blobs.size()),
                      "give one for each");
    }
    for (size_t i = 0; i < blobs.size(); ++i) {
      const Ints sizes = shapes.empty() ? Ints{-2} : shapes[std::min(i, shapes.size() - 1)];
      if (!values_.emplace(blobs[i], blobs[i]).second) {
        place.fail_here(format("there is already a blob {}", quote(blobs[i])), "rename the input");
      }
      names_.reserve(blobs[i]);
      last_writers_.erase(blobs[i]);  // The input keeps the name, as callers feed it by that.
      graph_.inputs.push_back({blobs[i], graph::TensorSpec::from_sizes(DType::kF32, sizes)});
    }
  }

  Strings read_bottoms(const TextField& layer) {
    Strings values;
    for (const TextField* const bottom : layer.all("bottom")) {
      const auto blob = bottom->as<std::string>();
      const auto found = values_.find(blob);
      if (found == values_.end()) {
        bottom->fail_here(format("no earlier layer or input gives the blob {}", quote(blob)),
                          "check its spelling, and the order of the layers");
      }
      values.push_back(found->second);
      used_.insert(found->second);
    }
    return values;
  }

  Strings write_tops(const TextField& layer, const std::string& name, const LayerType* type) {
    const Strings blobs = layer.list<std::string>("top");
    Strings values;
    // GE's operator gives the number of boxes first, and Caffe's layer has no top for that.
    if (type != nullptr && type->name.ends_with("DetectionOutput") && blobs.size() == 1) {
      values.push_back(names_.take(blobs[0] + "_count"));
    }
    for (const std::string& blob : blobs) {
      const auto last = last_writers_.find(blob);
      const bool is_last = last != last_writers_.end() && last->second == &layer;
      values.push_back(values_[blob] = is_last ? blob : names_.take(format("{}/{}", name, blob)));
    }
    made_.insert(made_.end(), values.begin(), values.end());
    return values;
  }

  void add_layer(const TextField& text, const std::string& name, const std::string& type_name) {
    // These only concern training.
    text.ignore(
        {"param", "blobs_lr", "weight_decay", "blob_share_mode", "loss_weight", "propagate_down"});
    if (text.choice("phase", {"TRAIN", "TEST"}, 1) == 0) {
      text.fail_here("it is set to the training phase", "remove its phase",
                     ErrorKind::kUnsupported);
    }
    if (type_name == "Input") {
      add_inputs(text, text.list<std::string>("top"),
                 shapes_in(text.message("input_param"), "shape"));
      return;
    }
    const LayerType* const type = find_type(type_name);
    const auto blobs = weights_.find(name);
    const Tensors none;
    NodeWriter writer(graph_, names_, node_names_.take(name));
    Layer layer{text, writer, read_bottoms(text), write_tops(text, name, type),
                blobs == weights_.end() ? none : blobs->second};
    if (type == nullptr) {
      text.ignore_all();
      writer.give_up("caffe", type_name, layer.bottoms, layer.tops);
      return;
    }
    type->write(layer);
    text.refuse_unread();
  }

  const TextField& net_;
  const Weights& weights_;
  graph::Graph graph_;
  FreshNames names_;
  FreshNames node_names_;  // Caffe lets layers share a name.
  std::unordered_map<std::string, const TextField*> last_writers_;
  std::unordered_map<std::string, std::string> values_;  // What each blob holds so far.
  Strings made_;
  std::unordered_set<std::string> used_;
};

}  // namespace

graph::Graph read_model(const TextField& net, const Weights& weights) {
  return Importer(net, weights).run();
}

}  // namespace foothill::caffe

// The layers that work on tensors of any rank.
#include <algorithm>

#include "graph/ge_types.h"
#include "import/caffe/layer.h"

namespace foothill::caffe {
namespace {

using graph::Attributes;
using graph::Strings;

int64_t count_of(const Strings& values) { return std::ssize(values); }

Attributes to_float() { return {{"dst_type", graph::to_ge(DType::kF32)}}; }

// ---- Layers with weights -----------------------------------------------------------------------

void inner_product(Layer& layer) {
  const TextField& param = layer.text.message("inner_product_param");
  param.ignore({"weight_filler", "bias_filler"});
  const auto outputs = param.required<int64_t>("num_output");
  const bool transposed = param.flag("transpose", false);
  const bool has_bias = param.flag("bias_term", true);
  layer.expect_blobs(has_bias ? 2 : 1);
  const Tensor& weights = layer.blob(0);
  if (outputs < 1 || weights.size() % outputs != 0) {
    param.fail_here(format("num_output is {}, but the weights are {}", outputs, weights),
                    "give the caffemodel of this network");
  }
  const int64_t inputs = weights.size() / outputs;
  const Ints shape = transposed ? Ints{inputs, outputs} : Ints{outputs, inputs};
  layer.finish(
      "FullyConnection",
      {layer.bottom(), layer.writer.constant(weights.reshaped(shape)),
       has_bias ? layer.vector(1) : ""},
      {{"num_output", outputs}, {"transpose", transposed}, {"axis", param.integer("axis", 1)}});
}

void batch_norm(Layer& layer) {
  const TextField& param = layer.text.message("batch_norm_param");
  param.ignore({"moving_average_fraction", "engine"});
  const double epsilon = param.real("eps", 1e-5);
  NodeWriter& writer = layer.writer;
  if (param.flag("use_global_stats", true)) {
    layer.expect_blobs(3);
    layer
        .finish("BNInference", {layer.bottom(), layer.vector(0), layer.vector(1), layer.vector(2)},
                {{"epsilon", epsilon}})
        .input_formats["x"] = "NCHW";
    return;
  }
  const auto all = [&](double value) {
    return writer.constant(Tensor::full(DType::kF32, {layer.blob(0).size()}, value));
  };
  layer.finish("BatchNorm", {layer.bottom(), all(1), all(0)},
               {{"epsilon", epsilon}, {"data_format", std::string("NCHW")}, {"is_training", true}});
}

// The inputs and attributes of Scale and Bias, whose operand is a second bottom or else a blob.
void affine(Layer& layer, std::string_view type, const TextField& param, size_t extra_blobs,
            const char* from_blob) {
  param.ignore({"filler", "bias_filler"});
  const int64_t axes = param.integer("num_axes", 1);
  const bool is_stored = layer.bottoms.size() < 2;
  layer.expect_blobs((is_stored ? 1 : 0) + extra_blobs);
  Strings inputs = layer.bottoms;
  for (size_t i = 0; i < layer.blobs.size(); ++i) {
    inputs.push_back(is_stored && axes == 1 ? layer.vector(i)
                                            : layer.writer.constant(layer.blob(i)));
  }
  layer.finish(type, inputs,
               {{"axis", param.integer("axis", 1)}, {"num_axes", axes}, {from_blob, is_stored}});
}

void scale(Layer& layer) {
  const TextField& param = layer.text.message("scale_param");
  affine(layer, "Scale", param, param.flag("bias_term", false) ? 1 : 0, "scale_from_blob");
}

void bias(Layer& layer) {
  affine(layer, "Bias", layer.text.message("bias_param"), 0, "bias_from_blob");
}

void prelu(Layer& layer) {
  // The size of the blob says whether channels share it.
  layer.text.message("prelu_param").ignore({"filler", "channel_shared"});
  layer.finish("PRelu", {layer.bottom(), layer.vector(0)});
}

// ---- Elementwise -------------------------------------------------------------------------------

void relu(Layer& layer) {
  const TextField& param = layer.text.message("relu_param");
  param.ignore({"engine"});
  const double slope = param.real("negative_slope", 0);
  if (slope == 0) {
    layer.become("Relu");
  } else {
    layer.become("LeakyRelu", {{"negative_slope", slope}});
  }
}

void sigmoid(Layer& layer) {
  layer.text.message("sigmoid_param").ignore({"engine"});
  layer.become("Sigmoid");
}

void tanh(Layer& layer) {
  layer.text.message("tanh_param").ignore({"engine"});
  layer.become("Tanh");
}

void elu(Layer& layer) {
  layer.become("Elu", {{"alpha", layer.text.message("elu_param").real("alpha", 1)}});
}

void swish(Layer& layer) {
  layer.become("Swish", {{"scale", layer.text.message("swish_param").real("beta", 1)}});
}

Attributes scaled(const TextField& param, const char* name, double otherwise) {
  return {{name, param.real(name, otherwise)},
          {"scale", param.real("scale", 1)},
          {"shift", param.real("shift", 0)}};
}

void power(Layer& layer) {
  layer.become("Power", scaled(layer.text.message("power_param"), "power", 1));
}

void exponential(Layer& layer) {
  layer.become("Exp", scaled(layer.text.message("exp_param"), "base", -1));
}

void logarithm(Layer& layer) {
  layer.become("Log", scaled(layer.text.message("log_param"), "base", -1));
}

void threshold(Layer& layer) {
  const double limit = layer.text.message("threshold_param").real("threshold", 0);
  NodeWriter& writer = layer.writer;
  layer.finish("Cast", {writer.step("Greater", {layer.bottom(), writer.scalar(limit)})},
               to_float());
}

void clip(Layer& layer) {
  const TextField& param = layer.text.message("clip_param");
  layer.finish("ClipByValue", {layer.bottom(), layer.writer.scalar(param.required<double>("min")),
                               layer.writer.scalar(param.required<double>("max"))});
}

void dropout(Layer& layer) {
  const TextField& param = layer.text.message("dropout_param");
  const double ratio = param.real("dropout_ratio", 0.5);
  if (param.flag("scale_train", true)) {
    layer.become("Identity");
  } else {
    layer.become("Muls", {{"value", 1 - ratio}});
  }
}

void eltwise(Layer& layer) {
  const TextField& param = layer.text.message("eltwise_param");
  param.ignore({"stable_prod_grad"});
  layer.become("Eltwise", {{"N", count_of(layer.bottoms)},
                           {"mode", param.choice("operation", {"PROD", "SUM", "MAX"}, 1)},
                           {"coeff", param.list<double>("coeff")}});
}

// SENet's a * x + y, where a has one number for each channel of each image.
void axpy(Layer& layer) {
  const std::string factors = layer.writer.step("FlattenV2", {layer.bottom(0)});
  const std::string product = layer.writer.step("Scale", {layer.bottom(1), factors},
                                                {{"axis", int64_t{0}}, {"scale_from_blob", false}});
  layer.finish("Add", {product, layer.bottom(2)});
}

// ---- Along axes --------------------------------------------------------------------------------

void softmax(Layer& layer) {
  const TextField& param = layer.text.message("softmax_param");
  param.ignore({"engine"});
  layer.become("SoftmaxV2", {{"axes", Ints{param.integer("axis", 1)}}});
}

void argmax(Layer& layer) {
  const TextField& param = layer.text.message("argmax_param");
  NodeWriter& writer = layer.writer;
  const std::optional<int64_t> axis = param.optional<int64_t>("axis");
  const bool gives_values = param.flag("out_max_val", false);
  const int64_t count = param.integer("top_k", 1);
  const std::string x = axis ? layer.bottom() : writer.step("FlattenV2", {layer.bottom()});
  const std::string k = writer.constant(Tensor::full(DType::kI32, {}, count));
  const Strings best = writer.step("TopKV2", {x, k}, {{"dim", axis.value_or(1)}}, 2).outputs;
  if (axis) {
    layer.finish("Cast", {best[gives_values ? 0 : 1]}, to_float());
    return;
  }
  Strings rows = {writer.step("Cast", {best[1]}, to_float())};
  if (gives_values) rows.push_back(best[0]);
  layer.finish("Pack", rows, {{"axis", int64_t{1}}, {"N", count_of(rows)}});
}

void reduction(Layer& layer) {
  enum : uint8_t { kSum, kAbsoluteSum, kSumOfSquares, kMean };
  const TextField& param = layer.text.message("reduction_param");
  NodeWriter& writer = layer.writer;
  const int64_t operation = param.choice("operation", {"SUM", "ASUM", "SUMSQ", "MEAN"}, kSum, 1);
  std::string x = writer.step("FlattenV2", {layer.bottom()}, {{"axis", param.integer("axis", 0)}});
  if (operation == kAbsoluteSum) x = writer.step("Abs", {x});
  if (operation == kSumOfSquares) x = writer.step("Square", {x});
  x = writer.step(operation == kMean ? "ReduceMean" : "ReduceSum", {x, writer.ints({-1})});
  layer.finish("Muls", {x}, {{"value", param.real("coeff", 1)}});
}

// ---- Shapes ------------------------------------------------------------------------------------

void concat(Layer& layer) {
  const TextField& param = layer.text.message("concat_param");
  layer.become("ConcatD", {{"concat_dim", param.integer("axis", param.integer("concat_dim", 1))},
                           {"N", count_of(layer.bottoms)}});
}

void slice(Layer& layer) {
  const TextField& param = layer.text.message("slice_param");
  const int64_t axis = param.integer("axis", param.integer("slice_dim", 1));
  const int64_t parts = count_of(layer.tops);
  const Ints points = param.list<int64_t>("slice_point");
  if (points.empty()) {
    layer.become("SplitD", {{"split_dim", axis}, {"num_split", parts}});
    return;
  }
  Ints sizes;
  for (size_t i = 0; i < points.size(); ++i)
    sizes.push_back(points[i] - (i == 0 ? 0 : points[i - 1]));
  if (std::ssize(points) != parts - 1 || std::ranges::min(sizes) < 1) {
    param.fail_here(format("the slice points are {}, and there are {} tops", points, parts),
                    "give rising points, one between each two tops");
  }
  sizes.push_back(-1);
  layer.become("SplitVD", {{"size_splits", sizes}, {"split_dim", axis}, {"num_split", parts}});
}

void split(Layer& layer) { layer.finish("IdentityN", Strings(layer.tops.size(), layer.bottom())); }

void flatten(Layer& layer) {
  const TextField& param = layer.text.message("flatten_param");
  layer.become("FlattenV2",
               {{"axis", param.integer("axis", 1)}, {"end_axis", param.integer("end_axis", -1)}});
}

void reshape(Layer& layer) {
  const TextField& param = layer.text.message("reshape_param");
  layer.finish("Reshape",
               {layer.bottom(), layer.writer.ints(param.message("shape").list<int64_t>("dim"))},
               {{"axis", param.integer("axis", 0)}, {"num_axes", param.integer("num_axes", -1)}});
}

void permute(Layer& layer) {
  layer.become("Permute", {{"order", layer.text.message("permute_param").list<int64_t>("order")}});
}

void tile(Layer& layer) {
  constexpr int64_t kMaxTiles = 4096;
  const TextField& param = layer.text.message("tile_param");
  const auto tiles = param.required<int64_t>("tiles");
  if (tiles < 1 || tiles > kMaxTiles) {
    param.fail_here(format("tiles is {}", tiles), format("give from 1 to {}", kMaxTiles));
  }
  layer.finish("ConcatD", Strings(tiles, layer.bottom()),
               {{"concat_dim", param.integer("axis", 1)}, {"N", tiles}});
}

void crop(Layer& layer) {
  const TextField& param = layer.text.message("crop_param");
  layer.become("Crop",
               {{"axis", param.integer("axis", 2)}, {"offsets", param.list<int64_t>("offset")}});
}

constexpr LayerType kLayers[] = {
    {"AbsVal", [](Layer& layer) { layer.become("Abs"); }},
    {"ArgMax", argmax},
    {"Axpy", axpy},
    {"BatchNorm", batch_norm},
    {"Bias", bias},
    {"BNLL", [](Layer& layer) { layer.become("BNLL"); }},
    {"Clip", clip},
    {"Concat", concat},
    {"Crop", crop},
    {"Dropout", dropout},
    {"Eltwise", eltwise},
    {"ELU", elu},
    {"Exp", exponential},
    {"Flatten", flatten},
    {"InnerProduct", inner_product},
    {"Log", logarithm},
    {"Mish", [](Layer& layer) { layer.become("Mish"); }},
    {"Permute", permute},
    {"Power", power},
    {"PReLU", prelu},
    {"Reduction", reduction},
    {"ReLU", relu},
    {"ReLU6", [](Layer& layer) { layer.become("Relu6"); }},
    {"Reshape", reshape},
    {"Scale", scale},
    {"Sigmoid", sigmoid},
    {"Silence", [](Layer&) {}},
    {"Slice", slice},
    {"Softmax", softmax},
    {"Split", split},
    {"Swish", swish},
    {"TanH", tanh},
    {"Threshold", threshold},
    {"Tile", tile},
};

}  // namespace

std::span<const LayerType> basic_layers() { return kLayers; }

}  // namespace foothill::caffe

// The layers that work on NCHW images, and those of detectors.
#include "import/caffe/layer.h"

namespace foothill::caffe {
namespace {

using graph::Strings;

constexpr const char* kChannelsFirst = "NCHW";

// A height and a width: `name` once or twice, or else `stem`_h and `stem`_w.
Ints pair_of(const TextField& param, std::string_view name, std::string_view stem,
             int64_t otherwise) {
  const Ints both = param.list<int64_t>(name);
  if (both.size() > 2) {
    param.fail_here(format("{} has {} values", name, both.size()),
                    "use a layer on images, with two spatial axes", ErrorKind::kUnsupported);
  }
  return {param.integer(format("{}_h", stem), both.empty() ? otherwise : both.front()),
          param.integer(format("{}_w", stem), both.empty() ? otherwise : both.back())};
}

Ints pads_of(const TextField& param) {
  const Ints pad = pair_of(param, "pad", "pad", 0);
  if (pad[0] < 0 || pad[1] < 0) param.fail_here("the padding is negative", "use 0 or more");
  return {pad[0], pad[0], pad[1], pad[1]};
}

void convolve(Layer& layer, std::string_view type, bool is_depthwise) {
  const TextField& param = layer.text.message("convolution_param");
  param.ignore({"weight_filler", "bias_filler", "engine", "force_nd_im2col"});
  if (param.integer("axis", 1) != 1) {
    param.fail_here("the channels are not axis 1", "permute them first", ErrorKind::kUnsupported);
  }
  const auto outputs = param.required<int64_t>("num_output");
  const int64_t groups = param.integer("group", is_depthwise ? outputs : 1);
  const Ints kernel = pair_of(param, "kernel_size", "kernel", 0);
  const bool has_bias = param.flag("bias_term", true);
  layer.expect_blobs(has_bias ? 2 : 1);
  const Ints& shape = layer.blob(0).shape();
  const bool is_transposed = type == "Deconvolution";
  if (shape.size() != 4 || groups < 1 || Ints{shape[2], shape[3]} != kernel ||
      (is_transposed ? outputs / groups != shape[1] : outputs != shape[0])) {
    param.fail_here(
        format("it has {} outputs in {} groups and the kernel {}, but its weights are {}", outputs,
               groups, kernel, shape),
        "give the caffemodel of this network");
  }
  const Ints strides = pair_of(param, "stride", "stride", 1);
  const Ints dilations = pair_of(param, "dilation", "dilation", 1);
  Strings inputs = {layer.bottom(), layer.writer.constant(layer.blob(0))};
  if (has_bias) inputs.push_back(layer.vector(1));
  layer.finish(type, inputs,
               {{"strides", is_transposed ? strides : Ints{1, 1, strides[0], strides[1]}},
                {"pads", pads_of(param)},
                {"dilations", Ints{1, 1, dilations[0], dilations[1]}},
                {"groups", groups},
                {"data_format", kChannelsFirst}});
}

void pooling(Layer& layer) {
  const TextField& param = layer.text.message("pooling_param");
  param.ignore({"engine"});
  const bool is_global = param.flag("global_pooling", false);
  const bool rounds_down =
      param.choice("round_mode", {"CEIL", "FLOOR"}, 0) == 1 || !param.flag("ceil_mode", true);
  layer.become("Pooling", {{"mode", param.choice("pool", {"MAX", "AVE"}, 0)},
                           {"global_pooling", is_global},
                           {"window", pair_of(param, "kernel_size", "kernel", is_global ? 1 : 0)},
                           {"stride", pair_of(param, "stride", "stride", 1)},
                           {"pad", pads_of(param)},
                           {"ceil_mode", int64_t{rounds_down ? 1 : 0}}});
}

void response_norm(Layer& layer) {
  const TextField& param = layer.text.message("lrn_param");
  param.ignore({"engine"});
  const int64_t size = param.integer("local_size", 5);
  if (size < 1 || size % 2 == 0) param.fail_here(format("local_size is {}", size), "make it odd");
  const double alpha = param.real("alpha", 1);
  const double beta = param.real("beta", 0.75);
  const double bias = param.real("k", 1);
  if (param.choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}, 0) == 0) {
    layer
        .finish("LRN", layer.bottoms,
                {{"depth_radius", size / 2},
                 {"bias", bias},
                 {"alpha", alpha / static_cast<double>(size)},
                 {"beta", beta}})
        .input_formats["x"] = kChannelsFirst;
    return;
  }
  NodeWriter& writer = layer.writer;
  const std::string means =
      writer.step("Pooling", {writer.step("Square", {layer.bottom()})},
                  {{"mode", int64_t{1}}, {"window", Ints(2, size)}, {"pad", Ints(4, size / 2)}});
  // Caffe does not use k here.
  const std::string factors =
      writer.step("Power", {means}, {{"power", -beta}, {"scale", alpha}, {"shift", 1.0}});
  layer.finish("Mul", {layer.bottom(), factors});
}

void mean_variance_norm(Layer& layer) {
  const TextField& param = layer.text.message("mvn_param");
  const Ints axes = param.flag("across_channels", false) ? Ints{1, 2, 3} : Ints{2, 3};
  const double epsilon = param.real("eps", 1e-9);
  if (param.flag("normalize_variance", true)) {
    layer.become("MVNV2", {{"axes", axes}, {"eps", epsilon}});
    return;
  }
  NodeWriter& writer = layer.writer;
  const std::string mean =
      writer.step("ReduceMean", {layer.bottom(), writer.ints(axes)}, {{"keep_dims", true}});
  layer.finish("Sub", {layer.bottom(), mean});
}

void normalize(Layer& layer) {
  const TextField& param = layer.text.message("norm_param");
  param.ignore({"scale_filler"});
  layer.finish("Normalize", {layer.bottom(), layer.vector(0)},
               {{"across_spatial", param.flag("across_spatial", true)},
                {"channel_shared", param.flag("channel_shared", true)},
                {"eps", param.real("eps", 1e-10)}});
}

// CANN's layer has a stride, and multiplies by `scale`. In the forks that YOLO was converted with,
// `scale` alone is the stride.
void upsample(Layer& layer) {
  const TextField& param = layer.text.message("upsample_param");
  const bool has_stride = param.find("stride") != nullptr || param.find("stride_h") != nullptr ||
                          param.find("stride_w") != nullptr;
  if (!has_stride && param.real("scale", 1) != 1) {
    param.fail_here("it has a scale and no stride, and versions of Caffe disagree on its meaning",
                    "write `scale: 1 stride: 2` to double the size");
  }
  const Ints strides = pair_of(param, "stride", "stride", 2);
  layer.become(
      "Upsample",
      {{"scale", param.real("scale", 1)}, {"stride_h", strides[0]}, {"stride_w", strides[1]}});
}

// DeepLab's and PSPNet's bilinear resizing, in which the corners stay where they are.
void interpolate(Layer& layer) {
  const TextField& param = layer.text.message("interp_param");
  NodeWriter& writer = layer.writer;
  if (param.integer("pad_beg", 0) != 0 || param.integer("pad_end", 0) != 0) {
    param.fail_here("it has padding", "use a Crop layer first", ErrorKind::kUnsupported);
  }
  const auto constant = [&](const Ints& values) {
    return writer.constant(Tensor::from_ints(values, DType::kI32));
  };
  const auto size_of = [&](const std::string& image) {
    return writer.step("Slice", {writer.step("Shape", {image}), constant({2}), constant({2})});
  };
  const int64_t zoom = param.integer("zoom_factor", 1);
  const int64_t shrink = param.integer("shrink_factor", 1);
  std::string size;
  if (layer.bottoms.size() > 1) {
    size = size_of(layer.bottom(1));
  } else if (param.find("height") != nullptr) {
    size = constant({param.required<int64_t>("height"), param.required<int64_t>("width")});
  } else {
    const std::string gaps = writer.step("Sub", {size_of(layer.bottom()), constant({1})});
    const std::string fewer = writer.step("FloorDiv", {gaps, constant({shrink})});
    size = writer.step("Add", {writer.step("Mul", {fewer, constant({zoom})}), constant({1})});
  }
  layer.finish("ResizeBilinearV2", {layer.bottom(), size}, {{"align_corners", true}})
      .input_formats["x"] = kChannelsFirst;
}

void shuffle_channels(Layer& layer) {
  layer.become("ShuffleChannel",
               {{"group", layer.text.message("shuffle_channel_param").integer("group", 1)}});
}

// ---- Detection ---------------------------------------------------------------------------------

void roi_pooling(Layer& layer) {
  const TextField& param = layer.text.message("roi_pooling_param");
  const double scale = param.real("spatial_scale", 1);
  layer.become("ROIPooling", {{"pooled_h", param.required<int64_t>("pooled_h")},
                              {"pooled_w", param.required<int64_t>("pooled_w")},
                              {"spatial_scale_h", param.real("spatial_scale_h", scale)},
                              {"spatial_scale_w", param.real("spatial_scale_w", scale)}});
}

void prior_box(Layer& layer) {
  const TextField& param = layer.text.message("prior_box_param");
  const Ints image = pair_of(param, "img_size", "img", 0);
  const double step = param.real("step", 0);
  graph::Floats variance = param.list<double>("variance");
  if (variance.empty()) variance = {0.1};
  layer.become("PriorBox", {{"min_size", param.list<double>("min_size")},
                            {"max_size", param.list<double>("max_size")},
                            {"aspect_ratio", param.list<double>("aspect_ratio")},
                            {"img_h", image[0]},
                            {"img_w", image[1]},
                            {"step_h", param.real("step_h", step)},
                            {"step_w", param.real("step_w", step)},
                            {"flip", param.flag("flip", true)},
                            {"clip", param.flag("clip", false)},
                            {"offset", param.real("offset", 0.5)},
                            {"variance", variance}});
}

// Caffe has the settings of the suppression in a message of their own, and CANN among the others.
void detect(Layer& layer, const TextField& param, const TextField& suppression,
            std::string_view overlap, int64_t top_k) {
  param.ignore({"save_output_param", "visualize", "visualize_threshold", "save_file"});
  const int64_t coding = param.choice("code_type", {"CORNER", "CENTER_SIZE", "CORNER_SIZE"}, 0, 1);
  layer.become("SSDDetectionOutput",
               {{"num_classes", param.required<int64_t>("num_classes")},
                {"share_location", param.flag("share_location", true)},
                {"background_label_id", param.integer("background_label_id", 0)},
                {"iou_threshold", suppression.real(overlap, 0.3)},
                {"top_k", suppression.integer("top_k", top_k)},
                {"eta", suppression.real("eta", 1)},
                {"variance_encoded_in_target", param.flag("variance_encoded_in_target", false)},
                {"code_type", coding + 1},
                {"keep_top_k", param.integer("keep_top_k", -1)},
                {"confidence_threshold", param.real("confidence_threshold", 0)}});
}

void detection_output(Layer& layer) {
  if (const TextField* const param = layer.text.find("ssddetectionoutput_param")) {
    detect(layer, *param, *param, "iou_threshold", 200);
    return;
  }
  const TextField& param = layer.text.message("detection_output_param");
  detect(layer, param, param.message("nms_param"), "nms_threshold", -1);
}

constexpr LayerType kLayers[] = {
    {"Convolution", [](Layer& layer) { convolve(layer, "Conv2D", false); }},
    {"ConvolutionDepthwise", [](Layer& layer) { convolve(layer, "Conv2D", true); }},
    {"Deconvolution", [](Layer& layer) { convolve(layer, "Deconvolution", false); }},
    {"DepthwiseConvolution", [](Layer& layer) { convolve(layer, "Conv2D", true); }},
    {"DetectionOutput", detection_output},
    {"Interp", interpolate},
    {"LRN", response_norm},
    {"MVN", mean_variance_norm},
    {"Normalize", normalize},
    {"Pooling", pooling},
    {"PriorBox", prior_box},
    {"ROIPooling", roi_pooling},
    {"ShuffleChannel", shuffle_channels},
    {"SSDDetectionOutput", detection_output},
    {"Upsample", upsample},
};

}  // namespace

std::span<const LayerType> image_layers() { return kLayers; }

}  // namespace foothill::caffe

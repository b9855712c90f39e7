#include "import/tensorflow/operators.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/registry.h"
#include "import/wire.h"

namespace foothill::tensorflow {
namespace {

using graph::Attributes;
using graph::Strings;

constexpr int64_t kMaxOutputs = 65536;

// GE has these under the same name, with the same inputs and attributes.
// clang-format off
constexpr std::string_view kSameName[] = {
    "Abs", "Acos", "Acosh", "Add", "AddN", "AddV2", "Asin", "Asinh", "Atan", "Atan2", "Atanh",
    "AvgPool", "BatchToSpaceND", "BiasAdd", "Bincount", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
    "BroadcastArgs", "BroadcastTo", "Bucketize", "Ceil", "Cholesky", "ClipByValue", "Complex",
    "ComplexAbs", "CombinedNonMaxSuppression", "Concat", "ConcatV2", "Conj", "Cos", "Cosh",
    "CropAndResize", "Cumprod", "Cumsum", "DepthToSpace", "Diag", "DiagPart", "Digamma", "Div",
    "DivNoNan", "DynamicPartition", "Einsum", "Elu", "Enter", "Equal", "Erf", "Erfc", "Exit", "Exp",
    "ExpandDims", "Expm1", "ExtractImagePatches", "FakeQuantWithMinMaxVars", "FFT", "FFT2D", "Fill",
    "Floor", "FloorDiv", "FloorMod", "Gather", "GatherNd", "GatherV2", "Greater", "GreaterEqual",
    "HSVToRGB", "Identity", "IdentityN", "IFFT", "IFFT2D", "Imag", "InTopKV2", "Inv", "Invert",
    "InvertPermutation", "IRFFT", "IsFinite", "IsInf", "IsNan", "L2Loss", "LeftShift", "Less",
    "LessEqual", "Lgamma", "LinSpace", "Log", "Log1p", "LogicalAnd", "LogicalNot", "LogicalOr",
    "LoopCond", "LRN", "MatrixBandPart", "MatrixDeterminant", "MatrixDiag", "MatrixDiagPart",
    "MatrixInverse", "MatrixSetDiag", "Maximum", "MaxPool", "MaxPool3D", "MaxPoolV2", "Merge",
    "Minimum", "MirrorPad", "Mod", "Mul", "MulNoNan", "Neg", "NextIteration", "NonMaxSuppressionV3",
    "NonMaxSuppressionV4", "NoOp", "NotEqual", "OneHot", "OnesLike", "Pack", "Pad", "PadV2", "Pow",
    "RandomStandardNormal", "RandomUniform", "Range", "Rank", "Real", "RealDiv", "Reciprocal",
    "Relu", "Relu6", "Reshape", "ResizeArea", "ResizeBicubic", "ReverseSequence", "ReverseV2",
    "RFFT", "RGBToHSV", "RightShift", "Rint", "Round", "Rsqrt", "ScatterNd", "SegmentMax",
    "SegmentSum", "Select", "SelectV2", "Selu", "Sigmoid", "Sign", "Sin", "Sinh", "Slice",
    "Snapshot", "Softplus", "Softsign", "SpaceToBatchND", "SpaceToDepth", "SparseToDense", "Split",
    "SplitV", "Sqrt", "Square", "SquaredDifference", "StopGradient", "StridedSlice", "Sub",
    "Switch", "Tan", "Tanh", "TensorScatterAdd", "TensorScatterUpdate", "Tile", "TopKV2",
    "Transpose", "TruncateDiv", "TruncateMod", "Unique", "UniqueWithCounts", "Unpack",
    "UnsortedSegmentMax", "UnsortedSegmentMin", "UnsortedSegmentProd", "UnsortedSegmentSum",
    "Where", "Xdivy", "Xlog1py", "Xlogy", "ZerosLike",
};
// clang-format on

// These name the types of inputs, or only guide TensorFlow's own execution.
constexpr std::string_view kHarmlessAttributes[] = {
    "Index",
    "N",
    "SrcT",
    "T",
    "TI",
    "T_threshold",
    "Taxis",
    "Tblock_shape",
    "Tcomplex",
    "Tcrops",
    "Tdim",
    "Tidx",
    "Tindices",
    "Tlen",
    "Tmultiples",
    "Tnumsegments",
    "Tpaddings",
    "Tparams",
    "Tperm",
    "Treal",
    "Tshape",
    "Tk",
    "Ta",
    "Tb",
    "U",
    "grad_a",
    "grad_b",
    "grad_x",
    "grad_y",
    "parallel_iterations",
    "use_cudnn_on_gpu",
    "validate_indices",
};

// A node on its way to becoming a GE operator.
struct Draft {
  NodeWriter& writer;
  std::string_view type;
  Strings inputs;
  Attributes attributes;
  graph::Formats formats;
  size_t results = SIZE_MAX;

  template <typename T>
  T take(std::string_view name, T otherwise) {
    const auto found = attributes.find(name);
    if (found == attributes.end()) return otherwise;
    const T* const value = std::get_if<T>(&found->second);
    if (value == nullptr) fail_damaged(format("the attribute {} has the wrong type", name));
    otherwise = *value;
    attributes.erase(found);
    return otherwise;
  }

  // For an attribute that GE's operator lacks.
  template <typename T>
  void require_default(std::string_view name, const T& usual) {
    const T value = take(name, usual);
    if (value != usual) fail_unsupported(format("with {} {}", name, value), "");
  }

  void keep_inputs(size_t count) { inputs.resize(std::min(inputs.size(), count)); }
};

void convolution(Draft& op) {
  const bool is_3d = op.type == "Conv3D";
  const std::string layout = op.take<std::string>("data_format", is_3d ? "NDHWC" : "NHWC");
  const std::string padding = op.take<std::string>("padding", "");
  const Ints given = op.take("explicit_paddings", Ints());
  Ints pads(is_3d ? 6 : 4, padding == "SAME" ? -1 : 0);
  if (padding == "EXPLICIT" && given.size() == pads.size() + 4) {
    std::copy_n(given.begin() + (layout.ends_with('C') ? 2 : 4), pads.size(), pads.begin());
  } else if (padding != "SAME" && padding != "VALID") {
    fail_damaged(format("the padding is {} {}", quote(padding), given));
  }
  op.attributes["pads"] = pads;
  // TensorFlow takes the number of groups from the shapes.
  if (is_3d || op.type == "Conv2D") op.attributes["groups"] = int64_t{-1};
  op.attributes["data_format"] = layout;
  op.formats["filter"] = is_3d ? "DHWCN" : "HWCN";
}

void batch_norm(Draft& op) {
  const bool is_training = op.take("is_training", true);
  op.attributes["is_training"] = is_training;
  op.results = 1;
  // The statistics are then empty tensors.
  const double factor = op.take("exponential_avg_factor", 1.0);
  if (is_training && factor == 1) op.keep_inputs(3);
  if (is_training) op.attributes["exponential_avg_factor"] = factor;
}

void leaky_relu(Draft& op) { op.attributes["negative_slope"] = op.take("alpha", double{0.2F}); }

void average_pool_3d(Draft& op) {
  op.require_default<std::string>("padding", "VALID");
  op.attributes["pads"] = Ints(6, 0);
}

void suppression_without_threshold(Draft& op) {
  op.inputs.push_back(op.writer.scalar(-std::numeric_limits<double>::infinity()));
}

// The other inputs are a message, mostly strings.
void assertion(Draft& op) { op.keep_inputs(1); }

void identity(Draft& op) { op.attributes.clear(); }

struct Translation {
  std::string_view tensorflow;
  std::string_view ge;
  // From TensorFlow's names of attributes to GE's.
  std::pair<std::string_view, std::string_view> renamed[2];
  void (*adjust)(Draft&) = nullptr;
};

constexpr Translation kTranslations[] = {
    {"All", "ReduceAll"},
    {"Any", "ReduceAny"},
    {"ArgMax", "ArgMaxV2", {{"output_type", "dtype"}}},
    {"ArgMin", "ArgMin", {{"output_type", "dtype"}}},
    {"Assert", "Assert", {}, assertion},
    {"AvgPool3D", "AvgPool3D", {}, average_pool_3d},
    {"BatchMatMul", "BatchMatMul", {{"adj_x", "adj_x1"}, {"adj_y", "adj_x2"}}},
    {"BatchMatMulV2", "BatchMatMulV2", {{"adj_x", "adj_x1"}, {"adj_y", "adj_x2"}}},
    {"BiasAddV1", "BiasAdd"},
    {"Bitcast", "Bitcast"},
    {"Cast", "Cast", {{"DstT", "dst_type"}}},
    {"CheckNumerics", "CheckNumerics"},
    {"Conv2D", "Conv2D", {}, convolution},
    {"Conv2DBackpropInput", "Conv2DBackpropInput", {}, convolution},
    {"Conv3D", "Conv3D", {}, convolution},
    {"DepthwiseConv2dNative", "DepthwiseConv2D", {}, convolution},
    {"FusedBatchNorm", "BatchNorm", {}, batch_norm},
    {"FusedBatchNormV2", "BatchNorm", {}, batch_norm},
    {"FusedBatchNormV3", "BatchNorm", {}, batch_norm},
    {"LeakyRelu", "LeakyRelu", {}, leaky_relu},
    {"LogSoftmax", "LogSoftmaxV2"},
    {"MatMul", "MatMul", {{"transpose_a", "transpose_x1"}, {"transpose_b", "transpose_x2"}}},
    {"Max", "ReduceMax"},
    {"Mean", "ReduceMean"},
    {"Min", "ReduceMin"},
    {"NonMaxSuppressionV2", "NonMaxSuppressionV3", {}, suppression_without_threshold},
    {"PlaceholderWithDefault", "Identity", {}, identity},
    {"PreventGradient", "Identity", {}, identity},
    {"Prod", "ReduceProd"},
    {"ResizeBilinear", "ResizeBilinearV2"},
    {"ResizeNearestNeighbor", "ResizeNearestNeighborV2"},
    {"Shape", "Shape", {{"out_type", "dtype"}}},
    {"ShapeN", "ShapeN", {{"out_type", "dtype"}}},
    {"Size", "Size", {{"out_type", "dtype"}}},
    {"Softmax", "SoftmaxV2"},
    {"Squeeze", "Squeeze", {{"squeeze_dims", "axis"}}},
    {"Sum", "ReduceSum"},
};

Translation translation_of(std::string_view op) {
  const auto* const found = std::ranges::find(kTranslations, op, &Translation::tensorflow);
  if (found != std::end(kTranslations)) return *found;
  if (std::ranges::find(kSameName, op) != std::end(kSameName)) return {op, op};
  if (op == "Variable" || op == "VariableV2" || op == "VarHandleOp") {
    fail_unsupported("in a graph that is not frozen", "");
  }
  fail_unsupported("", "");
}

bool declares(const graph::OpDef& def, std::string_view name) {
  return std::ranges::find(def.attributes, name, &graph::AttrDef::name) != def.attributes.end();
}

Attributes attributes_of(const NodeDef& node, const Translation& translation,
                         const graph::OpDef& def) {
  Attributes attributes;
  for (const auto& [given, value] : node.attributes) {
    std::string_view name = given;
    for (const auto& [from, to] : translation.renamed) {
      if (given == from) name = to;
    }
    const bool is_harmless = name.starts_with('_') || name == "shape" ||
                             std::ranges::count(kHarmlessAttributes, name) != 0;
    if (declares(def, name) || !is_harmless) attributes.emplace(name, read_attribute(value));
  }
  return attributes;
}

// Later releases of TensorFlow added these. As they usually are, they change nothing.
void drop_later_attributes(Draft& op) {
  op.require_default("Truncate", false);
  op.require_default("explicit_paddings", Ints());
  op.require_default("incompatible_shape_error", true);
  op.require_default<std::string>("bad_indices_policy", "");
  if (op.type == "Fill") op.attributes.erase("index_type");
  op.require_default("index_type", DType::kI32);
}

size_t output_count(Draft& op, const graph::OpDef& def) {
  if (def.outputs.size() != 1 || def.outputs[0].kind != graph::PortKind::kDynamic) {
    return def.outputs.size();
  }
  for (const char* const name : {"num", "num_split", "num_partitions"}) {
    if (!op.attributes.contains(name)) continue;
    const auto count = op.take<int64_t>(name, 0);
    if (count < 0 || count > kMaxOutputs) fail_damaged(format("{} is {}", name, count));
    op.attributes[name] = count;
    return count;
  }
  return op.inputs.size();
}

}  // namespace

Strings output_values(const NodeDef& node, size_t count) {
  Strings values;
  for (size_t i = 0; i < count; ++i) {
    values.push_back(i == 0 ? node.name : format("{}:{}", node.name, i));
  }
  return values;
}

size_t write_operator(const NodeDef& node, NodeWriter& writer) {
  const Translation translation = translation_of(node.op);
  const graph::OpDefPtr def = graph::find_op(graph::kGeDomain, translation.ge);
  if (def == nullptr) fail_unsupported("", "");
  Draft op{writer, translation.ge, node.inputs, attributes_of(node, translation, *def)};
  if (translation.adjust != nullptr) translation.adjust(op);
  drop_later_attributes(op);
  for (const auto& [name, value] : op.attributes) {
    if (!declares(*def, name)) fail_unsupported(format("with the attribute {}", name), "");
  }
  const size_t count = output_count(op, *def);
  writer.finish(op.type, op.inputs, std::move(op.attributes), output_values(node, count))
      .input_formats = std::move(op.formats);
  return std::min(count, op.results);
}

}  // namespace foothill::tensorflow

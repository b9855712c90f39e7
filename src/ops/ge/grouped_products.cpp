// Products in which each group of rows has its own matrix, as each expert of a mixture does.
#include <array>

#include "nn/activation.h"
#include "nn/checks.h"
#include "nn/groups.h"
#include "nn/quantization.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;
using OptionalGroups = std::optional<nn::RowGroups>;

// With groups, each tensor has a first axis more, for them.
struct Layer {
  Value weight;
  OptionalValue bias;
  OptionalValue scale;
  OptionalValue antiquant_scale;
  OptionalValue antiquant_offset;
};

// A parameter for each group or each of its columns, as one that broadcasts to [rows, columns].
OptionalValue for_rows(OptionalValue parameter, const OptionalGroups& groups) {
  if (!parameter || !groups) return parameter;
  if (parameter->rank() == 1)
    parameter = unsqueeze(broadcast_to(*parameter, {groups->count()}), {1});
  return groups->spread(*parameter);
}

// As float32 or better; but as int32, for integers without a scale.
Value apply(const Layer& layer, Value x, const OptionalGroups& groups,
            OptionalValue row_scale = {}) {
  nn::require_matrices(layer.weight);
  const bool is_quantized = !is_float(x.dtype());
  const bool is_weight_only = !is_quantized && !is_float(layer.weight.dtype());
  if (is_quantized && is_float(layer.weight.dtype())) check_same_type(x, layer.weight);
  if (is_weight_only != layer.antiquant_scale.has_value() ||
      (layer.antiquant_offset && !is_weight_only) || (layer.scale && !is_quantized) ||
      (row_scale && !layer.scale)) {
    fail(format("the scales and offsets do not suit a product of {} and {}", x, layer.weight),
         "give an antiquant scale only and always for floats by integers, and other scales only "
         "for integers by integers");
  }
  x = product_operand(x);
  const Value weight =
      cast(is_weight_only
               ? antiquantized_weight(layer.weight, *layer.antiquant_scale, layer.antiquant_offset)
               : layer.weight,
           x.dtype());
  const Value sums = groups ? groups->product(x, weight) : matmul(x, weight);
  const OptionalValue bias = for_rows(layer.bias, groups);
  if (layer.scale) return rescaled(sums, bias, for_rows(layer.scale, groups).value(), row_scale);
  if (is_quantized && bias) check_same_type(sums, *bias);
  return plus(sums, bias);
}

Value activated(Value x, std::string_view name) {
  if (name == "relu") return nn::relu(x);
  if (name == "gelu") return nn::gelu(x);
  if (name == "fastgelu") return nn::swish(x, 1.702);
  if (name == "silu") return nn::swish(x);
  if (name != "reglu" && name != "geglu" && name != "swiglu") {
    fail_choice("activation", name, "relu, gelu, fastgelu, silu, reglu, geglu or swiglu");
  }
  const Values halves = nn::split_evenly(x, -1, 2);
  if (name == "swiglu") return nn::swish(halves[0]) * halves[1];
  return (name == "geglu" ? nn::gelu(halves[0]) : nn::relu(halves[0])) * halves[1];
}

Value feed_forward(Value x, Value weight1, Value weight2, OptionalValue tokens, OptionalValue bias1,
                   OptionalValue bias2, OptionalValue scale, OptionalValue offset,
                   OptionalValue deq_scale1, OptionalValue deq_scale2,
                   OptionalValue antiquant_scale1, OptionalValue antiquant_scale2,
                   OptionalValue antiquant_offset1, OptionalValue antiquant_offset2,
                   const std::string& activation, int64_t /*inner_precise*/, int64_t output_dtype,
                   bool tokens_are_ends) {
  const bool is_quantized = !is_float(x.dtype());
  if (is_quantized ? !(scale && deq_scale1 && deq_scale2) : (scale || offset)) {
    fail(format("the scales do not suit x, {}", x),
         "give scale, deq_scale1 and deq_scale2 for an int8 x, and only then");
  }
  if (output_dtype < -1 || output_dtype > 1)
    fail_choice("output_dtype", format("{}", output_dtype), "-1, 0 or 1");
  const Value rows = nn::flatten_to_matrix(x, x.rank() - 1);
  OptionalGroups groups;
  if (tokens) {
    groups = (tokens_are_ends ? nn::RowGroups::from_ends : nn::RowGroups::from_sizes)(
        *tokens, rows.dim(0), "expert_tokens");
  }
  nn::require_rank(weight1, groups ? 3 : 2, "weight1");
  nn::require_rank(weight2, groups ? 3 : 2, "weight2");
  Value hidden = activated(
      apply({weight1, bias1, deq_scale1, antiquant_scale1, antiquant_offset1}, rows, groups),
      activation);
  if (is_quantized)
    hidden = quantized(hidden, for_rows(scale, groups).value(), for_rows(offset, groups));
  Value y =
      apply({weight2, bias2, deq_scale2, antiquant_scale2, antiquant_offset2}, hidden, groups);
  if (groups) y = groups->without_spare_rows(y);
  ir::Shape shape = x.shape();
  shape.back() = y.dim(1);
  const DType half = output_dtype == 1 ? DType::kBF16 : DType::kF16;
  return reshape(cast(y, is_quantized ? half : x.dtype()), shape);
}

// The weights of GroupedMatmul and their parameters. Each port has a tensor for each group, or one
// for all of them, or nothing.
struct Layers {
  Values weight;
  Values bias;
  Values scale;
  Values antiquant_scale;
  Values antiquant_offset;

  bool is_stacked() const { return weight.size() == 1 && weight[0].rank() == 3; }
  int64_t count() const {
    return is_stacked() ? require_static(weight[0].builder(), weight[0].dim(0))
                        : std::ssize(weight);
  }

  template <typename Pick>
  Layer pick(Pick from) const {
    const auto unless_absent = [&](const Values& port) -> OptionalValue {
      if (port.empty() || (port.size() == 1 && !unless_empty(port[0]))) return std::nullopt;
      check_count("the number of weights", std::ssize(weight), port.size(),
                  "tensors at another port");
      return from(port);
    };
    return {from(weight), unless_absent(bias), unless_absent(scale), unless_absent(antiquant_scale),
            unless_absent(antiquant_offset)};
  }
  Layer all() const {
    return pick([&](const Values& port) { return is_stacked() ? port[0] : nn::stack(port, 0); });
  }
  Layer at(int64_t group) const {
    return pick([&](const Values& port) {
      return is_stacked() ? nn::slice_at(port[0], 0, group) : port[group];
    });
  }
};

// What follows each product of GroupedMatmul.
struct Ending {
  DType input;
  int64_t dtype;
  int64_t act_type;

  Value operator()(Value y, OptionalValue scale) const {
    constexpr std::array<std::string_view, 6> kActivations = {"",     "relu",     "",
                                                              "gelu", "fastgelu", "silu"};
    constexpr std::array kTypes = {DType::kF16, DType::kBF16, DType::kI32, DType::kF32};
    if (act_type < 0 || act_type > 5) fail_choice("act_type", format("{}", act_type), "0 to 5");
    if (dtype < -1 || dtype > 3) fail_choice("dtype", format("{}", dtype), "-1 to 3");
    if (!is_float(y.dtype())) {
      if (act_type != 0)
        fail("act_type is set for a result of int32", "give a scale, or leave act_type at 0");
      return y;
    }
    if (act_type != 0) y = act_type == 2 ? nn::gelu_tanh(y) : activated(y, kActivations[act_type]);
    if (!scale) return cast(y, input);
    if (dtype == 2)
      fail("a scale is given for a result of int32", "remove it, or choose another dtype");
    if (dtype >= 0) return cast(y, kTypes[dtype]);
    if (is_float(scale->dtype()))
      return cast(y, scale->dtype() == DType::kBF16 ? DType::kBF16 : DType::kF16);
    return nn::to_codes(plus(y, packed_offset(*scale)), std::nullopt, DType::kI8);
  }
};

Values grouped_matmul(Values x, Values weight, const Values& bias, const Values& scale,
                      const Values& offset, const Values& antiquant_scale,
                      const Values& antiquant_offset, OptionalValue group_list,
                      OptionalValue row_scale, int64_t split_item, int64_t dtype,
                      bool transpose_weight, bool transpose_x, int64_t group_type,
                      int64_t list_type, int64_t act_type, const Ints& /*tuning_config*/) {
  if (x.empty() || weight.empty())
    fail("x or weight has no tensors", "connect at least one to each");
  if (!offset.empty() && unless_empty(offset[0]))
    fail_unsupported("offset is given", "leave it empty");
  if (split_item < 0 || split_item > 3)
    fail_choice("split_item", format("{}", split_item), "0 to 3");
  if (group_type < -1 || group_type == 1 || group_type > 2)
    fail_choice("group_type", format("{}", group_type), "-1, 0 or 2");
  if (list_type != 0 && list_type != 1)
    fail_choice("group_list_type", format("{}", list_type), "0 or 1");
  for (Value& each : x) each = transpose_x ? nn::swap_last_axes(each) : each;
  for (Value& each : weight) each = transpose_weight ? nn::swap_last_axes(each) : each;
  row_scale = unless_empty(row_scale);
  group_list = unless_empty(group_list);
  Layers layers{weight, bias, scale, antiquant_scale, antiquant_offset};
  const Ending ending{x[0].dtype(), dtype, act_type};
  const bool has_one_output = split_item >= 2;

  if (x.size() == 1 && group_list) {
    nn::require_rank(x[0], 2, "x");
    const int64_t axis = group_type == 2 ? 1 : 0;
    const nn::RowGroups groups =
        (list_type == 0 ? nn::RowGroups::from_ends : nn::RowGroups::from_sizes)(
            *group_list, x[0].dim(axis), "group_list");
    if (axis == 0 && has_one_output) {
      const Layer layer = layers.all();
      return {groups.without_spare_rows(
          ending(apply(layer, x[0], groups, row_scale), for_rows(layer.scale, groups)))};
    }
    if (axis == 1 && weight.size() == 1) {
      layers.weight =
          groups.split(nn::with_shape(weight[0], {x[0].dim(1), weight[0].dim(-1)}, "weight"), 0);
    }
    x = groups.split(x[0], axis);
  }
  if (row_scale && x.size() > 1) {
    fail("per_token_scale is given for a list of products",
         "give one x, and set split_item to 2 or 3");
  }
  check_count("the number of weights", layers.count(), x.size(), "groups of x");
  Values y;
  for (int64_t group = 0; group < std::ssize(x); ++group) {
    const Layer layer = layers.at(group);
    y.push_back(ending(apply(layer, x[group], std::nullopt, row_scale), layer.scale));
  }
  if (!has_one_output) return y;
  return {group_type == 2 ? nn::stack(y, 0) : concat(y, 0)};
}

const OpFamily kGroupedProducts([](OpList& ops) {
  constexpr DTypeSet kOperands = kFloats | kCodes;
  constexpr DTypeSet kBiases = kFloats | DTypeSet{DType::kI32};
  define(
      ops, "GroupedMatmul", kFusionOps,
      "x @ weight + bias for each group. The weights and their parameters are lists, or stacked in "
      "one "
      "tensor. x is a list, or one matrix that group_list divides, by running totals or "
      "(`group_list_type` 1) "
      "by sizes: into rows, or (`group_type` 2) along the summed axis. `split_item` 2 and 3 join "
      "the results; "
      "rows after the last group are zero. Scales work as in QuantBatchMatmulV3 and "
      "WeightQuantBatchMatmulV2, "
      "and an empty tensor counts as absent. For scaled integers, `dtype` 0, 1 and 3 give float16, "
      "bfloat16 and "
      "float32, and -1 follows the scale: int8 for a 64-bit one. `act_type` 1 to 5 are relu, tanh "
      "gelu, gelu, "
      "fast gelu and silu (unconfirmed). Refuses offset, `group_type` 1 and `group_list_type` 2.")
      .dynamic_input("x", kOperands)
      .dynamic_input("weight", kOperands)
      .dynamic_input("bias", kBiases)
      .dynamic_input("scale", kScales)
      .dynamic_input("offset", kFloats)
      .dynamic_input("antiquant_scale", kFloats)
      .dynamic_input("antiquant_offset", kFloats)
      .optional_input("group_list", kIndices)
      .optional_input("per_token_scale", kFloats)
      .dynamic_output("y")
      .attr("split_item", 0)
      .attr("dtype", 0)
      .attr("transpose_weight", false)
      .attr("transpose_x", false)
      .attr("group_type", -1)
      .attr("group_list_type", 0)
      .attr("act_type", 0)
      .attr("tuning_config", Ints{0})
      .lower(grouped_matmul);
  define(ops, "FFN", kFusionOps,
         "activation(x @ weight1 + bias1) @ weight2 + bias2. A gated activation acts on the first "
         "half of the "
         "columns and multiplies by the second. expert_tokens gives each expert's number of rows, "
         "or with "
         "`tokens_index_flag` their running totals; each parameter then has a first axis for the "
         "experts. For an "
         "int8 x, the deq scales follow each product, and scale and offset quantise what lies "
         "between.")
      .input("x", kFloats | DTypeSet{DType::kI8})
      .input("weight1", kOperands)
      .input("weight2", kOperands)
      .optional_input("expert_tokens", kIndices)
      .optional_input("bias1", kBiases)
      .optional_input("bias2", kBiases)
      .optional_input("scale", kFloats)
      .optional_input("offset", kFloats)
      .optional_input("deq_scale1", kScales)
      .optional_input("deq_scale2", kScales)
      .optional_input("antiquant_scale1", kFloats)
      .optional_input("antiquant_scale2", kFloats)
      .optional_input("antiquant_offset1", kFloats)
      .optional_input("antiquant_offset2", kFloats)
      .output("y")
      .required_attr<std::string>("activation")
      .attr("inner_precise", 0)
      .attr("output_dtype", -1)
      .attr("tokens_index_flag", false)
      .lower(feed_forward);
});

}  // namespace
}  // namespace foothill::ops::ge

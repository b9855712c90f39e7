// LinearAttention.
#include "nn/linear_attention.h"

#include "nn/shape.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

void require_inputs_of(const std::string& rule, bool has_decay, bool has_beta) {
  const auto needed = choice<std::pair<bool, bool>>("update_rule", rule,
                                                    {{"linear", {false, false}},
                                                     {"gated", {true, false}},
                                                     {"delta", {false, true}},
                                                     {"gated_delta", {true, true}}});
  if (needed != std::pair(has_decay, has_beta)) {
    fail(format("its inputs do not suit the update_rule {}", quote(rule)),
         "give decay exactly for the gated rules, and beta exactly for the delta rules");
  }
}

// From [batch, time, heads, size], with each head `times` times in a row.
Value repeat_heads(Value x, int64_t times) {
  Shape shape = x.shape();
  shape[2] = shape[2] * times;
  Exprs index = coordinates_of(shape);
  index[2] = floor_div(index[2], times);
  return view(x, shape, index);
}

Values linear_attention(const OpContext& context, Value query, Value key, Value value,
                        OptionalValue past, OptionalValue decay, OptionalValue beta,
                        int64_t query_heads, int64_t key_heads, int64_t value_heads,
                        const std::string& rule, double scale, int64_t /*chunk_size*/) {
  require_inputs_of(rule, decay.has_value(), beta.has_value());
  const int64_t heads = value_heads == 0 ? key_heads : value_heads;
  if (query_heads < 1 || key_heads < 1 || heads < 1 || query_heads % key_heads != 0 ||
      heads % key_heads != 0 || (value_heads != 0 && query_heads != key_heads)) {
    fail(format("q_num_heads is {}, kv_num_heads {} and v_num_heads {}", query_heads, key_heads,
                value_heads),
         "make q_num_heads a multiple of kv_num_heads and v_num_heads 0, or make the first two "
         "equal and v_num_heads a multiple of them");
  }
  ir::Builder& builder = context.builder;
  require_rank(query, 3, "query");
  const Expr batch = query.dim(0);
  const Expr time = query.dim(1);
  const Expr key_size = floor_div(query.dim(2), query_heads);
  const Expr value_size = floor_div(value.dim(-1), heads);
  const auto unpacked = [&](Value x, const Expr& count, const Expr& size, std::string_view name) {
    const Value packed = nn::with_shape(x, {batch, time, count * size}, name);
    return reshape(cast(packed, DType::kF32), {batch, time, count, size});
  };
  const Value factor = scale != 0 ? builder.scalar(DType::kF32, scale)
                                  : 1 / sqrt(cast(builder.dim(key_size), DType::kF32));
  const Value queries =
      repeat_heads(unpacked(query, query_heads, key_size, "query"), heads / key_heads);
  const Shape memory = {batch, heads, key_size, value_size};
  nn::LinearAttention inputs{
      reshape(queries, {batch, time, heads, query_heads / key_heads, key_size}),
      repeat_heads(unpacked(key, key_heads, key_size, "key"), heads / key_heads),
      unpacked(value, heads, value_size, "value"),
      past ? cast(nn::with_shape(*past, memory, "past_state"), DType::kF32)
           : builder.full(DType::kF32, memory, 0)};
  if (decay) {
    const bool per_head = require_static(builder, decay->dim(-1)) == heads;
    inputs.decay = unpacked(*decay, heads, per_head ? 1 : key_size, "decay");
  }
  if (beta) {
    const bool is_shared = require_static(builder, beta->dim(-1)) == 1;
    inputs.rate = squeeze(unpacked(*beta, is_shared ? 1 : heads, 1, "beta"), {3});
  }

  const graph::Strings& names = context.node.outputs;
  const nn::LinearAttentionOutputs outputs =
      nn::linear_attention(inputs, names.size() > 2 && !names[2].empty());
  const DType memory_type = past.value_or(query).dtype();
  Values results = {cast(nn::merge_axes(outputs.y, 2, 4) * factor, query.dtype()),
                    cast(outputs.memory, memory_type)};
  if (outputs.history) results.push_back(cast(*outputs.history, memory_type));
  return results;
}

const OpFamily kLinearAttention([](OpList& ops) {
  const DTypeSet types = {DType::kF16, DType::kBF16, DType::kF32};
  ops.onnx("LinearAttention", 27)
      .input("query", types)
      .input("key", types)
      .input("value", types)
      .optional_input("past_state", types)
      .optional_input("decay", types)
      .optional_input("beta", types)
      .output("output")
      .output("present_state")
      .optional_output("states")
      .required_attr<int64_t>("q_num_heads")
      .required_attr<int64_t>("kv_num_heads")
      .attr("v_num_heads", 0)
      .attr("update_rule", "gated_delta")
      .attr("scale", 0.0)
      .attr("chunk_size", 64)
      .lower(linear_attention);
});

}  // namespace
}  // namespace foothill::onnx

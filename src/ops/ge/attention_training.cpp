// Attention with a gradient, and the softmax of Swin's windows.
#include "nn/attention.h"
#include "nn/checks.h"
#include "nn/elementwise.h"
#include "nn/groups.h"
#include "nn/indexing.h"
#include "nn/packing.h"
#include "nn/reduction.h"
#include "nn/shape.h"
#include "ops/ge/attention_parts.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

// The softmax's statistics are repeated this many times along their last axis.
constexpr int64_t kStatisticCopies = 8;

// The queries' side of attention or the keys', between its layout and the standard one.
class Side {
 public:
  Side(std::string_view layout, Value x, int64_t heads, OptionalValue ends,
       std::string_view ends_name)
      : layout_(layout), heads_(heads) {
    if (layout_.is_packed() != ends.has_value()) {
      fail(format("{} does not suit the layout {}", ends_name, layout),
           "connect it for TND, and only then");
    }
    if (ends) groups_ = nn::RowGroups::from_ends(*ends, x.dim(0), ends_name);
  }

  Value read(Value x, std::string_view name) const {
    x = layout_.read(widen(x), heads_, name);
    return groups_ ? nn::move_axis(groups_->padded(x), 2, 1) : x;
  }
  Value packed(Value x) const { return groups_ ? groups_->packed(nn::move_axis(x, 1, 2)) : x; }
  Value write(Value x, DType dtype) const { return layout_.write(packed(cast(x, dtype))); }
  Tokens tokens(Value x) const {
    return {x.dim(2), groups_ ? OptionalValue(groups_->sizes()) : std::nullopt};
  }

 private:
  HeadLayout layout_;
  int64_t heads_;
  std::optional<nn::RowGroups> groups_;
};

struct Request {
  Value query;
  Value key;
  Value value;
  OptionalValue shift;
  OptionalValue drop_mask;
  OptionalValue query_ends;
  OptionalValue key_ends;
  double scale;
  double keep_prob;
  int64_t heads;
  std::string_view layout;
  Masking masking;

  // No attribute gives it.
  int64_t key_heads() const {
    nn::require_rank(key, std::ssize(layout), "key");
    const Expr count = layout.ends_with('H') ? floor_div(key.dim(-1) * heads, query.dim(-1))
                                             : key.dim(static_cast<int64_t>(layout.find('N')));
    return require_static(key.builder(), count);
  }
};

class Forward {
 public:
  explicit Forward(const Request& request)
      : request_(request),
        queries_(request.layout, request.query, request.heads, request.query_ends,
                 "actual_seq_qlen"),
        keys_(request.layout, request.key, request.key_heads(), request.key_ends,
              "actual_seq_kvlen"),
        q_(queries_.read(request.query, "query")),
        k_(keys_.read(request.key, "key")),
        v_(keys_.read(request.value, "value")) {
    check_same_type(request.query, request.key);
    check_same_type(request.query, request.value);
    if (request.query_ends)
      refuse_inputs({{"real_shift or pse_shift", request.shift}, {"drop_mask", request.drop_mask}});
    Value scores = nn::attention_scores(q_, k_, request.scale);
    if (request.shift) scores = plus(scores, widen(*request.shift) * request.scale);
    weights_ = attention_weights(
        masked_scores(scores, queries_.tokens(q_), keys_.tokens(k_), request.masking));
  }

  Values outputs() const {
    const auto statistic = [&](Value x) {
      const Shape shape = {x.dim(0), x.dim(1), x.dim(2), kStatisticCopies};
      return queries_.packed(broadcast_to(cast(x, DType::kF32), shape));
    };
    const DType dtype = request_.query.dtype();
    return {statistic(weights_.largest), statistic(weights_.total),
            q_.builder().full(dtype, {0, 0, 0, 0}, 0),
            queries_.write(nn::weigh_values(dropped(weights_.probabilities), v_), dtype)};
  }

  Values gradients(Value dy) const {
    dy = nn::with_shape(cast(queries_.read(dy, "dy"), q_.dtype()),
                        {q_.dim(0), q_.dim(1), q_.dim(2), v_.dim(3)}, "dy");
    const Value p = weights_.probabilities;
    const Value dp = dropped(nn::attention_scores(dy, v_, 1));
    const Value dscores = p * (dp - reduce_sum(dp * p, {3}, ir::kKeepDims)) * request_.scale;
    const DType dtype = request_.query.dtype();
    // Each head of keys and values serves several of queries.
    const auto for_keys = [&](Value pairs, Value x) {
      const Value each = matmul(nn::swap_last_axes(pairs), x);
      const Shape shape = {each.dim(0), k_.dim(1), floor_div(each.dim(1), k_.dim(1)), each.dim(2),
                           each.dim(3)};
      return keys_.write(reduce_sum(reshape(each, shape), {2}), dtype);
    };
    const OptionalValue& shift = request_.shift;
    return {queries_.write(nn::weigh_values(dscores, k_), dtype), for_keys(dscores, q_),
            for_keys(dropped(p), dy),
            shift ? cast(nn::sum_to_shape(dscores, shift->shape()), shift->dtype())
                  : q_.builder().full(dtype, {0}, 0)};
  }

 private:
  Value dropped(Value x) const {
    const double keep = request_.keep_prob;
    if (keep == 1) return x;
    if (!(keep > 0 && keep < 1) || !request_.drop_mask) {
      fail(format("keep_prob is {}", keep),
           "leave it at 1, or make it a probability and connect drop_mask");
    }
    const Value bytes = reshape(*request_.drop_mask, {request_.drop_mask->count()});
    const Expr needed = ceil_div(x.count(), 8);
    x.builder().require(is_at_most(needed, bytes.count()), [&] {
      return Problem{format("drop_mask is {}, too short for the scores {}", bytes, x.shape()),
                     "give it a bit for each"};
    });
    const Value bits =
        nn::unpack(slice(bytes, 0, 0, needed), 0, nn::Packing::of_bits(1), x.count());
    return select(cast(reshape(bits, x.shape()), DType::kBool), x / keep, 0);
  }

  Request request_;
  Side queries_;
  Side keys_;
  Value q_;
  Value k_;
  Value v_;
  Weights weights_;
};

void check_supported(std::string_view layout, OptionalValue padding_mask, OptionalValue query_start,
                     OptionalValue key_start) {
  check_layout(layout, {"BSH", "SBH", "BNSD", "BSND", "TND"});
  refuse_inputs({{"padding_mask", padding_mask}});
  // Clients pass zeros, which change nothing.
  for (const OptionalValue& start : {query_start, key_start}) {
    if (!start) continue;
    nn::require_all(equal(*start, 0), [] {
      return Problem{"q_start_idx or kv_start_idx is not 0", "leave them unconnected"};
    });
  }
}

Values score(Value query, Value key, Value value, OptionalValue shift, OptionalValue drop_mask,
             OptionalValue padding_mask, OptionalValue mask, OptionalValue prefix,
             OptionalValue query_ends, OptionalValue key_ends, OptionalValue query_start,
             OptionalValue key_start, double scale, double keep_prob, int64_t pre_tokens,
             int64_t next_tokens, int64_t heads, const std::string& layout,
             int64_t /*inner_precise*/, int64_t sparse_mode) {
  check_supported(layout, padding_mask, query_start, key_start);
  return Forward({query,
                  key,
                  value,
                  shift,
                  drop_mask,
                  query_ends,
                  key_ends,
                  scale,
                  keep_prob,
                  heads,
                  layout,
                  {mask, sparse_mode, pre_tokens, next_tokens, prefix}})
      .outputs();
}

Values score_gradients(Value query, Value key, Value value, Value dy, OptionalValue shift,
                       OptionalValue drop_mask, OptionalValue padding_mask, OptionalValue mask,
                       OptionalValue /*softmax_max*/, OptionalValue /*softmax_sum*/,
                       OptionalValue /*softmax_in*/, OptionalValue /*attention_in*/,
                       OptionalValue prefix, OptionalValue query_ends, OptionalValue key_ends,
                       OptionalValue query_start, OptionalValue key_start, double scale,
                       double keep_prob, int64_t pre_tokens, int64_t next_tokens, int64_t heads,
                       const std::string& layout, int64_t /*inner_precise*/, int64_t sparse_mode) {
  check_supported(layout, padding_mask, query_start, key_start);
  return Forward({query,
                  key,
                  value,
                  shift,
                  drop_mask,
                  query_ends,
                  key_ends,
                  scale,
                  keep_prob,
                  heads,
                  layout,
                  {mask, sparse_mode, pre_tokens, next_tokens, prefix}})
      .gradients(dy);
}

OpBuilder with_masks(OpBuilder op) {
  return op.optional_input("drop_mask", {DType::kU8})
      .optional_input("padding_mask", kFloats)
      .optional_input("atten_mask", {DType::kBool, DType::kU8});
}

OpBuilder with_sequences_and_attributes(OpBuilder op, int default_band) {
  for (const char* name :
       {"prefix", "actual_seq_qlen", "actual_seq_kvlen", "q_start_idx", "kv_start_idx"}) {
    op.optional_input(name, kIndices);
  }
  return op.attr("scale_value", 1.0)
      .attr("keep_prob", 1.0)
      .attr("pre_tockens", default_band)
      .attr("next_tockens", default_band)
      .required_attr<int64_t>("head_num")
      .required_attr<std::string>("input_layout")
      .attr("inner_precise", 1)
      .attr("sparse_mode", 0);
}

Value window_softmax(Value x, OptionalValue mask, Value bias, double scale,
                     int64_t /*inner_precision_mode*/) {
  if (x.rank() != 5) nn::require_rank(x, 4, "x");
  Value scores = plus(widen(x) * scale, bias.rank() > x.rank() ? squeeze(bias, {0}) : bias);
  if (mask) {
    nn::require_matrices(*mask);
    const Value masks =
        unsqueeze(mask->rank() == 2 ? unsqueeze(*mask, {0}) : nn::merge_axes(*mask, 0, -3), {1});
    const Expr windows = x.rank() == 5 ? x.dim(0) * x.dim(1) : x.dim(0);
    const Expr images = floor_div(windows, masks.dim(0));
    x.builder().require_equal(images * masks.dim(0), windows, [&] {
      return Problem{format("atten_mask is {}, but x has {} windows", *mask, windows),
                     "give a mask for each window of an image"};
    });
    scores = reshape(
        plus(reshape(scores, {images, masks.dim(0), x.dim(-3), x.dim(-2), x.dim(-1)}), masks),
        x.shape());
  }
  return cast(nn::softmax(scores, {-1}), x.dtype());
}

const OpFamily kAttentionTraining([](OpList& ops) {
  OpBuilder forward = define(ops, "FlashAttentionScore", kFusionOps,
                             "softmax((query @ key + real_shift) * scale_value) @ value, masked as "
                             "in PromptFlashAttention; "
                             "`sparse_mode` 5 and 6 are 3 with the first prefix keys visible. Keys "
                             "may have fewer heads. In the layout "
                             "TND, the actual_seq inputs list where each sequence ends. drop_mask "
                             "has a bit for each score, lowest "
                             "first (unconfirmed). The softmax's maximum and sum are repeated 8 "
                             "times, and softmax_out is empty. "
                             "Refuses padding_mask, start indices other than 0, `sparse_mode` 7 "
                             "and 8, and a shift or dropout with TND.")
                          .input("query", kFloats)
                          .input("key", kFloats)
                          .input("value", kFloats)
                          .optional_input("real_shift", kFloats)
                          .output("softmax_max")
                          .output("softmax_sum")
                          .output("softmax_out")
                          .output("attention_out");
  with_sequences_and_attributes(with_masks(forward), INT32_MAX).lower(score);

  OpBuilder backward =
      define(ops, "FlashAttentionScoreGrad", kFusionOps,
             "The gradients of FlashAttentionScore. It computes the softmax again, so it needs "
             "none of that operator's "
             "outputs. dpse is empty without pse_shift. Refuses what FlashAttentionScore does.")
          .input("query", kFloats)
          .input("key", kFloats)
          .input("value", kFloats)
          .input("dy", kFloats)
          .optional_input("pse_shift", kFloats)
          .output("dq")
          .output("dk")
          .output("dv")
          .output("dpse");
  with_masks(backward)
      .optional_input("softmax_max", kFloats)
      .optional_input("softmax_sum", kFloats)
      .optional_input("softmax_in", kFloats)
      .optional_input("attention_in", kFloats);
  with_sequences_and_attributes(backward, 65536).lower(score_gradients);

  define_unary(ops, "MaskedSoftmaxWithRelPosBias", kMatrixOps,
               "softmax(x * scale_value + atten_mask + relative_pos_bias). x is [images, windows, "
               "heads, queries, keys], "
               "or has the first two axes merged. The mask has a matrix for each window, and the "
               "bias for each head.",
               kFloats)
      .optional_input("atten_mask", kFloats)
      .input("relative_pos_bias", kFloats)
      .attr("scale_value", 1.0)
      .attr("inner_precision_mode", 0)
      .lower(window_softmax);
});

}  // namespace
}  // namespace foothill::ops::ge

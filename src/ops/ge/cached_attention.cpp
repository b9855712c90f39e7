#include "ops/ge/cached_attention.h"

#include "ir/narrow.h"
#include "nn/attention.h"
#include "nn/checks.h"
#include "nn/groups.h"
#include "nn/indexing.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using ir::Shape;
using OptionalValue = std::optional<Value>;

// A parameter for the whole of x or for each element of each head, whatever its shape.
Value per_channel(Value parameter, Value x) {
  const Value each = broadcast_to(reshape(parameter, {parameter.count()}), {x.dim(1) * x.dim(3)});
  return reshape(each, {x.dim(1), 1, x.dim(3)});
}

Value checked_lengths(Value list, const Expr& batch, const Expr& most, std::string_view name) {
  const Value lengths = per_sequence(list, batch, name);
  nn::require_all((lengths >= 0) & (lengths <= list.builder().dim(most)), [&] {
    return Problem{format("{} has a length that is negative or above {}", name, most),
                   "keep each within the tokens that are given"};
  });
  return lengths;
}

Tokens padded_tokens(Value x, OptionalValue lengths, OptionalValue padding, std::string_view name) {
  Tokens tokens{x.dim(2)};
  if (lengths) tokens.lengths = checked_lengths(*lengths, x.dim(0), x.dim(2), name);
  if (!padding) return tokens;
  if (!lengths) fail(format("a padding size is given without {}", name), "connect both");
  const Value after = maximum(cast(nn::as_scalar(*padding, "the padding size"), DType::kI64), 0);
  tokens.starts = x.builder().dim(x.dim(2)) - after - *tokens.lengths;
  nn::require_all(*tokens.starts >= 0, [&] {
    return Problem{format("{} and the padding size add up to more than {}", name, x.dim(2)),
                   "lower one of them"};
  });
  return tokens;
}

// A cache is mostly unused, so work stops at its longest sequence.
Expr longest_of(Value lengths, const Expr& most) {
  return clamp(as_sizes(reduce_max(lengths, {0}))[0], 0, most);
}

// Reads every tensor that has an entry for each key as [batch, heads, keys, size].
class CacheReader {
 public:
  CacheReader(const CachedAttention& request, const HeadLayout& layout, const Expr& batch)
      : layout_(layout),
        heads_(request.key_heads == 0 ? request.heads : request.key_heads),
        batch_(batch) {
    const Values& keys = request.keys.tensors;
    if (keys.empty() || keys.size() != request.values.tensors.size()) {
      fail("key and value have different numbers of tensors, or none",
           "connect one to each, or one for each sequence");
    }
    const OptionalValue lengths = unless_empty(request.key_lengths);
    if (request.block_table || layout.is_packed()) {
      refuse_inputs({{"kv_padding_size", request.key_padding},
                     {"key_shared_prefix", request.keys.shared_prefix}});
      if (!lengths || keys.size() > 1) {
        fail("the keys are paged or packed, but are a list or have no lengths",
             "connect one tensor, and the keys' actual lengths");
      }
    }
    if (request.block_table) {
      find_pages(*request.block_table, paged(keys[0]).dim(2), request.block_size, *lengths);
    } else if (layout.is_packed()) {
      groups_ = nn::RowGroups::from_ends(*lengths, layout.read(keys[0], heads_, "key").dim(0),
                                         "actual_seq_lengths_kv");
      tokens_ = {whole(keys).dim(2), groups_->sizes()};
    } else {
      Exprs sizes;
      for (const Value part : keys) sizes.push_back(layout.read(part, heads_, "key").dim(2));
      const OptionalValue listed =
          keys.size() > 1 ? OptionalValue(keys[0].builder().dims(sizes)) : std::nullopt;
      tokens_ = padded_tokens(whole(keys), lengths ? lengths : listed, request.key_padding,
                              "the keys' lengths");
      capacity_ = tokens_.size;
      if (lengths && !tokens_.starts) tokens_.size = longest_of(*tokens_.lengths, tokens_.size);
    }
  }

  const Tokens& tokens() const { return tokens_; }

  // The keys or the values, with zeros for whatever lies in unused places.
  Value read(const Cache& cache) const {
    Value x = restored(used(cache.tensors), cache);
    if (cache.rope) x = ir::concat({x, cast(used({*cache.rope}), x.dtype())}, 3);
    const OptionalValue is_real = holds_token(tokens_);
    return is_real ? select(*is_real, x, 0) : x;
  }

  Value read_prefix(const Cache& cache) const {
    if (!cache.shared_prefix) fail("only one of the shared prefixes is connected", "connect both");
    if (cache.scale && cache.antiquant_mode % 2 == 1) {
      fail_unsupported("a shared prefix has scales for each token", "use antiquant mode 0 or 2");
    }
    return restored(layout_.read(*cache.shared_prefix, heads_, "the shared prefix"), cache);
  }

 private:
  Value paged(Value x) const {
    return HeadLayout(x.rank() == 3 ? "BSH" : "BNSD").read(x, heads_, "a paged cache");
  }

  void find_pages(Value table, const Expr& page, int64_t block_size, Value lengths) {
    ir::Builder& builder = table.builder();
    builder.require(block_size > 0 ? is_equal(page, block_size) : 0, [&] {
      return Problem{
          format("block_size is {}, but the cache's blocks hold {} tokens", block_size, page),
          "make the two agree"};
    });
    table = nn::with_shape(table, {batch_, table.dim(-1)}, "block_table");
    const Expr most = table.dim(1) * block_size;
    lengths = checked_lengths(lengths, batch_, most, "the keys' lengths");
    tokens_ = {longest_of(lengths, most), lengths};
    block_size_ = block_size;
    const Shape shape = {batch_, 1, tokens_.size, 1};
    const Exprs at = coordinates_of(shape);
    // Entries after a sequence's end may hold anything.
    blocks_ = select(holds_token(tokens_).value(),
                     view(table, shape, {at[0], floor_div(at[2], block_size)}), 0);
  }

  Value whole(const Values& tensors) const {
    Values parts;
    for (const Value x : tensors) parts.push_back(layout_.read(decoded(x), heads_, "key or value"));
    if (groups_) return nn::move_axis(groups_->padded(parts[0]), 2, 1);
    if (parts.size() == 1) return parts[0];
    Expr longest = 0;
    for (const Value part : parts) longest = max(longest, part.dim(2));
    for (Value& part : parts) {
      const Shape shape = {part.dim(0), heads_, longest, part.dim(3)};
      part =
          padded_view(part, shape, coordinates_of(shape), part.builder().scalar(part.dtype(), 0));
    }
    return concat(parts, 0);
  }

  Value used(const Values& tensors) const {
    if (blocks_) {
      Value x = paged(decoded(tensors[0]));
      x = nn::with_shape(x, {x.dim(0), heads_, block_size_, x.dim(3)}, "a paged cache");
      const Shape shape = {batch_, heads_, tokens_.size, x.dim(3)};
      const Exprs at = coordinates_of(shape);
      return gather(x, shape, {0, at[1], mod(at[2], block_size_), at[3]}, {0}, {*blocks_});
    }
    const Value x = whole(tensors);
    const Shape shape = {batch_, heads_, capacity_.value_or(tokens_.size), x.dim(3)};
    return slice(nn::with_shape(x, shape, "key or value, as [batch, heads, keys, size],"), 2, 0,
                 tokens_.size);
  }

  Value restored(Value x, const Cache& cache) const {
    if (!cache.scale) return x;
    const auto fitted = [&](Value parameter) {
      if (cache.antiquant_mode == 0) return per_channel(parameter, x);
      if (cache.antiquant_mode == 2)
        return unsqueeze(nn::with_shape(parameter, {heads_}, "a scale or offset"), {1, 2});
      if (cache.antiquant_mode == 1) {
        parameter = unsqueeze(nn::flatten_to_matrix(parameter, parameter.rank() - 1), {1});
      } else if (cache.antiquant_mode != 3) {
        fail_unsupported(format("an antiquant mode is {}", cache.antiquant_mode), "use 0 to 3");
      }
      nn::require_rank(parameter, 3, "a scale or offset");
      const Shape shape = {x.dim(0), x.dim(1), 1, x.dim(2)};
      return nn::swap_last_axes(corner_for(shape, unsqueeze(parameter, {2}), "a scale or offset"));
    };
    return antiquantized(x, fitted(*cache.scale),
                         cache.offset ? OptionalValue(fitted(*cache.offset)) : std::nullopt);
  }

  HeadLayout layout_;
  int64_t heads_;
  Expr batch_;
  Tokens tokens_;
  std::optional<Expr> capacity_;
  std::optional<nn::RowGroups> groups_;
  OptionalValue blocks_;  // [batch, 1, keys, 1]
  int64_t block_size_ = 0;
};

void check_scales(const CachedAttention& request) {
  const AttentionScales& scales = request.scales;
  const bool is_quantized = !is_float(request.query.dtype());
  for (const OptionalValue& scale : {scales.dequant1, scales.quant1, scales.dequant2}) {
    if (scale.has_value() != is_quantized) {
      fail(format("the scales do not suit the query, {}", request.query),
           "give both dequantisation scales and quant_scale1 for an int8 query, and only then");
    }
  }
  if (scales.offset2 && !scales.quant2)
    fail("quant_offset2 is connected without quant_scale2", "connect both or neither");
  for (const Cache* cache : {&request.keys, &request.values}) {
    for (const Value x : cache->tensors) {
      const bool needs_scale = !is_quantized && !is_float(x.dtype());
      if (!needs_scale) check_same_type(request.query, x);
      if (needs_scale != cache->scale.has_value() || (cache->offset && !needs_scale)) {
        fail(format("the antiquant scales do not suit the query {} and the cache {}", request.query,
                    x),
             "give them for a float query with an integer cache, and only then");
      }
    }
  }
  if (request.query_rope.has_value() != request.keys.rope.has_value()) {
    fail("only one of query_rope and key_rope is connected", "connect both");
  }
  if (is_quantized) refuse_inputs({{"query_rope", request.query_rope}});
}

Value scalar_scale(Value scale) {
  return nn::as_scalar(unpacked_scale(scale), "a quantisation scale");
}

}  // namespace

Values attend(const CachedAttention& request) {
  check_scales(request);
  ir::Builder& builder = request.query.builder();
  const size_t underscore = request.layout.find('_');
  const HeadLayout layout(request.layout.substr(0, underscore));
  const HeadLayout result_layout(underscore == std::string_view::npos
                                     ? request.layout
                                     : request.layout.substr(underscore + 1));
  const AttentionScales& scales = request.scales;
  const DType dtype = scales.dequant1 ? DType::kF16 : request.query.dtype();

  Value q = layout.read(widen(cast(request.query, dtype)), request.heads, "query");
  if (request.query_rope) {
    q = ir::concat(
        {q, cast(layout.read(*request.query_rope, request.heads, "query_rope"), q.dtype())}, -1);
  }
  const OptionalValue query_lengths = unless_empty(request.query_lengths);
  std::optional<nn::RowGroups> groups;
  if (layout.is_packed()) {
    if (!query_lengths)
      fail("the queries are packed, but have no lengths", "connect actual_seq_lengths");
    refuse_inputs({{"query_padding_size", request.query_padding}});
    groups = nn::RowGroups::from_ends(*query_lengths, q.dim(0), "actual_seq_lengths");
    q = nn::move_axis(groups->padded(q), 2, 1);
  }
  const Tokens queries =
      groups ? Tokens{q.dim(2), groups->sizes()}
             : padded_tokens(q, query_lengths, request.query_padding, "actual_seq_lengths");

  const CacheReader reader(request, layout, q.dim(0));
  Tokens keys = reader.tokens();
  Value k = reader.read(request.keys);
  Value v = reader.read(request.values);
  if (request.keys.shared_prefix || request.values.shared_prefix) {
    refuse_inputs({{"kv_padding_size", request.key_padding}});
    const Expr most = reader.read_prefix(request.keys).dim(2);
    const OptionalValue given = unless_empty(request.shared_prefix_length);
    const Expr length =
        given ? longest_of(checked_lengths(*given, 1, most, "actual_shared_prefix_len"), most)
              : most;
    const auto prefixed = [&](Value x, const Cache& cache) {
      const Value prefix = nn::with_shape(reader.read_prefix(cache), {1, x.dim(1), most, x.dim(3)},
                                          "the shared prefix");
      return ir::concat(
          {broadcast_to(slice(prefix, 2, 0, length), {x.dim(0), x.dim(1), length, x.dim(3)}), x},
          2);
    };
    k = prefixed(k, request.keys);
    v = prefixed(v, request.values);
    keys.size = k.dim(2);
    if (keys.lengths) keys.lengths = *keys.lengths + builder.dim(length);
  }

  Value scores = nn::attention_scores(q, k, request.scale);
  if (scales.dequant1) scores = times(scores, scalar_scale(*scales.dequant1));
  if (request.shift) scores = plus(scores, corner_for(scores.shape(), *request.shift, "pse_shift"));
  const Weights weights =
      attention_weights(masked_scores(scores, queries, keys, request.masking), request.sinks);
  Value p = weights.probabilities;
  if (scales.quant1) p = cast(quantized(p, scalar_scale(*scales.quant1), std::nullopt), p.dtype());
  Value y = nn::weigh_values(p, v);
  if (scales.dequant2) y = times(y, scalar_scale(*scales.dequant2));
  if (scales.quant2) {
    y = quantized(y, per_channel(*scales.quant2, y),
                  scales.offset2 ? OptionalValue(per_channel(*scales.offset2, y)) : std::nullopt);
  } else {
    y = cast(y, dtype);
  }
  const auto packed = [&](Value x) { return groups ? groups->packed(nn::move_axis(x, 1, 2)) : x; };
  return {result_layout.write(packed(y)),
          packed(cast(log(weights.total) + weights.largest, DType::kF32))};
}

}  // namespace foothill::ops::ge

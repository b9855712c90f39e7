#include "ir/ops.h"
#include "passes/rules.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::Op;
using ir::Value;

constexpr int64_t kEnoughResults = 32;
constexpr int64_t kChunkElements = 8192;
constexpr int64_t kShortestRow = 64;

// `axis` becomes two: the chunks, and the positions within one.
Value in_chunks(Value x, int64_t axis, int64_t longest, Scalar fill) {
  const Expr length = x.dim(axis);
  ir::Shape shape = x.shape();
  const auto split_as = [&](const Expr& chunks, const Expr& chunk) {
    shape[axis] = chunk;
    shape.insert(shape.begin() + axis, chunks);
  };
  for (int64_t chunk = longest; length.is_constant() && chunk > longest / 4; --chunk) {
    if (length.offset() % chunk != 0) continue;
    split_as(length.offset() / chunk, chunk);
    return reshape(x, shape);
  }
  split_as(ceil_div(length, longest), min(length, longest));
  Exprs index = coordinates_of(shape);
  index[axis + 1] = index[axis] * longest + index[axis + 1];
  index.erase(index.begin() + axis);
  return x.builder().add({.op = Op::kPad,
                          .type = {x.dtype(), shape},
                          .operands = {x.id(), x.builder().scalar(x.dtype(), fill).id()},
                          .exprs = index});
}

}  // namespace

std::optional<Value> split_reductions(Rewriter& rewriter, const Node& node) {
  if (!is_reduction(node.op) || node.type.count().range().high >= kEnoughResults) {
    return std::nullopt;
  }
  Value x = rewriter.operand(node, 0);
  const int64_t first = node.ints[0];
  Ints rest(node.ints.begin() + 1, node.ints.end());
  Expr row = 1;
  for (const int64_t axis : rest) row = row * x.dim(axis);
  if ((row * x.dim(first)).range().high <= 4 * kChunkElements || x.rank() == kMaxRank) {
    return std::nullopt;
  }
  if (row.range().high >= kShortestRow) {
    // The first stage may itself have too few results.
    ir::Type partial = node.type;
    partial.shape.insert(partial.shape.begin() + first, x.dim(first));
    x = rewriter.emit({.op = node.op, .type = partial, .operands = {x.id()}, .ints = rest});
    return ir::reduce(node.op, x, {first});
  }
  x = in_chunks(x, first, kChunkElements / row.range().high, identity_of(node.op, x.dtype()));
  for (int64_t& axis : rest) ++axis;
  rest.push_back(first + 1);
  return ir::reduce(node.op, ir::reduce(node.op, x, rest), {first});
}

}  // namespace foothill::passes

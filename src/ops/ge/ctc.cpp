// Connectionist temporal classification: its loss, gradient and greedy decoder.
#include "nn/arithmetic.h"
#include "nn/cumulative.h"
#include "nn/indexing.h"
#include "nn/reduction.h"
#include "nn/segment.h"
#include "nn/selection.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kCtcHeader = "ctc_ops.h";

void require_steps(Value scores, std::string_view name) {
  if (scores.rank() != 3) {
    fail(format("{} is {}", name, scores), "give it as [time, batch, classes]");
  }
}

// An int64 for each example of `scores`.
Value lengths_for(Value scores, Value lengths, std::string_view name) {
  return cast(nn::with_shape(lengths, {scores.dim(1)}, name), DType::kI64);
}

// As [time, batch]: the steps that each example has.
Value steps_within(Value scores, Value lengths) {
  const ir::Shape shape = {scores.dim(0), scores.dim(1)};
  return scores.builder().iota(shape, coordinates_of(shape)[0]) < lengths;
}

// What both routines begin with: see ir/routines/ctc.cpp.
Values routine_operands(Value log_probs, Value targets, Value input_lengths, Value target_lengths,
                        int64_t blank, const std::string& reduction) {
  if (reduction != "none" && reduction != "sum" && reduction != "mean") {
    fail_choice("reduction", reduction, "none, sum or mean");
  }
  require_steps(log_probs, "log_probs");
  log_probs.builder().require(blank < 0 ? 0 : is_less(blank, log_probs.dim(2)), [&] {
    return Problem{format("blank is {}, which is no class of {}", blank, log_probs),
                   "keep it from 0 to one less than the number of classes"};
  });
  if (targets.rank() == 2) {
    targets = nn::with_shape(targets, {log_probs.dim(1), targets.dim(1)}, "targets");
  } else if (targets.rank() != 1) {
    fail(format("targets is {}", targets), "give it as [batch, longest], or joined into a vector");
  }
  return {cast(log_probs, DType::kF64), cast(targets, DType::kI64),
          lengths_for(log_probs, input_lengths, "input_lengths"),
          lengths_for(log_probs, target_lengths, "target_lengths")};
}

Values ctc_loss(Value log_probs, Value targets, Value input_lengths, Value target_lengths,
                int64_t blank, const std::string& reduction, bool zero_infinity) {
  const Values operands =
      routine_operands(log_probs, targets, input_lengths, target_lengths, blank, reduction);
  const Expr batch = log_probs.dim(1);
  const Expr states = 2 * max(nn::largest_id(target_lengths), 0) + 1;
  const Values results = log_probs.builder().call(
      {"ctc_forward", {{DType::kF64, {batch}}, {DType::kF64, {batch, log_probs.dim(0), states}}}},
      operands, {blank});
  const Value loss = zero_infinity ? select(nn::is_inf(results[0]), 0, -results[0]) : -results[0];
  return {cast(loss, log_probs.dtype()), cast(results[1], log_probs.dtype())};
}

Value ctc_gradient(Value grad_out, Value log_probs, Value targets, Value input_lengths,
                   Value target_lengths, Value /*loss*/, Value log_alpha, int64_t blank,
                   const std::string& reduction, bool zero_infinity) {
  Values operands =
      routine_operands(log_probs, targets, input_lengths, target_lengths, blank, reduction);
  const Expr batch = log_probs.dim(1);
  log_alpha = nn::with_shape(log_alpha, {batch, log_probs.dim(0), log_alpha.dim(-1)}, "log_alpha");
  operands.push_back(cast(log_alpha, DType::kF64));
  const Values results = log_probs.builder().call(
      {"ctc_backward", {{DType::kF64, {batch}}, operands[0].type()}}, operands, {blank});

  Value counts = steps_within(log_probs, operands[2]);
  if (zero_infinity) counts = counts & ~nn::is_inf(results[0]);
  const Value probabilities = exp(widen(log_probs));
  const DType wide = probabilities.dtype();
  const Value dy = unsqueeze(broadcast_to(cast(grad_out, wide), {batch}), {1});
  const Value gradient = (probabilities - cast(results[1], wide)) * dy;
  return cast(select(unsqueeze(counts, {2}), gradient, 0), log_probs.dtype());
}

Values decode_greedily(Value inputs, Value sequence_length, bool merge_repeated) {
  require_steps(inputs, "inputs");
  ir::Builder& builder = inputs.builder();
  const Value lengths = lengths_for(inputs, sequence_length, "sequence_length");
  nn::require_no_negative_id(lengths, "sequence_length");
  const Expr longest = nn::largest_id(lengths);
  builder.require(is_at_most(longest, inputs.dim(0)), [&] {
    return Problem{format("a sequence length is {}, but the inputs are {}", longest, inputs),
                   "keep each length within the first axis"};
  });
  const Value within = steps_within(inputs, lengths);
  const Value score = reduce_sum(select(within, widen(reduce_max(inputs, {2})), 0), {0});

  // From here on, as [batch, time].
  const Value best = transpose(nn::arg_max(inputs, 2), {1, 0});
  Value is_kept = transpose(within, {1, 0}) & not_equal(best, builder.dim(inputs.dim(2) - 1));
  if (merge_repeated) {
    Exprs before = coordinates_of(best.shape());
    before[1] = before[1] - 1;
    const Value none = builder.scalar(DType::kI64, -1);
    is_kept = is_kept & not_equal(best, padded_view(best, best.shape(), before, none));
  }
  const Value counts = nn::cumulative_sum(cast(is_kept, DType::kI64), 1);
  const Value found = transpose(nn::nonzero(is_kept), {1, 0});
  const Value places = nn::gather_nd(counts - 1, found, nn::Negative::kIsOutside);
  return {ir::concat({slice(found, 1, 0, 1), unsqueeze(places, {1})}, 1),
          nn::gather_nd(best, found, nn::Negative::kIsOutside),
          nn::stack({builder.dim(inputs.dim(1)), maximum(reduce_max(counts, {0, 1}), 0)}, 0),
          cast(unsqueeze(-score, {1}), inputs.dtype())};
}

OpBuilder with_targets(OpBuilder op) {
  return op.input("log_probs", kFloats)
      .input("targets", kIndices)
      .input("input_lengths", kIndices)
      .input("target_lengths", kIndices)
      .attr("blank", 0)
      .attr("reduction", "mean")
      .attr("zero_infinity", false);
}

const OpFamily kCtc([](OpList& ops) {
  with_targets(define(ops, "CTCLossV2", kCtcHeader,
                      "The CTC loss of each example, and the forward variables as [batch, time, "
                      "2 * longest target + 1]. As in PyTorch's _ctc_loss, the caller applies "
                      "the `reduction` (unconfirmed)."))
      .output("neg_log_likelihood")
      .output("log_alpha")
      .lower(ctc_loss);
  with_targets(
      define(ops, "CTCLossV2Grad", kCtcHeader,
             "The gradient of CTCLossV2. As in PyTorch, it is that for the logits whose "
             "log-softmax is `log_probs`. `log_alpha` settles the loss, which is not read.")
          .input("grad_out", kFloats))
      .input("neg_log_likelihood", kFloats)
      .input("log_alpha", kFloats)
      .output("grad")
      .lower(ctc_gradient);
  define(ops, "CTCGreedyDecoder", kCtcHeader,
         "The best class of each step, without blanks (the last class), as a sparse matrix with a "
         "row for each example. As in TensorFlow, `log_probability` is minus the sum of their "
         "scores.")
      .input("inputs", kFloats)
      .input("sequence_length", kIndices)
      .output("decoded_indices")
      .output("decoded_values")
      .output("decoded_shape")
      .output("log_probability")
      .attr("merge_repeated", false)
      .lower(decode_greedily);
});

}  // namespace
}  // namespace foothill::ops::ge

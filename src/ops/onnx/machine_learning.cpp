// Operators of the ai.onnx.ml domain that take and give tensors of numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "nn/activation.h"
#include "nn/indexing.h"
#include "nn/reduction.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

constexpr std::string_view kMachineLearningDomain = "ai.onnx.ml";

Value look_up(Value table, Value indices, int64_t axis = 0) {
  return nn::take(table, indices, axis, nn::Negative::kIsOutside);
}

// Takes the position of one of `count` things from an attribute.
int64_t position(std::string_view attribute, int64_t value, int64_t count) {
  if (value < 0 || value >= count) {
    fail(format("{} holds {}", attribute, value), format("keep it from 0 to {}", count - 1));
  }
  return value;
}

// Decision trees as a state machine. A state compares a feature with its split, and has a
// successor for each outcome. A leaf is its own successor, so all trees can take equally many
// steps.
class Forest {
 public:
  enum Outcome : uint8_t { kBelow, kEqual, kAbove, kMissing, kOutcomes };
  using Successors = std::array<int64_t, kOutcomes>;

  explicit Forest(int64_t states) {
    for (int64_t i = 0; i < states; ++i) add_state();
  }

  int64_t add_state() {
    const int64_t state = std::ssize(features_);
    features_.push_back(0);
    splits_.push_back(0);
    successors_.insert(successors_.end(), kOutcomes, state);
    return state;
  }

  void define(int64_t state, int64_t feature, double split, const Successors& successors) {
    features_[state] = feature;
    splits_[state] = split;
    std::ranges::copy(successors, successors_.begin() + state * kOutcomes);
  }

  // For each row of `x` and each root, the state that is reached. Leaves are the first states.
  Value walk(Value x, const Ints& roots, int64_t leaves) const {
    const Value features = table(x, features_);
    const Value successors = table(x, successors_);
    const Tensor exact = Tensor::copy_of(DType::kF64, {std::ssize(splits_)}, splits_.data());
    const Value splits = cast(x.builder().constant(exact), x.dtype());
    Value state = broadcast_to(table(x, roots), {x.shape()[0], std::ssize(roots)});
    for (int steps = depth(roots, leaves); steps > 0; --steps) {
      const Value feature =
          nn::gather_elements(x, look_up(features, state), 1, nn::Negative::kIsOutside);
      const Value split = look_up(splits, state);
      const Value row = state * int{kOutcomes};
      const Value unless_below =
          select(feature > split, row + int{kAbove},
                 select(equal(feature, split), row + int{kEqual}, row + int{kMissing}));
      state = look_up(successors, select(feature < split, row + int{kBelow}, unless_below));
    }
    return state;
  }

  static Value table(Value beside, const Ints& values) {
    return beside.builder().constant(
        Tensor::copy_of(DType::kI64, {std::ssize(values)}, values.data()));
  }

 private:
  int depth(Ints states, int64_t leaves) const {
    constexpr int kDeepest = 256;
    for (int steps = 0; steps <= kDeepest; ++steps) {
      std::erase_if(states, [&](int64_t state) { return state < leaves; });
      if (states.empty()) return steps;
      Ints next;
      for (const int64_t state : states) {
        const auto first = successors_.begin() + state * kOutcomes;
        next.insert(next.end(), first, first + kOutcomes);
      }
      std::ranges::sort(next);
      states.assign(next.begin(), std::unique(next.begin(), next.end()));
    }
    fail_unsupported(format("a path through a tree has over {} comparisons", kDeepest),
                     "check that no node leads back to itself, or train shallower trees");
  }

  Ints features_;
  graph::Floats splits_;
  Ints successors_;
};

// `leaves` is [rows, trees], and the result is [rows, targets].
Value aggregate(Value leaves, Value weights, Value targets, int64_t target_count,
                int64_t function) {
  enum : uint8_t { kAverage, kSum, kMin, kMax, kFunctions };
  position("aggregate_function", function, kFunctions);
  const Value weight = unsqueeze(look_up(weights, leaves), {2});
  const Value counts = equal(unsqueeze(look_up(targets, leaves), {2}),
                             Forest::table(leaves, ir::axis_range(0, target_count)));
  if (function == kSum || function == kAverage) {
    const Value sum = reduce_sum(select(counts, weight, 0), {1});
    return function == kSum ? sum : sum / leaves.shape()[1].offset();
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Value extreme = function == kMin ? reduce_min(select(counts, weight, kInfinity), {1})
                                         : reduce_max(select(counts, weight, -kInfinity), {1});
  return select(reduce_max(cast(counts, DType::kI32), {1}) > 0, extreme, 0);
}

Value transform_scores(Value scores, int64_t transform) {
  enum : uint8_t { kNone, kSoftmax, kLogistic };
  if (transform == kNone) return scores;
  if (transform == kSoftmax) return nn::softmax(scores, {1});
  if (transform == kLogistic) return nn::sigmoid(scores);
  fail_unsupported(format("post_transform is {}", transform),
                   "use 0 (none), 1 (softmax) or 2 (logistic)");
}

Value tree_ensemble(Value x, const Ints& roots, const Tensor& modes, const Ints& features,
                    const Tensor& splits, const Ints& true_ids, const Ints& true_leaves,
                    const Ints& false_ids, const Ints& false_leaves,
                    const std::optional<Ints>& missing_is_true,
                    const std::optional<Tensor>& members, const std::optional<Tensor>& /*hitrates*/,
                    const Tensor& weights, const Ints& targets, int64_t target_count,
                    int64_t function, int64_t transform) {
  enum : uint8_t { kAtMost, kLess, kAtLeast, kGreater, kEqual, kUnequal, kMember, kModes };
  constexpr int64_t kMostTargets = 1 << 20;
  require_rank(x, 2, "X");
  const int64_t nodes = modes.size();
  const int64_t leaves = weights.size();
  require_entries("nodes_featureids", features.size(), nodes);
  require_entries("nodes_splits", splits.size(), nodes);
  require_entries("nodes_truenodeids", true_ids.size(), nodes);
  require_entries("nodes_trueleafs", true_leaves.size(), nodes);
  require_entries("nodes_falsenodeids", false_ids.size(), nodes);
  require_entries("nodes_falseleafs", false_leaves.size(), nodes);
  if (missing_is_true) {
    require_entries("nodes_missing_value_tracks_true", missing_is_true->size(), nodes);
  }
  require_entries("leaf_targetids", targets.size(), leaves);
  position("n_targets", target_count, kMostTargets + 1);
  for (const int64_t target : targets) position("leaf_targetids", target, target_count);

  const auto state_of = [&](std::string_view attribute, int64_t id, bool is_leaf) {
    return is_leaf ? position(attribute, id, leaves) : leaves + position(attribute, id, nodes);
  };
  int64_t members_read = 0;
  const auto next_member = [&] {
    const bool is_left = members && members_read < members->size();
    return is_left ? members->at(members_read++).as_double() : std::nan("");
  };
  Forest forest(leaves + nodes);
  for (int64_t i = 0; i < nodes; ++i) {
    const int64_t yes = state_of("nodes_truenodeids", true_ids[i], true_leaves[i] != 0);
    const int64_t no = state_of("nodes_falsenodeids", false_ids[i], false_leaves[i] != 0);
    const int64_t missing = missing_is_true && (*missing_is_true)[i] != 0 ? yes : no;
    const int64_t mode = position("nodes_modes", modes.at(i).as_int(), kModes);
    if (mode != kMember) {
      const std::array<Forest::Successors, kMember> by_mode = {{{yes, yes, no, missing},
                                                                {yes, no, no, missing},
                                                                {no, yes, yes, missing},
                                                                {no, no, yes, missing},
                                                                {no, yes, no, missing},
                                                                {yes, no, yes, yes}}};
      forest.define(leaves + i, features[i], splits.at(i).as_double(), by_mode[mode]);
      continue;
    }
    // A set is a chain of tests for equality. NaN ends it.
    double member = next_member();
    if (std::isnan(member)) {
      fail("membership_values has no members for a BRANCH_MEMBER node",
           "list each such node's members, and then a NaN");
    }
    for (int64_t state = leaves + i; !std::isnan(member);) {
      const double following = next_member();
      const int64_t rest = std::isnan(following) ? no : forest.add_state();
      forest.define(state, features[i], member, {rest, yes, rest, missing});
      state = rest;
      member = following;
    }
  }

  Ints starts;
  for (const int64_t root : roots) starts.push_back(state_of("tree_roots", root, false));
  const Value wide = widen(x);
  const Value values = cast(reshape(x.builder().constant(weights), {leaves}), wide.dtype());
  const Value scores = aggregate(forest.walk(wide, starts, leaves), values,
                                 Forest::table(x, targets), target_count, function);
  return cast(transform_scores(scores, transform), x.dtype());
}

const OpFamily kMachineLearning([](OpList& ops) {
  constexpr DTypeSet kNumeric{DType::kF32, DType::kF64, DType::kI32, DType::kI64};
  ops.add(kMachineLearningDomain, "ArrayFeatureExtractor")
      .input("X", kNumeric)
      .input("Y", {DType::kI64})
      .output("Z")
      .lower([](Value x, Value indices) {
        const Value rows = x.rank() == 1 ? unsqueeze(x, {0}) : x;
        return look_up(rows, reshape(indices, {indices.type().count()}), -1);
      });
  ops.add(kMachineLearningDomain, "Binarizer")
      .input("X", kNumeric)
      .output("Y")
      .attr("threshold", 0.0)
      .lower([](Value x, double threshold) {
        const Value number = is_float(x.dtype()) ? x : cast(x, DType::kF64);
        return cast(number > threshold, x.dtype());
      });
  ops.add(kMachineLearningDomain, "TreeEnsemble", 5)
      .input("X", {DType::kF16, DType::kF32, DType::kF64})
      .output("Y")
      .required_attr<Ints>("tree_roots")
      .required_attr<Tensor>("nodes_modes")
      .required_attr<Ints>("nodes_featureids")
      .required_attr<Tensor>("nodes_splits")
      .required_attr<Ints>("nodes_truenodeids")
      .required_attr<Ints>("nodes_trueleafs")
      .required_attr<Ints>("nodes_falsenodeids")
      .required_attr<Ints>("nodes_falseleafs")
      .optional_attr<Ints>("nodes_missing_value_tracks_true")
      .optional_attr<Tensor>("membership_values")
      .optional_attr<Tensor>("nodes_hitrates")
      .required_attr<Tensor>("leaf_weights")
      .required_attr<Ints>("leaf_targetids")
      .required_attr<int64_t>("n_targets")
      .attr("aggregate_function", 1)
      .attr("post_transform", 0)
      .lower(tree_ensemble);
});

}  // namespace
}  // namespace foothill::onnx

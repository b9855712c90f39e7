// The conditional of nn/control_flow.h.
#include <algorithm>
#include <array>

#include "nn/control_flow.h"
#include "nn/region.h"
#include "nn/sequence.h"
#include "nn/structure.h"

namespace foothill::nn {
namespace {

using ir::Value;
using ir::Values;

// A branch as a region: its outputs, or why the graph is wrong if it is taken.
struct Arm {
  std::unique_ptr<Region> region;
  Values outputs;
  std::optional<Error> failure;
};

// Nothing if it added to `pinned`, so that both branches must start again.
std::optional<Arm> build_arm(ir::Builder& outer, const Values& captured, const Branch& branch,
                             Pinned& pinned) {
  Arm arm{std::make_unique<Region>(outer, std::vector<Parameter>(), captured, pinned)};
  try {
    arm.outputs = branch(arm.region->builder(), arm.region->captured());
  } catch (const ir::SpecialisationNeeded& needs) {
    arm.region->specialise(needs, pinned);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalid) throw;
    arm.failure = error;
  }
  return arm;
}

std::array<Arm, 2> build_arms(ir::Builder& outer, const Values& captured, const Branch& if_true,
                              const Branch& if_false) {
  for (Pinned pinned;;) {
    std::optional<Arm> yes = build_arm(outer, captured, if_true, pinned);
    std::optional<Arm> no = yes ? build_arm(outer, captured, if_false, pinned) : std::nullopt;
    if (yes && no) return {std::move(*yes), std::move(*no)};
  }
}

// The problem of `error`, with the nodes that its message names.
Problem placed_problem(const Error& error) {
  const std::string_view message = error.what();
  Problem problem = error.problem();
  problem.cause.insert(0, message.substr(0, message.rfind(problem.cause)));
  return problem;
}

bool unify_outputs(Arm& a, Arm& b) {
  if (a.outputs.size() != b.outputs.size()) {
    fail(format("its branches have {} and {} outputs", a.outputs.size(), b.outputs.size()),
         "give both the same number");
  }
  const auto between = [](const Region& from, const Region& to) {
    return
        [&](const Expr& size) { return to.to_inner(from.to_outer(size).value_or(0)).value_or(0); };
  };
  for (size_t i = 0; i < a.outputs.size(); ++i) {
    if (!unify(a.outputs[i], b.outputs[i], between(*b.region, *a.region),
               between(*a.region, *b.region))) {
      return false;
    }
  }
  return true;
}

// Sizes on which the branches agree stay as they are. The others become symbols, shared between
// the sizes that are equal whichever branch is taken.
std::vector<ir::Type> result_types(ir::Builder& outer, const Arm& a, const Arm& b) {
  const Values left = leaves_of(a.outputs);
  const Values right = leaves_of(b.outputs);
  std::vector<std::pair<Expr, Expr>> choices;
  Exprs symbols;
  const auto either_size = [&](const Expr& first, const Expr& second) {
    const std::optional<Expr> size = a.region->to_outer(first);
    if (size && size == b.region->to_outer(second)) return *size;
    const size_t position = std::ranges::find(choices, std::pair(first, second)) - choices.begin();
    if (position == choices.size()) {
      choices.emplace_back(first, second);
      symbols.push_back(outer.new_symbol("chosen"));
    }
    return symbols[position];
  };
  std::vector<ir::Type> types;
  for (size_t i = 0; i < left.size(); ++i) {
    ir::Type& type = types.emplace_back(left[i].type());
    for (int64_t axis = 0; axis < type.rank(); ++axis) {
      type.shape[axis] = either_size(left[i].dim(axis), right[i].dim(axis));
    }
  }
  return types;
}

}  // namespace

Values conditional(Value condition, const Values& captured, const Branch& if_true,
                   const Branch& if_false) {
  ir::Builder& builder = condition.builder();
  condition = as_scalar(condition, "the condition");
  const auto only = [&](bool taken) { return (taken ? if_true : if_false)(builder, captured); };
  if (const std::optional<Tensor> known = try_constant(condition)) {
    return only(known->at(0).as_bool());
  }

  auto [yes, no] = build_arms(builder, captured, if_true, if_false);
  if (yes.failure && no.failure) throw Error(*yes.failure);
  if (const std::optional<Error> failure = yes.failure ? yes.failure : no.failure) {
    const bool possible = !yes.failure;
    builder.require(as_sizes(possible ? condition : ~condition)[0],
                    [&] { return placed_problem(*failure); });
    return only(possible);
  }
  if (!unify_outputs(yes, no)) return only(require_setting(condition).at(0).as_bool());

  Values operands = yes.region->operands();
  operands.insert(operands.begin(), condition);
  ir::Call call{"if", result_types(builder, yes, no)};
  call.regions = {yes.region->finish(leaves_of(yes.outputs)),
                  no.region->finish(leaves_of(no.outputs))};
  return with_leaves(builder, yes.outputs, builder.call(std::move(call), operands));
}

}  // namespace foothill::nn

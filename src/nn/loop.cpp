// The loops of nn/control_flow.h. A body is built on the guess that the carried values keep their
// form and sizes, and built again with a weaker guess until the guess holds.
#include <algorithm>
#include <tuple>

#include "ir/folding.h"
#include "nn/control_flow.h"
#include "nn/optional.h"
#include "nn/region.h"
#include "nn/sequence.h"
#include "nn/structure.h"

namespace foothill::nn {
namespace {

using ir::Value;
using ir::Values;

void append(Values& values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
}

// The number of the iteration, then each carried tensor with the sizes that it starts with.
std::vector<Parameter> first_guess(const Values& initial) {
  std::vector<Parameter> parameters = {{DType::kI64, {}}};
  for (const Value leaf : leaves_of(initial)) {
    Parameter& parameter = parameters.emplace_back(Parameter{leaf.dtype(), {}});
    for (const Expr& size : leaf.shape()) parameter.shape.push_back({size});
  }
  return parameters;
}

// Sizes that an iteration changes become varying. Two vary together if they were equal before the
// iteration and are equal after it.
std::vector<Parameter> next_guess(std::vector<Parameter> guess, const Region& region,
                                  const Values& next) {
  std::vector<std::tuple<Parameter::Size, Expr>> changes;
  for (size_t i = 0; i < next.size(); ++i) {
    for (int64_t axis = 0; axis < next[i].rank(); ++axis) {
      Parameter::Size& size = guess[1 + i].shape[axis];
      const Expr after = next[i].dim(axis);
      if (size.varying < 0 && after == region.parameters()[1 + i].dim(axis)) continue;
      const auto found = std::ranges::find(changes, std::tuple(size, after));
      const auto number = static_cast<int>(found - changes.begin());
      if (found == changes.end()) changes.emplace_back(size, after);
      size = {.varying = number};
    }
  }
  return guess;
}

// Gives each initial value and its successor one structure. True if no initial value had to change.
bool unify_carried(Values& initial, Values& next, const Region& region) {
  if (next.size() != initial.size()) {
    fail(format("it carries {} values, but its body gives {}", initial.size(), next.size()),
         "give the body an output for each carried value");
  }
  bool unchanged = true;
  for (size_t i = 0; i < initial.size(); ++i) {
    const Value before = initial[i];
    const bool unified = unify(
        initial[i], next[i], [&](const Expr& size) { return region.to_outer(size).value_or(0); },
        [&](const Expr& size) { return region.to_inner(size).value_or(0); });
    if (!unified) {
      fail_unsupported(
          format("carried value {} changes type or rank, from {} to {}", i, before, next[i]),
          "keep its element type and rank the same in every iteration");
    }
    unchanged = unchanged && same_structure(before, initial[i]);
  }
  return unchanged;
}

bool is_always_true(Value condition) {
  return uniform_value(condition.node()).value_or(0).as_bool();
}

// The number of iterations, if sizes decide it.
std::optional<Expr> known_trips(Value trips, Value condition, Value keep_going) {
  const std::optional<Exprs> elements = symbolic_elements(trips.node());
  if (!elements || !is_always_true(condition) || !is_always_true(keep_going) ||
      elements->front().range().low > kMaxElements) {
    return std::nullopt;
  }
  return max(elements->front(), 0);
}

// Adds the call, once `region` and `step` bear out `guess`.
LoopValues call_loop(Value trips, Value condition, const Values& initial,
                     const std::vector<Parameter>& guess, Region& region, const LoopValues& step) {
  ir::Builder& builder = trips.builder();
  const Value keep_going =
      as_scalar(step.keep_going.value_or(region.builder().scalar(DType::kBool, true)),
                "the body's condition");
  if (keep_going.dtype() != DType::kBool) {
    fail(format("the body's condition is {}", keep_going), "cast it to bool");
  }
  ir::Call call{"loop"};
  std::map<int, Expr> varying;
  for (const Parameter& parameter : std::span(guess).subspan(1)) {
    ir::Type& type = call.results.emplace_back(ir::Type{parameter.dtype, {}});
    for (const Parameter::Size& size : parameter.shape) {
      if (size.varying >= 0 && !varying.contains(size.varying)) {
        varying[size.varying] = builder.new_symbol("carried");
      }
      type.shape.push_back(size.varying >= 0 ? varying[size.varying] : size.outer);
    }
  }
  const int64_t carried = std::ssize(call.results);

  Values operands = {trips, condition};
  std::optional<Expr> count = known_trips(trips, condition, keep_going);
  for (const Value item : step.scanned) {
    if (!count) count = builder.new_symbol("trips");
    ir::Type& type = call.results.emplace_back(ir::Type{item.dtype(), {*count}});
    Exprs when_empty;
    for (const Expr& inner : item.shape()) {
      // With no iteration, none of the body's checks keeps a size from being negative.
      const std::optional<Expr> outer = region.to_outer(inner);
      when_empty.push_back(max(outer.value_or(0), 0));
      type.shape.push_back(outer ? when_empty.back() : builder.new_symbol("scanned"));
    }
    operands.push_back(builder.dims(when_empty));
  }
  append(operands, leaves_of(initial));
  append(operands, region.operands());

  Values outputs = {keep_going};
  append(outputs, leaves_of(step.carried));
  append(outputs, step.scanned);
  call.regions = {region.finish(outputs)};
  const Values results = builder.call(std::move(call), operands, {carried});
  return {with_leaves(builder, initial, results), {results.begin() + carried, results.end()}};
}

}  // namespace

LoopValues loop(ir::Builder& builder, std::optional<Value> trips, std::optional<Value> condition,
                Values initial, const Values& captured, const LoopBody& body) {
  const Value most = trips ? cast(as_scalar(*trips, "the trip count"), DType::kI64)
                           : builder.scalar(DType::kI64, INT64_MAX);
  const Value start =
      condition ? as_scalar(*condition, "the condition") : builder.scalar(DType::kBool, true);
  std::vector<Parameter> guess = first_guess(initial);
  for (Pinned pinned;;) {
    Region region(builder, guess, captured, pinned);
    const Values& parameters = region.parameters();
    LoopValues step;
    try {
      step =
          body(region.builder(), {parameters[0]},
               with_leaves(region.builder(), initial, {parameters.begin() + 1, parameters.end()}),
               region.captured());
    } catch (const ir::SpecialisationNeeded& needs) {
      region.specialise(needs, pinned);
      continue;
    }
    const Values given = step.carried;
    if (!unify_carried(initial, step.carried, region)) {
      guess = first_guess(initial);
    } else if (auto next = next_guess(guess, region, leaves_of(step.carried)); next != guess) {
      guess = std::move(next);
    } else {
      LoopValues results = call_loop(most, start, initial, guess, region, step);
      // A body may take an optional and give its element, which is then what the loop gives.
      for (size_t i = 0; i < given.size(); ++i) {
        if (!is_optional(given[i])) results.carried[i] = element_of(results.carried[i]);
      }
      return results;
    }
  }
}

LoopValues scan(const Values& sequences, const Values& initial, const Values& captured,
                const LoopBody& body) {
  ir::Builder& outer = sequences[0].builder();
  Expr length = sequences[0].dim(0);
  for (const Value sequence : sequences) {
    length = outer.require_equal(length, sequence.dim(0), [&] {
      return Problem{format("{} and {} are scanned together, but their first axes differ",
                            sequences[0], sequence),
                     "give every scanned input the same length"};
    });
  }
  Values passed = captured;
  append(passed, sequences);
  return loop(outer, outer.dim(length), std::nullopt, initial, passed,
              [&](ir::Builder& builder, const Values& iteration, const Values& carried,
                  const Values& inner) {
                const Expr position = builder.read_sizes(iteration[0], {0, kMaxElements})[0];
                const auto first_sequence = inner.begin() + std::ssize(captured);
                Values slices;
                for (const Value sequence : std::span(first_sequence, inner.end())) {
                  slices.push_back(squeeze(slice(sequence, 0, position, 1), {0}));
                }
                return body(builder, slices, carried, {inner.begin(), first_sequence});
              });
}

}  // namespace foothill::nn

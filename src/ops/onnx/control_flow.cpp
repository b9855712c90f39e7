// Operators that run subgraphs.
#include "nn/control_flow.h"

#include <algorithm>

#include "graph/captures.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "nn/tensor_list.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using graph::Captures;
using graph::Graph;
using graph::GraphPtr;
using nn::LoopValues;

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The first `carried` values, and the rest.
LoopValues divided(std::span<const Value> values, size_t carried) {
  if (values.size() < carried) {
    fail(format("it carries {} values, but its body gives {}", carried, values.size()),
         "give the body an output for each carried value");
  }
  const auto boundary = values.subspan(carried).begin();
  return {{values.begin(), boundary}, {boundary, values.end()}};
}

Values lower_if(const OpContext& context, Value condition, const GraphPtr& then_branch,
                const GraphPtr& else_branch) {
  const Captures captures(context, {then_branch, else_branch});
  const auto branch = [&](const GraphPtr& subgraph) {
    return [&](ir::Builder& builder, const Values& captured) {
      return captures.lower(*subgraph, builder, {}, captured);
    };
  };
  return nn::conditional(condition, captures.values(), branch(then_branch), branch(else_branch));
}

// Some exporters declare the iteration number and the condition as vectors of one element.
Value as_declared(Value scalar, const Graph& body, size_t input) {
  const bool is_vector = input < body.inputs.size() && body.inputs[input].spec.sizes() == Ints{1};
  return is_vector ? unsqueeze(scalar, {0}) : scalar;
}

Values lower_loop(const OpContext& context, OptionalValue trips, OptionalValue condition,
                  const Values& initial, const GraphPtr& body) {
  const Captures captures(context, {body});
  const LoopValues results = nn::loop(
      context.builder, trips, condition, initial, captures.values(),
      [&](ir::Builder& builder, const Values& iteration, const Values& carried,
          const Values& captured) {
        // The body runs only while its condition holds.
        const Values counters = {as_declared(iteration[0], *body, 0),
                                 as_declared(builder.scalar(DType::kBool, true), *body, 1)};
        const Values outputs = captures.lower(*body, builder, joined(counters, carried), captured);
        if (outputs.empty()) fail("its body has no outputs", "make the first one the condition");
        LoopValues step = divided(std::span(outputs).subspan(1), carried.size());
        step.keep_going = outputs[0];
        return step;
      });
  return joined(results.carried, results.scanned);
}

// ---- Scan --------------------------------------------------------------------------------------

// The state, and the inputs that are scanned.
LoopValues scan_operands(const Values& inputs, int64_t scanned) {
  if (scanned < 1 || scanned > std::ssize(inputs)) {
    fail(format("num_scan_inputs is {}", scanned), format("keep it from 1 to {}", inputs.size()));
  }
  return divided(inputs, inputs.size() - scanned);
}

Ints entries_or_zeros(std::string_view name, const Ints& list, size_t count) {
  if (list.empty()) return Ints(count);
  require_entries(name, list.size(), count);
  return list;
}

Value oriented(Value x, int64_t direction) {
  if (direction != 0 && direction != 1) {
    fail(format("a direction is {}", direction), "use 0 for forward or 1 for reverse");
  }
  return direction == 1 ? nn::flip(x, {0}) : x;
}

LoopValues scan_graph(const Captures& captures, const Values& captured, const Graph& body,
                      const Values& state, const Values& sequences) {
  return nn::scan(
      sequences, state, captured,
      [&](ir::Builder& builder, const Values& slices, const Values& carried, const Values& inner) {
        return divided(captures.lower(body, builder, joined(carried, slices), inner),
                       carried.size());
      });
}

Values lower_scan(const OpContext& context, const Values& inputs, const GraphPtr& body,
                  int64_t count, const Ints& input_axes, const Ints& input_directions,
                  const Ints& output_axes, const Ints& output_directions) {
  const Captures captures(context, {body});
  LoopValues operands = scan_operands(inputs, count);
  Ints axes = entries_or_zeros("scan_input_axes", input_axes, count);
  Ints directions = entries_or_zeros("scan_input_directions", input_directions, count);
  for (int64_t i = 0; i < count; ++i) {
    operands.scanned[i] = oriented(nn::move_axis(operands.scanned[i], axes[i], 0), directions[i]);
  }
  LoopValues results =
      scan_graph(captures, captures.values(), *body, operands.carried, operands.scanned);
  const size_t outputs = results.scanned.size();
  axes = entries_or_zeros("scan_output_axes", output_axes, outputs);
  directions = entries_or_zeros("scan_output_directions", output_directions, outputs);
  for (size_t i = 0; i < outputs; ++i) {
    results.scanned[i] = nn::move_axis(oriented(results.scanned[i], directions[i]), 0, axes[i]);
  }
  return joined(results.carried, results.scanned);
}

// In opset 8 everything has a batch axis first, and each row is scanned to its own length.
Values lower_batched_scan(const OpContext& context, OptionalValue lengths, Values inputs,
                          const GraphPtr& body, int64_t count, const Ints& given_directions) {
  const Captures captures(context, {body});
  scan_operands(inputs, count);
  const Ints directions = entries_or_zeros("directions", given_directions, count);
  const size_t operand_count = inputs.size();
  if (lengths) inputs.push_back(*lengths);
  const auto scan_row = [&](ir::Builder& builder, const Values& row, const Values&,
                            const Values& captured) {
    LoopValues operands = divided(std::span(row).first(operand_count), operand_count - count);
    const Expr steps = operands.scanned[0].dim(0);
    const Expr length = lengths ? as_size(row.back(), "a length") : steps;
    for (int64_t i = 0; i < count; ++i) {
      Value& sequence = operands.scanned[i];
      builder.require(is_at_most(0, length) * is_at_most(length, sequence.dim(0)), [&] {
        return Problem{format("a length is outside the scanned input {}", sequence),
                       "keep every length from 0 to the number of steps"};
      });
      sequence = oriented(slice(sequence, 0, 0, max(length, 0)), directions[i]);
    }
    LoopValues results = scan_graph(captures, captured, *body, operands.carried, operands.scanned);
    for (Value& output : results.scanned) {
      Shape shape = output.shape();
      shape[0] = steps;
      output = padded_view(output, shape, coordinates_of(shape), builder.scalar(output.dtype(), 0));
    }
    return LoopValues{.scanned = joined(results.carried, results.scanned)};
  };
  return nn::scan(inputs, {}, captures.values(), scan_row).scanned;
}

// ---- SequenceMap -------------------------------------------------------------------------------

Values lower_sequence_map(const OpContext& context, Value first, const Values& others,
                          const GraphPtr& body) {
  const Captures captures(context, {body});
  const Expr length = nn::sequence_length(first);
  const Values inputs = joined({first}, others);
  for (const Value input : others) {
    if (!nn::is_sequence(input)) continue;
    context.builder.require_equal(length, nn::sequence_length(input), [&] {
      return Problem{
          format("its sequences have the lengths {} and {}", length, nn::sequence_length(input)),
          "give them the same length"};
    });
  }
  const auto step = [&](ir::Builder& builder, const Values& position, Values sequences,
                        const Values& captured) {
    Values arguments(captured.end() - std::ssize(inputs), captured.end());
    for (Value& argument : arguments) {
      if (nn::is_sequence(argument)) argument = nn::sequence_at(argument, position[0]);
    }
    const Values outputs = captures.lower(*body, builder, arguments, captured);
    for (size_t i = 0; i < outputs.size(); ++i) {
      sequences[i] = nn::sequence_insert(sequences[i], outputs[i]);
    }
    return LoopValues{sequences};
  };
  const Values captured = joined(captures.values(), inputs);
  Values results(body->outputs.size(), nn::make_sequence(context.builder, {}));
  if (nn::listed_elements(first) == nullptr && length != 0) {
    return nn::loop(context.builder, context.builder.dim(length), {}, results, captured, step)
        .carried;
  }
  for (int64_t i = 0; i < length.offset(); ++i) {
    results = step(context.builder, {context.builder.dim(i)}, results, captured).carried;
  }
  return results;
}

const OpFamily kControlFlow([](OpList& ops) {
  ops.onnx("If")
      .input("cond", kBools)
      .dynamic_output("outputs")
      .required_attr<GraphPtr>("then_branch")
      .required_attr<GraphPtr>("else_branch")
      .lower(lower_if);
  ops.onnx("Loop")
      .optional_input("M", kIndices)
      .optional_input("cond", kBools)
      .dynamic_input("v_initial", kStorable)
      .dynamic_output("v_final_and_scan_outputs")
      .required_attr<GraphPtr>("body")
      .lower(lower_loop);
  ops.onnx("Scan", 8)
      .optional_input("sequence_lens", kIndices)
      .dynamic_input("initial_state_and_scan_inputs", kStorable)
      .dynamic_output("final_state_and_scan_outputs")
      .required_attr<GraphPtr>("body")
      .required_attr<int64_t>("num_scan_inputs")
      .attr("directions", Ints())
      .lower(lower_batched_scan);
  ops.onnx("Scan", 9)
      .dynamic_input("initial_state_and_scan_inputs", kStorable)
      .dynamic_output("final_state_and_scan_outputs")
      .required_attr<GraphPtr>("body")
      .required_attr<int64_t>("num_scan_inputs")
      .attr("scan_input_axes", Ints())
      .attr("scan_input_directions", Ints())
      .attr("scan_output_axes", Ints())
      .attr("scan_output_directions", Ints())
      .lower(lower_scan);
  ops.onnx("SequenceMap", 17)
      .input("input_sequence")
      .dynamic_input("additional_inputs", kStorable)
      .dynamic_output("out_sequence")
      .required_attr<GraphPtr>("body")
      .lower(lower_sequence_map);
});

}  // namespace
}  // namespace foothill::onnx

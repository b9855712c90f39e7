// Operators that run subgraphs, and those that graph/structured_flow.h turns into them.
#include "nn/control_flow.h"

#include <algorithm>
#include <span>

#include "graph/arguments.h"
#include "graph/captures.h"
#include "nn/sequence.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using graph::Graph;
using graph::GraphPtr;
using graph::PortKind;
using nn::LoopValues;

constexpr std::string_view kFunctionalOps = "functional_ops.h";
constexpr std::string_view kControlFlowOps = "control_flow_ops.h";

Values joined(Values first, std::span<const Value> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Subgraphs {
 public:
  Subgraphs(const OpContext& context, std::initializer_list<graph::PortDef> ports)
      : graphs_(find(context.node, ports)), captures_(context, graphs_) {}

  size_t size() const { return graphs_.size(); }
  const Graph& operator[](size_t index) const { return *graphs_[index]; }
  const Values& captured() const { return captures_.values(); }

  // `captured` begins with the twins of `captured()` in `builder`.
  Values call(size_t index, ir::Builder& builder, Values arguments, const Values& captured) const {
    const Graph& subgraph = *graphs_[index];
    graph::check_input_count(subgraph, arguments.size());
    arguments.resize(subgraph.inputs.size());
    return captures_.lower(subgraph, builder, arguments, captured);
  }

  // For a conditional that is given `captured()`, then `count` arguments, then anything else.
  nn::Branch branch(size_t index, int64_t count) const {
    graph::check_output_count(*graphs_[index], graphs_[0]->outputs.size());
    return [this, index, count](ir::Builder& builder, const Values& inner) {
      const auto first = inner.begin() + std::ssize(captured());
      return call(index, builder, {first, first + count}, inner);
    };
  }

 private:
  static std::vector<GraphPtr> find(const graph::Node& node,
                                    std::initializer_list<graph::PortDef> ports) {
    std::vector<GraphPtr> graphs;
    for (const graph::PortDef& port : ports) {
      for (const std::string& name : graph::subgraphs_at(node, port)) {
        graphs.push_back(std::get<GraphPtr>(node.attributes.at(name)));
      }
    }
    return graphs;
  }

  std::vector<GraphPtr> graphs_;
  graph::Captures captures_;
};

Value truth_of(Value x) {
  if (x.dtype() == DType::kBool && x.count() == 1) return reshape(x, {});
  return not_equal(x.rank() == 0 ? x : x.builder().dim(x.count()), 0);
}

Values lower_if(const OpContext& context, Value condition, const Values& arguments) {
  const Subgraphs sides(context, {{"then_branch"}, {"else_branch"}});
  return nn::conditional(truth_of(condition), joined(sides.captured(), arguments),
                         sides.branch(0, std::ssize(arguments)),
                         sides.branch(1, std::ssize(arguments)));
}

// A binary search among the branches from `first` up to `end`. The index is the last value.
nn::Branch choice(const Subgraphs& branches, int64_t count, size_t first, size_t end) {
  if (end - first == 1) return branches.branch(first, count);
  return [&branches, count, first, end](ir::Builder&, const Values& inner) {
    const size_t middle = (first + end) / 2;
    const Value is_early = (inner.back() >= 0) & (inner.back() < static_cast<int64_t>(middle));
    return nn::conditional(is_early, inner, choice(branches, count, first, middle),
                           choice(branches, count, middle, end));
  };
}

Values lower_case(const OpContext& context, Value index, const Values& arguments) {
  const Subgraphs branches(context, {{"branches", PortKind::kDynamic}});
  Values passed = joined(branches.captured(), arguments);
  passed.push_back(nn::as_scalar(index, "branch_index"));
  return choice(branches, std::ssize(arguments), 0, branches.size())(context.builder, passed);
}

// The further outputs of a condition that updates Variables replace the last carried values.
Values lower_while(const OpContext& context, const Values& initial, int64_t /*parallel*/) {
  const Subgraphs parts(context, {{"cond"}, {"body"}});
  if (context.node.domain == graph::kGeDomain) graph::check_output_count(parts[0], 1);
  graph::check_output_count(parts[1], initial.size());
  const auto test = [&](ir::Builder& builder, Values carried, const Values& captured) {
    const Values results = parts.call(0, builder, carried, captured);
    expect(!results.empty() && results.size() <= carried.size() + 1, "a condition's outputs fit");
    std::copy_backward(results.begin() + 1, results.end(), carried.end());
    return LoopValues{.carried = carried, .keep_going = truth_of(results[0])};
  };
  const LoopValues start = test(context.builder, initial, parts.captured());
  return nn::loop(context.builder, std::nullopt, start.keep_going, start.carried, parts.captured(),
                  [&](ir::Builder& builder, const Values&, const Values& carried,
                      const Values& captured) {
                    return test(builder, parts.call(1, builder, carried, captured), captured);
                  })
      .carried;
}

Values lower_for(const OpContext& context, Value start, Value limit, Value delta,
                 const Values& initial) {
  const Subgraphs body(context, {{"body"}});
  graph::check_output_count(body[0], initial.size());
  const Value first = cast(nn::as_scalar(start, "start"), DType::kI64);
  const Value step = cast(nn::as_scalar(delta, "delta"), DType::kI64);
  context.builder.require(as_sizes(not_equal(step, 0))[0], [] {
    return Problem{"delta is 0, so the loop would never end", "give a step that is not 0"};
  });
  const Value distance = cast(nn::as_scalar(limit, "limit"), DType::kI64) - first;
  const Value trips = (select(step > 0, distance, -distance) + abs(step) - 1) / abs(step);
  return nn::loop(context.builder, trips, std::nullopt, initial,
                  joined(body.captured(), Values{first, step}),
                  [&](ir::Builder& builder, const Values& iteration, const Values& carried,
                      const Values& captured) {
                    const Value counter = captured.end()[-2] + iteration[0] * captured.back();
                    const Values arguments = joined({cast(counter, start.dtype())}, carried);
                    return LoopValues{body.call(0, builder, arguments, captured)};
                  })
      .carried;
}

// The body's first output says whether to run it again.
Values lower_repeat(const OpContext& context, const Values& initial) {
  const Subgraphs body(context, {{"body"}});
  graph::check_output_count(body[0], 1 + initial.size());
  return nn::loop(context.builder, std::nullopt, std::nullopt, initial, body.captured(),
                  [&](ir::Builder& builder, const Values&, const Values& carried,
                      const Values& captured) {
                    const Values results = body.call(0, builder, carried, captured);
                    return LoopValues{{results.begin() + 1, results.end()}, {}, results[0]};
                  })
      .carried;
}

Values lower_call(const OpContext& context, const Values& arguments, const std::string&,
                  const std::string&, const std::string&) {
  const Subgraphs function(context, {{"f"}});
  return function.call(0, context.builder, arguments, function.captured());
}

void define_if(OpBuilder op) {
  op.input("cond").dynamic_input("input").dynamic_output("output");
  op.subgraph("then_branch").subgraph("else_branch").lower(lower_if);
}

void define_while(OpBuilder op) {
  op.dynamic_input("input").dynamic_output("output").attr("parallel_iterations", 10);
  op.subgraph("cond").subgraph("body").lower(lower_while);
}

const OpFamily kFunctional([](OpList& ops) {
  for (const char* type : {"If", "StatelessIf"}) {
    define_if(define(ops, type, kFunctionalOps,
                     "Runs `then_branch` on `input` if `cond` is true, and else `else_branch`. A "
                     "scalar, or a single bool, is true if it is not 0; any other tensor is true "
                     "if it is not empty."));
  }
  for (const char* type : {"Case", "StatelessCase"}) {
    define(ops, type, kFunctionalOps,
           "Runs the branch with that index on `input`, or the last one if there is none.")
        .input("branch_index", kIndices)
        .dynamic_input("input")
        .dynamic_output("output")
        .dynamic_subgraph("branches")
        .lower(lower_case);
  }
  for (const char* type : {"While", "StatelessWhile"}) {
    define_while(define(ops, type, kFunctionalOps,
                        "Replaces the values with what `body` gives for them, for as long as what "
                        "`cond` gives is true, as If reads it. Sizes may change, but not ranks or "
                        "types. Iterations run in order, whatever `parallel_iterations` is."));
  }
  define(ops, "For", kFunctionalOps,
         "For each counter in range(start, limit, delta), replaces the values with what `body` "
         "gives for the counter and them.")
      .input("start", kIndices)
      .input("limit", kIndices)
      .input("delta", kIndices)
      .dynamic_input("input")
      .dynamic_output("output")
      .subgraph("body")
      .lower(lower_for);
  for (const char* type : {"PartitionedCall", "StatefulPartitionedCall"}) {
    define(ops, type, kFunctionalOps,
           "Runs `f` on `args`. The attributes choose an executor, and change no result.")
        .dynamic_input("args")
        .dynamic_output("output")
        .attr("config", "")
        .attr("config_proto", "")
        .attr("executor_type", "")
        .subgraph("f")
        .lower(lower_call);
  }
});

// What is left of these operators once the graph has its structure.
Value pass_on(const OpContext& context, Value x) {
  if (context.node.original != nullptr) return x;
  fail_unsupported("it is in the body of a custom operator", "use If or While there");
}

const OpFamily kDataflow([](OpList& ops) {
  define(ops, "Switch", kControlFlowOps,
         "Passes `data` to the output that `pred` chooses. What depends on the other does not run.")
      .input("data")
      .input("pred", kBools)
      .output("output_false")
      .output("output_true")
      .lower([](const OpContext& context, Value data, Value) {
        return Values{pass_on(context, data), data};
      });
  define(ops, "Merge", kControlFlowOps,
         "Whichever input has a value, and its position. The inputs come from the two sides of "
         "Switches, or from an Enter and a NextIteration.")
      .dynamic_input("x")
      .output("y")
      .output("value_index")
      .lower([](const OpContext& context, const Values&) { return pass_on(context, {}); });
  define_unary(ops, "Enter", kControlFlowOps,
               "Takes x into the loop `frame_name`: to a Merge as its first value, or to other "
               "nodes as a constant of every iteration.")
      .required_attr<std::string>("frame_name")
      .required_attr<bool>("is_constant")
      .lower([](const OpContext& context, Value x, const std::string&, bool) {
        return pass_on(context, x);
      });
  define_unary(ops, "Exit", kControlFlowOps, "Takes the false output of a loop's Switch out of it.")
      .lower(pass_on);
  define_unary(ops, "NextIteration", kControlFlowOps, "Passes x to a Merge for the next iteration.")
      .lower(pass_on);
  define_unary(ops, "LoopCond", kControlFlowOps, "Marks x as the predicate of a loop's Switches.",
               kBools)
      .lower(pass_on);
});

const OpFamily kInternal([](OpList& ops) {
  const auto internal = [&](std::string_view type) {
    return ops.add(graph::kInternalDomain, type);
  };
  define_if(internal("If"));
  define_while(internal("While"));
  internal("Repeat").dynamic_input("input").dynamic_output("output").subgraph("body").lower(
      lower_repeat);
  internal("Forward").dynamic_input("x").dynamic_output("y").lower(
      [](const Values& x) { return x; });
  internal("Require")
      .input("condition", kBools)
      .output("y")
      .required_attr<std::string>("cause")
      .required_attr<std::string>("fix")
      .lower([](Value condition, const std::string& cause, const std::string& fix) {
        condition.builder().require(as_size(condition, "the condition"),
                                    [&] { return Problem{cause, fix}; });
        return condition;
      });
});

}  // namespace
}  // namespace foothill::ops::ge

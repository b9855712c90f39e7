#include "passes/schedule.h"

#include <set>
#include <unordered_map>
#include <utility>

#include "ir/binding.h"
#include "loops/edges.h"
#include "loops/normalize.h"
#include "loops/streams.h"
#include "loops/walk.h"
#include "loops/windows.h"
#include "passes/few_rows.h"
#include "passes/memory_plan.h"
#include "passes/nest_builder.h"
#include "passes/row_blocks.h"
#include "passes/views.h"
#include "support/interrupt.h"

namespace foothill::passes {
namespace {

using ir::NodeId;
using ir::Op;
using runtime::BufferId;
using runtime::Home;

// What one step moves to and from memory.
struct Traffic {
  std::map<NodeId, Expr> bytes;  // Of each buffer but those that pass between its own stages.
  Expr total;
  const Stage* costliest = nullptr;  // Of a chain.
};

Traffic traffic_of(const ir::Program& program, const Chain& chain) {
  Traffic traffic;
  std::set<NodeId> written;
  std::set<NodeId> outside;
  int64_t highest_cost = 0;
  for (const Stage& stage : chain.stages) {
    for (const NodeId id : reads_of(program, stage)) {
      if (written.contains(id)) {
        outside.erase(id);
      } else {
        outside.insert(id);
      }
    }
    for (const NodeId id : writes_of(stage)) {
      written.insert(id);
      outside.insert(id);
    }
    if (!chain.rows || stage.group->kind != GroupKind::kReduction) continue;
    const int64_t cost = cost_of(stage.nests[0], innermost_values(stage.nests[0]));
    if (cost <= highest_cost) continue;
    highest_cost = cost;
    traffic.costliest = &stage;
  }
  for (const NodeId id : outside) {
    traffic.bytes[id] = program[id].type.count() * size_of(program[id].type.dtype);
    traffic.total = traffic.total + traffic.bytes[id];
  }
  return traffic;
}

class Scheduler {
 public:
  Scheduler(const ir::Program& program, const loops::VectorUnit& unit)
      : program_(program), unit_(unit), checks_(program), buffer_of_(program.size(), -1) {}

  Schedule run(std::vector<Chain> chains) && {
    plan_.symbol_count = program_.symbols.size();
    plan_.origins = program_.origins;
    for (const NodeId id : program_.inputs) {
      home_of(buffer(id)) = Home::kInput;
      plan_.inputs.push_back(operand(id));
      bound_ = symbols_bound_after(program_[id], bound_);
    }
    plan_.checks = checks_.take(bound_);
    for (const NodeId id : program_.outputs) {
      const runtime::Operand output = operand(id);
      if (home_of(output.buffer) == Home::kSlot) home_of(output.buffer) = Home::kOwned;
      plan_.outputs.push_back(output);
    }
    for (Chain& chain : chains) add_steps(chain);
    plan_memory(plan_);
    return {std::move(plan_), std::move(nests_)};
  }

 private:
  BufferId buffer(NodeId id) {
    if (buffer_of_[id] >= 0) return buffer_of_[id];
    const ir::Node& node = program_[id];
    if (node.op == Op::kReinterpret) return operand(node.operands[0]).buffer;
    const Home home = node.op == Op::kConstant ? Home::kConstant
                      : runs_on_host(node.op)  ? Home::kOwned
                                               : Home::kSlot;
    plan_.buffers.push_back({home, 0, node.type.count() * size_of(node.type.dtype), node.value});
    return buffer_of_[id] = static_cast<BufferId>(plan_.buffers.size() - 1);
  }

  Home& home_of(BufferId id) { return plan_.buffers[id].home; }

  runtime::Operand operand(NodeId id) {
    return {buffer(strip_reshapes(program_, id)), program_[id].type};
  }

  void add_steps(Chain& chain) {
    Stage& first = chain.stages[0];
    if (program_[first.group->leader].op == Op::kReinterpret) return;  // It shares a buffer.
    const int32_t origin = program_[first.group->leader].origin;
    std::vector<BufferId> written;
    for (const Stage& stage : chain.stages) {
      for (const NodeId id : writes_of(stage)) written.push_back(buffer(id));
    }
    const size_t first_step = plan_.steps.size();
    traffic_ = traffic_of(program_, chain);
    if (first.group->kind == GroupKind::kHost) {
      plan_.steps.push_back({.work = host_step(*first.group), .origin = origin});
    } else if (chain.rows) {
      plan_.steps.push_back({.work = chain_step(chain), .origin = origin});
    } else {
      if (first.group->kind == GroupKind::kMap) first.nests = separate_edges(first.nests[0]);
      for (runtime::KernelCall& call : calls_of(first, std::nullopt)) {
        plan_.steps.push_back({.work = single_step(std::move(call)), .origin = origin});
      }
    }
    plan_.steps[first_step].first_written = written;
  }

  runtime::HostStep host_step(const Group& group) {
    const ir::Node& node = program_[group.leader];
    runtime::HostStep step{.node = node, .symbols_before = bound_};
    for (const NodeId id : node.operands) step.operands.push_back(operand(id));
    for (const NodeId id : group.outer) {
      if (program_[id].op == Op::kResult)
        step.results.emplace_back(program_[id].ints[0], buffer(id));
      if (program_[id].op == Op::kDims) step.results.emplace_back(0, buffer(id));
    }
    bound_ = symbols_bound_after(node, bound_);
    step.checks = checks_.take(bound_);
    return step;
  }

  runtime::KernelStep single_step(runtime::KernelCall call) {
    const Expr rows = std::exchange(call.units, 1);
    const loops::Nest& nest = nests_[call.kernel];
    int64_t multiple = nest.inner.empty() ? unit_.lanes() : 1;
    if (nest.tiling) multiple = nest.tiling->tile.rows;
    return {.rows = rows, .row_multiple = multiple, .calls = {call}};
  }

  // A call whose condition fails has no work.
  std::vector<runtime::KernelCall> calls_of(Stage& stage, const std::optional<Expr>& chain_rows) {
    std::vector<runtime::KernelCall> calls;
    const auto add = [&](loops::Nest& nest, const Expr& condition) {
      runtime::KernelCall& call = calls.emplace_back(kernel_call(nest, stage, chain_rows));
      call.units = *exact_div(call.units, chain_rows.value_or(1)) * condition;
      call.points = call.points * condition;
    };
    for (loops::Nest& nest : stage.nests) add(nest, stage.condition);
    if (stage.otherwise) add(*stage.otherwise, 1 - stage.condition);
    return calls;
  }

  runtime::KernelStep chain_step(Chain& chain) {
    runtime::KernelStep step{.rows = *chain.rows};
    std::set<NodeId> touched;
    for (Stage& stage : chain.stages) {
      for (const NodeId id : writes_of(stage)) touched.insert(id);
      for (const NodeId id : reads_of(program_, stage)) {
        if (stage.group->kind != GroupKind::kMatMul) touched.insert(id);
      }
      for (runtime::KernelCall& call : calls_of(stage, step.rows)) {
        if (call.panels && call.units == stage.condition) {
          step.row_multiple = max(step.row_multiple, stage.condition * loops::kTileRowMultiple);
        }
        step.calls.push_back(std::move(call));
      }
    }
    for (const NodeId id : touched) {
      step.row_bytes =
          step.row_bytes + exact_div(plan_.buffers[buffer(id)].bytes, step.rows).value_or(0);
    }
    return step;
  }

  runtime::KernelCall kernel_call(loops::Nest& nest, const Stage& stage,
                                  const std::optional<Expr>& chain_rows) {
    runtime::KernelCall call{.units = product(nest.outer), .points = product(nest.extents())};
    call.cost = static_cast<double>(cost_of(nest, innermost_values(nest))) / unit_.lanes();
    if (!nest.inner.empty() && nest.values[nest.reductions()[0]].op == Op::kMatMul) {
      const ir::Node& matmul = program_[stage.group->leader];
      const DType dtype = matmul.type.dtype;
      call.units = nest.outer[0] * nest.outer[1];
      call.cost = 1.0 / unit_.lanes(dtype);
      split_into_panels(nest, choose_tile(unit_, dtype, nest.outer[2]));
      // Tiny constant panels are folded back into the plain matrix, which has one axis fewer.
      const loops::Value& right = nest.values[nest.values[nest.reductions()[0]].operands[1]];
      nest.tiling->right_is_padded = right.kind == loops::ValueKind::kLoad &&
                                     program_[right.buffer].type.rank() > matmul.type.rank();
      call.panels = {nest.outer[2], nest.inner[0], nest.tiling->columns, nest.outer[1]};
    }
    simplify_loops(nest, unit_);
    choose_walk(nest, unit_, chain_rows);
    if (nest.walk != loops::Walk::kFlat) call.units = row_count(nest);
    if (!chain_rows && unroll_windows(nest, unit_)) call.units = product(nest.outer);
    add_memory_hints(nest, stage, chain_rows.has_value());
    const loops::Bindings bindings = abstract(nest);
    for (const NodeId id : bindings.buffers) call.buffers.push_back(buffer(id));
    call.parameters = bindings.parameters;
    for (int64_t id = 0; id < std::ssize(nest.values); ++id) {
      const loops::Value& value = nest.values[id];
      if (value.kind == loops::ValueKind::kLookup) call.lookup_origins[id] = value.origin;
    }
    const auto [entry, is_new] = kernel_ids_.try_emplace(to_string(nest), nests_.size());
    if (is_new) nests_.push_back(nest);
    call.kernel = entry->second;
    return call;
  }

  void add_memory_hints(loops::Nest& nest, const Stage& stage, bool is_chained) const {
    const auto bytes = [&](NodeId id) {
      const auto found = traffic_.bytes.find(id);
      return found == traffic_.bytes.end() ? 0 : found->second;
    };
    if (!is_chained || &stage == traffic_.costliest) plan_prefetches(nest, bytes, is_chained);
    plan_streaming_stores(nest, bytes, traffic_.total);
  }

  const ir::Program& program_;
  const loops::VectorUnit unit_;
  ir::PendingChecks checks_;
  runtime::Plan plan_;
  std::vector<loops::Nest> nests_;
  std::unordered_map<std::string, int32_t> kernel_ids_;
  std::vector<BufferId> buffer_of_;
  int bound_ = 0;
  Traffic traffic_;  // Of the step being added.
};

}  // namespace

Schedule schedule(const ir::Program& program, const loops::VectorUnit& unit) {
  const Grouping grouping = group_roots(program, choose_roots(program));
  std::vector<Stage> stages;
  stages.reserve(grouping.groups.size());
  for (const Group& group : grouping.groups) {
    allow_interrupt();
    stages.push_back({&group, build_nests(program, grouping, group)});
  }
  add_forms_for_few_rows(program, grouping, stages);
  return Scheduler(program, unit).run(form_chains(program, std::move(stages)));
}

std::string to_string(const Schedule& schedule) {
  const runtime::Plan& plan = schedule.plan;
  std::string text = format("{} steps over {} slots", plan.steps.size(), plan.slot_count);
  for (const runtime::Step& step : plan.steps) {
    text += format("\n{}:", plan.origins[step.origin]);
    if (const auto* host = std::get_if<runtime::HostStep>(&step.work)) {
      text += format(" {} {}", host->node.op, host->node.call ? host->node.call->routine : "");
      continue;
    }
    const auto& kernels = std::get<runtime::KernelStep>(step.work);
    text += format(" {} rows of", kernels.rows);
    for (const runtime::KernelCall& call : kernels.calls) {
      text += format(" kernel{}{}", call.kernel, call.buffers);
    }
  }
  for (size_t i = 0; i < schedule.nests.size(); ++i) {
    text += format("\nkernel{}: {}", i, schedule.nests[i]);
  }
  return text;
}

}  // namespace foothill::passes

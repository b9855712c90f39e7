#include "passes/row_blocks.h"

#include <algorithm>

#include "passes/ordering.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::NodeId;

// With fewer rows, a stage of its own can be shared among more threads.
constexpr int64_t kFewestRows = 4;
constexpr size_t kLongestChain = 24;

// If every step along a matmul's first axis is a small job with the same right operand, those
// steps are its rows.
std::optional<Expr> small_jobs(const ir::Program& program, const ir::Node& matmul) {
  constexpr int64_t kLargestJob = int64_t{1} << 18;
  const ir::Node& right = program[matmul.operands[1]];
  const auto is_small = [&](const ir::Type& type) {
    return product(std::span(type.shape).subspan(1)).range().high <= kLargestJob;
  };
  if (matmul.type.rank() < 4 || right.op != ir::Op::kView) return std::nullopt;
  const bool fits = std::ranges::count(broadcast_axes(right), 0) > 0 && is_small(matmul.type) &&
                    is_small(program[matmul.operands[0]].type);
  return fits ? std::optional(matmul.type.shape[0]) : std::nullopt;
}

// The number of rows that a stage insists on. A map takes any.
std::optional<Expr> own_rows(const ir::Program& program, const Stage& stage) {
  const Exprs& outer = stage.nests[0].outer;
  if (stage.group->kind == GroupKind::kReduction) return product(outer);
  if (stage.group->kind == GroupKind::kMatMul) {
    return small_jobs(program, program[stage.group->leader]).value_or(outer[0] * outer[1]);
  }
  return std::nullopt;
}

// Its vectors run across its rows, and a block of a few rows would leave them nearly empty.
bool reduces_columns(const loops::Nest& nest) {
  const auto last = static_cast<int>(nest.outer.size()) - 1;
  return last >= 0 && std::ranges::any_of(nest.values, [&](const loops::Value& value) {
           return value.kind == loops::ValueKind::kLoad && stride_along(value.expr, last) == 1 &&
                  uses_coordinate(value.expr, nest.loop_count() - 1);
         });
}

bool may_chain(const Stage& stage) {
  const GroupKind kind = stage.group->kind;
  // A matmul with one right operand would stream all of it again for each block.
  return kind == GroupKind::kMap ||
         (kind == GroupKind::kReduction && !reduces_columns(stage.nests[0])) ||
         (kind == GroupKind::kMatMul && stage.nests[0].outer[0] != 1);
}

// The row that each point of the nest belongs to, if its leading loops make up `rows`.
std::optional<Expr> row_of(const loops::Nest& nest, const Expr& rows) {
  const Exprs coordinates = coordinates_of(nest.outer);
  for (size_t count = 1; count <= nest.outer.size(); ++count) {
    const auto leading = std::span(nest.outer).first(count);
    if (product(leading) == rows) return flatten(coordinates, leading);
  }
  const auto per_row = nest.outer.empty() ? std::nullopt : exact_div(nest.outer[0], rows);
  return per_row ? std::optional(floor_div(coordinates[0], *per_row)) : std::nullopt;
}

class Chainer {
 public:
  explicit Chainer(const ir::Program& program) : program_(program), writer_(program.size(), -1) {}

  void add(Stage stage) {
    std::vector<ClusterId> needs;
    for (const NodeId buffer : reads_of(program_, stage)) {
      if (writer_[buffer] >= 0) needs.push_back(writer_[buffer]);
    }
    const std::vector<ClusterId> producers = needs;
    if (last_host_step_ >= 0) needs.push_back(last_host_step_);
    const auto joined = std::ranges::find_if(producers, [&](ClusterId id) {
      return may_chain(stage) && ordering_.can_join(id, needs) &&
             shared_rows(id, stage).has_value();
    });
    ClusterId id = 0;
    if (joined != producers.end()) {
      id = *joined;
      chains_[id].rows = shared_rows(id, stage);
      ordering_.join(id, needs);
    } else {
      id = ordering_.start(needs);
      chains_.emplace_back();
    }
    if (stage.group->kind == GroupKind::kHost) last_host_step_ = id;
    for (const NodeId buffer : writes_of(stage)) writer_[buffer] = id;
    chains_[id].stages.push_back(std::move(stage));
  }

  std::vector<Chain> finish() {
    std::vector<Chain> sorted;
    for (const ClusterId id : ordering_.sorted()) sorted.push_back(std::move(chains_[id]));
    return sorted;
  }

 private:
  // The number of rows with which `stage` could run at the end of a chain.
  std::optional<Expr> shared_rows(ClusterId id, const Stage& stage) const {
    const Chain& chain = chains_[id];
    const Stage& first = chain.stages[0];
    if (!may_chain(first) || chain.stages.size() >= kLongestChain) {
      return std::nullopt;
    }
    std::optional<Expr> rows = chain.rows ? chain.rows : own_rows(program_, first);
    if (!rows) rows = own_rows(program_, stage);
    const auto keeps_to_rows = [&](const Stage& member) {
      return own_rows(program_, member).value_or(*rows) == *rows &&
             stays_in_row(member.nests[0], *rows, id) &&
             (!member.otherwise || stays_in_row(*member.otherwise, *rows, id));
    };
    const bool fits = rows && rows->range().high >= kFewestRows && keeps_to_rows(stage) &&
                      (chain.rows || keeps_to_rows(first));
    return fits ? rows : std::nullopt;
  }

  // True if the nest's stores, and its loads of what the chain writes, keep to the current row.
  bool stays_in_row(const loops::Nest& nest, const Expr& rows, ClusterId chain) const {
    const auto row = row_of(nest, rows);
    if (!row) return false;
    const auto is_local = [&](NodeId buffer, const Expr& address) {
      const auto width = exact_div(program_[buffer].type.count(), rows);
      if (!width) return false;
      if (floor_div(address, *width) == *row) return true;
      const Expr column = address - *row * *width;
      return prove_nonnegative(column) && prove_nonnegative(*width - 1 - column);
    };
    const auto store_is_local = [&](const loops::Store& store) {
      return is_local(store.buffer, store.address);
    };
    return std::ranges::all_of(nest.inner_stores, store_is_local) &&
           std::ranges::all_of(nest.outer_stores, store_is_local) &&
           std::ranges::all_of(nest.values, [&](const loops::Value& value) {
             return value.kind != loops::ValueKind::kLoad || writer_[value.buffer] != chain ||
                    is_local(value.buffer, value.expr);
           });
  }

  const ir::Program& program_;
  Ordering ordering_;
  std::vector<Chain> chains_;
  std::vector<ClusterId> writer_;
  // It may bind symbols, which any later stage may use.
  ClusterId last_host_step_ = -1;
};

}  // namespace

std::vector<NodeId> reads_of(const ir::Program& program, const Stage& stage) {
  std::vector<NodeId> buffers;
  if (stage.group->kind == GroupKind::kHost) {
    for (const NodeId operand : program[stage.group->leader].operands) {
      buffers.push_back(strip_reshapes(program, operand));
    }
  }
  const auto add_loads = [&](const loops::Nest& nest) {
    for (const loops::Value& value : nest.values) {
      if (value.kind == loops::ValueKind::kLoad) buffers.push_back(value.buffer);
    }
  };
  std::ranges::for_each(stage.nests, add_loads);
  if (stage.otherwise) add_loads(*stage.otherwise);
  return buffers;
}

std::vector<NodeId> writes_of(const Stage& stage) {
  const GroupKind kind = stage.group->kind;
  if (kind == GroupKind::kHost || kind == GroupKind::kConcat) return stage.group->outer;
  std::vector<NodeId> buffers;
  for (const loops::Store& store : stage.nests[0].inner_stores) buffers.push_back(store.buffer);
  for (const loops::Store& store : stage.nests[0].outer_stores) buffers.push_back(store.buffer);
  return buffers;
}

std::vector<Chain> form_chains(const ir::Program& program, std::vector<Stage> stages) {
  Chainer chainer(program);
  for (Stage& stage : stages) chainer.add(std::move(stage));
  return chainer.finish();
}

}  // namespace foothill::passes

// Maps and reductions. Vectors run along the last outer loop, where each lane is a result of its
// own, or along the last inner loop, where the lanes are combined at the end.
#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

#include "codegen/cpu/elementwise.h"
#include "codegen/cpu/kernels.h"
#include "loops/walk.h"

namespace foothill::codegen {
namespace {

using loops::Nest;
using loops::ValueId;
using loops::ValueKind;
using Points = std::vector<Point>;

// In the units of `cost_of`.
constexpr int64_t kShortBody = 16;
constexpr int64_t kLongBody = 64;

// The time for each point with vectors along `loop`, in rough instructions.
double vector_cost(const Nest& nest, int loop, int lanes) {
  const std::vector<ValueId> values = innermost_values(nest);
  auto cost = static_cast<double>(cost_of(nest, values));
  const auto add_access = [&](const Expr& address) {
    const auto stride = stride_along(address, loop);
    if (stride && stride->range().low >= 0 && stride->range().high <= 1) return;
    cost += stride && loops::is_short_stride(*stride) ? 6 : 2 * lanes;
  };
  for (const ValueId id : values) {
    if (nest.values[id].kind == ValueKind::kLoad) add_access(nest.values[id].expr);
  }
  for (const loops::Store& store : nest.inner_stores) add_access(store.address);

  constexpr int64_t kTypicalExtent = 256;
  constexpr double kCombiningLanes = 24;
  const auto typical = [&](const Expr& e) {
    return static_cast<double>(std::clamp<int64_t>(e.range().high, 1, kTypicalExtent));
  };
  const double extent = typical(nest.extents()[loop]);
  const double combining =
      loop >= nest.outer.size() ? kCombiningLanes / typical(product(nest.inner)) : 0;
  return cost * std::ceil(extent / lanes) / extent + combining;
}

class LoopKernel {
 public:
  LoopKernel(Emitter& emit, const Nest& nest)
      : emit_(emit),
        nest_(nest),
        lanes_(emit.target().unit.lanes()),
        last_outer_(static_cast<int>(nest.outer.size()) - 1),
        last_inner_(nest.loop_count() - 1),
        reductions_(nest.reductions()),
        inner_roots_(inner_roots(nest)),
        outer_roots_(stored_values(nest.outer_stores)),
        along_inner_(!reductions_.empty() && vector_cost(nest, last_inner_, lanes_) <=
                                                 vector_cost(nest, last_outer_, lanes_)),
        cost_(cost_of(nest, innermost_values(nest))),
        unroll_(choose_unroll()) {}

  void emit() {
    for_each_row(
        emit_, nest_, Point(emit_, nest_), last_outer_ + 1, [&](Point row, Reg begin, Reg end) {
          row.hoist(outer_roots_, nest_.outer_stores);
          if (along_inner_) {
            emit_.loop(begin, end, 1,
                       [&](Reg position) { compute({row.at(last_outer_, position)}); });
            return;
          }
          for_each_vector(row, last_outer_, begin, end, {}, [&](const Points& points, const Regs&) {
            compute(points);
            return Regs();
          });
        });
  }

 private:
  // Several vectors at once hide the latency of adding to an accumulator, and of a polynomial.
  int choose_unroll() const {
    constexpr int64_t kFewestPoints = 4096;
    const int registers = emit_.target().unit.registers;
    const bool is_small = product(nest_.extents()).range().high < kFewestPoints;
    int unroll = 4;
    if (cost_ > kShortBody) {
      unroll = cost_ > kLongBody || is_small ? 1 : registers / 8;
    } else if (reductions_.empty()) {
      unroll = 1;
    } else if (!along_inner_ && last_inner_ == last_outer_ + 1 && reductions_.size() <= 2) {
      // Summing columns, a wider strip takes more of each row from memory at a time.
      unroll = registers / 4;
    }
    if (reductions_.size() >= 4) unroll = 1;
    const int64_t extent = nest_.extents()[along_inner_ ? last_inner_ : last_outer_].range().high;
    while (unroll > 1 && extent < static_cast<int64_t>(unroll) * lanes_) unroll /= 2;
    return unroll;
  }

  // Whole groups of `unroll_` vectors, then what is left, one masked vector at a time.
  Regs for_each_vector(const Point& outside, int loop, Reg begin, Reg end, Regs carried,
                       llvm::function_ref<Regs(const Points&, const Regs&)> body) {
    const int64_t step = static_cast<int64_t>(unroll_) * lanes_;
    const bool is_short = nest_.extents()[loop].range().high < step;
    // Where masks cost nothing, a long body is not worth compiling twice.
    const bool always_masked = unroll_ == 1 && cost_ > kLongBody && nest_.streaming == 0 &&
                               emit_.target().has_mask_registers();
    Reg rest = begin;
    if (!is_short && !always_masked) {
      rest = emit_.add(begin, emit_.CreateAnd(emit_.CreateSub(end, begin), -step));
      carried = emit_.loop(begin, rest, step, carried, [&](Reg first, const Regs& now) {
        Points points;
        for (int64_t offset = 0; offset < step; offset += lanes_) {
          points.push_back(
              outside.across(loop, emit_.add(first, emit_.integer(offset)), lanes_, nullptr));
        }
        return body(points, now);
      });
    }
    const bool is_whole =
        Emitter::known(end).value_or(1) % lanes_ == 0 && Emitter::known(begin) == 0;
    return emit_.loop(rest, end, lanes_, carried, [&](Reg first, const Regs& now) {
      Reg tail = is_whole ? nullptr : emit_.first_lanes(emit_.CreateSub(end, first), lanes_);
      return body({outside.across(loop, first, lanes_, tail)}, now);
    });
  }

  // All that happens at some points of the outer loops.
  void compute(Points points) {
    if (!reductions_.empty()) {
      Regs totals = identities(along_inner_ ? unroll_ : points.size());
      Reg has_points = emit_.CreateICmpSGT(points[0].index(product(nest_.inner)), emit_.integer(0));
      totals =
          emit_.when(has_points, totals, [&] { return reduce(points, last_outer_ + 1, totals); });
      finish_reductions(points, totals);
    }
    compute_together(points, outer_roots_);
    for (Point& point : points) point.store(nest_.outer_stores);
  }

  void compute_together(Points& points, const std::vector<ValueId>& roots) {
    if (points.size() == 1 || cost_ <= kShortBody) return;
    emit_.interleave(points.size(), [&](size_t i) {
      for (const ValueId id : roots) points[i].value(id);
    });
  }

  // The total of reduction r for group g is at g * reductions + r.
  Regs identities(size_t groups) {
    Regs totals;
    for (size_t i = 0; i < groups * reductions_.size(); ++i) {
      const loops::Value& value = nest_.values[reductions_[i % reductions_.size()]];
      totals.push_back(
          emit_.splat(emit_.literal(value.dtype, identity_of(value.op, value.dtype)), lanes_));
    }
    return totals;
  }

  // A float sum that grows far past its terms stops taking them in. So a loop that may be long is
  // summed in blocks, each from zero. `body` runs one, and `step` is its points for each addition.
  Regs in_blocks(int loop, int64_t step, Reg extent, const Regs& totals,
                 llvm::function_ref<Regs(Reg begin, Reg end, const Regs&)> body) {
    const int64_t block = 1024 * step;
    const bool sums_floats = std::ranges::any_of(reductions_, [&](ValueId id) {
      return nest_.values[id].op == ir::Op::kReduceSum && is_float(nest_.values[id].dtype);
    });
    const Expr terms = product(std::span(nest_.inner).subspan(loop - last_outer_ - 1));
    if (!sums_floats || terms.range().high <= block) return body(emit_.integer(0), extent, totals);
    return emit_.loop(emit_.integer(0), extent, block, totals, [&](Reg begin, const Regs& now) {
      Reg end = emit_.smaller(emit_.add(begin, emit_.integer(block)), extent);
      Regs sums = body(begin, end, identities(now.size() / reductions_.size()));
      for (size_t i = 0; i < sums.size(); ++i) {
        sums[i] = combine(nest_.values[reductions_[i % reductions_.size()]], sums[i], now[i]);
      }
      return sums;
    });
  }

  Regs reduce(Points points, int loop, const Regs& totals) {
    if (loop > last_inner_) return accumulate(points, totals);
    for (Point& point : points) point.hoist(inner_roots_, nest_.inner_stores);
    Reg extent = points[0].index(nest_.extents()[loop]);
    if (loop == last_inner_ && along_inner_) {
      const int64_t width = static_cast<int64_t>(unroll_) * lanes_;
      return in_blocks(loop, width, extent, totals, [&](Reg begin, Reg end, const Regs& start) {
        return for_each_vector(
            points[0], loop, begin, end, start,
            [&](const Points& inside, const Regs& now) { return accumulate(inside, now); });
      });
    }
    const auto step = [&](Reg position, const Regs& now) {
      return reduce(all_at(points, loop, position), loop + 1, now);
    };
    // Counting through a small window would take longer than its arithmetic.
    constexpr int64_t kLargestUnrolled = 64;
    const auto remaining =
        product(std::span(nest_.inner).subspan(loop - last_outer_ - 1)).constant();
    if (!Emitter::known(extent) || !remaining || *remaining > kLargestUnrolled / cost_) {
      return in_blocks(loop, 1, extent, totals, [&](Reg begin, Reg end, const Regs& start) {
        return emit_.loop(begin, end, 1, start, step);
      });
    }
    Regs sums = totals;
    for (int64_t i = 0; i < *Emitter::known(extent); ++i) sums = step(emit_.integer(i), sums);
    return sums;
  }

  Regs accumulate(Points points, Regs totals) {
    compute_together(points, inner_roots_);
    auto total = totals.begin();
    for (Point& point : points) {
      point.store(nest_.inner_stores);
      for (const ValueId id : reductions_) {
        Reg next = *total;
        for (const ValueId term : nest_.values[id].operands)
          next = add_term(point, nest_.values[id], term, next);
        *total = along_inner_ && point.tail() != nullptr
                     ? emit_.CreateSelect(point.tail(), next, *total)
                     : next;
        ++total;
      }
    }
    return totals;
  }

  Reg add_term(Point& point, const loops::Value& reduction, ValueId id, Reg total) {
    const loops::Value& term = nest_.values[id];
    if (reduction.op == ir::Op::kReduceSum && term.kind == ValueKind::kCompute &&
        term.op == ir::Op::kMul) {
      Reg left = point.value(term.operands[0]);
      return accumulate_product(emit_, term.dtype, total, left, point.value(term.operands[1]));
    }
    return combine(reduction, point.value(id), total);
  }

  Reg combine(const loops::Value& reduction, Reg a, Reg b) {
    return elementwise(emit_, combiner_of(reduction.op), reduction.dtype, reduction.dtype, {a, b});
  }

  void finish_reductions(Points& points, const Regs& totals) {
    const size_t count = reductions_.size();
    for (size_t i = 0; i < points.size() * count; ++i) {
      const ValueId id = reductions_[i % count];
      Reg total = totals[i];
      if (along_inner_) {
        const loops::Value& reduction = nest_.values[id];
        for (size_t other = i + count; other < totals.size(); other += count) {
          total = combine(reduction, total, totals[other]);
        }
        for (int half = lanes_ / 2; half > 0; half /= 2) {
          Reg low = emit_.CreateShuffleVector(total, llvm::createSequentialMask(0, half, 0));
          Reg high = emit_.CreateShuffleVector(total, llvm::createSequentialMask(half, half, 0));
          total = combine(reduction, low, high);
        }
        total = emit_.CreateExtractElement(total, uint64_t{0});
      }
      points[i / count].set_value(id, total);
    }
  }

  Emitter& emit_;
  const Nest& nest_;
  const int lanes_;
  const int last_outer_;
  const int last_inner_;
  const std::vector<ValueId> reductions_;
  const std::vector<ValueId> inner_roots_;
  const std::vector<ValueId> outer_roots_;
  const bool along_inner_;
  const int64_t cost_;  // Of the innermost body.
  const int unroll_;
};

}  // namespace

void emit_loop_kernel(Emitter& emit, const Nest& nest) {
  if (nest.walk != loops::Walk::kFlat) return emit_row_kernel(emit, nest);
  LoopKernel(emit, nest).emit();
}

}  // namespace foothill::codegen

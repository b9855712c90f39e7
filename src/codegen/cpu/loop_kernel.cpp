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

// The time for each point with vectors along `loop`, in rough instructions.
double vector_cost(const Nest& nest, int loop, int lanes) {
  const std::vector<ValueId> values = needed_values(nest, inner_roots(nest));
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
        cost_(
            cost_of(nest, needed_values(nest, reductions_.empty() ? outer_roots_ : inner_roots_))),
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
  // Several accumulators hide the latency of adding to one. A long body hides it by itself.
  int choose_unroll() const {
    if (reductions_.empty() || reductions_.size() >= 4) return 1;
    const int64_t extent = nest_.extents()[along_inner_ ? last_inner_ : last_outer_].range().high;
    int unroll = cost_ <= 16 ? 4 : cost_ <= 40 ? 2 : 1;
    while (unroll > 1 && extent < static_cast<int64_t>(unroll) * lanes_) unroll /= 2;
    return unroll;
  }

  // Whole groups of `unroll_` vectors, then what is left, one masked vector at a time.
  Regs for_each_vector(const Point& outside, int loop, Reg begin, Reg end, Regs carried,
                       llvm::function_ref<Regs(const Points&, const Regs&)> body) {
    const int64_t step = static_cast<int64_t>(unroll_) * lanes_;
    const bool is_short = nest_.extents()[loop].range().high < step;
    // Where masks cost nothing, a long body is not worth compiling twice.
    const bool always_masked = unroll_ == 1 && cost_ > 64 && emit_.target().has_mask_registers();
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
    for (Point& point : points) point.store(nest_.outer_stores);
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
    auto total = totals.begin();
    for (Point& point : points) {
      prefetch_later_row(point);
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

  // Sliding windows read their rows in an order that the processor does not foresee, which matters
  // once the image is too large for its second-level cache.
  void prefetch_later_row(Point& point) {
    constexpr int64_t kFewestSteps = int64_t{1} << 16;
    constexpr int64_t kBytesAhead = 32768;
    if (along_inner_ || last_outer_ == 0 || product(nest_.extents()).range().high < kFewestSteps)
      return;
    for (const ValueId id : needed_values(nest_, inner_roots_)) {
      const loops::Value& load = nest_.values[id];
      const auto row = stride_along(load.expr, last_outer_ + 1).value_or(0).constant().value_or(0);
      const bool slides = load.kind == ValueKind::kLoad && row > 0 &&
                          stride_along(load.expr, last_outer_) == 1 &&
                          uses_coordinate(load.expr, last_outer_ - 1);
      const auto is_lookup = [&](ValueId other) { return other != load.mask; };
      if (!slides || std::ranges::any_of(dependencies(load), is_lookup)) continue;
      const auto row_bytes = row * static_cast<int64_t>(size_of(load.dtype));
      const int64_t ahead = std::max<int64_t>(kBytesAhead / row_bytes, 2) * row_bytes;
      emit_.prefetch(emit_.CreatePtrAdd(point.address(load), emit_.integer(ahead)), 1);
    }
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

// Matmuls. A tile of a few rows by one panel stays in registers while the inner loops run. It then
// goes to the stack, where the epilogue, which is any elementwise code, takes it a vector at a
// time.
#include <utility>

#include "codegen/cpu/dot.h"
#include "codegen/cpu/elementwise.h"
#include "codegen/cpu/kernels.h"
#include "runtime/kernel.h"

namespace foothill::codegen {
namespace {

using loops::Nest;
using loops::ValueId;
using Points = std::vector<Point>;

enum TileLoop : int { kBatch, kRow, kPanel, kColumn, kFirstInner };

// The part of a panel in use should stay in the second-level cache. A longer one is taken in
// blocks, and each block serves a band of rows before the next is loaded.
constexpr int64_t kLargestPanelBytes = int64_t{400} << 10;
constexpr int64_t kBandRows = 192;
// Each block is summed from zero, and the rounding of a float32 sum grows with its length.
constexpr int64_t kLongestFloatSum = 384;

class TileKernel {
 public:
  TileKernel(Emitter& emit, const Nest& nest)
      : emit_(emit),
        nest_(nest),
        tiling_(*nest.tiling),
        matmul_(nest.reductions()[0]),
        left_(nest),
        right_(nest.values[matmul_].operands[1]),
        dtype_(nest.values[matmul_].dtype),
        dot_(ir::find_dot(nest.values[left_.members()[0]].dtype, nest.values[right_].dtype)),
        lanes_(emit.target().unit.lanes(dtype_)),
        vector_type_(llvm::FixedVectorType::get(emit.register_type(dtype_), lanes_)),
        row_bytes_(tiling_.tile.columns * static_cast<int64_t>(size_of(nest.values[right_].dtype))),
        depth_block_(choose_depth_block()),
        sums_(emit.scratch((depth_block_ ? kBandRows : tiling_.tile.rows) * tiling_.tile.columns *
                           size_of(dtype_))) {}

  void emit() {
    Reg first_panel = emit_.range(offsetof(runtime::WorkRange, first_panel));
    Reg end_panel = emit_.range(offsetof(runtime::WorkRange, end_panel));
    for_each_row(emit_, nest_, Point(emit_, nest_), kRow + 1, [&](Point batch, Reg begin, Reg end) {
      emit_.loop(first_panel, end_panel, 1, [&](Reg panel) {
        Point point = batch.at(kPanel, panel);
        Reg columns = emit_.CreateSub(point.index(tiling_.columns),
                                      emit_.multiply(panel, emit_.integer(tiling_.tile.columns)));
        const bool is_whole = exact_div(tiling_.columns, tiling_.tile.columns).has_value();
        Reg width = emit_.integer(tiling_.tile.columns);
        multiply_panel({point, is_whole ? width : emit_.smaller(columns, width), is_whole}, begin,
                       end);
      });
    });
  }

 private:
  struct Panel {
    Point point;
    Reg columns;
    bool is_whole;
  };

  // A range of the first inner loop.
  struct Depth {
    Reg begin;
    Reg end;
    Reg is_first;
    Reg is_last;
  };

  std::optional<int64_t> choose_depth_block() const {
    const auto rest = product(std::span(nest_.inner).subspan(1)).constant();
    if (!rest || *rest == 0) return std::nullopt;
    int64_t steps = kLargestPanelBytes / row_bytes_;
    if (dtype_ == DType::kF32 && !dot_) steps = std::min(steps, kLongestFloatSum);
    const int64_t longest = std::max<int64_t>(steps / *rest, 1);
    const Expr& depth = nest_.inner[0];
    if (depth.range().high <= longest) return std::nullopt;
    return ceil_div(depth, ceil_div(depth, longest)).constant().value_or(longest);
  }

  void multiply_panel(Panel panel, Reg begin, Reg end) {
    Reg depth = panel.point.index(nest_.inner[0]);
    Reg zero = emit_.integer(0);
    if (!depth_block_) {
      return multiply_band(panel, begin, end, {zero, depth, emit_.getTrue(), emit_.getTrue()});
    }
    emit_.loop(begin, end, kBandRows, [&](Reg band) {
      Reg band_end = emit_.smaller(emit_.add(band, emit_.integer(kBandRows)), end);
      emit_.loop(zero, emit_.larger(depth, emit_.integer(1)), *depth_block_, [&](Reg first) {
        Reg last = emit_.smaller(emit_.add(first, emit_.integer(*depth_block_)), depth);
        multiply_band(panel, band, band_end,
                      {first, last, emit_.CreateIsNull(first), emit_.CreateICmpEQ(last, depth)});
      });
    });
  }

  // The full height, then enough others to finish any number of rows.
  std::vector<int> tile_heights() const {
    const int64_t most_rows = std::max<int64_t>(nest_.outer[kRow].range().high, 1);
    std::vector<int> heights{static_cast<int>(std::min<int64_t>(tiling_.tile.rows, most_rows))};
    if (nest_.outer[kBatch] == 1 && nest_.outer[kRow].is_constant()) {
      // Without a batch, every range starts on a whole tile.
      if (most_rows % heights[0] != 0) heights.push_back(static_cast<int>(most_rows % heights[0]));
      return heights;
    }
    for (const int height : {4, 2, 1}) {
      if (height < heights[0]) heights.push_back(height);
    }
    return heights;
  }

  // Weights come from memory, and only a band's first tile would be loading them. So while a
  // block is in use, every tile fetches a share of the next, which follows it in memory.
  struct Prefetch {
    Reg address = nullptr;
    Reg band_rows = nullptr;
  };

  Prefetch plan_prefetch(const Panel& panel, Reg rows, const Depth& depth) {
    // A small panel was packed a moment ago, or is shared by many blocks, and is in the cache.
    const bool is_small = nest_.outer[kBatch] != 1 && product(nest_.inner).range().low < 128;
    if (!tiling_.right_is_padded || is_small) return {};
    Point next = panel.point.at(kColumn, emit_.integer(0)).at(kFirstInner, depth.end);
    for (int loop = kFirstInner + 1; loop < nest_.loop_count(); ++loop) {
      next = next.at(loop, emit_.integer(0));
    }
    return {next.address(nest_.values[right_]), rows};
  }

  void multiply_band(const Panel& panel, Reg begin, Reg end, const Depth& depth) {
    const Prefetch prefetch = plan_prefetch(panel, emit_.CreateSub(end, begin), depth);
    const std::vector<int> heights = tile_heights();
    Regs start{begin};
    if (prefetch.address != nullptr) start.push_back(prefetch.address);
    emit_.repeat(start, [&](const Regs& now) {
      Reg row = now[0];
      Reg sums =
          depth_block_ ? sums_at(sums_, emit_.CreateSub(row, begin), emit_.integer(0)) : sums_;
      const Tile tile{
          panel, depth, row, sums, {now.size() > 1 ? now[1] : nullptr, prefetch.band_rows}};
      prefetch_epilogue(panel, row);
      Regs next = multiply_tallest(tile, emit_.CreateSub(end, row), heights);
      // Earlier blocks hold partial sums, and relu(a) + relu(b) is not relu(a + b).
      emit_.when(depth.is_last, {}, [&] {
        run_epilogue(tile, next[0]);
        return Regs();
      });
      next[0] = emit_.add(row, next[0]);
      next.push_back(emit_.CreateICmpSLT(next[0], end));
      return next;
    });
  }

  struct Tile {
    const Panel& panel;
    const Depth& depth;
    Reg row;
    Reg sums;
    Prefetch prefetch;
    Reg prefetch_step = nullptr;
  };

  // Gives the height that it used, and then the next address to prefetch, if there is one.
  Regs multiply_tallest(const Tile& tile, Reg rows, std::span<const int> heights) {
    if (heights.size() == 1) return multiply_tile(tile, heights[0]);
    return emit_.choose(
        emit_.CreateICmpSGE(rows, emit_.integer(heights[0])),
        [&] { return multiply_tile(tile, heights[0]); },
        [&] { return multiply_tallest(tile, rows, heights.subspan(1)); });
  }

  Reg sums_at(Reg sums, Reg row, Reg column) {
    Reg offset = emit_.add(emit_.multiply(row, emit_.integer(tiling_.tile.columns)), column);
    return emit_.CreateGEP(emit_.register_type(dtype_), sums, offset);
  }

  Point columns_from(const Point& point, const Panel& panel, Reg first, int lanes, bool masked) {
    Reg tail = masked && !panel.is_whole
                   ? emit_.first_lanes(emit_.CreateSub(panel.columns, first), lanes)
                   : nullptr;
    return point.across(kColumn, first, lanes, tail);
  }

  Regs multiply_tile(Tile tile, int height) {
    if (Reg band = tile.prefetch.band_rows) {
      // A share in step with the tile's height keeps the rate even.
      Reg bytes = emit_.add(band, emit_.integer(row_bytes_ * height - 1));
      tile.prefetch_step = emit_.CreateUDiv(bytes, band);
    }
    Points rows;
    for (int row = 0; row < height; ++row) {
      rows.push_back(tile.panel.point.at(kRow, emit_.add(tile.row, emit_.integer(row))));
    }
    Points vectors;
    for (int column = 0; column < tiling_.tile.columns; column += lanes_) {
      vectors.push_back(columns_from(tile.panel.point, tile.panel, emit_.integer(column), lanes_,
                                     !tiling_.right_is_padded));
    }
    Regs state(rows.size() * vectors.size(), llvm::Constant::getNullValue(vector_type_));
    if (tile.prefetch.address != nullptr) state.push_back(tile.prefetch.address);
    Reg has_depth = emit_.CreateICmpSGT(rows[0].index(product(nest_.inner)), emit_.integer(0));
    state = emit_.when(has_depth, state,
                       [&] { return sum_products(tile, rows, vectors, kFirstInner, state); });

    const auto slot = [&](size_t i) {
      return sums_at(tile.sums, emit_.integer(static_cast<int64_t>(i / vectors.size())),
                     emit_.integer(static_cast<int64_t>(i % vectors.size()) * lanes_));
    };
    const size_t count = rows.size() * vectors.size();
    state = emit_.when(emit_.CreateNot(tile.depth.is_first), state, [&] {
      Regs totals = state;
      for (size_t i = 0; i < count; ++i) {
        totals[i] = elementwise(emit_, ir::Op::kAdd, dtype_, dtype_,
                                {emit_.CreateLoad(vector_type_, slot(i)), state[i]});
      }
      return totals;
    });
    for (size_t i = 0; i < count; ++i) emit_.CreateStore(state[i], slot(i));
    Regs result{emit_.integer(height)};
    if (tile.prefetch.address != nullptr) result.push_back(state.back());
    return result;
  }

  Regs sum_products(const Tile& tile, Points rows, Points vectors, int loop, Regs state) {
    for (Point& point : rows) point.hoist(left_.members());
    for (Point& point : vectors) point.hoist({right_});
    const auto run = [&](Reg begin, Reg end, bool is_whole) {
      state = emit_.loop(begin, end, 1, state, [&](Reg position, const Regs& now) {
        Points at_rows = all_at(rows, loop, position);
        Points at_vectors = all_at(vectors, loop, position);
        return loop + 1 < nest_.loop_count()
                   ? sum_products(tile, at_rows, at_vectors, loop + 1, now)
                   : add_products(tile, at_rows, at_vectors, is_whole, now);
      });
    };
    Reg begin = loop == kFirstInner ? tile.depth.begin : emit_.integer(0);
    Reg end = loop == kFirstInner ? tile.depth.end : rows[0].index(nest_.extents()[loop]);
    if (const auto steps = left_.whole_steps()) {
      Reg split = emit_.larger(begin, emit_.smaller(rows[0].index(*steps), end));
      run(std::exchange(begin, split), split, true);
    }
    run(begin, end, false);
    return state;
  }

  Regs add_products(const Tile& tile, Points& rows, Points& vectors, bool is_whole, Regs state) {
    Regs columns;
    for (Point& vector : vectors) {
      Reg loaded = emit_.splat(vector.value(right_), lanes_);
      columns.push_back(dot_ ? widen_words(emit_, *dot_, loaded) : loaded);
    }
    auto sum = state.begin();
    for (Point& row : rows) {
      Reg element = emit_.splat(
          dot_ ? left_.word(emit_, row, is_whole) : row.value(left_.members()[0]), lanes_);
      for (Reg column : columns) {
        *sum = dot_ ? accumulate_dot(emit_, *dot_, *sum, element, column)
                    : accumulate_product(emit_, dtype_, *sum, element, column);
        ++sum;
      }
    }
    if (tile.prefetch.address != nullptr) state.back() = prefetch(state.back(), tile.prefetch_step);
    return state;
  }

  // Half a row of the panel for each step keeps up with bands of two tiles or more.
  Reg prefetch(Reg address, Reg step) {
    emit_.prefetch(address, row_bytes_ > 128 ? 2 : 1);
    return emit_.CreatePtrAdd(address, step);
  }

  // The epilogue touches a short piece of each row, which the processor does not foresee.
  void prefetch_epilogue(const Panel& panel, Reg first_row) {
    if (nest_.outer[kBatch] != 1) return;
    std::vector<loops::Value> accesses;
    for (const ValueId id : needed_values(nest_, stored_values(nest_.outer_stores))) {
      if (nest_.values[id].kind == loops::ValueKind::kLoad) accesses.push_back(nest_.values[id]);
    }
    for (const loops::Store& store : nest_.outer_stores) {
      accesses.push_back({.dtype = nest_.values[store.value].dtype,
                          .expr = store.address,
                          .buffer = store.buffer});
    }
    std::erase_if(accesses, [](const loops::Value& access) {
      return !dependencies(access).empty() || stride_along(access.expr, kColumn) != 1 ||
             stride_along(access.expr, kRow).value_or(0) == 0;
    });
    emit_.loop(first_row, emit_.add(first_row, emit_.integer(tiling_.tile.rows)), 1, [&](Reg row) {
      Point start = panel.point.at(kRow, row).at(kColumn, emit_.integer(0));
      for (const loops::Value& access : accesses) {
        emit_.prefetch(start.address(access),
                       (tiling_.tile.columns * size_of(access.dtype) + 63) / 64);
      }
    });
  }

  // After a dot instruction's few steps, the epilogue's latency shows. One vector as wide as the
  // panel becomes four that are interleaved. Two measured slower than one, and a long epilogue
  // would be slow to compile.
  int epilogue_lanes() const {
    constexpr int64_t kCostliestInterleaved = 80;
    const bool interleaves =
        dot_ && emit_.target().has_mask_registers() && tiling_.tile.columns == 4 * lanes_ &&
        cost_of(nest_, needed_values(nest_, stored_values(nest_.outer_stores))) <=
            kCostliestInterleaved;
    return interleaves ? tiling_.tile.columns : lanes_;
  }

  void run_epilogue(const Tile& tile, Reg height) {
    const int lanes = epilogue_lanes();
    llvm::Type* type = llvm::FixedVectorType::get(vector_type_->getScalarType(), lanes);
    const llvm::Align alignment(lanes_ * size_of(dtype_));
    emit_.loop(emit_.integer(0), height, 1, [&](Reg offset) {
      Point row = tile.panel.point.at(kRow, emit_.add(tile.row, offset));
      row.hoist(stored_values(nest_.outer_stores), nest_.outer_stores);
      emit_.loop(emit_.integer(0), tile.panel.columns, lanes, [&](Reg column) {
        Point point = columns_from(row, tile.panel, column, lanes, true);
        point.set_value(
            matmul_, emit_.CreateAlignedLoad(type, sums_at(tile.sums, offset, column), alignment));
        point.store(nest_.outer_stores);
      });
    });
  }

  Emitter& emit_;
  const Nest& nest_;
  const loops::Tiling& tiling_;
  const ValueId matmul_;
  const LeftGroup left_;
  const ValueId right_;
  const DType dtype_;
  const std::optional<ir::Dot> dot_;
  const int lanes_;
  llvm::Type* const vector_type_;
  const int64_t row_bytes_;  // Of a panel.
  const std::optional<int64_t> depth_block_;
  Reg sums_;
};

}  // namespace

void emit_tile_kernel(Emitter& emit, const Nest& nest) { TileKernel(emit, nest).emit(); }

}  // namespace foothill::codegen

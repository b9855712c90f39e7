// Maps whose last loop does not suit vectors: it is very short, or loads run across it.
#include "codegen/cpu/kernels.h"
#include "loops/walk.h"

namespace foothill::codegen {
namespace {

using loops::Nest;
using loops::ValueId;

// Each round interleaves the first half of the rows with the second.
Regs transposed(Emitter& emit, Regs rows) {
  const int count = static_cast<int>(rows.size());
  std::vector<int> low;
  std::vector<int> high;
  for (int i = 0; i < count / 2; ++i) {
    low.insert(low.end(), {i, count + i});
    high.insert(high.end(), {count / 2 + i, count + count / 2 + i});
  }
  for (int round = 1; round < count; round *= 2) {
    Regs next;
    for (int i = 0; i < count / 2; ++i) {
      next.push_back(emit.CreateShuffleVector(rows[i], rows[count / 2 + i], low));
      next.push_back(emit.CreateShuffleVector(rows[i], rows[count / 2 + i], high));
    }
    rows = next;
  }
  return rows;
}

class RowKernel {
 public:
  RowKernel(Emitter& emit, const Nest& nest)
      : emit_(emit),
        nest_(nest),
        lanes_(emit.target().unit.lanes()),
        column_loop_(nest.loop_count() - 1),
        row_loop_(column_loop_ - 1) {}

  void emit() {
    for_each_row(emit_, nest_, Point(emit_, nest_), column_loop_,
                 [&](Point outside, Reg begin, Reg end) {
                   if (nest_.walk == loops::Walk::kShortRows)
                     return short_rows(outside, begin, end);
                   emit_.loop(begin, end, lanes_, [&](Reg row) {
                     Reg columns = outside.index(nest_.outer[column_loop_]);
                     Reg rows = emit_.smaller(emit_.CreateSub(end, row), emit_.integer(lanes_));
                     emit_.loop(emit_.integer(0), columns, lanes_,
                                [&](Reg column) { square(outside, row, rows, column, columns); });
                   });
                 });
  }

 private:
  void short_rows(const Point& outside, Reg begin, Reg end) {
    std::vector<Point> columns;
    for (int64_t column = 0; column < nest_.outer[column_loop_].offset(); ++column) {
      columns.push_back(outside.at(column_loop_, emit_.integer(column)));
      columns.back().hoist(stored_values(nest_.outer_stores), nest_.outer_stores);
    }
    Reg rest = emit_.add(begin, emit_.CreateAnd(emit_.CreateSub(end, begin), -lanes_));
    emit_.loop(begin, rest, lanes_, [&](Reg row) { store_rows(columns, row, nullptr); });
    emit_.loop(rest, end, lanes_, [&](Reg row) {
      store_rows(columns, row, emit_.first_lanes(emit_.CreateSub(end, row), lanes_));
    });
  }

  void store_rows(std::vector<Point> columns, Reg row, Reg tail) {
    for (Point& point : columns) point = point.across(row_loop_, row, lanes_, tail);
    for (const loops::Store& store : nest_.outer_stores) {
      if (stride_along(store.address, column_loop_) == 1 &&
          stride_along(store.address, row_loop_) == nest_.outer[column_loop_]) {
        Point::store_interleaved(columns, store);
        continue;
      }
      for (Point& point : columns) point.store({store});
    }
  }

  // The crosswise loads are turned in registers and wait on the stack for the rows that use them.
  void square(const Point& outside, Reg row, Reg rows, Reg column, Reg columns) {
    const std::vector<ValueId> loads = crosswise_loads(nest_, row_loop_);
    Reg row_mask = emit_.first_lanes(rows, lanes_);
    Reg last_column = emit_.add(columns, emit_.integer(-1));
    Regs squares;
    std::vector<llvm::Type*> types;
    for (const ValueId load : loads) {
      Regs vectors;
      for (int i = 0; i < lanes_; ++i) {
        // Past the end, the last column is loaded again and never used.
        Reg at = emit_.smaller(emit_.add(column, emit_.integer(i)), last_column);
        vectors.push_back(
            outside.at(column_loop_, at).across(row_loop_, row, lanes_, row_mask).value(load));
      }
      types.push_back(vectors[0]->getType());
      squares.push_back(emit_.scratch(size_of(nest_.values[load].dtype) * lanes_ * lanes_));
      vectors = transposed(emit_, vectors);
      for (int i = 0; i < lanes_; ++i) {
        emit_.CreateStore(vectors[i], emit_.CreateConstGEP1_64(types.back(), squares.back(), i));
      }
    }
    const bool is_whole = exact_div(nest_.outer[column_loop_], lanes_).has_value();
    Reg tail = is_whole ? nullptr : emit_.first_lanes(emit_.CreateSub(columns, column), lanes_);
    emit_.loop(emit_.integer(0), rows, 1, [&](Reg offset) {
      Point point =
          outside.at(row_loop_, emit_.add(row, offset)).across(column_loop_, column, lanes_, tail);
      for (size_t i = 0; i < loads.size(); ++i) {
        point.set_value(loads[i],
                        emit_.CreateLoad(types[i], emit_.CreateGEP(types[i], squares[i], offset)));
      }
      point.store(nest_.outer_stores);
    });
  }

  Emitter& emit_;
  const Nest& nest_;
  const int lanes_;
  const int column_loop_;
  const int row_loop_;
};

}  // namespace

void emit_row_kernel(Emitter& emit, const Nest& nest) { RowKernel(emit, nest).emit(); }

}  // namespace foothill::codegen

// A loop nest: what fusion makes, and what a back end turns into one kernel.
//
//   for each point of the outer loops:
//     for each point of the inner loops:  run the inner stores, and accumulate the reductions
//     run the outer stores, which may use the finished reductions
//
// The loops are numbered outer first, and are the coordinates of every expression in the nest.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/primitive.h"
#include "loops/tile.h"
#include "symbolic/expr.h"

namespace foothill::loops {

using ValueId = int32_t;
inline constexpr ValueId kNoMask = -1;

// Coordinate `kFirstLookup + v` stands for the result of value v, which is a lookup.
inline constexpr int kFirstLookup = 64;

enum class ValueKind : uint8_t {
  kLiteral,
  kIndex,        // `expr`, as an int64.
  kNonnegative,  // `expr >= 0`.
  kLoad,         // Element `expr` of `buffer`.
  kLookup,       // Its operand, an index. The kernel fails unless it is within [0, expr).
  kAfter,        // Its first operand, once the others have run.
  kCompute,      // The elementwise `op`.
  kReduction,    // `op` of its operands over the inner loops. A matmul sums their product.
                 // A dot matmul has more than two: the rest of the left operand's group.
};

// One element's worth of work.
struct Value {
  ValueKind kind = ValueKind::kLiteral;
  DType dtype = DType::kI64;
  ir::Op op = ir::Op::kConstant;
  std::vector<ValueId> operands;
  Expr expr;
  int32_t buffer = 0;
  Scalar literal;
  // Where this bool is false, a load gives `literal`, and a lookup is not checked.
  ValueId mask = kNoMask;
  int32_t origin = 0;             // Of a lookup: the user's node to blame.
  int64_t prefetch_distance = 0;  // Of a load, in bytes.
};

struct Store {
  int32_t buffer;
  Expr address;
  ValueId value;
  bool streams = false;  // It bypasses the caches in a run where the nest's `streaming` holds.
};

// The outer loops of a matmul are batch, row, panel and column within the panel. The last panel
// may reach past `columns`.
struct Tiling {
  TileShape tile;
  Expr columns;
  bool right_is_padded = false;  // To whole panels, so that its loads need no mask.
};

// How a map lays vectors over its loops. All but the first count their work in whole rows.
enum class Walk : uint8_t {
  kFlat,        // Along the last loop.
  kShortRows,   // Along the loop before it, with the few points of the last loop unrolled.
  kTransposed,  // Along the last loop, in square tiles, as some loads run along the one before.
};

struct Nest {
  Exprs outer;
  Exprs inner;
  std::vector<Value> values;  // Operands first.
  std::vector<Store> inner_stores;
  std::vector<Store> outer_stores;
  std::optional<Tiling> tiling;
  Walk walk = Walk::kFlat;
  Expr streaming;

  Exprs extents() const;
  int loop_count() const { return static_cast<int>(outer.size() + inner.size()); }
  std::vector<ValueId> reductions() const;
};

// Visits the expression of every value and store, but not the extents.
void for_each_expr(Nest& nest, const std::function<void(Expr&)>& visit);

// The operands of a value, its mask, and the lookups that its expression uses.
std::vector<ValueId> dependencies(const Value& value);

// The values that `roots` need, in order. The walk includes reductions but does not enter them.
std::vector<ValueId> needed_values(const Nest& nest, const std::vector<ValueId>& roots);
std::vector<ValueId> stored_values(const std::vector<Store>& stores);
// What the inner loops compute: the inner stores and the operands of the reductions.
std::vector<ValueId> inner_roots(const Nest& nest);

// What the innermost loop computes.
std::vector<ValueId> innermost_values(const Nest& nest);

// Roughly, the vector instructions that `values` take.
int64_t cost_of(const Nest& nest, const std::vector<ValueId>& values);

std::string to_string(const Value& value);
// Complete: nests with the same text compile to the same code.
std::string to_string(const Nest& nest);

}  // namespace foothill::loops

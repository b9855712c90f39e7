// A point of a loop nest: the coordinates of the loops that are open, and what is known there.
// Entering a loop copies the point, so values are visible just where they dominate.
#pragma once

#include <unordered_map>

#include "codegen/cpu/emitter.h"
#include "loops/nest.h"

namespace foothill::codegen {

class Point {
 public:
  Point(Emitter& emit, const loops::Nest& nest);

  Point at(int loop, Reg coordinate) const;
  // The loop's next `lanes` coordinates at once. `tail` masks those past its end, and may be null.
  Point across(int loop, Reg first, int lanes, Reg tail) const;
  Reg tail() const { return tail_; }

  // Computes whatever `roots` and `stores` need that the open loops already decide. Call it just
  // before a loop that is sure to run.
  void hoist(const std::vector<loops::ValueId>& roots,
             const std::vector<loops::Store>& stores = {});

  // A scalar if it is the same in every lane.
  Reg value(loops::ValueId id);
  // Supplies what the schedule computed itself: a finished reduction, or a transposed load.
  void set_value(loops::ValueId id, Reg result) { values_[id] = result; }
  void store(const std::vector<loops::Store>& stores);
  // The same for points that differ by one step of a loop along which the store is contiguous.
  static void store_interleaved(std::vector<Point>& points, const loops::Store& store);

  // An expression, in the first lane.
  Reg index(const Expr& e) { return emit_index(e, false); }
  // The address of a load, in the first lane.
  Reg address(const loops::Value& load) {
    return address(load.buffer, load.dtype, load.expr, false);
  }

 private:
  // The terms of an expression that were hoisted, and the others.
  struct Partial {
    Reg sum;
    Expr rest;
  };

  // A masked load that needs no mask any more: `base` leads to its buffer or to its fill.
  struct Redirection {
    Reg base;
    Expr rest;
  };

  // point_index.cpp
  bool is_known(const AtomNode& atom) const;
  bool varies(const Expr& e) const;
  // The step from one lane to the next, if that is the same for all.
  std::optional<Expr> lane_stride(const Expr& e) const;
  void hoist_index(const Expr& e);
  Reg emit_index(const Expr& e, bool all_lanes);
  Reg emit_terms(const Expr& e, bool all_lanes);
  Reg emit_atom(const Atom& atom, bool all_lanes);
  Reg emit_function(const AtomNode& atom, bool all_lanes);
  Reg emit_division(const AtomNode& atom, Reg dividend, Reg divisor);
  Reg nonnegative(const Expr& e);

  // point_memory.cpp
  Reg address(int32_t buffer, DType dtype, const Expr& e, bool all_lanes);
  void redirect(loops::ValueId id);
  Reg load(loops::ValueId id);
  Reg load_one(const loops::Value& value, Reg pointer, Reg mask);
  Reg load_run(const loops::Value& value, Reg pointer, Reg mask);
  Reg load_strided(const loops::Value& value, Reg pointer, int stride, Reg mask);
  Reg load_scattered(const loops::Value& value, Reg pointers, Reg mask);
  Reg load_nearby(const loops::Value& value);
  Reg fill_of(const loops::Value& value, int lanes);
  Reg stored_form(loops::ValueId id);
  void store_run(DType dtype, Reg data, Reg pointer, Reg mask);
  size_t interleaving(std::span<const loops::Store> stores) const;
  void store_in_turns(const loops::Store& first, const Regs& parts);
  void stream_run(DType dtype, Reg data, Reg pointer);
  Reg lookup(loops::ValueId id);

  Reg compute(loops::ValueId id);
  Reg mask_of(const loops::Value& value) const;

  Emitter* emit_;
  const loops::Nest* nest_;
  Regs coordinates_;
  Regs values_;
  std::unordered_map<Expr, Partial> partials_;
  std::unordered_map<Expr, Reg> scalar_atoms_;
  std::unordered_map<loops::ValueId, Redirection> redirections_;
  int vector_loop_ = -1;
  int lanes_ = 0;
  Reg tail_ = nullptr;
};

}  // namespace foothill::codegen

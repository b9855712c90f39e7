// Integer expressions over sizes and coordinates: the dimensions and indices of the compiler.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace foothill {

// Inclusive bounds. The extremes of int64_t stand for "unbounded".
struct Range {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  bool operator==(const Range&) const = default;
};

struct AtomNode;
using Atom = std::shared_ptr<const AtomNode>;

struct Term {
  int64_t coefficient;
  std::vector<Atom> factors;  // Sorted, and never empty.
};

// An immutable polynomial over atoms, in one normal form, so `==` compares structure. Two
// expressions that differ may still have the same value: see `prove_nonnegative`.
class Expr {
 public:
  Expr() = default;
  template <std::integral T>
  Expr(T value) : offset_(static_cast<int64_t>(value)) {}
  explicit Expr(Atom atom);
  Expr(std::vector<Term> terms, int64_t offset);

  // A size that is known only at run time. `id` is its place in the table of symbol values.
  static Expr symbol(int id, std::string name, Range range);
  // The coordinate along one axis of a tensor or loop nest: 0 <= value < extent.
  static Expr coordinate(int axis, Expr extent);

  bool is_constant() const { return terms_ == nullptr; }
  std::optional<int64_t> constant() const {
    return is_constant() ? std::optional(offset_) : std::nullopt;
  }
  int64_t offset() const { return offset_; }
  std::span<const Term> terms() const;
  // The atom, if the expression is exactly one; otherwise null.
  const AtomNode* as_atom() const;

  Range range() const;
  size_t hash() const;
  // The number of atoms in the expression written out as a tree.
  int64_t complexity() const;

  bool operator==(const Expr& other) const;

 private:
  std::shared_ptr<const std::vector<Term>> terms_;
  int64_t offset_ = 0;
};

using Exprs = std::vector<Expr>;

enum class AtomKind : uint8_t { kSymbol, kCoordinate, kFloorDiv, kMod, kMin, kMax, kBroadcast };

struct AtomNode {
  AtomKind kind;
  int id = 0;        // Of a symbol or a coordinate.
  std::string name;  // Of a symbol.
  Exprs operands;    // A coordinate's one operand is its extent.
  Range range;
  size_t hash = 0;
  int64_t complexity = 1;
  bool has_coordinates = false;
};

// Arithmetic fails with an Error if a constant overflows.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr operator*(const Expr& a, const Expr& b);
// These round towards minus infinity. A divisor below 1, which only an empty tensor or a failed
// check can bring about, counts as 1.
Expr floor_div(const Expr& a, const Expr& divisor);
Expr ceil_div(const Expr& a, const Expr& divisor);
Expr mod(const Expr& a, const Expr& divisor);
Expr min(const Expr& a, const Expr& b);
Expr max(const Expr& a, const Expr& b);
Expr clamp(const Expr& a, const Expr& low, const Expr& high);
// The size that two broadcast-compatible sizes give: the one that is not 1.
Expr broadcast_size(const Expr& a, const Expr& b);
// True if `a == 1` is known to imply `b == 1`.
bool one_implies_one(const Expr& a, const Expr& b);
Expr product(std::span<const Expr> factors);

// Conditions are expressions whose value is 0 or 1. `a * b` is "and", `1 - a` is "not".
Expr is_less(const Expr& a, const Expr& b);
Expr is_at_most(const Expr& a, const Expr& b);
Expr is_equal(const Expr& a, const Expr& b);
Expr either(const Expr& a, const Expr& b);
Expr choose(const Expr& condition, const Expr& if_true, const Expr& if_false);

// True only if it holds for every value of the symbols. False means "no" or "unknown".
bool prove_nonnegative(const Expr& e);
// `a / divisor` if that is exact for every value of the symbols.
std::optional<Expr> exact_div(const Expr& a, const Expr& divisor);

// Replaces atoms, outermost first, and simplifies. `replace` returns nothing to keep one.
using Replacer = std::function<std::optional<Expr>(const AtomNode&)>;
Expr substitute(const Expr& e, const Replacer& replace);
// Replaces coordinate k by `values[k]`.
Expr substitute_coordinates(const Expr& e, std::span<const Expr> values);

// Visits every atom, operands first. The extents of coordinates are not visited.
void for_each_atom(const Expr& e, const std::function<void(const Atom&)>& visit);
bool has_coordinates(const Expr& e);
// One more than the highest id of a symbol in `e`; 0 if it has none.
int symbols_needed(const Expr& e);
bool uses_coordinate(const Expr& e, int axis);
// The step in `e` for each step of a coordinate, if `e` is linear in it.
std::optional<Expr> stride_along(const Expr& e, int axis);

// Fails with an Error on overflow.
int64_t evaluate(const Expr& e, std::span<const int64_t> symbols,
                 std::span<const int64_t> coordinates = {});

// Row-major addressing.
Exprs coordinates_of(std::span<const Expr> shape);
Expr flatten(std::span<const Expr> coordinates, std::span<const Expr> shape);
Exprs unflatten(const Expr& position, std::span<const Expr> shape);

// Coordinates print as i0, i1, ...
std::string to_string(const Expr& e);
// How an atom with operands prints, and the way back.
std::string_view function_name(AtomKind kind);
std::optional<Expr> apply_function(std::string_view name, const Exprs& arguments);

}  // namespace foothill

template <>
struct std::hash<foothill::Expr> {
  size_t operator()(const foothill::Expr& e) const { return e.hash(); }
};

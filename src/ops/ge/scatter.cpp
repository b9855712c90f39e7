// Updates at tensors of indices. They apply in order, so of two for one element the later wins.
#include "nn/scatter.h"

#include "nn/selection.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

constexpr nn::Negative kOutside = nn::Negative::kIsOutside;
constexpr DTypeSet kSummable = kNumbers | kComplex;

using Scatter = Value (*)(Value x, Value indices, Value updates, nn::Combiner combiner);

Value scatter_rows(Value x, Value indices, Value updates, nn::Combiner combiner) {
  if (updates.rank() == 0 && x.rank() > 0) {
    ir::Shape shape = indices.shape();
    for (int64_t axis = 1; axis < x.rank(); ++axis) shape.push_back(x.dim(axis));
    updates = broadcast_to(updates, shape);
  }
  return nn::scatter_slices(x, indices, updates, 0, combiner, kOutside);
}

Value scatter_at(Value x, Value indices, Value updates, nn::Combiner combiner) {
  return nn::scatter_nd(x, indices, updates, combiner, kOutside);
}

// An update of a variable. Runs never overlap in one, so `use_locking` has nothing to add.
void define_update(OpList& ops, std::string_view type, std::string_view doc, Scatter scatter,
                   nn::Combiner combiner, DTypeSet types) {
  define(ops, type, kMatrixOps, doc)
      .input("var", types)
      .input("indices", kIndices)
      .input("updates", types)
      .output("var")
      .attr("use_locking", false)
      .lower([=](Value var, Value indices, Value updates, bool /*use_locking*/) {
        if (combiner == Op::kSub) return scatter(var, indices, -updates, Op::kAdd);
        return scatter(var, indices, updates, combiner);
      });
}

nn::Combiner combiner_named(const std::string& reduction) {
  if (reduction == "none") return std::nullopt;
  if (reduction == "add") return Op::kAdd;
  if (reduction == "mul") return Op::kMul;
  if (reduction == "max") return Op::kMax;
  if (reduction == "min") return Op::kMin;
  fail_choice("reduction", reduction, "none, add, mul, max or min");
}

Value scatter_elements(Value x, Value indices, Value updates, int64_t axis,
                       const std::string& reduction) {
  for (int64_t i = 0; i < indices.rank() && indices.rank() == updates.rank(); ++i) {
    x.builder().require(is_at_most(indices.dim(i), updates.dim(i)), [&] {
      return Problem{format("the updates {} are smaller than the indices {}", updates, indices),
                     "give an update for each index"};
    });
    updates = slice(updates, i, 0, indices.dim(i));
  }
  return nn::scatter_elements(x, indices, updates, axis, combiner_named(reduction),
                              nn::Negative::kCountsFromEnd);
}

Value index_add(Value x, Value indices, Value updates, OptionalValue alpha, int64_t axis) {
  check_same_type(x, updates);
  if (indices.rank() > 1) fail(format("the indices are {}", indices), "give a vector");
  if (indices.rank() == 0 && updates.rank() == x.rank()) indices = reshape(indices, {1});
  if (!alpha) return nn::scatter_slices(x, indices, updates, axis, Op::kAdd, kOutside);
  updates = widen(updates);
  const Value scale = cast(nn::as_scalar(*alpha, "alpha"), updates.dtype());
  updates = x.dtype() == DType::kBool ? updates & scale : updates * scale;
  return cast(nn::scatter_slices(widen(x), indices, updates, axis, Op::kAdd, kOutside), x.dtype());
}

void check_replaces(const std::string& reduce) {
  if (reduce != "update" && reduce != "none") fail_choice("reduce", reduce, "update");
}

Value scatter_cache(Value cache, Value indices, Value updates, const std::string& reduce,
                    int64_t axis) {
  check_replaces(reduce);
  ir::Builder& builder = cache.builder();
  const Expr batch = updates.dim(0);
  indices = cast(indices, DType::kI64);
  Value rows = nn::counting(builder, batch);
  Value starts;
  if (indices.rank() == 2) {
    indices = nn::with_shape(indices, {batch, 2}, "indices");
    rows = nn::slice_at(indices, 1, 0);
    starts = nn::slice_at(indices, 1, 1);
  } else {
    starts =
        nn::with_shape(indices.rank() == 0 ? reshape(indices, {1}) : indices, {batch}, "indices");
  }
  return nn::update_cache(cache, updates, axis, rows,
                          unsqueeze(starts, {1}) + nn::counting(builder, updates.dim(axis)));
}

Values scatter_list(const Values& caches, Value starts, Value updates, OptionalValue mask,
                    const std::string& reduce, int64_t axis) {
  check_replaces(reduce);
  if (starts.rank() == 2) {
    fail_unsupported("an indice of rank 2 is not supported",
                     "give one position for each tensor of var");
  }
  axis = ir::normalize_axis(axis, updates.rank());
  if (axis == 0) fail("axis 0 is the list", "name the axis of the sequence");
  ir::Builder& builder = updates.builder();
  const ir::Shape list = {caches.size()};
  starts = cast(nn::with_shape(starts, list, "indice"), DType::kI64);
  if (mask) mask = cast(nn::with_shape(*mask, list, "mask"), DType::kBool);
  ir::Shape shape = updates.shape();
  shape[0] = list[0];
  updates = nn::with_shape(updates, shape, "updates");

  Values results;
  for (const Value cache : caches) {
    const auto own = [&](Value all) { return nn::slice_at(all, 0, std::ssize(results)); };
    // A tensor that is masked out has its first elements written over themselves.
    const Value start = mask ? select(own(*mask), own(starts), 0) : own(starts);
    const Value positions = start + nn::counting(builder, updates.dim(axis));
    const Value values =
        mask ? select(own(*mask), own(updates), nn::take(cache, positions, axis - 1, kOutside))
             : own(updates);
    results.push_back(nn::scatter_slices(cache, positions, values, axis - 1, {}, kOutside));
  }
  return results;
}

Value masked_scatter(Value x, Value mask, Value updates) {
  const ir::Shape flat = {x.count()};
  const Value positions = squeeze(nn::nonzero(reshape(broadcast_to(mask, x.shape()), flat)), {0});
  x.builder().require(is_at_most(positions.dim(0), updates.count()), [&] {
    return Problem{
        format("the mask has more elements set than there are in the updates {}", updates),
        "give an update for each"};
  });
  const Value used = slice(reshape(updates, {updates.count()}), 0, 0, positions.dim(0));
  return reshape(scatter_rows(reshape(x, flat), positions, used, {}), x.shape());
}

void define_variable_updates(OpList& ops) {
  define_update(
      ops, "ScatterUpdate",
      "Replaces the rows of `var` at `indices`. Of two updates for one row the later wins. "
      "An index outside `var` is an error.",
      scatter_rows, {}, kAnyType);
  define_update(ops, "ScatterAdd", "Adds `updates` to the rows of `var` at `indices`.",
                scatter_rows, Op::kAdd, kSummable);
  define_update(ops, "ScatterSub", "Subtracts `updates` from the rows of `var` at `indices`.",
                scatter_rows, Op::kSub, kSummable);
  define_update(ops, "ScatterMul", "Multiplies the rows of `var` at `indices` by `updates`.",
                scatter_rows, Op::kMul, kSummable);
  define_update(ops, "ScatterMax", "Raises the rows of `var` at `indices` to at least `updates`.",
                scatter_rows, Op::kMax, kNumbers);
  define_update(ops, "ScatterMin", "Lowers the rows of `var` at `indices` to at most `updates`.",
                scatter_rows, Op::kMin, kNumbers);
  define_update(ops, "ScatterNdUpdate",
                "Replaces the slices of `var` at the coordinates in the last axis of `indices`.",
                scatter_at, {}, kAnyType);
  define_update(ops, "ScatterNdAdd", "ScatterNdUpdate, adding the updates.", scatter_at, Op::kAdd,
                kSummable);
  define_update(ops, "ScatterNdSub", "ScatterNdUpdate, subtracting the updates.", scatter_at,
                Op::kSub, kSummable);
  define(ops, "InplaceIndexAdd", kSelectionOps,
         "PyTorch's index_add_: adds `alpha` times `updates` to the slices of `var` along `axis`.")
      .input("var")
      .input("indices", kIndices)
      .input("updates")
      .optional_input("alpha")
      .output("var")
      .required_attr<int64_t>("axis")
      .lower(index_add);
  define(
      ops, "Scatter", kMatrixOps,
      "Updates a cache: row i of `updates` goes into row i of `var`, from position indices[i] "
      "along `axis`. Indices of shape [rows, 2] give the row and then the position (unconfirmed).")
      .input("var")
      .input("indices", kIndices)
      .input("updates")
      .output("var")
      .required_attr<std::string>("reduce")
      .attr("axis", 0)
      .lower(scatter_cache);
  define(
      ops, "ScatterList", kMatrixOps,
      "Scatter, with each row of the cache a tensor of its own. One whose `mask` is 0 stays as it "
      "is. `axis` is that of `updates`. Refuses an `indice` of rank 2.")
      .dynamic_input("var")
      .input("indice", kIndices)
      .input("updates")
      .optional_input("mask", kIntegers | kBools)
      .dynamic_output("var")
      .attr("reduce", "update")
      .attr("axis", -2)
      .lower(scatter_list);
}

void define_copies(OpList& ops) {
  define_unary(ops, "TensorScatterUpdate", kMatrixOps, "ScatterNdUpdate on a copy of x.")
      .input("indices", kIndices)
      .input("updates")
      .lower([](Value x, Value indices, Value updates) {
        return scatter_at(x, indices, updates, {});
      });
  define_unary(ops, "TensorScatterAdd", kMatrixOps, "ScatterNdAdd on a copy of x.", kSummable)
      .input("indices", kIndices)
      .input("updates", kSummable)
      .lower([](Value x, Value indices, Value updates) {
        return scatter_at(x, indices, updates, Op::kAdd);
      });
  define(ops, "ScatterNd", kSelectionOps,
         "ScatterNdAdd on zeros of `shape`, with x as the updates.")
      .input("indices", kIndices)
      .input("x")
      .input("shape", kIndices)
      .output("y")
      .lower([](Value indices, Value x, Value shape) {
        const ir::Shape sizes = nn::checked_sizes(x.builder(), as_sizes(shape), "the shape");
        return scatter_at(x.builder().full(x.dtype(), sizes, 0), indices, x, Op::kAdd);
      });
  define(ops, "ScatterElements", kMatrixOps,
         "ONNX's ScatterElements, with the `reduction` none, add, mul, max or min. As in PyTorch, "
         "`updates` may be larger than `indices`.")
      .input("data")
      .input("indices", kIndices)
      .input("updates")
      .output("y")
      .attr("axis", 0)
      .attr("reduction", "none")
      .lower(scatter_elements);
  define(ops, "IndexAdd", kMatrixOps, "InplaceIndexAdd on a copy of `var`, without `alpha`.")
      .input("var")
      .input("indices", kIndices)
      .input("updates")
      .output("var_out")
      .attr("axis", 0)
      .lower([](Value var, Value indices, Value updates, int64_t axis) {
        return index_add(var, indices, updates, std::nullopt, axis);
      });
  define_unary(
      ops, "MaskedScatter", kSelectionOps,
      "x with the elements at which `mask` is set taken from `updates`, one after another.")
      .input("mask", kBools)
      .input("updates")
      .lower(masked_scatter);
}

const OpFamily kScatters([](OpList& ops) {
  define_variable_updates(ops);
  define_copies(ops);
});

}  // namespace
}  // namespace foothill::ops::ge

// Products and look-ups with quantised weights.
#include "nn/indexing.h"
#include "nn/packing.h"
#include "nn/quantization.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/onnx/microsoft/common.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

constexpr DTypeSet kPacked{DType::kU8};

// What packed codes are centred on when no zero point is given.
int64_t middle_code(const nn::Packing& packing) { return packing.radix() / 2; }

Value integer_matmul_to_float(Value a, Value b, Value a_scale, Value b_scale,
                              OptionalValue a_zero_point, OptionalValue b_zero_point,
                              OptionalValue bias) {
  if (a_zero_point) a_zero_point = nn::as_scalar(*a_zero_point, "a_zero_point");
  const Value sums = cast(nn::centred_matmul(a, a_zero_point, b, b_zero_point), DType::kF32);
  // This operator replaces a Mul, so its scales broadcast against the product.
  return cast(biased(sums * (widen(a_scale) * widen(b_scale)), bias), a_scale.dtype());
}

Value dynamic_matmul(Value a, Value b, Value b_scale, OptionalValue b_zero_point,
                     OptionalValue bias) {
  const nn::Quantized left = nn::quantize_dynamically(a);
  return integer_matmul_to_float(left.codes, b, left.scale, b_scale, left.zero_point, b_zero_point,
                                 bias);
}

// Exporters store these tensors in several shapes, but always in one order.
Value as_matrix(Value x, const Expr& rows, const Expr& columns, std::string_view name) {
  x.builder().require_equal(x.count(), rows * columns, [&] {
    return Problem{format("{} is {}, which does not fit K, N, bits and block_size", name, x),
                   format("give it {} rows of {} elements", rows, columns)};
  });
  return reshape(x, {rows, columns});
}

// `accuracy_level` is the least accuracy to compute in, and float32 meets every level.
Value matmul_n_bits(Value a, Value b, Value scales, OptionalValue zero_points,
                    OptionalValue block_ids, OptionalValue bias, int64_t depth, int64_t columns,
                    int64_t bits, int64_t block_size, int64_t /*accuracy_level*/,
                    int64_t prepacked) {
  refuse_if(prepacked != 0, "weight_prepacked");
  if (depth < 0 || columns < 0 || block_size < 1) {
    fail(format("K is {}, N is {} and block_size is {}", depth, columns, block_size),
         "make them positive");
  }
  const nn::Packing packing = nn::Packing::of_bits(bits);
  const auto unpacked = [&](Value bytes, const Expr& count, std::string_view name) {
    const Value rows = as_matrix(bytes, columns, packing.words_for(count, DType::kU8), name);
    return cast(nn::unpack(rows, 1, packing, count), DType::kF32);
  };
  const Expr blocks = ceil_div(depth, block_size);
  const Value codes = slice(unpacked(b, blocks * block_size, "B"), 1, 0, depth);
  const auto for_each_code = [&](Value parameter, std::string_view name) {
    parameter = cast(as_matrix(parameter, columns, blocks, name), DType::kF32);
    if (!block_ids) return nn::per_block(parameter, codes, 1, block_size, name);
    // Some exporters pad the list to a whole number of blocks.
    const Value ids = nn::strided_slice(*block_ids, 0, 0, depth);
    return nn::take(parameter, reshape(ids, {depth}), 1, nn::Negative::kIsOutside);
  };
  if (zero_points && zero_points->dtype() == DType::kU8) {
    zero_points = unpacked(*zero_points, blocks, "zero_points");
  }
  const Value centred = zero_points ? codes - for_each_code(*zero_points, "zero_points")
                                    : codes - middle_code(packing);
  const Value weights = nn::swap_last_axes(centred * for_each_code(scales, "scales"));
  return cast(biased(matmul(cast(a, DType::kF32), weights), bias), a.dtype());
}

// A look-up along one axis in which an index out of range is no error.
class Rows {
 public:
  Rows(Value indices, int64_t axis, const Expr& size) : axis_(axis) {
    const Value given = cast(indices, DType::kI64);
    const Value limit = indices.builder().dim(size);
    const Value position = select(given < 0, given + limit, given);
    exists_ = (position >= 0) & (position < limit);
    positions_ = select(exists_, position, 0);
  }

  // `x` has one entry for each `block` rows.
  Value of(Value x, int64_t block = 1) const {
    return nn::take(x, block == 1 ? positions_ : positions_ / block, axis_,
                    nn::Negative::kIsOutside);
  }
  Value zero_where_missing(Value rows) const {
    const Ints trailing = ir::axis_range(exists_.rank(), rows.rank() - axis_);
    return select(unsqueeze(exists_, trailing), rows, 0);
  }

 private:
  int64_t axis_;
  Value exists_;
  Value positions_;
};

// Rows are chosen first, so that the table itself stays quantised.
Value gather_block_quantized(Value data, Value indices, Value scales, OptionalValue zero_points,
                             int64_t gather_axis, int64_t quantize_axis, int64_t block_size,
                             int64_t bits) {
  gather_axis = ir::normalize_axis(gather_axis, data.rank());
  quantize_axis = ir::normalize_axis(quantize_axis, data.rank());
  if (block_size == 0) {
    block_size = std::max<int64_t>(require_static(data.builder(), data.dim(quantize_axis)), 1);
  }
  if (block_size < 0) fail(format("block_size is {}", block_size), "make it positive");
  const bool is_packed = data.dtype() == DType::kU8;
  const nn::Packing packing = nn::Packing::of_bits(is_packed ? bits : 8);
  if (packing.group_bits() < 8 && gather_axis == data.rank() - 1) {
    fail("gather_axis is the last axis, along which data is packed", "gather along axis 0");
  }
  Shape shape = data.shape();
  shape.back() = floor_div(shape.back() * 8, packing.group_bits());
  Shape blocks = shape;
  blocks[quantize_axis] = ceil_div(shape[quantize_axis], block_size);

  const Rows rows(indices, gather_axis, shape[gather_axis]);
  Value codes = rows.of(data);
  if (packing.group_bits() < 8) {
    codes = nn::unpack(codes, -1, packing, shape.back());
    if (zero_points) zero_points = nn::unpack(*zero_points, -1, packing, blocks.back());
  }
  const auto for_each_code = [&](Value parameter, std::string_view name) {
    require_rank(parameter, data.rank(), name);
    parameter = broadcast_to(parameter, blocks);
    if (quantize_axis == gather_axis) return rows.of(parameter, block_size);
    const int64_t axis = quantize_axis + (quantize_axis > gather_axis ? indices.rank() - 1 : 0);
    return nn::per_block(rows.of(parameter), codes, axis, block_size, name);
  };
  if (zero_points) {
    zero_points = for_each_code(*zero_points, "zero_points");
  } else if (is_packed) {
    zero_points = data.builder().scalar(DType::kU8, middle_code(packing));
  }
  const Value y = nn::dequantize(codes, for_each_code(scales, "scales"), zero_points);
  return cast(rows.zero_where_missing(y), scales.dtype());
}

const OpFamily kQuantized([](OpList& ops) {
  ops.add(kMicrosoftDomain, "MatMulIntegerToFloat")
      .input("A", kBytes)
      .input("B", kBytes)
      .input("a_scale", kFloats)
      .input("b_scale", kFloats)
      .optional_input("a_zero_point", kBytes)
      .optional_input("b_zero_point", kBytes)
      .optional_input("bias", kFloats)
      .output("Y")
      .lower(integer_matmul_to_float);
  ops.add(kMicrosoftDomain, "DynamicQuantizeMatMul")
      .input("A", {DType::kF32})
      .input("B", kBytes)
      .input("b_scale", {DType::kF32})
      .optional_input("b_zero_point", kBytes)
      .optional_input("bias", {DType::kF32})
      .output("Y")
      .lower(dynamic_matmul);
  ops.add(kMicrosoftDomain, "MatMulNBits")
      .input("A", kSingleOrLess)
      .input("B", kPacked)
      .input("scales", kSingleOrLess)
      .optional_input("zero_points", kPacked | kSingleOrLess)
      .optional_input("g_idx", kIndices)
      .optional_input("bias", kSingleOrLess)
      .output("Y")
      .required_attr<int64_t>("K")
      .required_attr<int64_t>("N")
      .attr("bits", 4)
      .required_attr<int64_t>("block_size")
      .attr("accuracy_level", 0)
      .attr("weight_prepacked", 0)
      .lower(matmul_n_bits);
  ops.add(kMicrosoftDomain, "GatherBlockQuantized")
      .input("data", kPacked | kNarrow)
      .input("indices", kIndices)
      .input("scales", kSingleOrLess)
      .optional_input("zero_points", kPacked | kNarrowIntegers)
      .output("output")
      .attr("gather_axis", 0)
      .attr("quantize_axis", 1)
      .attr("block_size", 128)
      .attr("bits", 4)
      .lower(gather_block_quantized);
});

}  // namespace
}  // namespace foothill::onnx

// DequantizePacked: the block formats of GGUF files.
#include <array>

#include "nn/indexing.h"
#include "nn/packing.h"
#include "nn/quantization.h"
#include "nn/shape.h"
#include "ops/onnx/quantized_types.h"

namespace foothill::onnx {
namespace {

// Each function below works on a matrix of bytes with a row for each block. `at` is the byte at
// which a field starts.

Value number(Value codes) { return cast(codes, DType::kF32); }

// One little-endian float of type `dtype`, whose bits are of type `word`.
Value float_at(Value blocks, int64_t at, DType dtype, DType word) {
  const auto byte = [&](int64_t i) { return cast(slice(blocks, 1, at + i, 1), word) << (8 * i); };
  Value bits = byte(0);
  for (int64_t i = 1; i < bit_width(word) / 8; ++i) bits = bits | byte(i);
  return widen(bitcast(bits, dtype));
}

Value half_at(Value blocks, int64_t at) { return float_at(blocks, at, DType::kF16, DType::kU16); }

Value signed_at(Value blocks, int64_t at, int64_t count) {
  return number(bitcast(slice(blocks, 1, at, count), DType::kI8));
}

// `count` codes of `bits` each. A run of `run` bytes gives the lowest code of every byte, then the
// next lowest of every byte, and so on.
Value codes_at(Value blocks, int64_t at, int64_t count, int64_t bits, int64_t run) {
  const int64_t bytes = count * bits / 8;
  const Value runs = reshape(slice(blocks, 1, at, bytes), {blocks.dim(0), bytes / run, 1, run});
  return nn::merge_axes(nn::unpack(runs, 2, nn::Packing::of_bits(bits), 8 / bits), 1, 3);
}

// The formats of 32 codes have one scale.

Value nibbles_at(Value blocks, int64_t at) { return codes_at(blocks, at, 32, 4, 16); }

Value five_bits_at(Value blocks, int64_t at) {
  return number(nibbles_at(blocks, at + 4) | (codes_at(blocks, at, 32, 1, 1) << 4));
}

Value q4_0(Value b) { return half_at(b, 0) * (number(nibbles_at(b, 2)) - 8); }
Value q4_1(Value b) { return half_at(b, 0) * number(nibbles_at(b, 4)) + half_at(b, 2); }
Value q5_0(Value b) { return half_at(b, 0) * (five_bits_at(b, 2) - 16); }
Value q5_1(Value b) { return half_at(b, 0) * five_bits_at(b, 4) + half_at(b, 2); }
Value q8_0(Value b) { return half_at(b, 0) * signed_at(b, 2, 32); }
Value q8_1(Value b) { return half_at(b, 0) * signed_at(b, 4, 32); }

Value iq4_nl(Value b) {
  const Value levels = b.builder().ints(
      {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}, DType::kF32);
  return half_at(b, 0) * nn::take(levels, nibbles_at(b, 2), 0, nn::Negative::kIsOutside);
}

Value mxfp4(Value b) {
  // GGUF reads the last exponent as 2^128, where f8e8m0 has its NaN.
  const Value exponent = slice(b, 1, 0, 1);
  const Value capped = minimum(exponent, 0xFE);
  const Value level = number(bitcast(nibbles_at(b, 1), DType::kF4E2M1));
  return level * number(exponent - capped + 1) * number(bitcast(capped, DType::kF8E8M0));
}

// The formats of 256 codes have a scale for each part of a block, which is itself quantised.

Value over_parts(Value factor, Value parts, Value codes) {
  const int64_t length = codes.dim(1).offset() / parts.dim(1).offset();
  return nn::per_block(factor * number(parts), codes, 1, length, "the scales");
}

Value q2_k(Value b) {
  const Value codes = number(codes_at(b, 16, 256, 2, 32));
  const Value parts = slice(b, 1, 0, 16);
  return over_parts(half_at(b, 80), parts & 0xF, codes) * codes -
         over_parts(half_at(b, 82), parts >> 4, codes);
}

Value q3_k(Value b) {
  const Value codes = number(codes_at(b, 32, 256, 2, 32) | (codes_at(b, 0, 256, 1, 32) << 2)) - 4;
  const Value parts = number(codes_at(b, 96, 16, 4, 8) | (codes_at(b, 104, 16, 2, 4) << 4)) - 32;
  return over_parts(half_at(b, 108), parts, codes) * codes;
}

// q4_k and q5_k start with two factors, and then eight scales and eight minima of 6 bits.
Value with_six_bit_parts(Value b, Value codes) {
  const auto parts = [](Value first_four, Value low_nibbles) {
    return ir::concat({first_four & 0x3F, low_nibbles | ((first_four >> 6) << 4)}, 1);
  };
  const Value nibbles = slice(b, 1, 12, 4);
  return over_parts(half_at(b, 0), parts(slice(b, 1, 4, 4), nibbles & 0xF), codes) * number(codes) -
         over_parts(half_at(b, 2), parts(slice(b, 1, 8, 4), nibbles >> 4), codes);
}

Value q4_k(Value b) { return with_six_bit_parts(b, codes_at(b, 16, 256, 4, 32)); }

Value q5_k(Value b) {
  return with_six_bit_parts(b, codes_at(b, 48, 256, 4, 32) | (codes_at(b, 16, 256, 1, 32) << 4));
}

Value q6_k(Value b) {
  const Value codes = number(codes_at(b, 0, 256, 4, 64) | (codes_at(b, 128, 256, 2, 32) << 4)) - 32;
  return over_parts(half_at(b, 208), signed_at(b, 192, 16), codes) * codes;
}

Value q8_k(Value b) { return float_at(b, 0, DType::kF32, DType::kU32) * signed_at(b, 4, 256); }

struct BlockFormat {
  std::string_view name;
  int64_t elements;
  int64_t bytes;
  Value (*decode)(Value blocks);
};

constexpr auto kFormats = std::to_array<BlockFormat>({
    {"gguf:q4_0", 32, 18, q4_0},
    {"gguf:q4_1", 32, 20, q4_1},
    {"gguf:q5_0", 32, 22, q5_0},
    {"gguf:q5_1", 32, 24, q5_1},
    {"gguf:q8_0", 32, 34, q8_0},
    {"gguf:q8_1", 32, 36, q8_1},
    {"gguf:iq4_nl", 32, 18, iq4_nl},
    {"gguf:mxfp4", 32, 17, mxfp4},
    {"gguf:q2_k", 256, 84, q2_k},
    {"gguf:q3_k", 256, 110, q3_k},
    {"gguf:q4_k", 256, 144, q4_k},
    {"gguf:q5_k", 256, 176, q5_k},
    {"gguf:q6_k", 256, 210, q6_k},
    {"gguf:q8_k", 256, 292, q8_k},
});

const BlockFormat& format_named(std::string_view name) {
  graph::Strings names;
  for (const BlockFormat& known : kFormats) {
    if (known.name == name) return known;
    names.push_back(quote(known.name));
  }
  fail_unsupported(format("the format {} is not supported", quote(name)),
                   format("quantise to one of {}", join(names)));
}

Value dequantize_packed(Value x, const std::string& name, const Ints& shape, int64_t dtype) {
  const BlockFormat& layout = format_named(name);
  if (shape.empty() || shape.back() % layout.elements != 0) {
    fail(format("shape is {}", shape),
         format("make its last size a multiple of {}", layout.elements));
  }
  const int64_t count = element_count(shape) / layout.elements;
  x.builder().require_equal(x.count(), count * layout.bytes, [&] {
    return Problem{format("x is {}, which is not the shape {} in {}", x, shape, name),
                   format("give it {} bytes", count * layout.bytes)};
  });
  const Value y = layout.decode(reshape(x, {count, layout.bytes}));
  return cast(reshape(y, ir::to_shape(shape)), dtype_among(kFloats, "output_dtype", dtype));
}

const OpFamily kGguf([](OpList& ops) {
  ops.onnx("DequantizePacked", 29)
      .input("x", {DType::kU8})
      .output("y")
      .required_attr<std::string>("format")
      .required_attr<Ints>("shape")
      .attr("output_dtype", 1)
      .lower(dequantize_packed);
});

}  // namespace
}  // namespace foothill::onnx

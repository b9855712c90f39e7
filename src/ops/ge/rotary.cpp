// Rotary position embeddings. Unlike ONNX's, these take a cosine and a sine for every element.
#include "nn/elementwise.h"
#include "nn/shape.h"
#include "nn/slice.h"
#include "ops/ge/channels.h"
#include "ops/ge/quantized.h"

namespace foothill::ops::ge {
namespace {

using OptionalValue = std::optional<Value>;

constexpr std::string_view kOtherOps = "nn_other.h";

// Which elements of the last axis pair up, in the order of the attribute `mode`.
enum class Mode : uint8_t {
  kHalf,            // Those half the axis apart.
  kInterleave,      // Neighbours.
  kQuarter,         // Those a quarter apart, in each half.
  kInterleaveHalf,  // Neighbours, which move to be half the axis apart.
};

Mode numbered_mode(int64_t mode) {
  if (mode < 0 || mode > 3) fail_choice("mode", format("{}", mode), "0 to 3");
  return static_cast<Mode>(mode);
}

// The last axis as [runs, 2, distance between partners].
Value paired(Value x, Mode mode) {
  const int64_t parts = mode == Mode::kQuarter ? 4 : 2;
  x.builder().require_equal(mod(x.dim(-1), parts), 0, [&] {
    return Problem{format("the last axis of {} does not divide into pairs", x),
                   format("make it a multiple of {}", parts)};
  });
  const Expr part = floor_div(x.dim(-1), parts);
  ir::Shape shape = x.shape();
  shape.back() = mode == Mode::kInterleave ? part : Expr(parts / 2);
  shape.insert(shape.end(), {2, mode == Mode::kInterleave ? Expr(1) : part});
  return reshape(x, shape);
}

// Each pair (a, b) becomes (-b, a).
Value turned(Value x, Mode mode) {
  const Value signs = cast(reshape(x.builder().ints({-1, 1}), {2, 1}), x.dtype());
  return reshape(nn::flip(paired(x, mode), {-2}) * signs, x.shape());
}

// Moves the pairs of one mode to where the other has them: kHalf and kInterleave, either way.
Value regrouped(Value x, Mode from) {
  const Value pairs = squeeze(paired(x, from), {from == Mode::kHalf ? -3 : -1});
  return reshape(nn::swap_last_axes(pairs), x.shape());
}

Value arranged(Value x, Mode mode) {
  return mode == Mode::kInterleaveHalf ? regrouped(widen(x), Mode::kInterleave) : widen(x);
}

Value embed(Value x, Value cos, Value sin, Mode mode, OptionalValue matrix = {}) {
  const Value wide = arranged(x, mode);
  if (matrix)
    matrix = cast(nn::with_shape(*matrix, {x.dim(-1), x.dim(-1)}, "rotate"), wide.dtype());
  return cast(times(wide, cos) + times(matrix ? matmul(wide, *matrix) : turned(wide, mode), sin),
              x.dtype());
}

Values gradients(Value dy, Value cos, Value sin, OptionalValue x, Mode mode) {
  Value dx = times(widen(dy), cos) - turned(times(widen(dy), sin), mode);
  dx = cast(mode == Mode::kInterleaveHalf ? regrouped(dx, Mode::kHalf) : dx, dy.dtype());
  if (!x)
    return {dx, dy.builder().full(cos.dtype(), {0}, 0), dy.builder().full(sin.dtype(), {0}, 0)};
  const Value wide = arranged(gradient_like(dy, *x, "x"), mode);
  return {dx, cast(nn::sum_to_shape(widen(dy) * wide, cos.shape()), cos.dtype()),
          cast(nn::sum_to_shape(widen(dy) * turned(wide, mode), sin.shape()), sin.dtype())};
}

Values embed_both(Value query, Value key, Value cos, Value sin, int64_t layout,
                  const std::string& name) {
  if (layout < 1 || layout > 4) fail_choice("layout", format("{}", layout), "1 to 4");
  Mode mode = Mode::kHalf;
  if (name == "interleave") {
    mode = Mode::kInterleave;
  } else if (name == "quarter") {
    mode = Mode::kQuarter;
  } else if (name != "half") {
    fail_choice("rotary_mode", name, "half, interleave or quarter");
  }
  return {embed(query, cos, sin, mode), embed(key, cos, sin, mode)};
}

const OpFamily kRotary([](OpList& ops) {
  define_unary(ops, "RotaryMul", kOtherOps,
               "x * r1 + concat(-b, a) * r2, where a and b are the halves of x's last axis.",
               kFloats)
      .input("r1", kFloats)
      .input("r2", kFloats)
      .lower([](Value x, Value cos, Value sin) { return embed(x, cos, sin, Mode::kHalf); });
  define_unary(ops, "InterleaveRope", kExperimentOps,
               "RotaryMul of the even elements of x followed by the odd ones.", kFloats)
      .input("cos", kFloats)
      .input("sin", kFloats)
      .lower(
          [](Value x, Value cos, Value sin) { return embed(x, cos, sin, Mode::kInterleaveHalf); });
  define_unary(ops, "RotaryPositionEmbedding", kExperimentOps,
               "`mode` 0 is RotaryMul, 1 pairs neighbours, 2 is RotaryMul of each half, and 3 is "
               "InterleaveRope. "
               "If rotate is connected, sin multiplies x @ rotate.",
               kFloats)
      .input("cos", kFloats)
      .input("sin", kFloats)
      .optional_input("rotate", kFloats)
      .attr("mode", 0)
      .lower([](Value x, Value cos, Value sin, OptionalValue matrix, int64_t mode) {
        return embed(x, cos, sin, numbered_mode(mode), matrix);
      });
  define(ops, "ApplyRotaryPosEmb", kExperimentOps,
         "RotaryPositionEmbedding of query and key, in place. cos and sin broadcast to both, so "
         "every `layout` works alike.")
      .input("query", kFloats)
      .input("key", kFloats)
      .input("cos", kFloats)
      .input("sin", kFloats)
      .output("query")
      .output("key")
      .attr("layout", 1)
      .attr("rotary_mode", "half")
      .lower(embed_both);

  define(ops, "RotaryMulGrad", kOtherOps,
         "The gradients of RotaryMul. dr1 and dr2 are computed if they are used, whatever "
         "`need_backward` says.")
      .input("x", kFloats)
      .input("r1", kFloats)
      .input("r2", kFloats)
      .input("dy", kFloats)
      .output("dx")
      .output("dr1")
      .output("dr2")
      .attr("need_backward", true)
      .lower([](Value x, Value cos, Value sin, Value dy, bool) {
        return gradients(dy, cos, sin, x, Mode::kHalf);
      });
  define(ops, "RotaryPositionEmbeddingGrad", kExperimentOps,
         "The gradients of RotaryPositionEmbedding. Without x, dcos and dsin are empty.")
      .input("dy", kFloats)
      .input("cos", kFloats)
      .input("sin", kFloats)
      .optional_input("x", kFloats)
      .output("dx")
      .output("dcos")
      .output("dsin")
      .attr("mode", 0)
      .lower([](Value dy, Value cos, Value sin, OptionalValue x, int64_t mode) {
        return gradients(dy, cos, sin, x, numbered_mode(mode));
      });
});

}  // namespace
}  // namespace foothill::ops::ge

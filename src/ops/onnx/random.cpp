// Operators that draw random numbers.
#include "nn/random.h"

#include <bit>

#include "nn/shape.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

using std::optional;
using Distribution = Value (*)(ir::Builder&, const ir::Type&, double, double, nn::Seed);

nn::Seed seed_of(optional<double> seed) {
  return seed ? nn::Seed(std::bit_cast<int64_t>(*seed)) : std::nullopt;
}

DType dtype_or(optional<int64_t> code, DType otherwise) {
  return code ? dtype_from_onnx(*code) : otherwise;
}

// `first` and `second` name the distribution's two attributes, which default to 0 and 1.
void define_distribution(OpList& ops, const std::string& type, std::string_view first,
                         std::string_view second, Distribution draw) {
  const auto random_op = [&](OpBuilder op) {
    return op.output("output")
        .attr(first, 0.0)
        .attr(second, 1.0)
        .optional_attr<int64_t>("dtype")
        .optional_attr<double>("seed");
  };
  random_op(ops.onnx(type))
      .required_attr<Ints>("shape")
      .lower([draw](const OpContext& context, double a, double b, optional<int64_t> dtype,
                    optional<double> seed, const Ints& sizes) {
        const Shape shape = nn::checked_sizes(context.builder, ir::to_shape(sizes), "the shape");
        return draw(context.builder, {dtype_or(dtype, DType::kF32), shape}, a, b, seed_of(seed));
      });
  random_op(ops.onnx(type + "Like"))
      .input("input")
      .lower([draw](Value x, double a, double b, optional<int64_t> dtype, optional<double> seed) {
        return draw(x.builder(), {dtype_or(dtype, x.dtype()), x.shape()}, a, b, seed_of(seed));
      });
}

const OpFamily kRandom([](OpList& ops) {
  define_distribution(ops, "RandomUniform", "low", "high", nn::random_uniform);
  define_distribution(ops, "RandomNormal", "mean", "scale", nn::random_normal);
  ops.onnx("Bernoulli", 15)
      .input("input", kFloats)
      .output("output")
      .optional_attr<int64_t>("dtype")
      .optional_attr<double>("seed")
      .lower([](Value x, optional<int64_t> dtype, optional<double> seed) {
        return cast(nn::bernoulli(x, seed_of(seed)), dtype_or(dtype, x.dtype()));
      });
  ops.onnx("Multinomial", 7)
      .input("input", kFloats)
      .output("output")
      .optional_attr<int64_t>("dtype")
      .attr("sample_size", 1)
      .optional_attr<double>("seed")
      .lower([](Value x, optional<int64_t> dtype, int64_t samples, optional<double> seed) {
        require_rank(x, 2, "input");
        return cast(nn::multinomial(x, samples, seed_of(seed)), dtype_or(dtype, DType::kI32));
      });
});

}  // namespace
}  // namespace foothill::onnx

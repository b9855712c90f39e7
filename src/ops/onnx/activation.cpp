// Activations, the softmax family and Dropout.
#include "nn/activation.h"

#include "nn/indexing.h"
#include "nn/random.h"
#include "nn/reduction.h"
#include "nn/sequence.h"
#include "nn/shape.h"
#include "nn/statistics.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

OpBuilder on_floats(OpBuilder op) { return op.input("X", kFloats).output("Y"); }

Value gelu(Value x, const std::string& approximate) {
  const bool by_tanh = choice<bool>("approximate", approximate, {{"none", false}, {"tanh", true}});
  return by_tanh ? nn::gelu_tanh(x) : nn::gelu(x);
}

Value shrink(Value x, double bias, double lambd) {
  const Value wide = is_float(x.dtype()) ? widen(x) : cast(x, DType::kF64);
  return cast(select(wide < -lambd, wide + bias, select(wide > lambd, wide - bias, 0)), x.dtype());
}

// `gate` is already activated and wide.
Value gated(Value gate, Value x) {
  const auto problem = [&] {
    return Problem{format("A has the shape {} but B has {}", gate.shape(), x.shape()),
                   "give both the same shape"};
  };
  x.builder().require(gate.rank() == x.rank() ? 1 : 0, problem);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    x.builder().require_equal(gate.dim(axis), x.dim(axis), problem);
  }
  return cast(gate * widen(x), x.dtype());
}

void define_activations(OpList& ops) {
  ops.onnx("Relu").input("X", kNumbers).output("Y").lower(nn::relu);
  on_floats(ops.onnx("Sigmoid")).lower(nn::sigmoid);
  on_floats(ops.onnx("Softplus")).lower(nn::softplus);
  on_floats(ops.onnx("Softsign")).lower(nn::softsign);
  on_floats(ops.onnx("Mish", 18)).lower(nn::mish);
  on_floats(ops.onnx("HardSwish", 14)).lower(nn::hard_swish);
  on_floats(ops.onnx("HardSigmoid")).attr("alpha", 0.2F).attr("beta", 0.5).lower(nn::hard_sigmoid);
  on_floats(ops.onnx("Swish", 24)).attr("alpha", 1.0).lower(nn::swish);
  on_floats(ops.onnx("Gelu", 20)).attr("approximate", "none").lower(gelu);
  on_floats(ops.onnx("Selu", 6))
      .attr("alpha", static_cast<float>(nn::kSeluAlpha))
      .attr("gamma", static_cast<float>(nn::kSeluScale))
      .lower(nn::selu);
  on_floats(ops.onnx("Elu")).attr("alpha", 1.0).lower([](Value x, double alpha) {
    return nn::elu(x, alpha);
  });
  on_floats(ops.onnx("Celu", 12)).attr("alpha", 1.0).lower([](Value x, double alpha) {
    return nn::elu(x, alpha, 1, 1 / alpha);
  });
  on_floats(ops.onnx("LeakyRelu")).attr("alpha", 0.01F).lower([](Value x, double alpha) {
    return nn::leaky_relu(x, alpha);
  });
  on_floats(ops.onnx("ThresholdedRelu", 10)).attr("alpha", 1.0).lower([](Value x, double alpha) {
    return select(widen(x) > alpha, x, 0);
  });
  ops.onnx("PRelu", 7)
      .input("X", kNumbers)
      .input("slope", kNumbers)
      .output("Y")
      .lower([](Value x, Value slope) { return nn::leaky_relu(x, slope); });
  ops.onnx("Shrink", 9)
      .input("X", kNumbers)
      .output("Y")
      .attr("bias", 0.0)
      .attr("lambd", 0.5)
      .lower(shrink);

  ops.onnx("SwiGLU", 28)
      .input("A", kFloats)
      .input("B", kFloats)
      .output("Y")
      .attr("alpha", 1.0)
      .lower([](Value a, Value b, double alpha) { return gated(nn::swish(widen(a), alpha), b); });
  ops.onnx("GeGLU", 29)
      .input("A", kFloats)
      .input("B", kFloats)
      .output("Y")
      .attr("approximate", "none")
      .lower([](Value a, Value b, const std::string& approximate) {
        return gated(gelu(widen(a), approximate), b);
      });
}

// Before opset 13 these work over `axis` and all later axes together.
void define_softmax(OpList& ops, std::string_view type, Value (*function)(Value, const Ints&)) {
  on_floats(ops.onnx(type)).attr("axis", 1).lower([function](Value x, int64_t axis) {
    return function(x, ir::axis_range(ir::normalize_axis(axis, x.rank()), x.rank()));
  });
  on_floats(ops.onnx(type, 13)).attr("axis", -1).lower([function](Value x, int64_t axis) {
    return function(x, {ir::normalize_axis(axis, x.rank())});
  });
}

Values keep_all(Value x, DType mask_type) { return {x, x.builder().full(mask_type, x.shape(), 1)}; }

constexpr double kDefaultDropRatio = 0.5;

Values drop_at_random(Value x, double ratio, nn::Seed seed) {
  if (ratio == 0) return keep_all(x, DType::kBool);
  if (!(ratio > 0 && ratio < 1)) {
    fail(format("the ratio is {}", ratio), "give one from 0 up to, but not including, 1");
  }
  const Value wide = widen(x);
  const Value kept = nn::bernoulli(x.builder().full(wide.dtype(), x.shape(), 1 - ratio), seed);
  return {cast(wide * cast(kept, wide.dtype()) * (1 / (1 - ratio)), x.dtype()), kept};
}

Values dropout(Value x, OptionalValue ratio, OptionalValue training_mode, nn::Seed seed) {
  const auto number = [](Value value, std::string_view name) {
    return require_constant(nn::as_scalar(value, name)).at(0).as_double();
  };
  if (!training_mode || number(*training_mode, "training_mode") == 0) {
    return keep_all(x, DType::kBool);
  }
  return drop_at_random(x, ratio ? number(*ratio, "ratio") : kDefaultDropRatio, seed);
}

// From opset 7 to 11 there is no training mode, so the ratio has no effect.
void define_dropout(OpList& ops) {
  on_floats(ops.onnx("Dropout", 6))
      .optional_output("mask")
      .attr("ratio", kDefaultDropRatio)
      .attr("is_test", false)
      .lower([](Value x, double ratio, bool is_test) {
        const Values results = drop_at_random(x, is_test ? 0 : ratio, std::nullopt);
        return Values{results[0], cast(results[1], x.dtype())};
      });
  on_floats(ops.onnx("Dropout", 7))
      .optional_output("mask")
      .attr("ratio", kDefaultDropRatio)
      .lower([](Value x, double) { return keep_all(x, x.dtype()); });
  on_floats(ops.onnx("Dropout", 10))
      .optional_output("mask")
      .attr("ratio", kDefaultDropRatio)
      .lower([](Value x, double) { return keep_all(x, DType::kBool); });
  on_floats(ops.onnx("Dropout", 12))
      .optional_input("ratio", kFloats)
      .optional_input("training_mode", kBools)
      .optional_output("mask")
      .optional_attr<int64_t>("seed")
      .lower(dropout);
}

const OpFamily kActivations([](OpList& ops) {
  define_activations(ops);
  define_softmax(ops, "Softmax", nn::softmax);
  define_softmax(ops, "LogSoftmax", nn::log_softmax);
  define_softmax(ops, "Hardmax", nn::hardmax);
  define_dropout(ops);
});

}  // namespace
}  // namespace foothill::onnx

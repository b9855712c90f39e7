// Fourier transforms and mel filters.
#include "nn/signal.h"

#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

// The standard's examples allow less error than float32 arithmetic makes.
Value dft(Value x, OptionalValue length, bool inverse, bool one_sided, int64_t axis) {
  const auto size = length ? std::optional(as_size(*length, "dft_length")) : std::nullopt;
  return cast(nn::fourier(cast(x, DType::kF64), axis, size, {inverse, one_sided}), x.dtype());
}

Value stft(Value signal, Value step, OptionalValue window, OptionalValue length, bool one_sided) {
  // PyTorch exports a real signal without its last axis.
  if (signal.rank() == 2) signal = unsqueeze(signal, {2});
  require_rank(signal, 3, "signal");
  const Expr implied = window ? window->count() : signal.dim(1);
  return nn::short_time_fourier(signal, as_size(step, "frame_step"),
                                length ? as_size(*length, "frame_length") : implied, window,
                                one_sided);
}

OpBuilder dft_op(OpBuilder op) {
  return op.input("input", kFloats)
      .optional_input("dft_length", kIndices)
      .output("output")
      .attr("inverse", false)
      .attr("onesided", false);
}

const OpFamily kSignal([](OpList& ops) {
  dft_op(ops.onnx("DFT", 17)).attr("axis", 1).lower(dft);
  dft_op(ops.onnx("DFT", 20))
      .optional_input("axis", kIndices)
      .lower([](Value x, OptionalValue length, OptionalValue axis, bool inverse, bool one_sided) {
        const Ints axes = optional_ints(axis).value_or(Ints{-2});
        require_entries("axis", axes.size(), 1);
        return dft(x, length, inverse, one_sided, axes[0]);
      });
  ops.onnx("STFT", 17)
      .input("signal", kFloats)
      .input("frame_step", kIndices)
      .optional_input("window", kFloats)
      .optional_input("frame_length", kIndices)
      .output("output")
      .attr("onesided", true)
      .lower(stft);
  ops.onnx("MelWeightMatrix", 17)
      .input("num_mel_bins", kIndices)
      .input("dft_length", kIndices)
      .input("sample_rate", kIndices)
      .input("lower_edge_hertz", kFloats)
      .input("upper_edge_hertz", kFloats)
      .output("output")
      .attr("output_datatype", 1)
      .lower([](Value bands, Value length, Value rate, Value low, Value high, int64_t dtype) {
        const Expr columns = as_size(bands, "num_mel_bins");
        return cast(nn::mel_weights(columns, as_size(length, "dft_length"), rate, low, high),
                    dtype_from_onnx(dtype));
      });
});

}  // namespace
}  // namespace foothill::onnx

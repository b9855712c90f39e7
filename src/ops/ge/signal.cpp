// Fourier transforms.
#include "nn/signal.h"

#include <cmath>

#include "ir/complex.h"
#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kSpectralOps = "spectral_ops.h";

// In the form that nn/signal.h takes.
Value as_signal(Value x) { return is_complex(x.dtype()) ? to_pairs(x) : unsqueeze(x, {-1}); }

// Along the last `kAxes` axes.
template <int kAxes, bool kInverse>
Value transform(Value x) {
  ir::normalize_axis(-kAxes, x.rank());
  Value signal = to_pairs(widen(x));
  for (int64_t axis = x.rank() - kAxes; axis < x.rank(); ++axis) {
    signal = nn::fourier(signal, axis, std::nullopt, {.inverse = kInverse});
  }
  return cast(from_pairs(signal), x.dtype());
}

Value half_transform(Value x, Value length, bool inverse) {
  return nn::fourier(as_signal(widen(x)), ir::normalize_axis(-1, x.rank()),
                     as_size(length, "fft_length"), {.inverse = inverse, .one_sided = true});
}

// `length` samples in the middle of a frame of zeros.
Value centred_window(ir::Builder& builder, std::optional<Value> window, int64_t length,
                     int64_t frame_length) {
  if (length < 1 || length > frame_length) {
    fail(format("win_length is {} and n_fft is {}", length, frame_length),
         "make win_length from 1 to n_fft");
  }
  const Value weights =
      window ? nn::with_shape(*window, {length}, "window") : builder.full(DType::kF64, {length}, 1);
  const ir::Shape shape = {frame_length};
  return padded_view(weights, shape, {coordinates_of(shape)[0] - (frame_length - length) / 2},
                     builder.scalar(weights.dtype(), 0));
}

Value short_time_transform(Value x, std::optional<Value> window, int64_t hop_length,
                           int64_t win_length, bool normalized, bool onesided, bool return_complex,
                           int64_t n_fft) {
  if (x.rank() != 1 && x.rank() != 2) {
    fail(format("the signal is {}", x), "give it as [samples] or [batch, samples]");
  }
  if (n_fft < 1 || n_fft > kMaxElements) {
    fail(format("n_fft is {}", n_fft), "give the number of samples in a frame");
  }
  const Value weights =
      centred_window(x.builder(), window, win_length != 0 ? win_length : n_fft, n_fft);
  const bool is_real = !is_complex(x.dtype()) && !is_complex(weights.dtype());
  const DType part = real_type(widen(x).dtype());
  const DType wide = is_real ? part : complex_type(part);
  const Value rows = cast(x.rank() == 1 ? unsqueeze(x, {0}) : x, wide);
  const Value frames = nn::signal_frames(rows, hop_length != 0 ? hop_length : n_fft / 4, n_fft);
  Value spectra = nn::fourier(as_signal(frames * cast(weights, wide)), 2, n_fft,
                              {.one_sided = onesided && is_real});
  if (normalized) spectra = spectra / std::sqrt(static_cast<double>(n_fft));
  spectra = transpose(spectra, {0, 2, 1, 3});
  if (x.rank() == 1) spectra = squeeze(spectra, {0});
  if (!return_complex) return cast(spectra, real_type(x.dtype()));
  return from_pairs(cast(spectra, real_type(complex_type(x.dtype()))));
}

const OpFamily kSignal([](OpList& ops) {
  define_unary(ops, "FFT", kSpectralOps, "The Fourier transform along the last axis.", kComplex)
      .lower(transform<1, false>);
  define_unary(ops, "IFFT", kSpectralOps, "The inverse of FFT.", kComplex)
      .lower(transform<1, true>);
  define_unary(ops, "FFT2D", kSpectralOps, "The Fourier transform along the last two axes.",
               kComplex)
      .lower(transform<2, false>);
  define_unary(ops, "IFFT2D", kSpectralOps, "The inverse of FFT2D.", kComplex)
      .lower(transform<2, true>);
  define(ops, "RFFT", kSpectralOps,
         "The first fft_length / 2 + 1 frequencies of a real signal along the last axis, which is "
         "cut or padded with zeros to `fft_length`.")
      .input("input", {DType::kF32, DType::kF64})
      .input("fft_length", kIndices)
      .output("y")
      .lower([](Value x, Value length) { return from_pairs(half_transform(x, length, false)); });
  define(ops, "IRFFT", kSpectralOps, "The inverse of RFFT: `fft_length` real samples.")
      .input("x", {DType::kC64, DType::kC128})
      .input("fft_length", kIndices)
      .output("y")
      .lower([](Value x, Value length) { return squeeze(half_transform(x, length, true), {-1}); });
  define(ops, "STFT", kSpectralOps,
         "PyTorch's stft without centring: [batch, frequencies, frames], and a last axis of 2 "
         "unless `return_complex`. A `hop_length` of 0 means n_fft / 4, and a `win_length` of 0 "
         "means n_fft. `onesided` applies only if the signal and the window are real.")
      .input("x", kFloats | kComplex)
      .optional_input("window", kFloats | kComplex)
      .output("y")
      .attr("hop_length", 0)
      .attr("win_length", 0)
      .attr("normalized", false)
      .attr("onesided", true)
      .attr("return_complex", true)
      .required_attr<int64_t>("n_fft")
      .lower(short_time_transform);
});

}  // namespace
}  // namespace foothill::ops::ge

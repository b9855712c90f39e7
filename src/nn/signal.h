// Signal processing. A signal's last axis is 1 for real numbers, or 2 for complex ones.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

struct Transform {
  bool inverse = false;
  // The spectrum holds only the frequencies up to half the length. Its inverse is real.
  bool one_sided = false;
};

// The discrete Fourier transform along `axis`, of x cut or padded with zeros to `length`. The
// inverse divides by the length. Half types are computed in float32.
ir::Value fourier(ir::Value x, int64_t axis, std::optional<Expr> length, Transform transform);

// From [batch, samples, ...] to [batch, frames, frame_length, ...].
ir::Value signal_frames(ir::Value x, const Expr& step, const Expr& frame_length);

// From [batch, samples, 1 or 2] to [batch, frames, frequencies, 2], computed in float64.
ir::Value short_time_fourier(ir::Value x, const Expr& step, const Expr& frame_length,
                             std::optional<ir::Value> window, bool one_sided);

// Triangular filters on the mel scale, as float64 [length / 2 + 1, bands]. The rest are scalars.
ir::Value mel_weights(const Expr& bands, const Expr& length, ir::Value sample_rate,
                      ir::Value lowest_hertz, ir::Value highest_hertz);

}  // namespace foothill::nn

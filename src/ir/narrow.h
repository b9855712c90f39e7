// Conversions to and from the narrow types. No primitive computes with them, so each conversion is
// ordinary arithmetic on their codes.
#pragma once

#include <cstdint>

#include "ir/builder.h"

namespace foothill::ir {

// How a magnitude becomes a power of two, which is all that f8e8m0 holds. A tie goes up.
enum class PowerRounding : uint8_t { kUp, kDown, kNearest };

struct Narrowing {
  // What is out of range becomes the nearest finite number. Otherwise it becomes
  // infinity, or NaN in a type without one. A type with neither always saturates.
  bool saturate = true;
  PowerRounding power_rounding = PowerRounding::kUp;
};

// `cast` with a choice of narrowing; `cast` itself takes the defaults. Floats round once, to
// nearest even, and NaN becomes zero in a type that has none. Into a narrow integer, an integer
// wraps. A float truncates and then wraps; NaN and what int32 cannot hold give zero.
Value convert(Value x, DType dtype, const Narrowing& narrowing);

// A narrow type becomes the float32, int8 or uint8 that holds it exactly; others stay.
Value decoded(Value x);

// The extremes of an integer type, narrow or not, of up to 32 bits.
Range integer_range(DType dtype);

}  // namespace foothill::ir

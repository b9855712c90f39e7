// Padding.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/ops.h"

namespace foothill::nn {

// As in NumPy. Two elements on each side of `a b c`:
enum class PadMode : uint8_t {
  kConstant,   // 0 0 a b c 0 0
  kReflect,    // c b a b c b a
  kSymmetric,  // b a a b c c b
  kEdge,       // a a a b c c c
  kWrap,       // b c a b c a b
};

// `before` and `after` have an entry for each axis, which may come straight from `ir::as_sizes`.
// A negative one removes elements, before any are copied. `fill` has one element and is 0 if
// absent.
ir::Value pad(ir::Value x, const Exprs& before, const Exprs& after, PadMode mode,
              std::optional<ir::Value> fill = {});

// The gradient of `pad` with kReflect, kSymmetric or kEdge: each element of the padding is added
// to the one that it copies. A reflection may not be longer than what it reflects.
ir::Value fold_padding(ir::Value padded, const Exprs& before, const Exprs& after, PadMode mode);

}  // namespace foothill::nn

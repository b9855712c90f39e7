// Tensors that are made from a few numbers.
#pragma once

#include <string_view>

#include "ir/ops.h"

namespace foothill::nn {

// A tensor of one element, as rank 0. `what` names it in the error.
ir::Value as_scalar(ir::Value x, std::string_view what);

// start, start + delta, ... up to but not including limit. The three have one element each, of
// one type.
ir::Value range(ir::Value start, ir::Value limit, ir::Value delta);

// 0, 1, ..., count - 1, as int64.
ir::Value counting(ir::Builder& builder, const Expr& count);

// `count` numbers evenly spaced from `start` to `stop`, inclusive. Those have one element each.
ir::Value linear_space(ir::Value start, ir::Value stop, const Expr& count);

}  // namespace foothill::nn

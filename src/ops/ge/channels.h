// Where the channels are, for the operators that normalise or scale them one by one.
#pragma once

#include <string_view>

#include "nn/shape.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {

inline constexpr std::string_view kBatchNormOps = "nn_batch_norm_ops.h";
inline constexpr std::string_view kNewNormOps = "nn_norm.h";

class Channels {
 public:
  // By the format of the TensorDesc of `port`, or by `otherwise` if that is ND. A format does not
  // imply a rank: clients label every tensor NCHW.
  Channels(const OpContext& context, std::string_view port, std::string_view otherwise = "NCHW") {
    const std::string described(context.input_format(port));
    const std::string_view name = described == "ND" ? otherwise : described;
    last_ = name == "NHWC" || name == "NDHWC";
    if (!last_ && name != "NCHW" && name != "NCDHW" && name != "ND") {
      fail_choice(format("the format of {}", port), name, "NCHW, NHWC, NCDHW or NDHWC");
    }
  }

  int64_t axis() const { return last_ ? -1 : 1; }
  // To [batch, channels, ...], and back.
  Value first(Value x) const { return nn::move_axis(x, axis(), 1); }
  Value restored(Value x) const { return nn::move_axis(x, 1, axis()); }

 private:
  bool last_;
};

// The gradient called `name` at a result like x, in the type of `widen(x)`.
inline Value gradient_like(Value x, Value gradient, std::string_view name) {
  return cast(nn::with_shape(gradient, x.shape(), name), widen(x).dtype());
}

}  // namespace foothill::ops::ge

#include "graph/ge_formats.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace foothill::graph {
namespace {

// By number.
// clang-format off
constexpr auto kNames = std::to_array<std::string_view>({
    "NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "NC1C0HWPAD", "NHWC1C0", "FSR_NCHW",
    "FRACTAL_DECONV", "C1HWNC0", "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS",
    "NC1HWC0_C04", "FRACTAL_Z_C04", "CHWN", "FRACTAL_DECONV_SP_STRIDE8_TRANS", "HWCN",
    "NC1KHKWHWC0", "BN_WEIGHT", "FILTER_HWCK", "HASHTABLE_LOOKUP_LOOKUPS", "HASHTABLE_LOOKUP_KEYS",
    "HASHTABLE_LOOKUP_VALUE", "HASHTABLE_LOOKUP_OUTPUT", "HASHTABLE_LOOKUP_HITS", "C1HWNCoC0", "MD",
    "NDHWC", "FRACTAL_ZZ", "FRACTAL_NZ", "NCDHW", "DHWCN", "NDC1HWC0", "FRACTAL_Z_3D", "CN", "NC",
    "DHWNC", "FRACTAL_Z_3D_TRANSPOSE", "FRACTAL_ZN_LSTM", "FRACTAL_Z_G", "ND", "ND", "ND",
    "ND_RNN_BIAS", "FRACTAL_ZN_RNN", "NYUV", "NYUV_A", "NCL",
});
// clang-format on

}  // namespace

std::string_view format_name(int64_t number) {
  // The higher bytes hold a sub-format, such as a number of groups.
  constexpr int64_t kPrimaryBits = 0xff;
  const int64_t primary = number & kPrimaryBits;
  if (number < 0 || primary >= std::ssize(kNames)) {
    fail(format("{} is not the number of a format", number), "use one such as FORMAT_NCHW");
  }
  return kNames[primary];
}

int64_t format_number(std::string_view name) {
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    fail(format("{} is not the name of a format", quote(name)), "use one such as NCHW or ND");
  }
  return found - kNames.begin();
}

}  // namespace foothill::graph

// The discrete Fourier transform.
#include <algorithm>
#include <bit>
#include <complex>
#include <kissfft/kissfft.hh>
#include <memory>
#include <numbers>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

using Complex = std::complex<double>;

// KissFFT takes time in step with the length times its prime factors.
bool has_large_factor(int64_t length) {
  constexpr int64_t kLargestDirect = 31;
  for (int64_t factor = 2; factor <= kLargestDirect; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

// A length with a large factor becomes a convolution with a chirp, by Bluestein's method. A plan
// holds scratch memory, so it serves one thread.
class Plan {
 public:
  Plan(int64_t length, bool inverse)
      : length_(length),
        inverse_(inverse),
        padded_(has_large_factor(length) ? std::bit_ceil<size_t>(2 * length - 1) : 0),
        kiss_(padded_.empty() ? length : padded_.size(), inverse) {
    if (padded_.empty()) return;
    const double step = (inverse ? 1 : -1) * std::numbers::pi / static_cast<double>(length);
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_.push_back(std::polar(1.0, step * static_cast<double>(square)));
      padded_[k] = padded_[(padded_.size() - k) % padded_.size()] =
          std::conj(chirp_[k]) / static_cast<double>(padded_.size());
    }
    filter_.resize(padded_.size());
    spectrum_.resize(padded_.size());
    kiss_.transform(padded_.data(), filter_.data());
  }

  bool is_for(int64_t length, bool inverse) const {
    return length == length_ && inverse == inverse_;
  }

  void transform(const Complex* from, Complex* to) {
    if (padded_.empty()) return kiss_.transform(from, to);
    std::ranges::fill(padded_, 0);
    for (int64_t k = 0; k < length_; ++k) padded_[k] = from[k] * chirp_[k];
    kiss_.transform(padded_.data(), spectrum_.data());
    // Between two conjugations, a transform runs the other way.
    for (size_t k = 0; k < filter_.size(); ++k) spectrum_[k] = std::conj(spectrum_[k] * filter_[k]);
    kiss_.transform(spectrum_.data(), padded_.data());
    for (int64_t k = 0; k < length_; ++k) to[k] = std::conj(padded_[k]) * chirp_[k];
  }

 private:
  int64_t length_;
  bool inverse_;
  std::vector<Complex> padded_;
  kissfft<double> kiss_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
  std::vector<Complex> spectrum_;
};

// Making a plan costs more than using it, so each thread keeps its last few short ones.
std::shared_ptr<Plan> plan_for(int64_t length, bool inverse) {
  constexpr size_t kMostKept = 4;
  constexpr int64_t kLongestKept = int64_t{1} << 16;
  thread_local std::vector<std::shared_ptr<Plan>> kept;
  for (const auto& plan : kept) {
    if (plan->is_for(length, inverse)) return plan;
  }
  auto plan = std::make_shared<Plan>(length, inverse);
  if (length > kLongestKept) return plan;
  if (kept.size() == kMostKept) kept.erase(kept.begin());
  return kept.emplace_back(std::move(plan));
}

// (x[..., n, 2]) in float64, with "inverse" as the parameter. The result is not scaled.
Tensors fourier(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(DType::kF64, x.shape());
  if (x.size() == 0) return {result};
  const int64_t length = x.shape()[x.shape().size() - 2];
  const auto* from = reinterpret_cast<const Complex*>(x.data());
  auto* to = reinterpret_cast<Complex*>(result.data());
  const int64_t cost = length * std::bit_width<uint64_t>(length);
  arguments.workers.for_ranges(x.size() / 2 / length, cost, [&](int64_t begin, int64_t end) {
    const std::shared_ptr<Plan> plan = plan_for(length, arguments.parameters[0] != 0);
    for (int64_t row = begin; row < end; ++row) {
      plan->transform(from + row * length, to + row * length);
    }
  });
  return {result};
}

const Routine kFourier("fourier", fourier);

}  // namespace
}  // namespace foothill::ir

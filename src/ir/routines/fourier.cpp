// The discrete Fourier transform.
#include <complex>
#include <kissfft/kissfft.hh>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

// (x[..., n, 2]) in float64, with "inverse" as the parameter. The result is not scaled.
Tensors fourier(const RoutineArguments& arguments) {
  const Tensor& x = arguments.operands[0];
  const Tensor result(DType::kF64, x.shape());
  if (x.size() == 0) return {result};
  const int64_t length = x.shape()[x.shape().size() - 2];
  const kissfft<double> plan(length, arguments.parameters[0] != 0);
  const auto* from = reinterpret_cast<const std::complex<double>*>(x.data());
  auto* to = reinterpret_cast<std::complex<double>*>(result.data());
  for (int64_t start = 0; start < x.size() / 2; start += length) {
    plan.transform(from + start, to + start);
  }
  return {result};
}

const Routine kFourier("fourier", fourier);

}  // namespace
}  // namespace foothill::ir

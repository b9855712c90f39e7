#include "compare.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <random>

#include "compiler/pipeline.h"
#include "ir/binding.h"
#include "ir/interpreter.h"
#include "ir/text.h"

namespace foothill::testing {
namespace {

double unit_in_last_place(DType dtype, double value) {
  const auto [digits, least_exponent] = dtype == DType::kF16    ? std::pair(10, -14)
                                        : dtype == DType::kBF16 ? std::pair(7, -126)
                                        : dtype == DType::kF32  ? std::pair(23, -126)
                                                                : std::pair(52, -1022);
  return std::ldexp(1.0, std::max(std::ilogb(value), least_exponent) - digits);
}

bool is_transcendental(ir::Op op) { return op >= ir::Op::kExp && op <= ir::Op::kAtanh; }

}  // namespace

bool same_element(DType dtype, Scalar actual, Scalar expected, double ulps) {
  if (!is_float(dtype)) return actual.as_unsigned() == expected.as_unsigned();
  const double a = actual.as_double();
  const double b = expected.as_double();
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  if (a == b) return std::signbit(a) == std::signbit(b);
  return std::isfinite(b) && std::fabs(a - b) <= ulps * unit_in_last_place(dtype, b);
}

::testing::AssertionResult same_values(const Tensor& actual, const Tensor& expected, double ulps) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return ::testing::AssertionFailure() << format("{} in place of {}", actual, expected);
  }
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (same_element(actual.dtype(), actual.at(i), expected.at(i), ulps)) continue;
    return ::testing::AssertionFailure()
           << format("element {} of {} is {}, not {}", i, actual, actual.at(i), expected.at(i));
  }
  return ::testing::AssertionSuccess();
}

Tensor guarded_copy(const Tensor& tensor) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t usable = (tensor.byte_size() + page - 1) / page * page;
  auto* const start = static_cast<std::byte*>(
      mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(start + page, usable, PROT_READ | PROT_WRITE);
  std::byte* const data = start + page + usable - tensor.byte_size();
  std::memcpy(data, tensor.data(), tensor.byte_size());
  mprotect(start + page, usable, PROT_READ);
  return {tensor.dtype(), tensor.shape(),
          Bytes(data, [=](std::byte*) { munmap(start, usable + 2 * page); })};
}

Tensor whole_numbers(DType dtype, const Ints& shape, uint32_t seed) {
  std::mt19937 random(seed);
  const Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, static_cast<int>(random() % 9) - 4);
  return tensor;
}

Tensors whole_number_inputs(const ir::Program& program, const Ints& symbols) {
  Tensors inputs;
  for (const ir::NodeId id : program.inputs) {
    const ir::Type& type = program[id].type;
    inputs.push_back(whole_numbers(type.dtype, ir::evaluate_shape(type.shape, symbols), id));
  }
  return inputs;
}

std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

::testing::AssertionResult matches_interpreter(const ir::Program& program,
                                               const std::vector<Tensors>& input_sets,
                                               const CompileOptions& options) {
  const Executable compiled = compile_program(program, options);
  for (const Tensors& inputs : input_sets) {
    Tensors guarded;
    for (const Tensor& input : inputs) guarded.push_back(guarded_copy(input));
    const Tensors expected = interpret(program, inputs);
    const Tensors actual = compiled.run(guarded);
    for (size_t i = 0; i < expected.size(); ++i) {
      const double ulps = is_transcendental(program[program.outputs[i]].op) ? 2 : 0;
      if (auto result = same_values(actual[i], expected[i], ulps); !result) {
        return result << format(" in output {} for inputs {} of\n{}", i, inputs, program);
      }
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace foothill::testing

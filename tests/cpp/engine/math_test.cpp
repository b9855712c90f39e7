// Transcendental primitives against the C library, which the interpreter calls in double precision.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/interpreter.h"
#include "ir/ops.h"

namespace foothill::testing {
namespace {

using ir::Op;

ir::Program program_of(Op op, DType dtype) {
  ir::Builder builder;
  const ir::Type type{dtype, {builder.new_symbol("n")}};
  const ir::Value x = builder.input(type);
  return builder.finish(
      {info(op).operands == 1 ? unary(op, x) : binary(op, x, builder.input(type))});
}

// Infinite unless NaN, infinities and the sign of zero are all as they should be.
double error_in_ulps(float actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(exact)) return std::isnan(actual) ? 0 : INFINITY;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(exact)) return INFINITY;
  if (std::isinf(rounded) || exact == 0) return actual == rounded ? 0 : INFINITY;
  return std::fabs(actual - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

// The values at which some function overflows, changes method or stops being defined.
template <typename T>
std::vector<double> edge_values() {
  using Limits = std::numeric_limits<T>;
  const T most = Limits::max();
  std::vector<double> values{NAN};
  for (const T edge : {T(0),
                       Limits::denorm_min(),
                       Limits::min(),
                       Limits::epsilon(),
                       T(0.5),
                       T(0.625),
                       T(1),
                       T(2),
                       T(3),
                       T(4),
                       T(10),
                       T(M_PI),
                       T(M_PI_2),
                       T(1e9),
                       std::log(Limits::min()),
                       std::log(Limits::denorm_min()),
                       std::log(most),
                       std::acosh(most),
                       std::sqrt(most),
                       most / 8,
                       most,
                       Limits::infinity()}) {
    for (const T value : {std::nextafter(edge, T(0)), edge, std::nextafter(edge, most)}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

Tensor tensor_of(DType dtype, const std::vector<double>& values) {
  const Tensor tensor(dtype, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

// Each edge (with each other, for two operands), then values of every size, and moderate ones.
Tensors arguments_for(Op op, DType dtype) {
  const bool is_single = dtype == DType::kF32;
  const std::vector<double> edges = is_single ? edge_values<float>() : edge_values<double>();
  std::vector<double> first;
  std::vector<double> second;
  for (const double b : info(op).operands == 1 ? std::vector{0.0} : edges) {
    first.insert(first.end(), edges.begin(), edges.end());
    second.resize(first.size(), b);
  }
  std::mt19937_64 random(static_cast<uint64_t>(op));
  for (int i = 0; i < 3000; ++i) {
    const uint64_t span = i % 2 == 0 ? 20 : is_single ? 300 : 2150;
    for (std::vector<double>* values : {&first, &second}) {
      const auto exponent = static_cast<int>(random() % span) - static_cast<int>(span / 2);
      values->push_back(std::ldexp(std::bit_cast<int64_t>(random()) * 0x1p-63, exponent));
    }
  }
  if (info(op).operands == 1) return {tensor_of(dtype, first)};
  return {tensor_of(dtype, first), tensor_of(dtype, second)};
}

class Math : public ::testing::TestWithParam<int> {
 protected:
  static Executable compile(const ir::Program& program) {
    return compile_program(program, {.threads = 1, .vector_bits = GetParam()});
  }
};

// FOOTHILL_TEST_STRIDE=1 tries every float.
TEST_P(Math, InlineFunctionsKeepToTheirBound) {
  constexpr double kBound = 1.5;
  constexpr uint64_t kPatterns = uint64_t{1} << 32;
  const char* const setting = std::getenv("FOOTHILL_TEST_STRIDE");
  const uint64_t stride = setting != nullptr ? std::stoul(setting) : 32771;
  using Function = double (*)(double);
  const std::vector<std::pair<Op, Function>> functions{
      {Op::kExp, std::exp},     {Op::kExpm1, std::expm1}, {Op::kLog, std::log},
      {Op::kLog1p, std::log1p}, {Op::kTanh, std::tanh},   {Op::kErf, std::erf},
      {Op::kTan, std::tan},     {Op::kAsin, std::asin},   {Op::kAcos, std::acos},
      {Op::kAtan, std::atan},   {Op::kSinh, std::sinh},   {Op::kCosh, std::cosh},
      {Op::kAsinh, std::asinh}, {Op::kAcosh, std::acosh}, {Op::kAtanh, std::atanh}};
  for (const auto& [op, exact] : functions) {
    const Executable compiled = compile(program_of(op, DType::kF32));
    std::pair<double, float> worst;
    const auto measure = [&](const Tensor& x) {
      const Tensor y = compiled.run({&x, 1})[0];
      const float* actual = y.elements<float>().data();
      for (const float argument : x.elements<float>()) {
        const double error = error_in_ulps(*actual++, exact(argument));
        if (error > worst.first) worst = {error, argument};
      }
    };
    measure(tensor_of(DType::kF32, edge_values<float>()));
    const Tensor batch(DType::kF32, {16381});
    for (uint64_t bits = 0; bits < kPatterns; measure(batch)) {
      for (float& x : batch.elements<float>()) {
        x = std::bit_cast<float>(static_cast<uint32_t>(bits += stride));
      }
    }
    RecordProperty(std::string(to_string(op)), format("{} at {}", worst.first, worst.second));
    EXPECT_LE(worst.first, kBound) << format("{}({})", op, worst.second);
  }
}

TEST_P(Math, LibraryFunctionsAreRightOverTheWholeRange) {
  std::vector ops{Op::kRem, Op::kPow, Op::kAtan2};
  for (Op op = Op::kExp; op <= Op::kAtanh; op = static_cast<Op>(static_cast<int>(op) + 1)) {
    ops.push_back(op);
  }
  for (const Op op : ops) {
    for (const DType dtype : {DType::kF32, DType::kF64}) {
      const ir::Program program = program_of(op, dtype);
      const Tensors arguments = arguments_for(op, dtype);
      const Tensor actual = compile(program).run(arguments)[0];
      const Tensor expected = interpret(program, arguments)[0];
      // In double precision, the C library may be two units out itself.
      const double ulps = op == Op::kRem ? 0 : dtype == DType::kF32 ? 2 : 3;
      for (int64_t i = 0, failures = 0; i < actual.size() && failures < 4; ++i) {
        if (same_element(dtype, actual.at(i), expected.at(i), ulps)) continue;
        ADD_FAILURE() << format("{} {} of {} (and {}) is {}, not {}", dtype, op, arguments[0].at(i),
                                arguments.back().at(i), actual.at(i), expected.at(i));
        ++failures;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(VectorBits, Math, ::testing::Values(512, 256, 128));

}  // namespace
}  // namespace foothill::testing

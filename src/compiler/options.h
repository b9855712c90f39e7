#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace foothill {

enum class Precision : uint8_t {
  kModel,  // The model's own types.
  kBf16,   // Float32 matmuls may round their operands to bfloat16. Sums stay float32.
};

// Reads the name that users give, which is "bf16". Fails on any other.
Precision parse_precision(std::string_view name);

struct CompileOptions {
  // 0 takes FOOTHILL_THREADS, or else every core that the process may use.
  int threads = 0;
  // The widest vectors to use: 128, 256 or 512. 0 takes FOOTHILL_VECTOR_BITS, or else the CPU's.
  int vector_bits = 0;
  // GE's rule for sessions: a fed tensor replaces the declared type and shape of its input.
  // Otherwise a tensor that does not fit the declaration is an error.
  bool inputs_override_specs = false;
  // Folds constants and packs weights when compiling. A model that is compiled only to be
  // described turns this off.
  bool fold_weights = true;
  // Runs the reference interpreter on the unoptimised primitives. For tests and diagnosis.
  bool interpret = false;
  // The only option that may lower accuracy. The interpreter does not use it.
  Precision precision = Precision::kModel;
};

// Fills in what is 0, and fails on a value that is out of range.
CompileOptions with_defaults(CompileOptions options);

// Nothing if the variable is unset or empty.
std::optional<int> number_from_environment(const char* name);

}  // namespace foothill

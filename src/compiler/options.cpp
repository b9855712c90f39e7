#include "compiler/options.h"

#include <cstdlib>
#include <sstream>

#include "runtime/thread_pool.h"
#include "support/error.h"

namespace foothill {

std::optional<int> number_from_environment(const char* name) {
  const char* const text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  std::istringstream stream(text);
  int value = 0;
  char extra = 0;
  if (!(stream >> value) || stream >> extra) {
    fail(format("{} is {}, which is not a whole number", name, quote(text)),
         "set it to a number, or unset it");
  }
  return value;
}

Precision parse_precision(std::string_view name) {
  if (name != "bf16") {
    fail(format("the precision {} is not supported", quote(name)),
         "give \"bf16\", or leave it out to compute in the model's own types");
  }
  return Precision::kBf16;
}

CompileOptions with_defaults(CompileOptions options) {
  if (options.threads == 0) {
    options.threads = number_from_environment("FOOTHILL_THREADS").value_or(0);
  }
  if (options.threads == 0) options.threads = runtime::available_cores();
  if (options.threads < 0 || options.threads > runtime::kMostThreads) {
    fail(format("{} threads were asked for", options.threads),
         format("ask for 1 to {}, here or in FOOTHILL_THREADS", runtime::kMostThreads));
  }
  if (options.vector_bits == 0) {
    options.vector_bits = number_from_environment("FOOTHILL_VECTOR_BITS").value_or(0);
  }
  if (options.vector_bits == 0) options.vector_bits = 512;
  if (options.vector_bits != 128 && options.vector_bits != 256 && options.vector_bits != 512) {
    fail(format("vectors of {} bits were asked for", options.vector_bits),
         "set FOOTHILL_VECTOR_BITS to 128, 256 or 512, or unset it");
  }
  return options;
}

}  // namespace foothill

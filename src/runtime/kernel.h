// The interface between generated code and the runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace foothill::runtime {

// The part of a nest that one call computes: points of its outer loops in row-major order, or for
// a matmul, rows (counted across the batch) and panels.
struct WorkRange {
  int64_t begin;
  int64_t end;
  int64_t first_panel;
  int64_t end_panel;
};

// An index that was out of range, or a value that was not finite.
inline constexpr int64_t kNotFinite = -1;
struct Fault {
  int64_t lookup;  // The value of the nest that found it, or kNotFinite.
  int64_t index;
  int64_t size;
};

// Thrown from a run in which a `finite` primitive met NaN or infinity.
struct NotFinite {};

// Returns false after filling in `fault`. The range is never empty.
using KernelFunction = bool (*)(std::byte* const* buffers, const int64_t* parameters,
                                const WorkRange* range, Fault* fault);

struct Kernel {
  KernelFunction function = nullptr;
  std::shared_ptr<const void> code;  // Keeps it mapped.
};

}  // namespace foothill::runtime

// The threads of a run, as a routine sees them.
#pragma once

#include <cstdint>
#include <functional>

namespace foothill::ir {

// A routine's results must be the same however its work is cut up and whichever thread does it.
// A body may throw: the error of the earliest part is thrown again once all have ended.
class Workers {
 public:
  using Task = void (*)(const void* context, int64_t task, int thread);
  using Pool = void (*)(int threads, int64_t tasks, Task task, const void* context);

  Workers() = default;  // The caller alone.
  Workers(int threads, Pool pool) : threads_(threads), pool_(pool) {}

  int threads() const { return threads_; }

  void for_each(int64_t tasks, const std::function<void(int64_t task)>& body) const;
  // Cuts [0, count) into ranges that are worth a thread. `cost` is about how many elements one
  // item reads or writes.
  void for_ranges(int64_t count, int64_t cost,
                  const std::function<void(int64_t begin, int64_t end)>& body) const;

 private:
  int threads_ = 1;
  Pool pool_ = nullptr;
};

}  // namespace foothill::ir

// The process's worker threads.
#pragma once

#include <cstdint>

namespace foothill::runtime {

inline constexpr int kMostThreads = 256;

// The cores that this process may run on.
int available_cores();

using TaskFunction = void (*)(const void* context, int64_t task, int thread);
void run_tasks(int threads, int64_t tasks, TaskFunction function, const void* context);

// Calls `body(task, thread)` for each task, with `thread` below `threads`; the caller is thread 0.
// Each thread starts on a contiguous share, then helps the others. While the workers serve another
// caller, this one does all of its own tasks. `body` must not throw. Safe after a fork.
template <typename Body>
void parallel_for(int threads, int64_t tasks, const Body& body) {
  run_tasks(
      threads, tasks,
      [](const void* context, int64_t task, int thread) {
        (*static_cast<const Body*>(context))(task, thread);
      },
      &body);
}

}  // namespace foothill::runtime

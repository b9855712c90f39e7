// A lock that threads can wait on. Unlike a condition variable it is sound in a forked child, and a
// thread that waits does not hold off fork().
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "support/fork.h"

namespace foothill::api {

// Nothing stands for "for ever".
using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// A negative number of milliseconds gives no deadline.
Deadline deadline_in(int64_t milliseconds);

// Changes in the child of each fork, where every other thread has gone.
uint64_t fork_generation();

class Monitor {
 public:
  // Calls `change` under the lock, then wakes the threads that wait.
  template <typename Change>
  void update(const Change& change) {
    {
      const Lock lock(mutex_);
      change();
    }
    wake_all();
  }

  // Calls `is_ready` under the lock until it returns true. False if the deadline comes first.
  template <typename Condition>
  bool wait(const Condition& is_ready, Deadline deadline = {}) {
    while (true) {
      const uint32_t seen = version_.load();
      if (read(is_ready)) return true;
      if (!sleep(seen, deadline)) return false;
    }
  }

  template <typename Query>
  auto read(const Query& query) {
    const Lock lock(mutex_);
    return query();
  }

 private:
  void wake_all();
  bool sleep(uint32_t seen, Deadline deadline);

  std::mutex mutex_;
  std::atomic<uint32_t> version_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

}  // namespace foothill::api

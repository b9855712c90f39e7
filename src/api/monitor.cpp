#include "api/monitor.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace foothill::api {
namespace {

using std::chrono::steady_clock;

std::atomic<uint64_t> generation = 0;

[[maybe_unused]] const int kHandler = pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

Deadline deadline_in(int64_t milliseconds) {
  if (milliseconds < 0) return {};
  return steady_clock::now() + std::chrono::milliseconds(milliseconds);
}

uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

void Monitor::wake_all() {
  ++version_;
  if (sleepers_.load() != 0) syscall(SYS_futex, &version_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool Monitor::sleep(uint32_t seen, Deadline deadline) {
  timespec limit{};
  if (deadline) {
    const std::chrono::nanoseconds left = *deadline - steady_clock::now();
    if (left.count() <= 0) return false;
    limit = {left.count() / std::nano::den, left.count() % std::nano::den};
  }
  ++sleepers_;
  syscall(SYS_futex, &version_, FUTEX_WAIT_PRIVATE, seen, deadline ? &limit : nullptr);
  --sleepers_;
  return true;
}

}  // namespace foothill::api

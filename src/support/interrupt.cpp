#include "support/interrupt.h"

#include <cstdint>
#include <ctime>
#include <utility>

namespace foothill {
namespace {

constexpr int64_t kMillisecondsBetweenPolls = 50;

struct Polling {
  InterruptScope::Poll poll = nullptr;
  int64_t due = 0;  // 0 until the work first allows an interrupt.
};

thread_local constinit Polling polling;

// The precise clock takes several times as long to read.
int64_t coarse_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace

InterruptScope::InterruptScope(Poll poll) : outer_(std::exchange(polling, {poll}).poll) {}

InterruptScope::~InterruptScope() { polling.poll = outer_; }

void allow_interrupt() {
  Polling& state = polling;
  if (state.poll == nullptr) return;
  const int64_t now = coarse_milliseconds();
  if (now < state.due) return;
  if (std::exchange(state.due, now + kMillisecondsBetweenPolls) != 0) state.poll();
}

}  // namespace foothill

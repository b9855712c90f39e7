#include "atc/progress.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <iostream>
#include <mutex>
#include <utility>

#include "support/format.h"

namespace foothill::tool {
namespace {

void tick(const std::stop_token& stop, const std::string& activity) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kInterval(100);
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any wake;
  for (bool stopped = false; !stopped;) {
    stopped = stop.stop_requested();
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    std::cerr << format("\r{} ... {:.1f} s", activity, elapsed.count());
    wake.wait_for(lock, stop, kInterval, [] { return false; });
  }
  std::cerr << '\n';
}

}  // namespace

Progress::Progress(std::string activity) {
  if (isatty(STDERR_FILENO) != 0) ticker_ = std::jthread(tick, std::move(activity));
}

}  // namespace foothill::tool

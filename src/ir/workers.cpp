#include "ir/workers.h"

#include <algorithm>
#include <exception>
#include <vector>

namespace foothill::ir {

void Workers::for_each(int64_t tasks, const std::function<void(int64_t)>& body) const {
  if (threads_ == 1 || tasks <= 1) {
    for (int64_t task = 0; task < tasks; ++task) body(task);
    return;
  }
  std::vector<std::exception_ptr> errors(tasks);
  const auto guarded = [&](int64_t task) {
    try {
      body(task);
    } catch (...) {
      errors[task] = std::current_exception();
    }
  };
  const Task run = [](const void* context, int64_t task, int /*thread*/) {
    (*static_cast<decltype(&guarded)>(context))(task);
  };
  pool_(threads_, tasks, run, &guarded);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void Workers::for_ranges(int64_t count, int64_t cost,
                         const std::function<void(int64_t, int64_t)>& body) const {
  constexpr int64_t kLeastCost = int64_t{1} << 14;
  // Several each, so that a thread that is held up can be helped.
  constexpr int64_t kRangesPerThread = 4;
  if (count <= 0) return;
  const int64_t least_items = std::max<int64_t>(kLeastCost / std::max<int64_t>(cost, 1), 1);
  const int64_t ranges = std::min(count / least_items, threads_ * kRangesPerThread);
  if (threads_ == 1 || ranges <= 1) return body(0, count);
  for_each(ranges,
           [&](int64_t range) { body(count * range / ranges, count * (range + 1) / ranges); });
}

}  // namespace foothill::ir

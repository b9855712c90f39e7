// Lets a caller stop long work, as Python does on Ctrl-C.
#pragma once

namespace foothill {

// While this lives, long work on this thread calls `poll` about 20 times a second. What `poll`
// throws ends the work, and leaves models and sessions usable.
class InterruptScope {
 public:
  using Poll = void (*)();

  explicit InterruptScope(Poll poll);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  Poll outer_;
};

// Marks a place where work may stop. It takes a few nanoseconds. Hold no Lock or ForkGuard, as
// `poll` may wait for a thread that is forking.
void allow_interrupt();

}  // namespace foothill

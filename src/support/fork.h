// Locks that survive fork(). A fork waits until no thread is inside one, so the child never
// inherits a lock that is held by a thread that it does not have.
#pragma once

#include <mutex>

namespace foothill {

// Holds off fork() while it lives. Never call users' code under one: that code may be waiting for
// a lock (Python's, say) that the forking thread holds.
class ForkGuard {
 public:
  ForkGuard();
  ~ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
};

// Use this in place of std::lock_guard.
class Lock {
 public:
  explicit Lock(std::mutex& mutex) : lock_(mutex) {}

 private:
  ForkGuard guard_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace foothill

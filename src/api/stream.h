// Work that runs in the order given, on a thread of its own: what an aclrtStream stands for.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "api/monitor.h"

namespace foothill::api {

// All members may be called from several threads at once. A forked child can go on using a stream;
// tasks that were unfinished at the fork do not run there, and its next `synchronize` says so.
class Stream {
  class Queue;

 public:
  // A place in a stream's order. It may outlive the stream.
  class Position {
   public:
    // Waits for the tasks before this place. False if the deadline comes first. Fails in one of
    // those tasks, which would be waiting for itself.
    bool wait(Deadline deadline = {}) const;
    bool is_reached() const;

   private:
    friend class Stream;
    Position(std::shared_ptr<Queue> queue, uint64_t tasks);

    std::shared_ptr<Queue> queue_;
    uint64_t tasks_;
  };

  // The thread starts with the first task.
  Stream();
  // Does not wait: the tasks that are left still run.
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Returns at once, with the place just after the task. The task runs, and is destroyed, with no
  // lock held. If it throws, the first such exception is kept, and later tasks still run.
  Position enqueue(std::function<void()> task);

  // The place after every task so far.
  Position end() const;

  // Waits for every task so far, then throws the kept exception, if any, and forgets it. False if
  // the deadline comes first.
  bool synchronize(Deadline deadline = {});

 private:
  std::shared_ptr<Queue> queue_;
};

// The stream behind an aclrtStream. Null is the default stream of the calling thread's context.
// Fails on a handle that was destroyed or never made.
std::shared_ptr<Stream> stream_of(void* handle);

}  // namespace foothill::api

#include "api/stream.h"

#include <deque>
#include <exception>
#include <thread>
#include <utility>

#include "support/error.h"

namespace foothill::api {

class Stream::Queue : public std::enable_shared_from_this<Queue> {
 public:
  using Task = std::function<void()>;

  uint64_t push(Task task) {
    uint64_t position = 0;
    monitor_.update([&] {
      notice_fork();
      if (worker_ == std::thread::id()) start_worker();
      tasks_->push_back(std::move(task));
      position = ++submitted_;
    });
    return position;
  }

  uint64_t submitted() {
    return monitor_.read([&] { return submitted_; });
  }

  bool has_finished(uint64_t tasks) {
    return monitor_.read([&] {
      notice_fork();
      return finished_ >= tasks;
    });
  }

  bool wait(uint64_t tasks, Deadline deadline) {
    const auto is_over = [&] {
      notice_fork();
      if (finished_ >= tasks) return true;
      if (worker_ == std::this_thread::get_id()) {
        fail("a task of a stream waits for that same stream", "synchronise from another thread");
      }
      return false;
    };
    return monitor_.wait(is_over, deadline);
  }

  std::exception_ptr take_error() {
    return monitor_.read([&] { return std::exchange(error_, nullptr); });
  }

  void close() {
    monitor_.update([&] {
      notice_fork();
      closed_ = true;
    });
  }

 private:
  void start_worker() {
    std::thread worker([self = shared_from_this(), born = generation_] { self->work(born); });
    worker_ = worker.get_id();
    worker.detach();
  }

  // A task may fork, and its thread then finds that the queue has been taken from it.
  void work(uint64_t born) {
    while (Task task = next()) {
      std::exception_ptr error;
      try {
        task();
      } catch (...) {
        error = std::current_exception();
      }
      task = nullptr;
      if (born != fork_generation()) return;
      monitor_.update([&] {
        if (!error_) error_ = error;
        ++finished_;
      });
    }
  }

  // Empty once the stream has gone and nothing is left.
  Task next() {
    Task task;
    monitor_.wait([&] {
      if (tasks_->empty()) return closed_;
      task = std::move(tasks_->front());
      tasks_->pop_front();
      return true;
    });
    return task;
  }

  // Call under the monitor.
  void notice_fork() {
    if (generation_ == fork_generation()) return;
    generation_ = fork_generation();
    worker_ = {};
    if (finished_ == submitted_) return;
    // Leaked: their destructors may be users' code, and the parent runs those.
    [[maybe_unused]] const auto* abandoned = tasks_.release();
    tasks_ = std::make_unique<std::deque<Task>>();
    finished_ = submitted_;
    error_ = std::make_exception_ptr(
        Error(ErrorKind::kInvalid, {"the process forked while the stream had unfinished work, "
                                    "which does not run in the child",
                                    "synchronise the stream before forking"}));
  }

  Monitor monitor_;
  std::unique_ptr<std::deque<Task>> tasks_ = std::make_unique<std::deque<Task>>();
  uint64_t submitted_ = 0;
  uint64_t finished_ = 0;
  std::exception_ptr error_;
  bool closed_ = false;
  std::thread::id worker_;
  uint64_t generation_ = fork_generation();
};

Stream::Position::Position(std::shared_ptr<Queue> queue, uint64_t tasks)
    : queue_(std::move(queue)), tasks_(tasks) {}

bool Stream::Position::wait(Deadline deadline) const { return queue_->wait(tasks_, deadline); }

bool Stream::Position::is_reached() const { return queue_->has_finished(tasks_); }

Stream::Stream() : queue_(std::make_shared<Queue>()) {}

Stream::~Stream() { queue_->close(); }

Stream::Position Stream::enqueue(std::function<void()> task) {
  expect(task != nullptr, "a task is not empty");
  return {queue_, queue_->push(std::move(task))};
}

Stream::Position Stream::end() const { return {queue_, queue_->submitted()}; }

bool Stream::synchronize(Deadline deadline) {
  if (!end().wait(deadline)) return false;
  if (const std::exception_ptr error = queue_->take_error()) std::rethrow_exception(error);
  return true;
}

}  // namespace foothill::api

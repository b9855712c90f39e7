#include "runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace foothill::runtime {
namespace {

// Long enough to bridge the gap between two kernels or two runs; after it a worker uses no CPU.
constexpr auto kSpinTime = std::chrono::microseconds(200);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// Returns false if `done` stayed false for the whole spin.
template <typename Condition>
bool spin_until(Condition done) {
  constexpr int kPollsPerClockRead = 32;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int poll = 0; poll < kPollsPerClockRead; ++poll) {
      if (done()) return true;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

class Pool {
 public:
  bool try_run(int threads, int64_t tasks, TaskFunction function, const void* context) {
    if (in_use_.exchange(true, std::memory_order_acquire)) return false;
    threads = start_workers(threads);
    job_ = {function, context, threads};
    for (int thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store(tasks * thread / threads, std::memory_order_relaxed);
      shares_[thread].end = tasks * (thread + 1) / threads;
    }
    door_.store(kOpen, std::memory_order_release);
    for (int thread = 1; thread < threads; ++thread) {
      bells_[thread].rings.fetch_add(1);
      bells_[thread].rings.notify_one();
    }
    work(0);
    // A worker that wakes too late finds the door shut, and nobody waits for it.
    door_.fetch_and(~kOpen, std::memory_order_relaxed);
    const auto all_left = [&] { return door_.load(std::memory_order_acquire) == 0; };
    while (!spin_until(all_left)) std::this_thread::yield();
    in_use_.store(false, std::memory_order_release);
    return true;
  }

 private:
  static constexpr uint32_t kOpen = 1U << 31;

  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };
  struct alignas(64) Bell {
    std::atomic<uint32_t> rings;
  };
  struct Job {
    TaskFunction function;
    const void* context;
    int threads;
  };

  // Returns how many of the threads there are: the system may refuse some.
  int start_workers(int wanted) {
    if (started_ >= wanted) return wanted;
    // Signals are for the program's own threads.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      for (; started_ < wanted; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::system_error&) {
      wanted = started_;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return wanted;
  }

  void serve(int thread) {
    pthread_setname_np(pthread_self(), "foothill");
    std::atomic<uint32_t>& rings = bells_[thread].rings;
    for (uint32_t heard = 0;;) {
      if (!spin_until([&] { return rings.load(std::memory_order_relaxed) != heard; })) {
        rings.wait(heard);
      }
      heard = rings.load();
      if (!enter()) continue;
      if (thread < job_.threads) work(thread);
      door_.fetch_sub(1, std::memory_order_release);
    }
  }

  bool enter() {
    uint32_t door = door_.load(std::memory_order_relaxed);
    while ((door & kOpen) != 0) {
      if (door_.compare_exchange_weak(door, door + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }

  void work(int thread) {
    for (int offset = 0; offset < job_.threads; ++offset) {
      Share& share = shares_[(thread + offset) % job_.threads];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
        if (task < share.end) job_.function(job_.context, task, thread);
      }
    }
  }

  std::atomic<bool> in_use_;
  int started_ = 1;
  Job job_{};
  alignas(64) std::atomic<uint32_t> door_;  // kOpen, plus the number of workers inside.
  std::array<Share, kMostThreads> shares_;
  std::array<Bell, kMostThreads> bells_;
};

// It has no destructor to run at exit, and a forked child, which has no workers, starts afresh.
Pool pool;
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; });

}  // namespace

int available_cores() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof(cores), &cores) == 0;
  return std::clamp(known ? CPU_COUNT(&cores) : kMostThreads, 1, kMostThreads);
}

void run_tasks(int threads, int64_t tasks, TaskFunction function, const void* context) {
  threads = static_cast<int>(std::min<int64_t>({threads, tasks, kMostThreads}));
  if (threads > 1 && pool.try_run(threads, tasks, function, context)) return;
  for (int64_t task = 0; task < tasks; ++task) function(context, task, 0);
}

}  // namespace foothill::runtime

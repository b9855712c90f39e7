// Runs a plan.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "runtime/frame.h"
#include "runtime/plan.h"
#include "support/log.h"

namespace foothill::runtime {

class Executor {
 public:
  Executor(Plan plan, int threads) : plan_(std::move(plan)), threads_(threads) {}
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Thread-safe, and takes no lock. The inputs have the types that the program declares.
  Tensors run(std::span<const Tensor> inputs) const;

 private:
  std::unique_ptr<Frame> acquire_frame() const;
  void release_frame(std::unique_ptr<Frame> frame) const;

  const Plan plan_;
  const int threads_;
  const bool times_steps_ = is_logged(Topic::kSteps);
  mutable std::array<std::atomic<Frame*>, 64> idle_frames_{};
};

}  // namespace foothill::runtime

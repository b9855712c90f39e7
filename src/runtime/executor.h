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
  Executor(Plan plan, int threads);
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Thread-safe, and takes no lock. The inputs have the types that the program declares.
  Tensors run(std::span<const Tensor> inputs) const;
  // The same into the caller's tensors, one for each output, aligned and overlapping nothing.
  // Throws WrongOutput: before it writes anything, unless it is a size that depends on data.
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const;

 private:
  class Run;

  std::unique_ptr<Frame> acquire_frame() const;
  void release_frame(std::unique_ptr<Frame> frame) const;

  const Plan plan_;
  const int threads_;
  int input_symbols_ = 0;                  // How many symbols the inputs give values to.
  std::vector<int32_t> output_of_buffer_;  // The first output that each buffer is, or -1.
  const bool times_steps_ = is_logged(Topic::kSteps);
  mutable std::array<std::atomic<Frame*>, 64> idle_frames_{};
};

}  // namespace foothill::runtime

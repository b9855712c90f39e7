#include "runtime/launch.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "ir/binding.h"
#include "runtime/thread_pool.h"
#include "support/interrupt.h"

namespace foothill::runtime {
namespace {

// In vector instructions: a few microseconds, which is what it takes to bring in a worker.
constexpr double kWorkForOneThread = 12000;
constexpr int64_t kTasksPerThread = 4;
// About a tenth of a second. A longer step is cut into pieces, and can stop between them.
constexpr double kUninterruptedWork = 4e8;
// A chain's block should stay in the first-level cache, and a matmul's rows in the second.
constexpr int64_t kChainBlockBytes = int64_t{32} << 10;
constexpr int64_t kMatMulBlockBytes = int64_t{384} << 10;
constexpr int64_t kFewestMatMulRows = 96;
constexpr int64_t kLeftBytesPerStep = 4;
constexpr int64_t kCacheLine = 64;

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
int64_t round_up(int64_t a, int64_t multiple) { return divide_up(a, multiple) * multiple; }

class Launch {
 public:
  Launch(const Plan& plan, const KernelStep& step, Frame& frame)
      : plan_(plan), step_(step), frame_(frame), rows_(size(step.rows)) {}

  std::optional<Error> run(int most_threads) {
    if (rows_ == 0) return std::nullopt;
    const double work = bind_calls();
    threads_ = static_cast<int>(std::clamp<double>(work / kWorkForOneThread, 1, most_threads));
    pieces_ = 1 + static_cast<int64_t>(std::min<double>(work / kUninterruptedWork, rows_));
    if (step_.calls.size() > 1) {
      run_chain();
    } else if (step_.calls[0].panels) {
      run_matmul();
    } else {
      run_single();
    }
    if (!failed_.load(std::memory_order_relaxed)) return std::nullopt;
    if (interruption_) std::rethrow_exception(interruption_);
    if (fault_.lookup == kNotFinite) throw NotFinite();
    const int32_t origin = step_.calls[failed_call_].lookup_origins.at(fault_.lookup);
    return Error(ErrorKind::kInvalid, ir::index_out_of_range(fault_.index, fault_.size),
                 plan_.origins[origin]);
  }

 private:
  int64_t size(const Expr& e) const { return evaluate(e, frame_.symbols); }

  double bind_calls() {
    frame_.calls.clear();
    frame_.arguments.clear();
    frame_.parameters.clear();
    double work = 0;
    for (const KernelCall& call : step_.calls) {
      frame_.calls.push_back({frame_.arguments.size(), frame_.parameters.size(), size(call.units),
                              call.panels ? size(call.panels->count) : 1});
      for (const BufferId id : call.buffers) frame_.arguments.push_back(frame_.addresses[id]);
      for (const Expr& parameter : call.parameters) frame_.parameters.push_back(size(parameter));
      work += static_cast<double>(size(call.points)) * call.cost;
    }
    return work;
  }

  // Only the caller's own thread can be interrupted. The others then skip their tasks.
  void poll() {
    try {
      if (!failed_.load(std::memory_order_relaxed)) allow_interrupt();
    } catch (...) {
      interruption_ = std::current_exception();
      failed_ = true;
    }
  }

  void invoke(size_t position, const std::vector<std::byte*>& arguments, const WorkRange& range) {
    if (pieces_ > 1) poll();
    if (range.begin >= range.end || range.first_panel >= range.end_panel ||
        failed_.load(std::memory_order_relaxed)) {
      return;
    }
    const BoundCall& call = frame_.calls[position];
    Fault fault{};
    const bool succeeded = plan_.kernels[step_.calls[position].kernel].function(
        arguments.data() + call.first_argument, frame_.parameters.data() + call.first_parameter,
        &range, &fault);
    if (!succeeded && !failed_.exchange(true)) {
      fault_ = fault;
      failed_call_ = position;
    }
  }

  // The rows of a block when the step is cut into about `blocks`.
  int64_t block_rows(int64_t blocks) const {
    return round_up(divide_up(rows_, blocks), size(step_.row_multiple));
  }

  int64_t wanted_tasks() const { return threads_ == 1 ? 1 : threads_ * kTasksPerThread; }

  void run_single() {
    if (threads_ == 1 && pieces_ == 1) return invoke(0, frame_.arguments, {0, rows_, 0, 1});
    const int64_t block = block_rows(std::max(wanted_tasks(), pieces_));
    parallel_for(threads_, divide_up(rows_, block), [&](int64_t task, int) {
      invoke(0, frame_.arguments, {task * block, std::min(rows_, (task + 1) * block), 0, 1});
    });
  }

  // Threads should not read what another has just written, nor all read the same thing. So many
  // rows are shared out by row, as the steps before and after are, and few rows by panel.
  void run_matmul() {
    const int64_t panels = frame_.calls[0].panels;
    if (panels == 0) return;
    const Panels& shape = *step_.calls[0].panels;
    const int64_t depth = size(shape.depth);
    const int64_t row_bytes = std::max<int64_t>(depth * kLeftBytesPerStep, 1);
    const int64_t cached_rows = std::max(kMatMulBlockBytes / row_bytes, kFewestMatMulRows);
    const int64_t batch_rows = size(shape.batch_rows);
    const int64_t batches = rows_ / batch_rows;
    if (batches > 1 && batch_rows <= cached_rows &&
        (batches >= wanted_tasks() || batches % threads_ == 0)) {
      // Whole batches take their panels in the order in which the kernel prefetches them.
      const int64_t block = divide_up(batches, std::max(2 * wanted_tasks(), pieces_)) * batch_rows;
      return parallel_for(threads_, divide_up(rows_, block), [&](int64_t task, int) {
        invoke(0, frame_.arguments, {task * block, std::min(rows_, (task + 1) * block), 0, panels});
      });
    }
    int64_t blocks = divide_up(rows_, cached_rows);
    const int64_t columns = size(shape.columns);
    if (rows_ * (depth + columns) >= depth * columns) {
      blocks = round_up(blocks, threads_);
    } else if ((blocks * panels) % threads_ != 0) {
      blocks = std::max(blocks, divide_up(wanted_tasks(), panels));
    }
    const int64_t block = block_rows(blocks);
    parallel_for(threads_, divide_up(rows_, block) * panels, [&](int64_t task, int) {
      const int64_t begin = task / panels * block;
      const int64_t panel = task % panels;
      invoke(0, frame_.arguments, {begin, std::min(rows_, begin + block), panel, panel + 1});
    });
  }

  // Returns the scratch memory that one thread needs.
  size_t place_row_blocks(int64_t block) {
    frame_.row_blocks.clear();
    size_t bytes = 0;
    for (const BufferId id : step_.row_blocks) {
      const int64_t row_bytes = size(plan_.buffers[id].bytes);
      size_t argument = 0;
      for (const KernelCall& call : step_.calls) {
        for (const BufferId used : call.buffers) {
          if (used == id) frame_.row_blocks.push_back({argument, bytes, row_bytes});
          ++argument;
        }
      }
      bytes += round_up(row_bytes * block, kCacheLine);
    }
    return bytes;
  }

  void run_chain() {
    const int64_t row_bytes = std::max<int64_t>(size(step_.row_bytes), 1);
    const int64_t cached_rows = std::max<int64_t>(kChainBlockBytes / row_bytes, 1);
    const int64_t block =
        std::min(rows_, block_rows(std::max(wanted_tasks(), divide_up(rows_, cached_rows))));
    const size_t scratch_bytes = place_row_blocks(block);
    frame_.threads.resize(std::max<size_t>(frame_.threads.size(), threads_));
    for (int thread = 0; thread < threads_; ++thread) {
      frame_.threads[thread].scratch.reserve(scratch_bytes);
      frame_.threads[thread].arguments = frame_.arguments;
    }
    parallel_for(threads_, divide_up(rows_, block), [&](int64_t task, int thread) {
      ThreadMemory& memory = frame_.threads[thread];
      const int64_t begin = task * block;
      const int64_t end = std::min(rows_, begin + block);
      // Kernels address whole tensors, so they are given where row 0 would be.
      const auto scratch = reinterpret_cast<uintptr_t>(memory.scratch.reserve(scratch_bytes));
      for (const RowBlock& buffer : frame_.row_blocks) {
        memory.arguments[buffer.argument] =
            std::bit_cast<std::byte*>(scratch + buffer.offset - begin * buffer.row_bytes);
      }
      for (size_t position = 0; position < frame_.calls.size(); ++position) {
        const BoundCall& call = frame_.calls[position];
        invoke(position, memory.arguments, {begin * call.units, end * call.units, 0, call.panels});
      }
    });
  }

  const Plan& plan_;
  const KernelStep& step_;
  Frame& frame_;
  const int64_t rows_;
  int threads_ = 1;
  int64_t pieces_ = 1;
  std::exception_ptr interruption_;
  std::atomic<bool> failed_ = false;
  Fault fault_{};
  size_t failed_call_ = 0;
};

}  // namespace

std::optional<Error> launch(const Plan& plan, const KernelStep& step, Frame& frame, int threads) {
  return Launch(plan, step, frame).run(threads);
}

}  // namespace foothill::runtime

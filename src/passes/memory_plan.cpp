#include "passes/memory_plan.h"

#include <algorithm>
#include <cmath>

namespace foothill::passes {
namespace {

using runtime::BufferId;
using runtime::Home;

std::vector<size_t> find_last_uses(const runtime::Plan& plan) {
  std::vector<size_t> last_use(plan.buffers.size());
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const runtime::Step& step = plan.steps[i];
    for (const BufferId id : step.first_written) last_use[id] = i;
    if (const auto* host = std::get_if<runtime::HostStep>(&step.work)) {
      for (const runtime::Operand& operand : host->operands) last_use[operand.buffer] = i;
      continue;
    }
    for (const runtime::KernelCall& call : std::get<runtime::KernelStep>(step.work).calls) {
      for (const BufferId id : call.buffers) last_use[id] = i;
    }
  }
  for (const runtime::Operand& output : plan.outputs) last_use[output.buffer] = plan.steps.size();
  return last_use;
}

// A slot grows to the largest buffer that it is given, so any choice is valid. A good one pairs
// buffers of similar size, which for symbolic sizes has to be a guess.
class Slots {
 public:
  explicit Slots(size_t symbol_count) : typical_symbols_(symbol_count, kTypicalSize) {}

  int32_t acquire(const Expr& bytes) {
    const double size = std::log2(typical_size(bytes));
    // Among equals, the one freed last is the likeliest to be in the cache.
    const auto best = std::min_element(free_.rbegin(), free_.rend(), [&](int32_t a, int32_t b) {
      return std::fabs(log_sizes_[a] - size) < std::fabs(log_sizes_[b] - size);
    });
    if (best == free_.rend() || std::fabs(log_sizes_[*best] - size) > kFarthestLogSize) {
      log_sizes_.push_back(size);
      return static_cast<int32_t>(log_sizes_.size() - 1);
    }
    const int32_t slot = *best;
    free_.erase(std::next(best).base());
    log_sizes_[slot] = std::max(log_sizes_[slot], size);
    return slot;
  }

  void release(int32_t slot) {
    if (free_.size() == kMostCandidates) free_.erase(free_.begin());
    free_.push_back(slot);
  }

  size_t count() const { return log_sizes_.size(); }

 private:
  static constexpr int64_t kTypicalSize = 32;
  // A small buffer in a large slot would keep a large buffer out of it.
  static constexpr double kFarthestLogSize = 5;
  static constexpr size_t kMostCandidates = 256;

  double typical_size(const Expr& bytes) const {
    double total = static_cast<double>(bytes.offset());
    for (const Term& term : bytes.terms()) {
      auto value = static_cast<double>(term.coefficient);
      for (const Atom& factor : term.factors) {
        value *= static_cast<double>(evaluate(Expr(factor), typical_symbols_));
      }
      total += value;
    }
    return std::max(total, 1.0);
  }

  Ints typical_symbols_;
  std::vector<double> log_sizes_;
  std::vector<int32_t> free_;
};

}  // namespace

void plan_memory(runtime::Plan& plan) {
  const std::vector<size_t> last_use = find_last_uses(plan);
  for (BufferId id = 0; id < std::ssize(last_use); ++id) {
    if (last_use[id] < plan.steps.size()) plan.steps[last_use[id]].last_read.push_back(id);
  }
  Slots slots(plan.symbol_count);
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    runtime::Step& step = plan.steps[i];
    auto* kernels = std::get_if<runtime::KernelStep>(&step.work);
    for (const BufferId id : step.first_written) {
      runtime::Buffer& buffer = plan.buffers[id];
      if (buffer.home != Home::kSlot) continue;
      if (kernels->calls.size() > 1 && last_use[id] == i) {
        buffer.home = Home::kRowBlock;
        buffer.bytes = *exact_div(buffer.bytes, kernels->rows);
        kernels->row_blocks.push_back(id);
      } else {
        buffer.slot = slots.acquire(buffer.bytes);
      }
    }
    for (const BufferId id : step.last_read) {
      if (plan.buffers[id].home == Home::kSlot) slots.release(plan.buffers[id].slot);
    }
  }
  plan.slot_count = slots.count();
}

}  // namespace foothill::passes

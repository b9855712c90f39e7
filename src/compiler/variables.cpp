#include "compiler/variables.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "compiler/signature.h"
#include "support/error.h"
#include "support/fork.h"

namespace foothill {
namespace {

using graph::StateUse;

// For a Variable that has not been assigned. Nothing depends on its elements.
Tensor placeholder(const graph::TensorSpec& spec) {
  Ints shape = spec.dims ? spec.sizes() : Ints();
  std::ranges::replace(shape, graph::kUnknownSize, 0);
  Tensor zeros(spec.dtype, std::move(shape));
  std::memset(zeros.data(), 0, zeros.byte_size());
  return zeros;
}

void check_fits(const StateUse& use, const Tensor& value, std::string_view verb) {
  if (!contradicts(use.spec, value)) return;
  fail(format("the variable {} is declared as {}, but {} {}", quote(use.name), use.spec, verb,
              value),
       "declare it alike in every graph, with -1 for a size that changes");
}

// True if the run gave it a value.
bool is_assigned(const StateUse& use, const Tensors& results) {
  const std::optional<size_t> flag = use.is_assigned.output;
  return !flag || results[*flag].at(0).as_bool();
}

}  // namespace

// Not a Lock, which would hold off fork for a whole run. It holds the number of its process, so a
// child can tell that the thread that had the turn is gone.
class Variables::Turn {
 public:
  explicit Turn(std::atomic<int>& holder) : holder_(holder) {
    const int process = getpid();
    while (holder_.exchange(process, std::memory_order_acquire) == process) holder_.wait(process);
  }
  ~Turn() {
    holder_.store(0, std::memory_order_release);
    holder_.notify_one();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::atomic<int>& holder_;
};

NamedTensors Variables::values(const std::vector<std::string>& names) const {
  NamedTensors found;
  {
    const Lock lock(mutex_);
    for (const std::string& name : names) {
      const auto entry = stored_.find(name);
      if (entry == stored_.end()) {
        fail(format("the session has no variable {} that has a value", quote(name)),
             "use the name of a Variable node, after running a graph that assigns it");
      }
      found[name] = entry->second.back();
    }
    if (names.empty()) {
      for (const auto& [name, values] : stored_) found[name] = values.back();
    }
  }
  for (auto& [name, value] : found) value = value.clone();
  return found;
}

void Variables::set_save_callback(SaveCallback callback) {
  // The old one may run users' code as it dies, so it outlives the lock.
  auto other = std::make_shared<const SaveCallback>(std::move(callback));
  const Lock lock(mutex_);
  save_callback_.swap(other);
}

std::shared_ptr<const SaveCallback> Variables::save_callback() const {
  const Lock lock(mutex_);
  if (!save_callback_) {
    fail("the graph has a Save node, but the session has no callback for it",
         "call RegisterCallBackFunc(\"Save\", ...), or in Python register_save_callback");
  }
  return save_callback_;
}

Tensor Variables::find(const StateUse& use) {
  if (const auto entry = stored_.find(use.name); entry != stored_.end()) {
    const auto found = std::ranges::find(entry->second, use.spec.dtype, &Tensor::dtype);
    if (found != entry->second.end()) return *found;
  }
  if (use.initial.present()) {
    check_fits(use, use.initial, "its attribute value is");
    store(use.name, use.initial.clone());
  }
  return use.initial;
}

void Variables::store(const std::string& name, const Tensor& value) {
  Tensors& values = stored_[name];
  std::erase_if(values, [&](const Tensor& old) { return old.dtype() == value.dtype(); });
  values.push_back(value);
}

Tensors Variables::with_state(const graph::PureGraph& pure, std::span<const Tensor> inputs) {
  Tensors held;
  {
    const Lock lock(mutex_);
    for (const StateUse& use : pure.state) held.push_back(use.is_input ? Tensor() : find(use));
  }
  Tensors fed(inputs.begin(), inputs.end());
  fed.resize(pure.graph.inputs.size());
  for (size_t i = 0; i < held.size(); ++i) {
    const StateUse& use = pure.state[i];
    if (use.is_input) continue;
    const bool has_value = held[i].present();
    if (has_value) check_fits(use, held[i], "holds");
    if (use.value.input) fed[*use.value.input] = has_value ? held[i] : placeholder(use.spec);
    if (use.is_assigned.input && !has_value) {
      fed[*use.is_assigned.input] = Tensor::full(DType::kBool, {}, false);
    }
  }
  return fed;
}

Tensors Variables::update(const graph::PureGraph& pure, size_t kept, std::span<const Tensor> inputs,
                          const Run& run, const Deliver& deliver) {
  std::optional<Turn> turn;
  if (std::ranges::any_of(pure.state,
                          [](auto& use) { return use.value.output && !use.is_input; })) {
    turn.emplace(updating_process_);
  }
  Tensors results = run(with_state(pure, inputs));

  std::vector<std::pair<const std::string*, Tensor>> assigned;
  std::vector<std::pair<Tensor, Tensor>> written_back;
  for (const StateUse& use : pure.state) {
    if (!use.value.output || !is_assigned(use, results)) continue;
    const Tensor& result = results[*use.value.output];
    if (!use.is_input) {
      check_fits(use, result, "is given");
      assigned.emplace_back(&use.name, result);
      continue;
    }
    const Tensor& target = inputs[use.value.input.value_or(0)];
    if (target.dtype() != result.dtype() || target.shape() != result.shape()) {
      fail(format("the input {} is {}, but is updated to {}", quote(use.name), target, result),
           "keep its type and shape");
    }
    written_back.emplace_back(result, target);
  }
  results.resize(kept);
  if (deliver) deliver(results);
  for (const auto& [from, to] : written_back) std::copy_n(from.data(), from.byte_size(), to.data());
  const Lock lock(mutex_);
  for (const auto& [name, value] : assigned) store(*name, value);
  return results;
}

Tensors Variables::run(const graph::PureGraph& pure, size_t user_outputs, uint32_t graph_id,
                       std::span<const Tensor> inputs, const Run& run, const Deliver& deliver) {
  const std::shared_ptr<const SaveCallback> callback = pure.saved ? save_callback() : nullptr;
  const size_t kept = user_outputs + (pure.saved ? pure.saved->size() : 0);
  Tensors results = update(pure, kept, inputs, run, deliver);
  if (pure.saved) {
    NamedTensors saved;
    for (size_t i = 0; i < pure.saved->size(); ++i)
      saved[(*pure.saved)[i]] = results[user_outputs + i];
    (*callback)(graph_id, saved);
  }
  return results;
}

}  // namespace foothill

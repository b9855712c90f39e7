#include "api/ge/spare_outputs.h"

#include <atomic>

namespace foothill::api {
namespace {

constexpr size_t kMostBytes = size_t{64} << 10;
// Supplied outputs are checked against each other for overlap, pair by pair.
constexpr size_t kMostOutputs = 16;

}  // namespace

std::unique_ptr<SpareOutputs> SpareOutputs::make(const std::vector<graph::TensorSpec>& specs) {
  if (specs.empty() || specs.size() > kMostOutputs) return nullptr;
  auto spare = std::make_unique<SpareOutputs>();
  size_t bytes = 0;
  for (const graph::TensorSpec& spec : specs) {
    if (!has_fixed_sizes(spec)) return nullptr;
    const Tensor& shape = spare->shapes_.emplace_back(spec.dtype, spec.sizes(), nullptr);
    bytes += shape.byte_size();
    if (bytes > kMostBytes) return nullptr;
    spare->descs_.push_back(desc_of(shape));
  }
  return spare;
}

const SpareOutputs::Set& SpareOutputs::next() {
  for (const Set& set : sets_) {
    if (!is_free(set)) continue;
    // Another thread may have been the last to read the bytes.
    std::atomic_thread_fence(std::memory_order_acquire);
    return set;
  }
  replaced_last_ = 1 - replaced_last_;
  return sets_[replaced_last_] = allocate();
}

// The client may also have changed a tensor, or taken its bytes, before it let go.
bool SpareOutputs::is_free(const Set& set) const {
  for (size_t i = 0; i < set.handles.size(); ++i) {
    const auto& state = Access::state(set.handles[i]);
    const Bytes& bytes = set.targets[i].storage();
    if (state.use_count() != 1) return false;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (bytes.use_count() != 2 || state->buffer.data != bytes ||
        state->buffer.size != set.targets[i].byte_size() ||
        Access::state(state->desc) != Access::state(descs_[i])) {
      return false;
    }
  }
  return !set.handles.empty();
}

SpareOutputs::Set SpareOutputs::allocate() const {
  Set set;
  for (size_t i = 0; i < shapes_.size(); ++i) {
    share_bytes(set.targets.emplace_back(shapes_[i].dtype(), shapes_[i].shape()),
                set.handles.emplace_back(descs_[i]));
  }
  return set;
}

}  // namespace foothill::api

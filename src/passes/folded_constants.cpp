#include "passes/folded_constants.h"

#include "support/fork.h"
#include "support/pages.h"

namespace foothill::passes {

std::vector<Digest> FoldedConstants::keys_of(const ir::Program& program,
                                             const std::vector<bool>& constant) {
  const Lock lock(mutex_);
  std::erase_if(weights_, [](const auto& entry) { return entry.second.memory.expired(); });
  std::erase_if(values_, [](const auto& entry) { return entry.second.expired(); });
  std::vector<Digest> keys(program.size());
  for (ir::NodeId id = 0; id < program.size(); ++id) {
    if (!constant[id]) continue;
    const ir::Node& node = program[id];
    std::string text = format("{} {} {} {}", node.type, node.op, node.ints, node.exprs);
    for (const ir::NodeId operand : node.operands) text += to_string(keys[operand]);
    if (node.value.present()) text += identify(node.value);
    keys[id] = digest_of(text);
  }
  return keys;
}

// Large weights are known by their memory, so that they need not be read. An address alone would
// not do, because freed memory comes back with other contents.
std::string FoldedConstants::identify(const Tensor& tensor) {
  if (tensor.byte_size() < kLargeWeightBytes) {
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size());
    return format(" = {}", digest_of(bytes));
  }
  Weights& known = weights_[tensor.data()];
  if (known.memory.expired()) known = {tensor.storage(), ++last_serial_};
  return format(" #{}", known.serial);
}

Bytes FoldedConstants::find(const Digest& key) {
  const Lock lock(mutex_);
  const auto found = values_.find(key);
  return found != values_.end() ? found->second.lock() : nullptr;
}

void FoldedConstants::insert(const Digest& key, const Bytes& value) {
  const Lock lock(mutex_);
  values_[key] = value;
}

}  // namespace foothill::passes

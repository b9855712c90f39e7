#include "compiler/kernel_cache.h"

#include <list>
#include <unordered_map>

#include "codegen/cpu/jit.h"
#include "support/fork.h"
#include "support/format.h"

namespace foothill {
namespace {

class KernelCache {
 public:
  runtime::Kernel find(const std::string& key) {
    const Lock lock(mutex_);
    const auto found = positions_.find(key);
    if (found == positions_.end()) return {};
    recent_.splice(recent_.begin(), recent_, found->second);
    return found->second->second;
  }

  void insert(const std::string& key, const runtime::Kernel& kernel) {
    const Lock lock(mutex_);
    if (positions_.contains(key)) return;
    recent_.emplace_front(key, kernel);
    positions_.emplace(recent_.front().first, recent_.begin());
    if (recent_.size() <= kCapacity) return;
    positions_.erase(recent_.back().first);
    recent_.pop_back();
  }

 private:
  static constexpr size_t kCapacity = 2048;
  using Entries = std::list<std::pair<std::string, runtime::Kernel>>;

  std::mutex mutex_;
  Entries recent_;
  std::unordered_map<std::string_view, Entries::iterator> positions_;
};

// Never destroyed: another thread may still be running a kernel when the process exits.
KernelCache* const cache = new KernelCache;

}  // namespace

std::vector<runtime::Kernel> get_kernels(const std::vector<loops::Nest>& nests,
                                         const codegen::Target& target, int threads) {
  std::vector<std::string> keys;
  std::vector<runtime::Kernel> kernels;
  std::vector<const loops::Nest*> missing;
  for (const loops::Nest& nest : nests) {
    keys.push_back(format("{} bits\n{}", target.unit.bits, nest));
    kernels.push_back(cache->find(keys.back()));
    if (kernels.back().function == nullptr) missing.push_back(&nest);
  }
  const std::vector<runtime::Kernel> compiled = codegen::compile_nests(missing, target, threads);
  for (size_t i = 0; i < missing.size(); ++i) {
    const size_t position = missing[i] - nests.data();
    kernels[position] = compiled[i];
    cache->insert(keys[position], compiled[i]);
  }
  return kernels;
}

}  // namespace foothill

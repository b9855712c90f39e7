#include "compiler/kernel_cache.h"

#include <list>
#include <map>

#include "codegen/cpu/jit.h"
#include "compiler/build_id.h"
#include "support/fork.h"
#include "support/format.h"
#include "support/interrupt.h"
#include "support/log.h"

namespace foothill {
namespace {

class KernelCache {
 public:
  runtime::Kernel find(const Digest& key) {
    const Lock lock(mutex_);
    const auto found = positions_.find(key);
    if (found == positions_.end()) return {};
    recent_.splice(recent_.begin(), recent_, found->second);
    return found->second->second;
  }

  void insert(const Digest& key, const runtime::Kernel& kernel) {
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
  using Entries = std::list<std::pair<Digest, runtime::Kernel>>;

  std::mutex mutex_;
  Entries recent_;
  std::map<Digest, Entries::iterator> positions_;
};

// Never destroyed: another thread may still be running a kernel when the process exits.
KernelCache* const cache = new KernelCache;

// A file is this, and then the object. It covers the key, so that a renamed file is refused too.
std::string checksum_of(const Digest& key, std::string_view object) {
  return to_string(digest_of(format("{}{}", key, object)));
}

runtime::Kernel read_kernel(CacheFolder& disk, const Digest& key) {
  constexpr size_t kChecksumSize = 32;
  constexpr size_t kLargestFile = size_t{64} << 20;
  const CacheFolder::File file = disk.find(key);
  if (file.size <= kChecksumSize || file.size > kLargestFile) return {};
  std::string contents(file.size, '\0');
  if (!file.descriptor.read_at(0, std::as_writable_bytes(std::span(contents)))) return {};
  const std::string_view object = std::string_view(contents).substr(kChecksumSize);
  if (!contents.starts_with(checksum_of(key, object))) return {};
  return codegen::load_kernel(object);
}

void write_kernel(CacheFolder& disk, const Digest& key, const std::string& object) {
  const std::string contents = checksum_of(key, object) + object;
  disk.store(key, std::as_bytes(std::span(contents)));
}

}  // namespace

std::vector<runtime::Kernel> get_kernels(const std::vector<loops::Nest>& nests,
                                         const codegen::Target& target, CacheFolder& disk,
                                         int threads) {
  // Only the code generator can show the assembly.
  const bool uses_disk = !build_id().empty() && !is_logged(Topic::kAssembly);
  const std::string setting = format("{} {} {} {} {}", build_id(), target.cpu, target.tuning,
                                     target.features, target.unit.bits);
  std::vector<Digest> keys;
  std::vector<runtime::Kernel> kernels;
  std::vector<const loops::Nest*> missing;
  for (const loops::Nest& nest : nests) {
    allow_interrupt();
    const Digest& key = keys.emplace_back(digest_of(format("{}\n{}", setting, nest)));
    runtime::Kernel& kernel = kernels.emplace_back(cache->find(key));
    if (kernel.function == nullptr && uses_disk) kernel = read_kernel(disk, key);
    if (kernel.function == nullptr) missing.push_back(&nest);
  }
  const std::vector<std::string> objects = codegen::compile_nests(missing, target, threads);
  for (size_t i = 0; i < missing.size(); ++i) {
    const size_t position = missing[i] - nests.data();
    kernels[position] = codegen::load_kernel(objects[i]);
    if (uses_disk) write_kernel(disk, keys[position], objects[i]);
  }
  for (size_t i = 0; i < nests.size(); ++i) cache->insert(keys[i], kernels[i]);
  if (!missing.empty()) {
    log(Topic::kTime, [&] { return format("{} kernels were not in the cache", missing.size()); });
  }
  return kernels;
}

}  // namespace foothill

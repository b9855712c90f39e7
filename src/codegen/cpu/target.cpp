#include "codegen/cpu/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <set>

#include "support/format.h"

namespace foothill::codegen {

Target host_target(int widest_bits) {
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const auto has_all = [&](std::initializer_list<const char*> names) {
    return std::ranges::all_of(names, [&](const char* name) { return features.lookup(name); });
  };
  const int host_bits = has_all({"avx512f", "avx512bw", "avx512dq", "avx512vl"}) ? 512
                        : has_all({"avx2", "fma", "f16c", "bmi2"})               ? 256
                                                                                 : 128;
  const int bits = std::min(host_bits, widest_bits);
  const std::string host = llvm::sys::getHostCPUName().str();
  loops::VectorUnit unit{bits, bits == 512 || has_all({"neon"}) ? 32 : 16};
  unit.has_short_dot = has_all({"sse2"});
  if (bits < host_bits) return {bits == 256 ? "x86-64-v3" : "x86-64-v2", host, "", unit};

  unit.has_byte_dot = bits >= 256 && has_all({bits == 512 ? "avx512vnni" : "avxvnni"});
  unit.has_bf16_dot = bits == 512 && has_all({"avx512bf16"});

  // Features that are off go last, because turning one on also turns on those that it implies.
  std::set<std::string> flags;
  for (const auto& feature : features) {
    flags.insert((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  return {host, host, join(flags, ","), unit};
}

}  // namespace foothill::codegen

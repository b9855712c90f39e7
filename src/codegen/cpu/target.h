// The processor that code is generated for: this one, or a narrower relative of it.
#pragma once

#include <string>

#include "loops/tile.h"

namespace foothill::codegen {

struct Target {
  std::string cpu;
  std::string tuning;
  std::string features;
  loops::VectorUnit unit;

  // With AVX-512, masked loads and stores are as quick as plain ones.
  bool has_mask_registers() const { return unit.bits == 512; }
};

// Uses vectors of at most `widest_bits`.
Target host_target(int widest_bits);

}  // namespace foothill::codegen

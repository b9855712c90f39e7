// Small unsigned codes, packed into a stream of bits along one axis.
#pragma once

#include <cstdint>

#include "ir/ops.h"

namespace foothill::nn {

// Each `group` codes are the digits of one number, lowest first. The numbers take as few bits as
// they can, lowest first, and may straddle words. Each row starts a new word.
class Packing {
 public:
  Packing(int64_t radix, int64_t group);
  static Packing of_bits(int64_t bits);

  int64_t radix() const { return radix_; }
  int64_t group() const { return group_; }
  int64_t group_bits() const { return group_bits_; }
  // How many words of type `word` hold `count` codes.
  Expr words_for(const Expr& count, DType word) const;

 private:
  int64_t radix_;
  int64_t group_;
  int64_t group_bits_ = 0;
};

// Codes are uint8, and words uint8 or uint32.
ir::Value pack(ir::Value codes, int64_t axis, const Packing& packing, DType word);
ir::Value unpack(ir::Value words, int64_t axis, const Packing& packing, const Expr& count);

}  // namespace foothill::nn

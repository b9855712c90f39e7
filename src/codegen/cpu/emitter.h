// LLVM's IRBuilder, with structured control flow and the idioms that all kernels use.
//
// No optimisation passes run over what is emitted, so it has to be good as written: vectors are
// explicit, loops carry their values in registers, and invariants are hoisted by hand.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include <map>
#include <optional>
#include <vector>

#include "codegen/cpu/target.h"
#include "support/scalar.h"

namespace foothill::codegen {

// A scalar or a vector. In a register a bool is an i1, and a half type is its 16 bits.
using Reg = llvm::Value*;
using Regs = std::vector<Reg>;

class Emitter : public llvm::IRBuilder<> {
 public:
  // Starts the body of a function of type runtime::KernelFunction.
  Emitter(llvm::Module& module, const Target& target, const std::string& name);

  const Target& target() const { return target_; }
  llvm::Function& function() const { return *function_; }

  // ---- The kernel's arguments ----
  Reg buffer(int index) { return argument(buffers_, 0, getPtrTy(), index); }
  Reg parameter(int index) { return argument(parameters_, 1, getInt64Ty(), index); }
  Reg range(size_t byte_offset);
  // If `failed`, reports what `fault` gives (lookup, index, size) and leaves the kernel.
  void fail_if(Reg failed, llvm::function_ref<Regs()> fault);
  // The address of `count` or more copies of a constant.
  Reg filled_memory(Reg element, int64_t count);
  // Stack memory, aligned to a cache line.
  Reg scratch(size_t bytes);
  // Asks for some cache lines to be brought near. Any address is safe.
  enum class CacheLevel : uint8_t { kFirst, kSecond };
  void prefetch(Reg address, size_t lines, CacheLevel level = CacheLevel::kSecond);
  void finish();

  // ---- Types and vectors ----
  llvm::Type* register_type(DType dtype);
  llvm::Type* memory_type(DType dtype);
  Reg literal(DType dtype, Scalar value);
  static int lanes_of(Reg value);  // 0 for a scalar.
  // `element`, or a vector of it if `like` is a vector.
  static llvm::Type* shaped_like(llvm::Type* element, Reg like);
  // A scalar becomes a vector unless `lanes` is 0. A vector stays as it is.
  Reg splat(Reg value, int lanes);
  Reg lane_numbers(llvm::Type* element, int lanes);
  // True in the lanes below `count`.
  Reg first_lanes(Reg count, int lanes);
  // Null stands for "all true".
  Reg both(Reg mask, Reg other);
  Reg any(Reg mask);

  // ---- 64-bit integers ----
  Reg integer(int64_t value) { return getInt64(value); }
  static std::optional<int64_t> known(Reg value);
  Reg add(Reg a, Reg b);
  Reg multiply(Reg a, Reg b);
  Reg smaller(Reg a, Reg b) { return CreateSelect(CreateICmpSLT(a, b), a, b); }
  Reg larger(Reg a, Reg b) { return CreateSelect(CreateICmpSGT(a, b), a, b); }

  // ---- Control flow. Each takes and gives the values that it carries. ----
  using Branch = llvm::function_ref<Regs()>;
  Regs choose(Reg condition, Branch if_true, Branch if_false);
  Regs when(Reg condition, const Regs& otherwise, Branch body);
  // Runs `body` once, and again while the bool that it appends to its results is true.
  Regs repeat(const Regs& initial, llvm::function_ref<Regs(const Regs&)> body);
  Regs loop(Reg begin, Reg end, int64_t step, const Regs& initial,
            llvm::function_ref<Regs(Reg, const Regs&)> body);
  void loop(Reg begin, Reg end, int64_t step, llvm::function_ref<void(Reg)> body);

  // Emits `count` strands of code that do not depend on each other, and then, unless one branches,
  // puts their instructions in turns. A processor looks too short a way ahead to overlap long ones.
  void interleave(size_t count, llvm::function_ref<void(size_t)> body);

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(getContext(), "", function_); }
  Reg argument(Regs& loaded, unsigned list, llvm::Type* type, int index);

  const Target& target_;
  llvm::Function* function_;
  llvm::IRBuilder<> entry_;  // Adds to the first block, which dominates all others.
  Regs buffers_;
  Regs parameters_;
  std::map<std::pair<Reg, int64_t>, Reg> filled_;
};

}  // namespace foothill::codegen

#include "codegen/cpu/emitter.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <bit>

namespace foothill::codegen {

Emitter::Emitter(llvm::Module& module, const Target& target, const std::string& name)
    : llvm::IRBuilder<>(module.getContext()), target_(target), entry_(module.getContext()) {
  llvm::Type* pointer = getPtrTy();
  auto* type = llvm::FunctionType::get(getInt8Ty(), {pointer, pointer, pointer, pointer}, false);
  function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function_->addFnAttr(llvm::Attribute::NoUnwind);
  function_->addFnAttr("tune-cpu", target.tuning);
  function_->addFnAttr("probe-stack", "inline-asm");
  function_->addFnAttr("prefer-vector-width", std::to_string(target.unit.bits));
  function_->addFnAttr("min-legal-vector-width", std::to_string(target.unit.bits));
  entry_.SetInsertPoint(new_block());
  SetInsertPoint(new_block());
  entry_.SetInsertPoint(entry_.CreateBr(GetInsertBlock()));
}

Reg Emitter::argument(Regs& loaded, unsigned list, llvm::Type* type, int index) {
  loaded.resize(std::max<size_t>(loaded.size(), index + 1));
  if (loaded[index] == nullptr) {
    loaded[index] =
        entry_.CreateLoad(type, entry_.CreateConstGEP1_64(type, function_->getArg(list), index));
  }
  return loaded[index];
}

Reg Emitter::range(size_t byte_offset) {
  return entry_.CreateLoad(
      getInt64Ty(), entry_.CreateConstGEP1_64(getInt8Ty(), function_->getArg(2), byte_offset));
}

void Emitter::fail_if(Reg failed, llvm::function_ref<Regs()> fault) {
  llvm::BasicBlock* report = new_block();
  llvm::BasicBlock* next = new_block();
  CreateCondBr(failed, report, next, llvm::MDBuilder(getContext()).createUnlikelyBranchWeights());
  SetInsertPoint(report);
  const Regs fields = fault();
  for (size_t i = 0; i < fields.size(); ++i) {
    CreateStore(fields[i], CreateConstGEP1_64(getInt64Ty(), function_->getArg(3), i));
  }
  CreateRet(getInt8(0));
  SetInsertPoint(next);
}

Reg Emitter::scratch(size_t bytes) {
  llvm::AllocaInst* memory = entry_.CreateAlloca(llvm::ArrayType::get(getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(64));
  return memory;
}

Reg Emitter::filled_memory(Reg element, int64_t count) {
  count = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
  Reg& memory = filled_[{element, count}];
  if (memory == nullptr) {
    auto* type = llvm::ArrayType::get(element->getType(), count);
    const std::vector copies(count, llvm::cast<llvm::Constant>(element));
    auto* global = new llvm::GlobalVariable(*function_->getParent(), type, true,
                                            llvm::GlobalValue::PrivateLinkage,
                                            llvm::ConstantArray::get(type, copies));
    global->setAlignment(llvm::Align(64));
    memory = global;
  }
  return memory;
}

void Emitter::prefetch(Reg address, size_t lines, CacheLevel level) {
  const int locality = level == CacheLevel::kFirst ? 3 : 2;
  for (size_t line = 0; line < lines; ++line) {
    CreateIntrinsic(llvm::Intrinsic::prefetch, {address->getType()},
                    {CreateConstGEP1_64(getInt8Ty(), address, 64 * line), getInt32(0),
                     getInt32(locality), getInt32(1)});
  }
}

void Emitter::interleave(size_t count, llvm::function_ref<void(size_t)> body) {
  llvm::BasicBlock* const block = GetInsertBlock();
  std::vector<std::vector<llvm::Instruction*>> strands(count);
  size_t longest = 0;
  for (size_t i = 0; i < count; ++i) {
    llvm::Instruction* const before = block->empty() ? nullptr : &block->back();
    body(i);
    for (auto next = block->rbegin(); next != block->rend() && &*next != before; ++next) {
      strands[i].push_back(&*next);
    }
    longest = std::max(longest, strands[i].size());
  }
  if (GetInsertBlock() != block) return;
  for (size_t remaining = longest; remaining-- > 0;) {
    for (const auto& strand : strands) {
      if (remaining < strand.size()) strand[remaining]->moveBefore(*block, block->end());
    }
  }
}

void Emitter::finish() { CreateRet(getInt8(1)); }

llvm::Type* Emitter::register_type(DType dtype) {
  return dtype == DType::kBool ? getInt1Ty() : memory_type(dtype);
}

llvm::Type* Emitter::memory_type(DType dtype) {
  if (dtype == DType::kF32) return getFloatTy();
  if (dtype == DType::kF64) return getDoubleTy();
  return getIntNTy(8 * size_of(dtype));
}

Reg Emitter::literal(DType dtype, Scalar value) {
  uint64_t bits = 0;
  value.store(dtype, reinterpret_cast<std::byte*>(&bits));
  llvm::Type* type = register_type(dtype);
  return CreateBitCast(getIntN(type->getPrimitiveSizeInBits(), bits), type);
}

int Emitter::lanes_of(Reg value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 0;
}

llvm::Type* Emitter::shaped_like(llvm::Type* element, Reg like) {
  return like->getType()->getWithNewType(element);
}

Reg Emitter::splat(Reg value, int lanes) {
  return lanes == 0 || lanes_of(value) != 0 ? value : CreateVectorSplat(lanes, value);
}

Reg Emitter::lane_numbers(llvm::Type* element, int lanes) {
  return CreateStepVector(llvm::FixedVectorType::get(element, lanes));
}

Reg Emitter::first_lanes(Reg count, int lanes) {
  Reg bounded = CreateTrunc(larger(smaller(count, integer(lanes)), integer(0)), getInt32Ty());
  return CreateICmpSLT(lane_numbers(getInt32Ty(), lanes), splat(bounded, lanes));
}

Reg Emitter::both(Reg mask, Reg other) {
  if (mask == nullptr || other == nullptr) return mask != nullptr ? mask : other;
  return CreateAnd(splat(mask, lanes_of(other)), splat(other, lanes_of(mask)));
}

Reg Emitter::any(Reg mask) { return lanes_of(mask) == 0 ? mask : CreateOrReduce(mask); }

std::optional<int64_t> Emitter::known(Reg value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
  return constant != nullptr ? std::optional(constant->getSExtValue()) : std::nullopt;
}

Reg Emitter::add(Reg a, Reg b) {
  if (known(a) == 0 || known(b) == 0) return known(a) == 0 ? b : a;
  return CreateAdd(splat(a, lanes_of(b)), splat(b, lanes_of(a)));
}

Reg Emitter::multiply(Reg a, Reg b) {
  if (known(a) == 1 || known(b) == 1) return known(a) == 1 ? b : a;
  return CreateMul(splat(a, lanes_of(b)), splat(b, lanes_of(a)));
}

Regs Emitter::choose(Reg condition, Branch if_true, Branch if_false) {
  if (const auto fixed = known(condition)) return *fixed != 0 ? if_true() : if_false();
  llvm::BasicBlock* true_block = new_block();
  llvm::BasicBlock* false_block = new_block();
  llvm::BasicBlock* join = new_block();
  CreateCondBr(condition, true_block, false_block);
  const auto emit_branch = [&](llvm::BasicBlock*& block, Branch branch) {
    SetInsertPoint(block);
    Regs results = branch();
    block = GetInsertBlock();
    CreateBr(join);
    return results;
  };
  const Regs true_results = emit_branch(true_block, if_true);
  const Regs false_results = emit_branch(false_block, if_false);
  SetInsertPoint(join);
  Regs results;
  for (size_t i = 0; i < true_results.size(); ++i) {
    llvm::PHINode* phi = CreatePHI(true_results[i]->getType(), 2);
    phi->addIncoming(true_results[i], true_block);
    phi->addIncoming(false_results[i], false_block);
    results.push_back(phi);
  }
  return results;
}

Regs Emitter::when(Reg condition, const Regs& otherwise, Branch body) {
  return choose(condition, body, [&] { return otherwise; });
}

Regs Emitter::repeat(const Regs& initial, llvm::function_ref<Regs(const Regs&)> body) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* head = new_block();
  CreateBr(head);
  SetInsertPoint(head);
  Regs carried;
  for (Reg value : initial) carried.push_back(CreatePHI(value->getType(), 2));
  Regs results = body(carried);
  for (size_t i = 0; i < carried.size(); ++i) {
    auto* phi = llvm::cast<llvm::PHINode>(carried[i]);
    phi->addIncoming(initial[i], before);
    phi->addIncoming(results[i], GetInsertBlock());
  }
  llvm::BasicBlock* after = new_block();
  CreateCondBr(results.back(), head, after);
  SetInsertPoint(after);
  results.pop_back();
  return results;
}

Regs Emitter::loop(Reg begin, Reg end, int64_t step, const Regs& initial,
                   llvm::function_ref<Regs(Reg, const Regs&)> body) {
  return when(CreateICmpSLT(begin, end), initial, [&] {
    if (known(begin) && known(end) && *known(end) - *known(begin) <= step) {
      return body(begin, initial);
    }
    Regs state = initial;
    state.push_back(begin);
    state = repeat(state, [&](const Regs& carried) {
      Regs next = body(carried.back(), Regs(carried.begin(), carried.end() - 1));
      next.push_back(CreateNSWAdd(carried.back(), integer(step)));
      next.push_back(CreateICmpSLT(next.back(), end));
      return next;
    });
    state.pop_back();
    return state;
  });
}

void Emitter::loop(Reg begin, Reg end, int64_t step, llvm::function_ref<void(Reg)> body) {
  loop(begin, end, step, {}, [&](Reg position, const Regs&) {
    body(position);
    return Regs();
  });
}

}  // namespace foothill::codegen

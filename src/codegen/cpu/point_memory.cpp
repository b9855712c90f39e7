// The members of Point that touch memory. Nothing is read or written in a lane that is masked off.
#include "codegen/cpu/point.h"

namespace foothill::codegen {
namespace {

llvm::Align alignment(DType dtype) { return llvm::Align(size_of(dtype)); }

}  // namespace

Reg Point::address(int32_t buffer, DType dtype, const Expr& e, bool all_lanes) {
  return emit_->CreateGEP(emit_->memory_type(dtype), emit_->buffer(buffer),
                          emit_index(e, all_lanes));
}

Reg Point::load_one(const loops::Value& value, Reg mask) {
  Emitter& emit = *emit_;
  Reg pointer = address(value);
  if (mask != nullptr) pointer = emit.CreateSelect(emit.any(mask), pointer, emit.readable_memory());
  return emit.CreateAlignedLoad(emit.memory_type(value.dtype), pointer, alignment(value.dtype));
}

Reg Point::load_run(const loops::Value& value, Reg mask) {
  Emitter& emit = *emit_;
  llvm::Type* type = llvm::FixedVectorType::get(emit.memory_type(value.dtype), lanes_);
  if (mask == nullptr) return emit.CreateAlignedLoad(type, address(value), alignment(value.dtype));
  return emit.CreateMaskedLoad(type, address(value), alignment(value.dtype),
                               emit.splat(mask, lanes_), llvm::Constant::getNullValue(type));
}

Reg Point::load(const loops::Value& value) {
  Emitter& emit = *emit_;
  Reg own_mask = mask_of(value);
  Reg mask = own_mask != nullptr && Emitter::lanes_of(own_mask) == 0 && !varies(value.expr)
                 ? own_mask
                 : emit.both(own_mask, tail_);
  // The first lane is never past the tail, so only a mask of its own can stop a scalar load.
  Reg scalar_mask = own_mask != nullptr ? mask : nullptr;
  const auto stride = lane_stride(value.expr);
  Reg loaded = nullptr;
  if (!varies(value.expr)) {
    loaded = load_one(value, scalar_mask);
  } else if (stride == Expr(1)) {
    loaded = load_run(value, mask);
  } else if (stride && stride->range() == Range{0, 1}) {
    // A dimension that may turn out to be a broadcast 1.
    loaded = emit.choose(
        emit.CreateIsNotNull(index(*stride)), [&] { return Regs{load_run(value, mask)}; },
        [&] { return Regs{emit.splat(load_one(value, scalar_mask), lanes_)}; })[0];
  } else {
    llvm::Type* type = llvm::FixedVectorType::get(emit.memory_type(value.dtype), lanes_);
    loaded = emit.CreateMaskedGather(
        type, address(value.buffer, value.dtype, value.expr, true), alignment(value.dtype),
        mask != nullptr ? emit.splat(mask, lanes_) : nullptr, llvm::Constant::getNullValue(type));
  }
  return value.dtype == DType::kBool ? emit.CreateIsNotNull(loaded) : loaded;
}

void Point::store(const std::vector<loops::Store>& stores) {
  Emitter& emit = *emit_;
  for (const loops::Store& store : stores) {
    const DType dtype = nest_->values[store.value].dtype;
    Reg data = emit.splat(value(store.value), lanes_);
    if (dtype == DType::kBool)
      data = emit.CreateZExt(data, Emitter::shaped_like(emit.getInt8Ty(), data));
    const bool is_run = lanes_ == 0 || lane_stride(store.address) == Expr(1);
    Reg pointer = address(store.buffer, dtype, store.address, !is_run);
    if (!is_run) {
      emit.CreateMaskedScatter(data, emit.splat(pointer, lanes_), alignment(dtype), tail_);
    } else if (tail_ != nullptr) {
      emit.CreateMaskedStore(data, pointer, alignment(dtype), tail_);
    } else {
      emit.CreateAlignedStore(data, pointer, alignment(dtype));
    }
  }
}

Reg Point::lookup(loops::ValueId id) {
  Emitter& emit = *emit_;
  const loops::Value& value = nest_->values[id];
  Reg wanted = values_[value.operands[0]];
  Reg size = index(value.expr);
  // As an unsigned number, a negative index is too large.
  Reg outside = emit.CreateICmpUGE(wanted, emit.splat(size, Emitter::lanes_of(wanted)));
  outside = emit.both(outside, mask_of(value));
  if (Emitter::lanes_of(outside) != 0) outside = emit.both(outside, tail_);
  emit.fail_if(emit.any(outside), [&]() -> Regs {
    if (Emitter::lanes_of(wanted) == 0) return {emit.integer(id), wanted, size};
    Reg least = llvm::ConstantInt::get(wanted->getType(), INT64_MIN);
    Reg culprit = emit.CreateIntMaxReduce(emit.CreateSelect(outside, wanted, least), true);
    return {emit.integer(id), culprit, size};
  });
  return wanted;
}

}  // namespace foothill::codegen

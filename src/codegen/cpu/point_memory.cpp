// The members of Point that touch memory. Nothing is read or written in a lane that is masked off.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/cpu/point.h"
#include "loops/walk.h"

namespace foothill::codegen {
namespace {

llvm::Align alignment(DType dtype) { return llvm::Align(size_of(dtype)); }

}  // namespace

Reg Point::address(int32_t buffer, DType dtype, const Expr& e, bool all_lanes) {
  return emit_->CreateGEP(emit_->memory_type(dtype), emit_->buffer(buffer),
                          emit_index(e, all_lanes));
}

Reg Point::fill_of(const loops::Value& value, int lanes) {
  return emit_->splat(emit_->CreateZExt(emit_->literal(value.dtype, value.literal),
                                        emit_->memory_type(value.dtype)),
                      lanes);
}

Reg Point::load_one(const loops::Value& value, Reg pointer, Reg mask) {
  Emitter& emit = *emit_;
  Reg fill = fill_of(value, 0);
  if (mask != nullptr)
    pointer = emit.CreateSelect(emit.any(mask), pointer, emit.filled_memory(fill, 1));
  Reg loaded = emit.CreateAlignedLoad(fill->getType(), pointer, alignment(value.dtype));
  if (mask == nullptr || Emitter::lanes_of(mask) == 0) return loaded;
  return emit.CreateSelect(mask, emit.splat(loaded, lanes_), fill_of(value, lanes_));
}

Reg Point::load_run(const loops::Value& value, Reg pointer, Reg mask) {
  Reg fill = fill_of(value, lanes_);
  if (mask == nullptr)
    return emit_->CreateAlignedLoad(fill->getType(), pointer, alignment(value.dtype));
  return emit_->CreateMaskedLoad(fill->getType(), pointer, alignment(value.dtype),
                                 emit_->splat(mask, lanes_), fill);
}

// Loading the whole span and picking from it is several times quicker than a gather.
Reg Point::load_strided(const loops::Value& value, Reg pointer, int stride, Reg mask) {
  const DType dtype = value.dtype;
  Emitter& emit = *emit_;
  const int span = lanes_ * stride;
  llvm::Type* element = emit.memory_type(dtype);
  std::vector<int> picked(lanes_);
  Reg loaded = nullptr;
  if (mask == nullptr) {
    // Two halves, the second of which ends on the last lane's element.
    llvm::Type* half = llvm::FixedVectorType::get(element, span / 2);
    Reg second = emit.CreateConstGEP1_64(element, pointer, span / 2 - (stride - 1));
    for (int lane = 0; lane < lanes_; ++lane) {
      picked[lane] = lane * stride + (lane < lanes_ / 2 ? 0 : stride - 1);
    }
    loaded = emit.CreateAlignedLoad(half, pointer, alignment(dtype));
    return emit.CreateShuffleVector(loaded, emit.CreateAlignedLoad(half, second, alignment(dtype)),
                                    picked);
  }
  std::vector<int> spread(span, lanes_);
  for (int lane = 0; lane < lanes_; ++lane) spread[picked[lane] = lane * stride] = lane;
  mask = emit.splat(mask, lanes_);
  llvm::Type* type = llvm::FixedVectorType::get(element, span);
  loaded = emit.CreateMaskedLoad(
      type, pointer, alignment(dtype),
      emit.CreateShuffleVector(mask, llvm::Constant::getNullValue(mask->getType()), spread),
      fill_of(value, span));
  return emit.CreateShuffleVector(loaded, picked);
}

Reg Point::load_scattered(const loops::Value& value, Reg pointers, Reg mask) {
  Reg fill = fill_of(value, lanes_);
  return emit_->CreateMaskedGather(fill->getType(), pointers, alignment(value.dtype),
                                   mask != nullptr ? emit_->splat(mask, lanes_) : nullptr, fill);
}

// Resizing and padding pick neighbours. If all lanes fall within two vectors, between the first
// lane's element and the last one's, those are loaded and permuted, which is quicker than a gather.
Reg Point::load_nearby(const loops::Value& value) {
  constexpr int kLanes = 16;
  Emitter& emit = *emit_;
  llvm::Type* element = emit.memory_type(value.dtype);
  Reg indices = emit_index(value.expr, true);
  const auto gather = [&] {
    return Regs{
        load_scattered(value, emit.CreateGEP(element, emit.buffer(value.buffer), indices), tail_)};
  };
  if (!emit.target().has_mask_registers() || lanes_ != kLanes || size_of(value.dtype) != 4 ||
      tail_ != nullptr) {
    return gather()[0];
  }
  Reg first = emit.CreateExtractElement(indices, uint64_t{0});
  Reg last = emit.CreateExtractElement(indices, kLanes - 1);
  Reg lowest = emit.smaller(first, last);
  Reg count = emit.add(emit.CreateSub(emit.larger(first, last), lowest), emit.integer(1));
  Reg offsets = emit.CreateSub(indices, emit.splat(lowest, kLanes));
  const auto permute = [&] {
    Reg start = emit.CreateGEP(element, emit.buffer(value.buffer), lowest);
    llvm::Type* words = llvm::FixedVectorType::get(emit.getInt32Ty(), kLanes);
    const auto half = [&](int offset) {
      Reg mask = emit.first_lanes(emit.add(count, emit.integer(-offset)), kLanes);
      return emit.CreateMaskedLoad(words, emit.CreateConstGEP1_64(element, start, offset),
                                   alignment(value.dtype), mask);
    };
    Reg picked = emit.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {},
                                      {half(0), emit.CreateTrunc(offsets, words), half(kLanes)});
    return Regs{emit.CreateBitCast(picked, Emitter::shaped_like(element, picked))};
  };
  Reg limit = emit.splat(emit.smaller(count, emit.integer(int64_t{2} * kLanes)), kLanes);
  return emit.choose(emit.any(emit.CreateICmpUGE(offsets, limit)), gather, permute)[0];
}

// If the mask is decided and the loops still to come move the address only a little, the choice
// between the buffer and the fill is made now, once.
void Point::redirect(loops::ValueId id) {
  constexpr int64_t kLargestFill = 4096;
  const loops::Value& value = nest_->values[id];
  Reg mask = mask_of(value);
  if (mask == nullptr || Emitter::lanes_of(mask) != 0) return;
  const Partial& partial = partials_.at(value.expr);
  const Expr rest = partial.rest - partial.rest.offset();
  const bool is_linear = std::ranges::all_of(rest.terms(), [](const Term& term) {
    return term.factors.size() == 1 && term.factors[0]->kind == AtomKind::kCoordinate &&
           term.factors[0]->id < loops::kFirstLookup;
  });
  if (!is_linear || rest.range().low < 0 || rest.range().high >= kLargestFill) return;
  Emitter& emit = *emit_;
  Reg start = emit.CreateGEP(emit.memory_type(value.dtype), emit.buffer(value.buffer),
                             emit.add(partial.sum, emit.integer(partial.rest.offset())));
  Reg fill = emit.filled_memory(fill_of(value, 0), rest.range().high + 1);
  redirections_[id] = {emit.CreateSelect(mask, start, fill), rest};
}

Reg Point::load(loops::ValueId id) {
  Emitter& emit = *emit_;
  const loops::Value& value = nest_->values[id];
  const auto redirection = redirections_.find(id);
  const bool is_redirected = redirection != redirections_.end();
  const auto pointer = [&](bool all_lanes) -> Reg {
    if (!is_redirected) return address(value.buffer, value.dtype, value.expr, all_lanes);
    return emit.CreateGEP(emit.memory_type(value.dtype), redirection->second.base,
                          emit_terms(redirection->second.rest, all_lanes));
  };
  Reg own_mask = is_redirected ? nullptr : mask_of(value);
  const bool is_uniform_mask = own_mask == nullptr || Emitter::lanes_of(own_mask) == 0;
  Reg mask = emit.both(own_mask, tail_);
  // The first lane is never past the tail, so only a mask of its own can stop a scalar load.
  Reg scalar_mask = is_uniform_mask ? own_mask : mask;
  const auto stride = lane_stride(value.expr);
  if (value.prefetch_distance != 0 && stride == Expr(1)) {
    constexpr int64_t kNear = 8192;
    emit.prefetch(emit.CreatePtrAdd(address(value), emit.integer(value.prefetch_distance)), 1,
                  value.prefetch_distance <= kNear ? Emitter::CacheLevel::kFirst
                                                   : Emitter::CacheLevel::kSecond);
  }
  Reg loaded = nullptr;
  if (!varies(value.expr)) {
    loaded = load_one(value, pointer(false), scalar_mask);
  } else if (stride == Expr(1) && own_mask != nullptr && is_uniform_mask) {
    Reg fill = emit.filled_memory(fill_of(value, 0), lanes_);
    loaded = load_run(value, emit.CreateSelect(own_mask, pointer(false), fill), tail_);
  } else if (stride == Expr(1)) {
    loaded = load_run(value, pointer(false), mask);
  } else if (stride == Expr(-1)) {
    Reg lowest = emit.CreateConstGEP1_64(emit.memory_type(value.dtype), pointer(false), 1 - lanes_);
    Reg reversed = mask != nullptr ? emit.CreateVectorReverse(emit.splat(mask, lanes_)) : nullptr;
    loaded = emit.CreateVectorReverse(load_run(value, lowest, reversed));
  } else if (stride && loops::is_short_stride(*stride) &&
             (mask == nullptr || emit.target().has_mask_registers())) {
    loaded = load_strided(value, pointer(false), static_cast<int>(stride->offset()), mask);
  } else if (stride && stride->range() == Range{0, 1}) {
    // A dimension that may turn out to be a broadcast 1.
    Reg first = pointer(false);
    loaded = emit.choose(
        emit.CreateIsNotNull(index(*stride)), [&] { return Regs{load_run(value, first, mask)}; },
        [&] { return Regs{emit.splat(load_one(value, first, scalar_mask), lanes_)}; })[0];
  } else if (!stride && own_mask == nullptr && !is_redirected) {
    loaded = load_nearby(value);
  } else {
    loaded = load_scattered(value, pointer(true), mask);
  }
  return value.dtype == DType::kBool ? emit.CreateIsNotNull(loaded) : loaded;
}

Reg Point::stored_form(loops::ValueId id) {
  Reg data = emit_->splat(value(id), lanes_);
  if (nest_->values[id].dtype != DType::kBool) return data;
  return emit_->CreateZExt(data, Emitter::shaped_like(emit_->getInt8Ty(), data));
}

void Point::store_run(DType dtype, Reg data, Reg pointer, Reg mask) {
  if (mask != nullptr) {
    emit_->CreateMaskedStore(data, pointer, alignment(dtype), mask);
  } else {
    emit_->CreateAlignedStore(data, pointer, alignment(dtype));
  }
}

// No fence follows. Whoever reads the result next is this thread, or is told by an atomic
// read-modify-write of the pool or the executor, which drains these stores first.
void Point::stream_run(DType dtype, Reg data, Reg pointer) {
  Emitter& emit = *emit_;
  const auto bytes = static_cast<int64_t>(std::min<size_t>(lanes_ * size_of(dtype), 64));
  Reg misalignment = emit.CreateAnd(emit.CreatePtrToInt(pointer, emit.getInt64Ty()), bytes - 1);
  emit.choose(
      emit.CreateICmpULT(misalignment, index(nest_->streaming)),
      [&] {
        emit.CreateAlignedStore(data, pointer, llvm::Align(bytes))
            ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                          llvm::MDNode::get(emit.getContext(),
                                            llvm::ConstantAsMetadata::get(emit.getInt32(1))));
        return Regs();
      },
      [&] {
        store_run(dtype, data, pointer, nullptr);
        return Regs();
      });
}

// How many of the first `stores` together fill a run of memory, one element each in turn.
size_t Point::interleaving(std::span<const loops::Store> stores) const {
  const Expr stride = lanes_ == 0 ? 1 : lane_stride(stores[0].address).value_or(0);
  if (!loops::is_short_stride(stride) || stride.offset() > std::ssize(stores)) return 1;
  for (int64_t i = 1; i < stride.offset(); ++i) {
    if (stores[i].buffer != stores[0].buffer || stores[i].address != stores[0].address + i)
      return 1;
  }
  return stride.offset();
}

void Point::store(const std::vector<loops::Store>& stores) {
  for (std::span rest = stores; !rest.empty();) {
    const auto group = rest.first(interleaving(rest));
    rest = rest.subspan(group.size());
    const loops::Store& store = group[0];
    if (group.size() > 1) {
      Regs parts;
      for (const loops::Store& part : group) parts.push_back(stored_form(part.value));
      store_in_turns(store, parts);
      continue;
    }
    const DType dtype = nest_->values[store.value].dtype;
    Reg data = stored_form(store.value);
    if (lanes_ == 0 || lane_stride(store.address) == Expr(1)) {
      Reg pointer = address(store.buffer, dtype, store.address, false);
      if (store.streams && lanes_ != 0 && tail_ == nullptr) {
        stream_run(dtype, data, pointer);
      } else {
        store_run(dtype, data, pointer, tail_);
      }
    } else {
      Reg pointers = emit_->splat(address(store.buffer, dtype, store.address, true), lanes_);
      emit_->CreateMaskedScatter(data, pointers, alignment(dtype), tail_);
    }
  }
}

void Point::store_interleaved(std::vector<Point>& points, const loops::Store& store) {
  Regs parts;
  for (Point& point : points) parts.push_back(point.stored_form(store.value));
  points[0].store_in_turns(store, parts);
}

void Point::store_in_turns(const loops::Store& first, const Regs& parts) {
  Emitter& emit = *emit_;
  const auto count = static_cast<unsigned>(parts.size());
  const DType dtype = nest_->values[first.value].dtype;
  Reg data = emit.CreateShuffleVector(llvm::concatenateVectors(emit, parts),
                                      llvm::createInterleaveMask(lanes_, count));
  Reg mask = tail_ == nullptr
                 ? nullptr
                 : emit.CreateShuffleVector(tail_, llvm::createReplicatedMask(count, lanes_));
  store_run(dtype, data, address(first.buffer, dtype, first.address, false), mask);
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

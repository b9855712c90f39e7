// The members of Point that touch memory. Nothing is read or written in a lane that is masked off.
#include <llvm/Analysis/VectorUtils.h>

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
  } else if (stride && loops::is_short_stride(*stride) &&
             (mask == nullptr || emit.target().has_mask_registers())) {
    loaded = load_strided(value, pointer(false), static_cast<int>(stride->offset()), mask);
  } else if (stride && stride->range() == Range{0, 1}) {
    // A dimension that may turn out to be a broadcast 1.
    Reg first = pointer(false);
    loaded = emit.choose(
        emit.CreateIsNotNull(index(*stride)), [&] { return Regs{load_run(value, first, mask)}; },
        [&] { return Regs{emit.splat(load_one(value, first, scalar_mask), lanes_)}; })[0];
  } else {
    Reg fill = fill_of(value, lanes_);
    loaded = emit.CreateMaskedGather(fill->getType(), pointer(true), alignment(value.dtype),
                                     mask != nullptr ? emit.splat(mask, lanes_) : nullptr, fill);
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

void Point::store(const std::vector<loops::Store>& stores) {
  for (const loops::Store& store : stores) {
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
  Point& first = points[0];
  Emitter& emit = *first.emit_;
  const auto count = static_cast<unsigned>(points.size());
  const DType dtype = first.nest_->values[store.value].dtype;
  Regs parts;
  for (Point& point : points) parts.push_back(point.stored_form(store.value));
  Reg data = emit.CreateShuffleVector(llvm::concatenateVectors(emit, parts),
                                      llvm::createInterleaveMask(first.lanes_, count));
  Reg mask =
      first.tail_ == nullptr
          ? nullptr
          : emit.CreateShuffleVector(first.tail_, llvm::createReplicatedMask(count, first.lanes_));
  first.store_run(dtype, data, first.address(store.buffer, dtype, store.address, false), mask);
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

// Routines that run regions.
#include <algorithm>
#include <utility>

#include "ir/routine.h"
#include "support/interrupt.h"

namespace foothill::ir {
namespace {

// (condition, captured...): runs region 0 if the condition holds, and region 1 if not.
Tensors run_if(const RoutineArguments& arguments) {
  const bool condition = arguments.operands[0].at(0).as_bool();
  return arguments.run_region(condition ? 0 : 1, arguments.operands.subspan(1));
}

// Tensors of one shape, joined along a new first axis as they arrive.
class Stack {
 public:
  // `shape` is that of an item, and serves if none arrives.
  Stack(DType dtype, Ints shape) : dtype_(dtype), shape_(std::move(shape)) {}

  void push(const Tensor& item) {
    if (count_ == 0) shape_ = item.shape();
    if (item.shape() != shape_) {
      fail(format("a scan output has the shape {} in iteration {}, but had {} before", item.shape(),
                  count_, shape_),
           "keep its shape the same in every iteration, or collect it in a sequence");
    }
    const size_t used = count_ * item.byte_size();
    if (used + item.byte_size() > capacity_) {
      capacity_ = 2 * used + item.byte_size();
      const Bytes old = std::exchange(bytes_, allocate_bytes(capacity_));
      std::copy_n(old.get(), used, bytes_.get());
    }
    std::copy_n(item.data(), item.byte_size(), bytes_.get() + used);
    ++count_;
  }

  Tensor take() {
    shape_.insert(shape_.begin(), count_);
    return bytes_ ? Tensor(dtype_, shape_, bytes_) : Tensor(dtype_, shape_);
  }

 private:
  DType dtype_;
  Ints shape_;
  int64_t count_ = 0;
  size_t capacity_ = 0;
  Bytes bytes_;
};

// (most trips, condition, the shape of each scan output..., carried..., captured...), with the
// number of carried values as the parameter. The region maps (iteration, carried..., captured...)
// to (condition, carried..., scan outputs...). Gives (carried..., stacked scan outputs...).
Tensors run_loop(const RoutineArguments& arguments) {
  const int64_t trips = arguments.operands[0].at(0).as_int();
  bool keep_going = arguments.operands[1].at(0).as_bool();
  const auto carried = static_cast<size_t>(arguments.parameters[0]);
  std::vector<Stack> stacks;
  for (size_t i = carried; i < arguments.call.results.size(); ++i) {
    stacks.emplace_back(arguments.call.results[i].dtype,
                        arguments.operands[2 + stacks.size()].to_ints());
  }

  int64_t iteration = 0;
  Tensors inputs = {Tensor::borrow(DType::kI64, {}, &iteration)};
  for (const Tensor& operand : arguments.operands.subspan(2 + stacks.size())) {
    inputs.push_back(operand);
  }
  for (; iteration < trips && keep_going; ++iteration) {
    allow_interrupt();
    Tensors outputs = arguments.run_region(0, inputs);
    keep_going = outputs[0].elements<bool>()[0];
    for (size_t i = 0; i < stacks.size(); ++i) stacks[i].push(outputs[1 + carried + i]);
    for (size_t i = 1; i <= carried; ++i) inputs[i] = std::move(outputs[i]);
  }

  inputs.resize(1 + carried);
  inputs.erase(inputs.begin());
  for (Stack& stack : stacks) inputs.push_back(stack.take());
  return inputs;
}

const Routine kIf("if", run_if);
const Routine kLoop("loop", run_loop);

}  // namespace
}  // namespace foothill::ir

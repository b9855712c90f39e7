#include "runtime/executor.h"

#include <algorithm>
#include <chrono>

#include "ir/binding.h"
#include "ir/routine.h"
#include "runtime/launch.h"
#include "runtime/supplied_outputs.h"
#include "runtime/thread_pool.h"
#include "support/interrupt.h"

namespace foothill::runtime {

class Executor::Run {
 public:
  // With no tensors `supplied`, the outputs get fresh memory.
  Run(const Executor& executor, Frame& frame, std::span<const Tensor> supplied = {})
      : executor_(executor), plan_(executor.plan_), frame_(frame), supplied_(supplied) {}

  void bind(std::span<const Tensor> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      ir::bind_shape(plan_.inputs[i].type.shape, inputs[i].shape(), 0, frame_.symbols);
      frame_.addresses[plan_.inputs[i].buffer] = inputs[i].data();
    }
    enforce(plan_.checks);
  }

  // Checks each size that the first `symbols` symbols decide.
  void check_supplied(int symbols) const {
    for (size_t i = 0; i < supplied_.size(); ++i) {
      const ir::Type& type = plan_.outputs[i].type;
      const auto is_known = [&](const Expr& size) { return symbols_needed(size) <= symbols; };
      const auto agrees = [&](const Expr& size, int64_t given) {
        return !is_known(size) || evaluate(size, frame_.symbols) == given;
      };
      if (plain_type(type.dtype) == plain_type(supplied_[i].dtype()) &&
          std::ranges::equal(type.shape, supplied_[i].shape(), agrees)) {
        continue;
      }
      Ints shape;
      for (const Expr& size : type.shape) {
        shape.push_back(is_known(size) ? evaluate(size, frame_.symbols) : -1);
      }
      throw WrongOutput{i, type.dtype, shape};
    }
  }

  void execute_steps() {
    for (const Step& step : plan_.steps) {
      allow_interrupt();
      if (executor_.times_steps_) {
        execute_timed(step);
      } else {
        execute(step);
      }
    }
  }

  // What no kernel wrote in place (an input, a constant, a repeat) is copied.
  Tensors finish() {
    Tensors outputs;
    outputs.reserve(plan_.outputs.size());
    for (const Operand& output : plan_.outputs) {
      Bytes& owned = frame_.owned[output.buffer];
      outputs.push_back(owned.use_count() == 1
                            ? Tensor(output.type.dtype, shape_of(output), std::move(owned))
                            : Tensor::copy_of(output.type.dtype, shape_of(output),
                                              frame_.addresses[output.buffer]));
    }
    release_outputs();
    return outputs;
  }

  void finish_supplied() {
    if (executor_.input_symbols_ < plan_.symbol_count) {
      check_supplied(static_cast<int>(plan_.symbol_count));
    }
    for (size_t i = 0; i < supplied_.size(); ++i) {
      const std::byte* const result = frame_.addresses[plan_.outputs[i].buffer];
      const Tensor& target = supplied_[i];
      if (result != target.data()) std::copy_n(result, target.byte_size(), target.data());
    }
    release_outputs();
  }

 private:
  void execute(const Step& step) {
    const auto* host = std::get_if<HostStep>(&step.work);
    std::optional<Error> fault;
    try {
      if (host != nullptr) {
        run_on_host(*host);
      } else {
        for (const BufferId id : step.first_written) allocate(id);
        fault = launch(plan_, std::get<KernelStep>(step.work), frame_, executor_.threads_);
      }
    } catch (Error& error) {
      error.add_place(plan_.origins[step.origin]);
      throw;
    }
    if (fault) throw Error(*fault);
    if (host != nullptr) enforce(host->checks);
    for (const BufferId id : step.last_read) frame_.owned[id].reset();
  }

  void execute_timed(const Step& step) {
    const auto start = std::chrono::steady_clock::now();
    execute(step);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    write_log(format("{:9.1f} us  step {}  {}", took.count(), &step - plan_.steps.data(),
                     plan_.origins[step.origin]));
  }

  void release_outputs() {
    for (const Operand& output : plan_.outputs) frame_.owned[output.buffer].reset();
  }

  Ints shape_of(const Operand& operand) const {
    return ir::evaluate_shape(operand.type.shape, frame_.symbols);
  }

  Tensor borrow(const Operand& operand) const {
    return Tensor::borrow(operand.type.dtype, shape_of(operand), frame_.addresses[operand.buffer]);
  }

  void enforce(const std::vector<ir::Check>& checks) const {
    for (const ir::Check& check : checks) ir::enforce(check, plan_.origins, frame_.symbols);
  }

  void allocate(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    const int64_t bytes = evaluate(buffer.bytes, frame_.symbols);
    if (buffer.home == Home::kSlot) {
      frame_.addresses[id] = frame_.arena[buffer.slot].reserve(bytes);
    } else if (std::byte* const memory = supplied_memory(id, bytes)) {
      frame_.addresses[id] = memory;
    } else if (buffer.home == Home::kOwned) {
      frame_.owned[id] = frame_.outputs[executor_.output_of_buffer_[id]].allocate(bytes);
      frame_.addresses[id] = frame_.owned[id].get();
    }
  }

  // A size that depends on data may turn out not to be the supplied one. The end reports that.
  std::byte* supplied_memory(BufferId id, size_t bytes) const {
    if (supplied_.empty()) return nullptr;
    const int32_t output = executor_.output_of_buffer_[id];
    const bool fits = output >= 0 && supplied_[output].byte_size() == bytes;
    return fits ? supplied_[output].data() : nullptr;
  }

  void write_dims(const ir::Node& node, BufferId id) {
    const size_t element_size = size_of(node.type.dtype);
    std::byte* next = frame_.addresses[id] =
        frame_.dims[id].reserve(node.exprs.size() * element_size);
    for (const Expr& size : node.exprs) {
      Scalar(evaluate(size, frame_.symbols)).store(node.type.dtype, next);
      next += element_size;
    }
  }

  void run_on_host(const HostStep& step) {
    const ir::Node& node = step.node;
    if (node.op == ir::Op::kReadSizes) {
      const std::byte* values = frame_.addresses[step.operands[0].buffer];
      return ir::bind_sizes(node.exprs, reinterpret_cast<const int64_t*>(values), frame_.symbols);
    }
    if (node.op == ir::Op::kDims) {
      for (const auto& [position, id] : step.results) write_dims(node, id);
      return;
    }
    const Tensors results = call(step);
    for (const auto& [position, id] : step.results) {
      // A result that is an operand would be overwritten when its slot is reused.
      const bool is_borrowed = results[position].storage().use_count() == 0;
      frame_.owned[id] = (is_borrowed ? results[position].clone() : results[position]).storage();
      frame_.addresses[id] = frame_.owned[id].get();
    }
  }

  Tensors call(const HostStep& step) {
    Tensors operands;
    operands.reserve(step.operands.size());
    for (const Operand& operand : step.operands) operands.push_back(borrow(operand));
    const ir::Call& call = *step.node.call;
    Tensors results = ir::Routine::run({operands, step.node.ints,
                                        [&](size_t region, std::span<const Tensor> inputs) {
                                          return step.regions[region](inputs);
                                        },
                                        call, ir::Workers(executor_.threads_, run_tasks)});
    ir::bind_results(call, results, step.symbols_before, frame_.symbols);
    return results;
  }

  const Executor& executor_;
  const Plan& plan_;
  Frame& frame_;
  const std::span<const Tensor> supplied_;
};

Executor::Executor(Plan plan, int threads)
    : plan_(std::move(plan)), threads_(threads), output_of_buffer_(plan_.buffers.size(), -1) {
  for (const Operand& input : plan_.inputs) {
    for (const Expr& size : input.type.shape) {
      input_symbols_ = std::max(input_symbols_, symbols_needed(size));
    }
  }
  for (int32_t i = 0; i < plan_.outputs.size(); ++i) {
    int32_t& output = output_of_buffer_[plan_.outputs[i].buffer];
    if (output < 0) output = i;
  }
}

Executor::~Executor() {
  for (std::atomic<Frame*>& idle : idle_frames_) delete idle.load();
}

Tensors Executor::run(std::span<const Tensor> inputs) const {
  // A run that fails drops its frame, and with it whatever it was holding.
  std::unique_ptr<Frame> frame = acquire_frame();
  Run run(*this, *frame);
  run.bind(inputs);
  run.execute_steps();
  Tensors outputs = run.finish();
  release_frame(std::move(frame));
  return outputs;
}

void Executor::run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const {
  std::unique_ptr<Frame> frame = acquire_frame();
  Run run(*this, *frame, outputs);
  run.bind(inputs);
  run.check_supplied(input_symbols_);
  run.execute_steps();
  run.finish_supplied();
  release_frame(std::move(frame));
}

std::unique_ptr<Frame> Executor::acquire_frame() const {
  for (std::atomic<Frame*>& idle : idle_frames_) {
    if (idle.load(std::memory_order_relaxed) == nullptr) continue;
    if (Frame* frame = idle.exchange(nullptr, std::memory_order_acquire)) {
      return std::unique_ptr<Frame>(frame);
    }
  }
  auto frame = std::make_unique<Frame>();
  frame->symbols.resize(plan_.symbol_count);
  frame->arena.resize(plan_.slot_count);
  frame->owned.resize(plan_.buffers.size());
  frame->outputs.resize(plan_.outputs.size());
  frame->dims.resize(plan_.buffers.size());
  for (const Buffer& buffer : plan_.buffers) frame->addresses.push_back(buffer.constant.data());
  return frame;
}

void Executor::release_frame(std::unique_ptr<Frame> frame) const {
  Frame* const released = frame.release();
  for (std::atomic<Frame*>& idle : idle_frames_) {
    Frame* empty = nullptr;
    if (idle.compare_exchange_strong(empty, released, std::memory_order_release)) return;
  }
  delete released;
}

}  // namespace foothill::runtime

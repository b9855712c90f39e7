#include "runtime/executor.h"

#include <chrono>

#include "ir/binding.h"
#include "ir/interpreter.h"
#include "ir/routine.h"
#include "runtime/launch.h"

namespace foothill::runtime {
namespace {

class Run {
 public:
  Run(const Plan& plan, Frame& frame) : plan_(plan), frame_(frame) {}

  void bind(std::span<const Tensor> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      ir::bind_shape(plan_.inputs[i].type.shape, inputs[i].shape(), 0, frame_.symbols);
      frame_.addresses[plan_.inputs[i].buffer] = inputs[i].data();
    }
    enforce(plan_.checks);
  }

  void execute(const Step& step, int threads) {
    const auto* host = std::get_if<HostStep>(&step.work);
    std::optional<Error> fault;
    try {
      if (host != nullptr) {
        run_on_host(*host);
      } else {
        for (const BufferId id : step.first_written) allocate(id);
        fault = launch(plan_, std::get<KernelStep>(step.work), frame_, threads);
      }
    } catch (Error& error) {
      error.add_place(plan_.origins[step.origin]);
      throw;
    }
    if (fault) throw Error(*fault);
    if (host != nullptr) enforce(host->checks);
    for (const BufferId id : step.last_read) frame_.owned[id].reset();
  }

  void execute_timed(const Step& step, int threads) {
    const auto start = std::chrono::steady_clock::now();
    execute(step, threads);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    write_log(format("{:9.1f} us  step {}  {}", took.count(), &step - plan_.steps.data(),
                     plan_.origins[step.origin]));
  }

  // What no kernel wrote in place (an input, a constant, a repeat) is copied.
  Tensors finish() {
    Tensors outputs;
    outputs.reserve(plan_.outputs.size());
    for (const Operand& output : plan_.outputs) {
      Bytes& owned = frame_.owned[output.buffer];
      outputs.push_back(owned.use_count() == 1
                            ? Tensor(output.type.dtype, shape_of(output), std::move(owned))
                            : borrow(output).clone());
    }
    for (const Operand& output : plan_.outputs) frame_.owned[output.buffer].reset();
    return outputs;
  }

 private:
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
    } else if (buffer.home == Home::kOwned) {
      frame_.owned[id] = allocate_bytes(bytes);
      frame_.addresses[id] = frame_.owned[id].get();
    }
  }

  void run_on_host(const HostStep& step) {
    const ir::Node& node = step.node;
    if (node.op == ir::Op::kReadSizes) {
      const std::byte* values = frame_.addresses[step.operands[0].buffer];
      return ir::bind_sizes(node.exprs, reinterpret_cast<const int64_t*>(values), frame_.symbols);
    }
    const Tensors results =
        node.op == ir::Op::kDims ? Tensors{evaluate_node(node, {}, frame_.symbols)} : call(step);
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
                                        call});
    ir::bind_results(call, results, step.symbols_before, frame_.symbols);
    return results;
  }

  const Plan& plan_;
  Frame& frame_;
};

}  // namespace

Executor::~Executor() {
  for (std::atomic<Frame*>& idle : idle_frames_) delete idle.load();
}

Tensors Executor::run(std::span<const Tensor> inputs) const {
  // A run that fails drops its frame, and with it whatever it was holding.
  std::unique_ptr<Frame> frame = acquire_frame();
  Run run(plan_, *frame);
  run.bind(inputs);
  for (const Step& step : plan_.steps) {
    if (times_steps_) {
      run.execute_timed(step, threads_);
    } else {
      run.execute(step, threads_);
    }
  }
  Tensors outputs = run.finish();
  release_frame(std::move(frame));
  return outputs;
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

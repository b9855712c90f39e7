#include "graph/custom_ops.h"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "graph/lowering.h"
#include "graph/registry.h"
#include "ir/routine.h"
#include "support/fork.h"

namespace foothill::graph {
namespace {

using Specs = std::vector<TensorSpec>;

constexpr std::string_view kRoutineName = "user_kernel";
constexpr size_t kMostKernels = 64;

Specs infer_outputs(const KernelSource& source, const CustomCall& call) {
  Specs outputs = source.infer(call);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dims) continue;
    fail(format("its shape function leaves the rank of output {} unknown", i),
         "give each output a type and a rank");
  }
  return outputs;
}

// One node's kernels, by the shapes of its inputs.
class NodeKernels {
 public:
  NodeKernels(std::shared_ptr<const KernelSource> source, CustomCall call, Specs outputs)
      : source_(std::move(source)), call_(std::move(call)), outputs_(std::move(outputs)) {}

  struct Built {
    std::vector<Ints> shapes;
    Specs outputs;
    Kernel kernel;
  };

  std::shared_ptr<const Built> find_or_build(const std::vector<Ints>& shapes) {
    {
      const Lock lock(mutex_);
      for (auto entry = recent_.begin(); entry != recent_.end(); ++entry) {
        if ((*entry)->shapes != shapes) continue;
        recent_.splice(recent_.begin(), recent_, entry);
        return recent_.front();
      }
    }
    CustomCall exact = call_;
    for (size_t i = 0; i < shapes.size(); ++i) {
      exact.inputs[i] = TensorSpec::from_sizes(exact.inputs[i].dtype, shapes[i]);
    }
    const Specs outputs = exact.inputs == call_.inputs ? outputs_ : infer_outputs(*source_, exact);
    auto built = std::make_shared<const Built>(shapes, outputs, source_->build(exact, outputs));
    std::shared_ptr<const Built> evicted;  // It may run users' code as it dies.
    const Lock lock(mutex_);
    recent_.push_front(built);
    if (recent_.size() > kMostKernels) {
      evicted = std::move(recent_.back());
      recent_.pop_back();
    }
    return built;
  }

  Tensors run(std::span<const Tensor> inputs) {
    std::vector<Ints> shapes;
    for (const Tensor& input : inputs) shapes.push_back(input.shape());
    const std::shared_ptr<const Built> built = find_or_build(shapes);
    Tensors outputs;
    for (const TensorSpec& spec : built->outputs) {
      const Ints sizes = spec.sizes();
      const bool is_known = std::ranges::count(sizes, kUnknownSize) == 0;
      outputs.push_back(is_known ? Tensor(spec.dtype, sizes) : Tensor());
    }
    built->kernel(inputs, outputs);
    check(outputs, built->outputs, {});
    check(outputs, outputs_, inputs);
    return outputs;
  }

 private:
  int64_t expected_size(const DimSpec& dim, std::span<const Tensor> inputs) const {
    for (size_t i = 0; i < inputs.size() && !dim.name.empty(); ++i) {
      const auto& dims = call_.inputs[i].dims;
      for (size_t axis = 0; dims && axis < dims->size(); ++axis) {
        if ((*dims)[axis].name == dim.name) return inputs[i].shape()[axis];
      }
    }
    return dim.size;
  }

  void check(const Tensors& outputs, const Specs& specs, std::span<const Tensor> inputs) const {
    const std::string_view fix = "make the kernel and the shape function agree";
    if (outputs.size() != specs.size()) {
      fail(format("its kernel gave {} outputs, not {}", outputs.size(), specs.size()),
           std::string(fix));
    }
    for (size_t i = 0; i < specs.size(); ++i) {
      const Tensor& output = outputs[i];
      const auto& dims = specs[i].dims;
      const auto agree = [&](const DimSpec& dim, int64_t size) {
        const int64_t expected = expected_size(dim, inputs);
        return expected == kUnknownSize || expected == size;
      };
      if (output.present() && output.dtype() == specs[i].dtype && dims &&
          std::ranges::equal(*dims, output.shape(), agree)) {
        continue;
      }
      fail(format("its kernel gave {} for output {}, which the shape function says is {}",
                  output.present() ? to_string(output) : "nothing", i, specs[i]),
           std::string(fix));
    }
  }

  const std::shared_ptr<const KernelSource> source_;
  const CustomCall call_;
  const Specs outputs_;
  std::mutex mutex_;
  std::list<std::shared_ptr<const Built>> recent_;
};

// All copies of a call share its counter, so the counter's deleter keeps the kernels alive for
// exactly as long as some plan may run them.
struct KernelOwner {
  std::shared_ptr<NodeKernels> kernels;
  void operator()(const std::atomic<uint64_t>* counter) const { delete counter; }
};

Tensors run_kernel(const ir::RoutineArguments& arguments) {
  const auto* const owner = std::get_deleter<KernelOwner>(arguments.call.counter);
  expect(owner != nullptr, "a call of a user's kernel has one");
  return owner->kernels->run(arguments.operands);
}

// A kernel may keep state, so it never runs while compiling, nor twice for one run.
const ir::Routine kUserKernel(kRoutineName, run_kernel, ir::Purity::kImpure);

ir::Values lower_kernel(const OpArguments& arguments, CustomCall call,
                        const std::shared_ptr<const KernelSource>& source) {
  ir::Builder& builder = arguments.context.builder;
  ir::Values operands;
  std::map<std::string, Expr> varying;
  std::vector<Ints> shapes;
  for (const ir::Values& port : arguments.inputs) {
    for (const ir::Value value : port) {
      operands.push_back(value);
      shapes.push_back(spec_of(value.type()).sizes());
      for (const Expr& size : value.shape()) {
        if (!size.is_constant()) varying.emplace(to_string(size), size);
      }
    }
  }
  const Specs outputs = infer_outputs(*source, call);
  const auto kernels = std::make_shared<NodeKernels>(source, std::move(call), outputs);
  if (varying.empty()) kernels->find_or_build(shapes);

  ir::Call step{.routine = std::string(kRoutineName),
                .counter = {new std::atomic<uint64_t>(0), KernelOwner{kernels}}};
  for (const TensorSpec& spec : outputs) {
    ir::Type& type = step.results.emplace_back(spec.dtype);
    for (const DimSpec& dim : spec.dims.value_or(std::vector<DimSpec>())) {
      const auto known = varying.find(dim.name);
      if (known != varying.end()) {
        type.shape.push_back(known->second);
      } else {
        type.shape.push_back(dim.size == kUnknownSize ? builder.new_symbol("size") : dim.size);
      }
    }
  }
  return builder.call(std::move(step), operands);
}

}  // namespace

CustomCall describe_call(const OpArguments& arguments, const OpDef& def) {
  CustomCall call{.output_count = arguments.context.node.outputs.size()};
  Ints counts;
  for (const ir::Values& port : arguments.inputs) {
    counts.push_back(std::ssize(port));
    for (const ir::Value value : port) call.inputs.push_back(spec_of(value.type()));
  }
  for (size_t i = 0; i < def.attributes.size(); ++i) {
    if (const auto& value = arguments.attributes[i])
      call.attributes[def.attributes[i].name] = *value;
  }
  call.attributes[std::string(kInputCounts)] = counts;
  return call;
}

OpDef with_kernel(OpDef prototype, KernelSource source) {
  prototype.lowering = [prototype, shared = std::make_shared<const KernelSource>(
                                       std::move(source))](const OpArguments& arguments) {
    return lower_kernel(arguments, describe_call(arguments, prototype), shared);
  };
  return prototype;
}

void register_custom_op(const OpDef& def, std::string_view onnx) {
  OpDef bound = def;
  if (!onnx.empty()) {
    const size_t colons = onnx.find("::");
    bound.domain = onnx.substr(0, colons);
    if (colons != std::string_view::npos) bound.type = onnx.substr(colons + 2);
    if (bound.domain.empty() || bound.domain == "ai.onnx") bound.domain = kOnnxDomain;
    if (bound.type.empty() || bound.domain == kGeDomain || bound.domain == kInternalDomain ||
        is_built_in(bound.domain, bound.type)) {
      fail(format("{} is built in, or is no ONNX operator", quote(onnx)),
           R"(name your own domain, as in "com.example" or "com.example::Type")");
    }
  }
  register_custom_op(def);
  if (!onnx.empty()) register_custom_op(std::move(bound));
}

}  // namespace foothill::graph

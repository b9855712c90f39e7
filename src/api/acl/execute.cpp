// Running a model on a client's buffers.
#include <algorithm>

#include "api/acl/context.h"
#include "api/acl/memory.h"
#include "api/acl/models.h"
#include "runtime/supplied_outputs.h"

using namespace foothill;
using namespace foothill::api::acl;

namespace {

struct Side {
  std::string_view noun;
  aclError mismatch;
};
const Side kInputs{"input", ACL_ERROR_MODEL_INPUT_NOT_MATCH};
const Side kOutputs{"output", ACL_ERROR_MODEL_OUTPUT_NOT_MATCH};

// Calls `action`. An error gains the name of the port.
template <typename Action>
auto at_port(const Side& side, const Port& port, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    error.add_place(format("{} {}", side.noun, quote(port.name)));
    throw;
  }
}

Dataset& dataset_of(const Locked& lock, const aclmdlDataset* handle, const Side& side,
                    const std::vector<Port>& ports) {
  Dataset& dataset = *Handles<Dataset>::get(lock, handle);
  if (dataset.items.size() == ports.size()) return dataset;
  graph::Strings names;
  for (const Port& port : ports) names.push_back(quote(port.name));
  fail_with(side.mismatch,
            format("the number of {} buffers is {}, but the model needs {}", side.noun,
                   dataset.items.size(), ports.size()),
            format("add one buffer for each of {}", join(names)));
}

Tensor tensor_in(const Locked& lock, const DataBuffer& buffer, const Side& side, DType dtype,
                 Ints shape) {
  const size_t size = element_count(shape) * size_of(dtype);
  if (buffer.size < size) {
    fail_with(side.mismatch,
              format("{}{} takes {} bytes, but the buffer has {}", dtype, shape, size, buffer.size),
              "give it a larger buffer");
  }
  if (reinterpret_cast<uintptr_t>(buffer.data) % size_of(dtype) != 0) {
    fail_with(ACL_ERROR_MEMORY_ADDRESS_UNALIGNED, "the buffer is not aligned",
              "start it at a multiple of the size of its elements");
  }
  return {dtype, std::move(shape), client_memory(lock, buffer.data, size)};
}

const Shapes& shapes_of(const Description& description, const Dataset& inputs) {
  if (description.gears.empty()) return description.declared;
  if (!inputs.gear.empty()) return description.gear(inputs.gear).shapes;
  fail_with(kInputs.mismatch, "no gear is chosen for the input dataset",
            "call aclmdlSetDynamicBatchSize, aclmdlSetDynamicHWSize or aclmdlSetInputDynamicDims");
}

// Only the shape is read from a description: clients leave any type there.
const Ints& input_shape(const Ints& expected, const Dataset::Item& item) {
  if (is_known(expected)) {
    if (!item.desc_is_given || item.desc->dims == expected) return expected;
    fail_with(kInputs.mismatch,
              format("its shape is {}, but the dataset says {}", expected, item.desc->dims),
              "convert the model with -1 for the sizes that vary");
  }
  if (is_known(item.desc->dims)) return item.desc->dims;
  fail_with(kInputs.mismatch,
            format("its shape is {}, and the dataset does not say more", expected),
            "give its actual shape with aclmdlSetDatasetTensorDesc");
}

// One run, with all that it needs from the client's handles, which may change afterwards.
class Run {
 public:
  Run(uint32_t id, const aclmdlDataset* input_handle, const aclmdlDataset* output_handle) {
    const Locked lock;
    loaded_ = find_model(lock, id);
    const Description& description = *loaded_->description;
    const Dataset& inputs = dataset_of(lock, input_handle, kInputs, description.inputs);
    const Dataset& outputs = dataset_of(lock, output_handle, kOutputs, description.outputs);
    const Shapes& shapes = shapes_of(description, inputs);
    take_inputs(lock, inputs, shapes.inputs);
    take_outputs(lock, outputs, shapes.outputs);
  }

  void operator()() const {
    const Model& model = loaded_->model;
    if (free_outputs_.empty()) return model.run_into(inputs_, outputs_);
    const std::vector<graph::TensorSpec> specs = model.output_specs(inputs_);
    const auto has_shape = [](const graph::TensorSpec& spec) { return is_known(spec.sizes()); };
    if (!specs.empty() && std::ranges::all_of(specs, has_shape)) {
      return model.run_into(inputs_, place_outputs(specs));
    }
    run_and_copy();
  }

 private:
  struct FreeOutput {
    std::shared_ptr<DataBuffer> buffer;
    std::shared_ptr<TensorDesc> desc;
    DataBuffer given;
    Bytes keep_alive;
  };

  const std::vector<Port>& output_ports() const { return loaded_->description->outputs; }

  void take_inputs(const Locked& lock, const Dataset& dataset, const std::vector<Ints>& shapes) {
    inputs_.resize(loaded_->model.graph().inputs.size());
    for (size_t i = 0; i < shapes.size(); ++i) {
      const Port& port = loaded_->description->inputs[i];
      const Dataset::Item& item = dataset.items[i];
      inputs_[port.position] = at_port(kInputs, port, [&] {
        return tensor_in(lock, *Handles<DataBuffer>::get(lock, item.buffer), kInputs, port.dtype,
                         input_shape(shapes[i], item));
      });
    }
  }

  void take_outputs(const Locked& lock, const Dataset& dataset, const std::vector<Ints>& shapes) {
    const bool known = std::ranges::all_of(shapes, is_known);
    if (known) outputs_.reserve(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) {
      const Port& port = output_ports()[i];
      const Dataset::Item& item = dataset.items[i];
      at_port(kOutputs, port, [&] {
        const auto& buffer = Handles<DataBuffer>::get(lock, item.buffer);
        if (known) {
          outputs_.push_back(tensor_in(lock, *buffer, kOutputs, port.dtype, shapes[i]));
          describe(*item.desc, outputs_.back());
        } else {
          const size_t held = buffer->data != nullptr ? 1 : 0;
          free_outputs_.push_back(
              {buffer, item.desc, *buffer, client_memory(lock, buffer->data, held)});
        }
      });
    }
  }

  static void describe(TensorDesc& desc, const Tensor& tensor) {
    desc.type = acl_type(tensor.dtype());
    desc.dims = tensor.shape();
    desc.format = ACL_FORMAT_ND;
  }

  // Finds or makes the memory for outputs of these shapes, and tells the client of both.
  Tensors place_outputs(const std::vector<graph::TensorSpec>& specs) const {
    Tensors tensors;
    const Locked lock;
    for (size_t i = 0; i < specs.size(); ++i) {
      const DataBuffer& given = free_outputs_[i].given;
      tensors.push_back(at_port(kOutputs, output_ports()[i], [&] {
        if (given.data == nullptr) return Tensor(specs[i].dtype, specs[i].sizes());
        return tensor_in(lock, given, kOutputs, specs[i].dtype, specs[i].sizes());
      }));
    }
    for (size_t i = 0; i < tensors.size(); ++i) {
      describe(*free_outputs_[i].desc, tensors[i]);
      if (free_outputs_[i].given.data != nullptr) continue;
      hand_out(lock, tensors[i].storage(), tensors[i].byte_size());
      *free_outputs_[i].buffer = {tensors[i].data(), tensors[i].byte_size()};
    }
    return tensors;
  }

  // For sizes that depend on data, which only the run finds.
  void run_and_copy() const {
    loaded_->model.run(inputs_, [&](const Tensors& results) {
      std::vector<graph::TensorSpec> specs;
      for (const Tensor& result : results) {
        specs.push_back(graph::TensorSpec::from_sizes(result.dtype(), result.shape()));
      }
      runtime::copy_outputs(results, place_outputs(specs));
    });
  }

  std::shared_ptr<const LoadedModel> loaded_;
  Tensors inputs_;
  // One of these two is empty: the first serves if every shape is known from the start.
  Tensors outputs_;
  std::vector<FreeOutput> free_outputs_;
};

}  // namespace

aclError aclmdlExecute(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output) {
  return status([&] { Run(modelId, input, output)(); });
}

aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output,
                            aclrtStream stream) {
  return status([&] { find_stream(stream)->enqueue(Run(modelId, input, output)); });
}

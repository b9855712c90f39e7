#include "api/ge/stream_run.h"

#include <algorithm>

#include "api/ge/gert_tensor.h"
#include "api/ge/graph_runner.h"
#include "api/ge/status.h"
#include "runtime/supplied_outputs.h"

namespace foothill::api {
namespace {

using Specs = std::vector<graph::TensorSpec>;

Tensors share_inputs(const graph::Graph& graph, const std::vector<ge::Tensor>& inputs) {
  Tensors shared;
  const auto given = [&](size_t i, const ge::Tensor& input) {
    const Tensor& tensor = shared.emplace_back(share(input));
    if (i < graph.inputs.size()) check_alignment(graph.inputs[i], tensor);
  };
  for_each_input(graph, inputs, given, [&](size_t) { shared.emplace_back(); });
  return shared;
}

// Call once the stream has written the bytes.
Tensors aligned(Tensors inputs) {
  for (Tensor& input : inputs) {
    if (input.present() && !is_aligned(input)) input = input.clone();
  }
  return inputs;
}

Tensors without_elements(Tensors inputs) {
  for (Tensor& input : inputs) {
    if (input.present()) input = Tensor(input.dtype(), input.shape(), nullptr);
  }
  return inputs;
}

bool overlap(const Tensor& a, const Tensor& b) {
  return std::less()(a.data(), b.data() + b.byte_size()) &&
         std::less()(b.data(), a.data() + a.byte_size());
}

// A client may put an output in the place of an input.
bool can_write_in_place(const Tensors& inputs, const Tensors& outputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto overlaps = [&](const Tensor& other) { return overlap(*output, other); };
    if (!is_aligned(*output) || std::ranges::any_of(inputs, overlaps) ||
        std::any_of(outputs.begin(), output, overlaps)) {
      return false;
    }
  }
  return true;
}

Bytes allocate(const ge::AllocatorPtr& allocator, size_t size) {
  if (!allocator || size == 0) return allocate_bytes(size);
  ge::MemBlock* const block = allocator->Malloc(size);
  if (block != nullptr) {
    Bytes bytes(static_cast<std::byte*>(block->GetAddr()),
                [allocator, block](std::byte*) { block->Free(); });
    if (bytes != nullptr && block->GetSize() >= size) return bytes;
  }
  throw Error(ErrorKind::kSystem, {format("the external allocator did not give {} bytes", size),
                                   "give it more memory"});
}

Tensor place(const StreamRun& run, size_t position, const Buffer& supplied, DType dtype,
             const Ints& shape) {
  const Tensor wanted(dtype, shape, nullptr);
  if (!supplied.data) return {dtype, shape, allocate(run.allocator, wanted.byte_size())};
  if (supplied.size < wanted.byte_size()) {
    fail(format("output {} ({}) is {}, which takes {} bytes, but its tensor holds {}", position,
                quote(run.model->graph().outputs[position].name), wanted, wanted.byte_size(),
                supplied.size),
         "give it more memory, or none, to have it allocated");
  }
  return {dtype, shape, supplied.data};
}

// For sizes that depend on data, which only the run finds.
Tensors run_now(const StreamRun& run, const Tensors& inputs, std::vector<Buffer> supplied) {
  Tensors results;
  Tensors placed;
  run.model->run(aligned(inputs), [&](const Tensors& computed) {
    placed = results = computed;
    supplied.resize(results.size());  // What feeds a Save node comes after the outputs.
    for (size_t i = 0; i < results.size(); ++i) {
      if (!supplied[i].data && !run.allocator) continue;
      placed[i] = place(run, i, supplied[i], results[i].dtype(), results[i].shape());
    }
  });
  for (size_t i = 0; i < results.size(); ++i) {
    if (placed[i].data() == results[i].data()) continue;
    std::copy_n(results[i].data(), results[i].byte_size(), placed[i].data());
  }
  return placed;
}

// Gives the outputs, which the stream will fill. `supplied` has a buffer for each, or is empty.
Tensors enqueue(const StreamRun& run, const std::vector<ge::Tensor>& given,
                std::vector<Buffer> supplied) {
  const graph::Graph& graph = run.model->graph();
  if (!supplied.empty() && supplied.size() != graph.outputs.size()) {
    fail(format("graph {} has {} outputs, but {} tensors were given for them", quote(graph.name),
                graph.outputs.size(), supplied.size()),
         "give one for each output, or an empty list");
  }
  supplied.resize(graph.outputs.size());
  const Tensors inputs = share_inputs(graph, given);
  Specs specs = run.model->output_specs(without_elements(inputs));
  if (specs.size() != supplied.size()) {  // They depend on values that the stream has yet to write.
    run.stream->end().wait();
    specs = run.model->output_specs(aligned(inputs));
  }
  if (specs.size() != supplied.size() || !std::ranges::all_of(specs, has_fixed_sizes)) {
    run.stream->end().wait();
    return run_now(run, inputs, std::move(supplied));
  }
  Tensors outputs;
  for (size_t i = 0; i < specs.size(); ++i) {
    outputs.push_back(place(run, i, supplied[i], specs[i].dtype, specs[i].sizes()));
  }
  run.stream->enqueue([model = run.model, inputs, outputs] {
    if (can_write_in_place(inputs, outputs)) return model->run_into(aligned(inputs), outputs);
    runtime::copy_outputs(model->run(aligned(inputs)), outputs);
  });
  return outputs;
}

}  // namespace

void StreamRun::start(const std::vector<ge::Tensor>& inputs,
                      std::vector<ge::Tensor>& outputs) const {
  std::vector<Buffer> supplied;
  supplied.reserve(outputs.size());
  for (const ge::Tensor& output : outputs) supplied.push_back(Access::state(output)->buffer);
  const Tensors results = enqueue(*this, inputs, std::move(supplied));
  outputs.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (outputs[i].GetData() == nullptr) {
      outputs[i] = to_client(results[i]);
    } else if (const ge::TensorDesc& desc = Access::state(outputs[i])->desc;
               !describes(desc, results[i])) {
      ge::TensorDesc updated = desc_of(results[i]);
      updated.SetPlacement(desc.GetPlacement());
      outputs[i].SetTensorDesc(updated);
    }
  }
}

void StreamRun::start(const std::vector<gert::Tensor>& inputs,
                      std::vector<gert::Tensor>& outputs) const {
  std::vector<ge::Tensor> views;
  views.reserve(inputs.size());
  for (const gert::Tensor& input : inputs) views.push_back(view_of(input));
  std::vector<Buffer> supplied;
  supplied.reserve(outputs.size());
  for (const gert::Tensor& output : outputs) supplied.push_back(memory_of(output));
  const Tensors results = enqueue(*this, views, std::move(supplied));
  outputs.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) assign(outputs[i], results[i]);
}

void StreamRun::start(const std::vector<ge::Tensor>& inputs, ge::RunAsyncCallback callback) const {
  if (!callback) fail("the callback is empty", "pass a function that takes the outputs");
  stream->enqueue([model = model, shared = share_inputs(model->graph(), inputs),
                   callback = std::move(callback)] {
    std::vector<ge::Tensor> outputs;
    const ge::Status status = engine_call([&] {
      for (const Tensor& result : model->run(aligned(shared))) outputs.push_back(to_client(result));
    });
    callback(status, outputs);
  });
}

}  // namespace foothill::api

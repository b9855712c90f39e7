// Runs a model on memory that another framework owns, with no array objects in between.
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "arrays.h"
#include "bindings.h"
#include "compiler/model.h"

namespace foothill::python {
namespace {

Tensor tensor_at(DType dtype, Ints shape, uintptr_t address) {
  static std::max_align_t nothing;  // An empty tensor may have no address.
  expect(address != 0 || element_count(shape) == 0, "a tensor's elements have memory");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const void* const data = address == 0 ? &nothing : reinterpret_cast<const void*>(address);
  return Tensor::borrow(dtype, std::move(shape), data);
}

class AddressRunner {
 public:
  explicit AddressRunner(const Model& model) : model_(model) {
    for (const graph::Input& input : model.graph().inputs) dtypes_.push_back(input.spec.dtype);
    for (const graph::TensorSpec& spec : model.output_specs()) dtypes_.push_back(spec.dtype);
    if (dtypes_.size() != model.graph().inputs.size() + model.graph().outputs.size()) {
      fail("the types of the outputs depend on the inputs", "use Model.run");
    }
  }

  // Each list has the inputs and then the outputs, which are dense and of the declared types.
  void run(const std::vector<uintptr_t>& addresses, std::vector<Ints> shapes) const {
    expect(addresses.size() == dtypes_.size() && shapes.size() == dtypes_.size(),
           "each input and output has an address and a shape");
    Tensors tensors;
    tensors.reserve(dtypes_.size());
    for (size_t i = 0; i < dtypes_.size(); ++i) {
      tensors.push_back(tensor_at(dtypes_[i], std::move(shapes[i]), addresses[i]));
    }
    const std::span<const Tensor> all(tensors);
    const size_t inputs = model_.graph().inputs.size();
    without_gil([&] { model_.run_into(all.first(inputs), all.subspan(inputs)); });
  }

 private:
  const Model& model_;
  std::vector<DType> dtypes_;
};

}  // namespace

void bind_addresses(nb::module_& module) {
  nb::class_<AddressRunner>(module, "AddressRunner")
      .def(nb::init<const Model&>(), nb::keep_alive<1, 2>())
      .def("run", &AddressRunner::run);
  // The caller keeps the elements alive and unchanged for as long as it runs the model.
  module.def("constant_at", [](nb::handle dtype, Ints shape, uintptr_t address) {
    return tensor_at(dtype_from_python(dtype), std::move(shape), address);
  });
}

}  // namespace foothill::python

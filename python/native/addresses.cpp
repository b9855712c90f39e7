// Runs a model on memory that another framework owns, with no array objects in between.
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "bindings.h"
#include "compiler/model.h"

namespace foothill::python {
namespace {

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
    static std::max_align_t nothing;  // An empty tensor may have no address.
    Tensors tensors;
    tensors.reserve(dtypes_.size());
    for (size_t i = 0; i < dtypes_.size(); ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      void* const data = addresses[i] == 0 ? &nothing : reinterpret_cast<void*>(addresses[i]);
      tensors.push_back(Tensor::borrow(dtypes_[i], std::move(shapes[i]), data));
      expect(addresses[i] != 0 || tensors.back().size() == 0, "a tensor's elements have memory");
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
}

}  // namespace foothill::python

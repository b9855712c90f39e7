// DLPack, for the element types that NumPy's own does not carry as well: bfloat16 and the like.
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <cstdint>

#include "bindings.h"

namespace foothill::python {
namespace {

// The facts of an array, for ge/_dlpack.py to make NumPy's view from. The first keeps it alive.
nb::tuple open_capsule(nb::handle capsule) {
  using Array = nb::ndarray<nb::ro, nb::device::cpu>;
  Array array;
  nb::ndarray<nb::device::cpu> writable;
  if (nb::try_cast(capsule, writable, /*convert=*/false)) {
    array = Array(writable);
  } else if (!nb::try_cast(capsule, array, /*convert=*/false)) {
    throw nb::buffer_error("its capsule does not hold an array in host memory");
  }
  const nb::dlpack::dtype type = array.dtype();
  const Ints shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const Ints strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  return nb::make_tuple(owner, reinterpret_cast<uintptr_t>(array.data()), writable.is_valid(),
                        shape, strides, nb::make_tuple(type.code, type.bits, type.lanes));
}

// An object with `__dlpack__` for the memory of `bits`, as elements of the type with that code.
template <typename... Traits>
nb::object retyped(nb::handle bits, uint8_t code) {
  const auto array = nb::cast<nb::ndarray<Traits...>>(bits, /*convert=*/false);
  const std::vector<size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return nb::cast(nb::ndarray<nb::array_api, nb::device::cpu, Traits...>(
      array.data(), shape.size(), shape.data(), bits, array.stride_ptr(),
      {code, array.dtype().bits, 1}));
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("open_dlpack", open_capsule);
  module.def("retyped_dlpack", [](nb::handle bits, uint8_t code, bool writable) {
    return writable ? retyped<>(bits, code) : retyped<nb::ro>(bits, code);
  });
}

}  // namespace foothill::python

#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>

namespace foothill::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "shapes are passed to NumPy as they are");

// Filled on first use, so that ml_dtypes is imported only by those who need its types.
std::array<PyObject*, std::numeric_limits<std::underlying_type_t<DType>>::max()> descriptors;

PyObject*& cached_descriptor(DType dtype) { return descriptors[static_cast<size_t>(dtype)]; }

PyArray_Descr* descriptor_of(DType dtype) {
  PyObject*& descriptor = cached_descriptor(dtype);
  if (descriptor == nullptr) {
    const std::string name(numpy_name(dtype));
    descriptor = array_helper("dtype_named")(name.c_str()).release().ptr();
  }
  return reinterpret_cast<PyArray_Descr*>(descriptor);
}

std::optional<DType> dtype_of(nb::handle descriptor) {
  for (const DType dtype : all_dtypes()) {
    if (cached_descriptor(dtype) == descriptor.ptr()) return dtype;
  }
  const bool is_marked = !descriptor.attr("metadata").is_none();
  const nb::object name = is_marked ? array_helper("name_of")(descriptor) : descriptor.attr("name");
  const auto dtype = parse_dtype(nb::str(name).c_str());
  if (dtype) descriptor_of(*dtype);  // The search above finds it next time.
  return dtype;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object array_helper(const char* name) { return nb::module_::import_("ge._arrays").attr(name); }

nb::object dtype_to_python(DType dtype) {
  return nb::borrow(reinterpret_cast<PyObject*>(descriptor_of(dtype)));
}

DType dtype_from_python(nb::handle value) {
  const nb::object descriptor = array_helper("as_dtype")(value);
  const auto dtype = dtype_of(descriptor);
  if (!dtype) {
    std::vector<std::string_view> names;
    for (const DType known : all_dtypes()) names.push_back(numpy_name(known));
    fail_unsupported(format("the element type {} is not supported", nb::str(descriptor).c_str()),
                     format("use one of {}", join(names)));
  }
  return *dtype;
}

Tensor try_borrow(nb::handle value, std::optional<DType> dtype) {
  if (!PyArray_Check(value.ptr())) return {};
  auto* const array = reinterpret_cast<PyArrayObject*>(value.ptr());
  if (!PyArray_ISCARRAY_RO(array)) return {};
  PyArray_Descr* const descriptor = PyArray_DESCR(array);
  // By number, as an array that was unpickled has a descriptor of its own.
  if (!dtype || descriptor->type_num < 0 ||
      descriptor->type_num != descriptor_of(*dtype)->type_num) {
    const auto actual = dtype_of(reinterpret_cast<PyObject*>(descriptor));
    if (!actual || (dtype && plain_type(*actual) != plain_type(*dtype))) return {};
    dtype = dtype.value_or(*actual);
  }
  const npy_intp* const sizes = PyArray_DIMS(array);
  return Tensor::borrow(*dtype, Ints(sizes, sizes + PyArray_NDIM(array)), PyArray_DATA(array));
}

Tensor borrow_writable(nb::handle value, std::vector<nb::object>& views) {
  if (!PyArray_Check(value.ptr()) && nb::hasattr(value, "__dlpack__")) {
    value = views.emplace_back(array_helper("view_of")(value, "out"));
  }
  const auto refuse = [](const std::string& fault) {
    fail(fault, "give an array such as np.empty(shape, dtype) makes");
  };
  if (!PyArray_Check(value.ptr())) {
    refuse(format("a NumPy array is needed, not {}", nb::inst_name(value).c_str()));
  }
  auto* const array = reinterpret_cast<PyArrayObject*>(value.ptr());
  if (!PyArray_ISWRITEABLE(array)) refuse("the array is read-only");
  if (!PyArray_IS_C_CONTIGUOUS(array)) refuse("the array is not dense and row-major");
  if (!PyArray_ISALIGNED(array)) refuse("the array is not aligned");
  if (!PyArray_ISNOTSWAPPED(array)) refuse("the array is byte-swapped");
  Tensor tensor = try_borrow(value);
  if (!tensor.present()) {
    const nb::handle descriptor(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
    refuse(format("no output has the element type {}", nb::str(descriptor).c_str()));
  }
  return tensor;
}

Tensor copy_from_python(nb::handle value) {
  const nb::object array = array_helper("as_array")(value);
  return try_borrow(array, dtype_from_python(array.attr("dtype"))).clone();
}

nb::object to_array(const Tensor& tensor) {
  PyArray_Descr* const descriptor = descriptor_of(tensor.dtype());
  Py_INCREF(descriptor);  // NumPy takes this reference, and the one to the owner below.
  nb::object array = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, descriptor, static_cast<int>(tensor.shape().size()), tensor.shape().data(),
      nullptr, tensor.data(), NPY_ARRAY_CARRAY, nullptr));
  if (!array.is_valid()) throw nb::python_error();
  auto storage = std::make_unique<Bytes>(tensor.storage());
  PyObject* const owner = PyCapsule_New(storage.get(), nullptr, [](PyObject* capsule) {
    delete static_cast<Bytes*>(PyCapsule_GetPointer(capsule, nullptr));
  });
  if (owner == nullptr) throw nb::python_error();
  [[maybe_unused]] const Bytes* const owned_by_capsule = storage.release();
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner) < 0) {
    throw nb::python_error();
  }
  return array;
}

nb::list to_arrays(const Tensors& tensors) {
  nb::list arrays;
  for (const Tensor& tensor : tensors) arrays.append(to_array(tensor));
  return arrays;
}

}  // namespace foothill::python

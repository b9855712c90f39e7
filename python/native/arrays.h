// NumPy arrays to tensors and back. Everything here needs the GIL.
#pragma once

#include <optional>

#include "bindings.h"
#include "support/tensor.h"

namespace foothill::python {

void import_numpy();

nb::object dtype_to_python(DType dtype);
// Takes a `DataType`, its number, or anything that names a NumPy type.
DType dtype_from_python(nb::handle value);

// The memory of `value`, if that is an array which the engine can read in place: dense, aligned,
// in this machine's byte order, and of type `dtype` if one is given. Otherwise an absent tensor.
// The caller keeps `value` alive.
Tensor try_borrow(nb::handle value, std::optional<DType> dtype = std::nullopt);

// The memory of `value`, which must be an array that the engine can write in place.
// Memory that comes through DLPack lasts as long as what this adds to `views`.
Tensor borrow_writable(nb::handle value, std::vector<nb::object>& views);

// A copy of an array, a list or a number.
Tensor copy_from_python(nb::handle value);

// An array that shares the tensor's memory.
nb::object to_array(const Tensor& tensor);
nb::list to_arrays(const Tensors& tensors);

// `ge._arrays`, which holds the conversions that need not be quick.
nb::object array_helper(const char* name);

}  // namespace foothill::python

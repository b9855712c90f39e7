#include "feeds.h"

#include <algorithm>
#include <string_view>

#include "arrays.h"

namespace foothill::python {
namespace {

bool is_required(const graph::Input& input) { return !input.default_value.present(); }

std::string_view text_of(nb::handle key) {
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(key.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

}  // namespace

Feeds::Feeds(const std::vector<graph::Input>& inputs, nb::handle given, bool keep_types)
    : inputs_(inputs), keep_types_(keep_types), tensors_(inputs.size()) {
  if (PyList_Check(given.ptr()) || PyTuple_Check(given.ptr())) {
    given_ = nb::tuple(given);
    read_sequence();
  } else if (PyDict_CheckExact(given.ptr())) {
    given_ = nb::steal(PyDict_Copy(given.ptr()));
    if (!given_.is_valid()) throw nb::python_error();
    read_dict();
  } else if (nb::hasattr(given, "keys")) {
    given_ = nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(given);
    read_dict();
  } else {
    fail(format("the inputs were given as {}", nb::inst_name(given).c_str()),
         "pass a list of arrays, even for one input, or a dict from names to arrays");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!tensors_[i].present() && is_required(inputs[i])) {
      fail(format("input {} was not given", quote(inputs[i].name)),
           format("feed it an array of {}", inputs[i].spec));
    }
  }
}

void Feeds::read_sequence() {
  const size_t count = PyTuple_GET_SIZE(given_.ptr());
  const bool all = count == inputs_.size();
  if (!all) {
    const size_t required = std::ranges::count_if(inputs_, is_required);
    if (count != required) {
      fail(format("the graph takes {} input{}, but got {}", required, required == 1 ? "" : "s",
                  count),
           format("give one array for each of: {}", join(input_names())));
    }
  }
  for (size_t i = 0, next = 0; i < inputs_.size(); ++i) {
    if (all || is_required(inputs_[i])) feed(i, PyTuple_GET_ITEM(given_.ptr(), next++));
  }
}

void Feeds::read_dict() {
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  size_t position = 0;
  for (Py_ssize_t cursor = 0; PyDict_Next(given_.ptr(), &cursor, &key, &value) != 0; ++position) {
    const bool is_text = PyUnicode_Check(key);
    const std::string_view name = is_text ? text_of(key) : "";
    // Keys usually come in the order of the inputs.
    if (position >= inputs_.size() || inputs_[position].name != name) {
      position = std::ranges::find(inputs_, name, &graph::Input::name) - inputs_.begin();
    }
    if (!is_text || position == inputs_.size()) {
      fail(format("the graph has no input {}", is_text ? quote(name) : nb::repr(key).c_str()),
           format("use these names: {}", join(input_names())));
    }
    feed(position, value);
  }
}

void Feeds::feed(size_t position, nb::handle value) {
  if (value.is_none()) return;
  const graph::Input& input = inputs_[position];
  Tensor& tensor = tensors_[position];
  tensor = try_borrow(value, input.spec.dtype);
  if (!tensor.present() && keep_types_) tensor = try_borrow(value);
  if (tensor.present()) return;

  const std::string place = format("input {}", quote(input.name));
  const nb::object& array = converted_.emplace_back(array_helper("as_input")(
      value, dtype_to_python(input.spec.dtype), keep_types_, place.c_str()));
  try {
    tensor = try_borrow(array, input.spec.dtype);
    if (!tensor.present()) tensor = try_borrow(array, dtype_from_python(array.attr("dtype")));
  } catch (Error& error) {
    error.add_place(place);
    throw;
  }
}

graph::Strings Feeds::input_names() const {
  graph::Strings names;
  for (const graph::Input& input : inputs_) {
    names.push_back(quote(input.name) + (is_required(input) ? "" : " (optional)"));
  }
  return names;
}

}  // namespace foothill::python

// The module `ge._native`, and how the engine's errors reach Python.
#include <exception>
#include <string_view>

#include "arrays.h"
#include "bindings.h"

namespace foothill::python {
namespace {

// A message may quote a damaged file, so it need not be valid UTF-8.
void set_error(PyObject* type, std::string_view message) {
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  if (text.is_valid()) PyErr_SetObject(type, text.ptr());
}

void translate(const std::exception_ptr& thrown, void* payload) {
  auto* const error_type = static_cast<PyObject*>(payload);
  try {
    std::rethrow_exception(thrown);
  } catch (const CallbackError& error) {
    nb::python_error(error.cause()).restore();
    // KeyboardInterrupt and SystemExit stay what they are.
    if (error.cause().matches(PyExc_Exception)) nb::chain_error(error_type, "%s", error.what());
  } catch (const Error& error) {
    set_error(error_type, error.what());
  }
}

void bind(nb::module_& module) {
  // The registry keeps users' callbacks until the process ends.
  nb::set_leak_warnings(false);
  import_numpy();

  PyObject* const error_type = PyErr_NewExceptionWithDoc(
      "ge.Error", "A failure. The message names the node or file, the cause and the fix.",
      PyExc_RuntimeError, nullptr);
  if (error_type == nullptr) throw nb::python_error();
  module.attr("Error") = nb::handle(error_type);
  nb::register_exception_translator(translate, error_type);

  module.attr("version") = FOOTHILL_VERSION;
  bind_graphs(module);
  bind_operators(module);
  bind_models(module);
  bind_addresses(module);
  bind_dlpack(module);
}

}  // namespace

void handle_signals() {
  if (gettid() != getpid()) return;  // Python handles signals on its main thread alone.
  const nb::gil_scoped_acquire gil;
  if (gil && PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace foothill::python

NB_MODULE(_native, module) { foothill::python::bind(module); }

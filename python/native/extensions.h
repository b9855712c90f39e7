// What the bindings of users' operators and passes share with those of the registry.
#pragma once

#include <cxxabi.h>

#include <string_view>

#include "bindings.h"
#include "graph/registry.h"

namespace foothill::python {

struct OpHandle {
  graph::OpDefPtr def;
};

void bind_extensions(nb::module_& module);

// An interpreter that is exiting unwinds any daemon thread that asks for the GIL. Destructors would
// then touch Python without it, so the thread waits for the exit instead.
template <typename Body>
auto parking_at_exit(const Body& body) {
  try {
    return body();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

class HeldGil {
 public:
  HeldGil() : state_(parking_at_exit([] { return PyGILState_Ensure(); })) {}
  ~HeldGil() { PyGILState_Release(state_); }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

 private:
  PyGILState_STATE state_;
};

// Calls users' code, which may take any time.
template <typename... Arguments>
nb::object call(nb::handle function, const Arguments&... arguments) {
  const nb::tuple packed = nb::make_tuple(arguments...);
  PyObject* const result =
      parking_at_exit([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// Runs `body`, which calls the user's Python, with the GIL. `what` names that code in errors.
template <typename Body>
auto call_python(std::string_view what, const Body& body) {
  if (Py_IsInitialized() == 0) {
    fail(format("Python is exiting, so the {} cannot run", what), "finish earlier");
  }
  const HeldGil gil;
  try {
    return parking_at_exit(body);
  } catch (nb::python_error& error) {
    Problem problem{format("the {} raised {}: {}", what, nb::type_name(error.type()).c_str(),
                           nb::str(error.value()).c_str()),
                    "correct the callback or its inputs; __cause__ holds the traceback"};
    // Our own errors bring a better fix.
    constexpr std::string_view kFix = "\n  fix: ";
    if (const size_t start = problem.cause.rfind(kFix); start != std::string::npos) {
      problem = {problem.cause.substr(0, start), problem.cause.substr(start + kFix.size())};
    }
    throw CallbackError(std::move(problem), std::move(error));
  }
}

}  // namespace foothill::python

// What the parts of the module `ge._native` share.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace foothill::python {

namespace nb = nanobind;

void bind_graphs(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_models(nb::module_& module);
void bind_addresses(nb::module_& module);
void bind_dlpack(nb::module_& module);

// `ge.graph.Graph`: immutable, so that sessions, models and attributes can share it.
struct GraphHandle {
  graph::GraphPtr graph;
};

// An operator's attributes, converted and checked when the user gives them.
struct AttributesHandle {
  graph::Attributes values;
};

// Describes an input or an output to Python: `ge.TensorSpec`.
nb::object spec_to_python(const std::string& name, const graph::TensorSpec* spec,
                          bool optional = false);

// An exception from a compile callback. It crosses the engine as an Error, which gains the name of
// the node on the way, and becomes the `__cause__` of the `ge.Error`.
class CallbackError : public Error {
 public:
  CallbackError(Problem problem, nb::python_error cause)
      : Error(ErrorKind::kInvalid, std::move(problem)), cause_(std::move(cause)) {}

  const nb::python_error& cause() const { return cause_; }

 private:
  nb::python_error cause_;
};

// The engine copies and drops callbacks on any thread, without the GIL.
inline std::shared_ptr<PyObject> share_object(nb::object object) {
  return {object.release().ptr(), [](PyObject* pointer) {
            if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(pointer);
          }};
}

// Runs the handlers of the signals that have arrived, and throws what they raise.
void handle_signals();

// Lets other Python threads run while it lives, and Ctrl-C stop the work.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // The interpreter is exiting and wants to unwind this daemon thread, which would abort the
      // process from inside a destructor. Wait for the exit instead.
      for (;;) pause();
    }
  }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* state_;
  InterruptScope interrupts_{handle_signals};
};

template <typename Function>
auto without_gil(const Function& function) {
  const ReleasedGil released;
  return function();
}

}  // namespace foothill::python

// The arguments of a run, as tensors.
#pragma once

#include <vector>

#include "bindings.h"

namespace foothill::python {

// Reads arrays in place where it can, and converts the rest. Create and destroy it with the GIL.
class Feeds {
 public:
  // `given` is a dict by name, or a list for all the inputs or for those without defaults. With
  // `keep_types` an array keeps its own element type, as in a session; otherwise it takes the
  // declared one, if that loses nothing.
  Feeds(const std::vector<graph::Input>& inputs, nb::handle given, bool keep_types);

  const Tensors& tensors() const { return tensors_; }

 private:
  void read_sequence();
  void read_dict();
  void feed(size_t position, nb::handle value);
  graph::Strings input_names() const;

  const std::vector<graph::Input>& inputs_;
  bool keep_types_;
  // A private copy, as another thread may change the caller's container during the run.
  nb::object given_;
  std::vector<nb::object> converted_;
  Tensors tensors_;
};

}  // namespace foothill::python

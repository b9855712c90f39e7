// Attribute values to and from Python. Everything here needs the GIL.
#pragma once

#include <string_view>

#include "bindings.h"
#include "graph/op_def.h"

namespace foothill::python {

// `value` as the type that `def` declares. Fails if that would change its meaning.
graph::Attribute attribute_from_python(const graph::AttrDef& def, nb::handle value);

nb::object attribute_to_python(const graph::Attribute& value);

// An empty value of the type that GE calls `type_name`: "Int", "ListFloat", ...
graph::Attribute attribute_of_type(std::string_view type_name);

}  // namespace foothill::python

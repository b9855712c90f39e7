#pragma once

#include <string>

namespace foothill {

// The text of es_ops.h: a function in ge::es for each GE operator.
std::string builder_functions();

}  // namespace foothill

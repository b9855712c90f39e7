#pragma once

#include <string>

#include "runtime/kernel.h"

namespace foothill::codegen {

// Links an object file into this process. Its memory is freed with the last copy of the kernel.
runtime::Kernel load_object(std::string_view object, const std::string& function_name);

}  // namespace foothill::codegen

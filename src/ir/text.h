// The text form of a program. docs/ir.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "ir/program.h"

namespace foothill::ir {

// Constants past a few hundred elements are cut short unless `complete` is set.
std::string to_string(const Program& program, bool complete = false);

// Reads the complete form, and verifies the result.
Program parse_program(std::string_view text);

}  // namespace foothill::ir

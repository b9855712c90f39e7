// Compares generated code with the interpreter.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "compiler/options.h"
#include "ir/program.h"

namespace foothill::testing {

// Equal to the bit, but for NaN's payload and `ulps` units in the last place of a float.
bool same_element(DType dtype, Scalar actual, Scalar expected, double ulps);
::testing::AssertionResult same_values(const Tensor& actual, const Tensor& expected,
                                       double ulps = 0);

// A copy that ends where an inaccessible page begins, so that reading past it crashes the test.
Tensor guarded_copy(const Tensor& tensor);

// Small whole numbers, whose sums are exact.
Tensor whole_numbers(DType dtype, const Ints& shape, uint32_t seed = 0);
// The same for each input of a program, with these sizes for its symbols.
Tensors whole_number_inputs(const ir::Program& program, const Ints& symbols = {});

// The message of the Error that `action` throws.
std::string error_from(const std::function<void()>& action);

// Outputs are exact, but for those of transcendental primitives.
::testing::AssertionResult matches_interpreter(const ir::Program& program,
                                               const std::vector<Tensors>& input_sets,
                                               const CompileOptions& options = {});

}  // namespace foothill::testing

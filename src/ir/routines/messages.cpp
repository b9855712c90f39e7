// Routines that turn tensors into text, and print it or fail with it. Text is a vector of uint8.
#include <cstdio>
#include <string>

#include "ir/routine.h"

namespace foothill::ir {
namespace {

std::string_view text_of(const Tensor& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.byte_size()};
}

std::string element_text(const Tensor& x, int64_t position) {
  const Scalar element = x.at(position);
  if (is_float(x.dtype())) return format("{:g}", element.as_double());
  if (x.dtype() == DType::kU64) return format("{}", element.as_unsigned());
  return format("{}", element.as_int());
}

// As NumPy prints it, with `edge` entries at each end of every axis, or all if that is negative.
void append_tensor(std::string& text, const Tensor& x, int64_t edge, size_t axis = 0,
                   int64_t position = 0) {
  const Ints& shape = x.shape();
  if (axis == shape.size()) {
    text += element_text(x, position);
    return;
  }
  const size_t inner_axes = shape.size() - axis - 1;
  const std::string gap =
      inner_axes == 0 ? " " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
  text += '[';
  for (int64_t i = 0; i < shape[axis] && x.size() > 0; ++i) {
    if (i > 0) text += gap;
    if (i == edge && i < shape[axis] - edge) {
      text += "...";
      i = shape[axis] - edge - 1;
    } else {
      append_tensor(text, x, edge, axis + 1, position * shape[axis] + i);
    }
  }
  text += ']';
}

// (text, tensor, text, ..., text), with the entries to show at each end as the parameter.
Tensors format_text(const RoutineArguments& arguments) {
  std::string text;
  for (size_t i = 0; i < arguments.operands.size(); ++i) {
    if (i % 2 == 0) {
      text += text_of(arguments.operands[i]);
    } else {
      append_tensor(text, arguments.operands[i], arguments.parameters[0]);
    }
  }
  return {Tensor::copy_of(DType::kU8, {std::ssize(text)}, text.data())};
}

// (text), with whether it goes to standard output or standard error as the parameter.
Tensors print_line(const RoutineArguments& arguments) {
  const std::string line = format("{}\n", text_of(arguments.operands[0]));
  std::FILE* const stream = arguments.parameters[0] != 0 ? stdout : stderr;
  std::fwrite(line.data(), 1, line.size(), stream);
  std::fflush(stream);
  return {};
}

// (condition, cause, fix, tensors to show...), with the parameter of `format_text`.
Tensors assert_true(const RoutineArguments& arguments) {
  if (arguments.operands[0].at(0).as_bool()) return {};
  std::string cause(text_of(arguments.operands[1]));
  for (const Tensor& shown : arguments.operands.subspan(3)) {
    append_tensor(cause += ' ', shown, arguments.parameters[0]);
  }
  fail(cause, std::string(text_of(arguments.operands[2])));
}

const Routine kFormatText("format_text", format_text);
const Routine kPrintLine("print_line", print_line, Purity::kEffect);
const Routine kAssertTrue("assert_true", assert_true, Purity::kEffect);

}  // namespace
}  // namespace foothill::ir

// Operators that compute nothing: they pass values on, check them or print them.
#include <limits>

#include "nn/sequence.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

constexpr std::string_view kLoggingOps = "logging_ops.h";

Value text_constant(ir::Builder& builder, std::string_view text) {
  return builder.constant(Tensor::copy_of(DType::kU8, {std::ssize(text)}, text.data()));
}

void assert_true(Value condition, const Problem& problem, const Values& shown = {},
                 int64_t summarize = 0) {
  ir::Builder& builder = condition.builder();
  Values operands = {condition, text_constant(builder, problem.cause),
                     text_constant(builder, problem.fix)};
  operands.insert(operands.end(), shown.begin(), shown.end());
  builder.call({"assert_true"}, operands, {summarize});
}

Value check_numerics(Value x, const std::string& message) {
  const Value is_bad = ~(abs(x) < std::numeric_limits<double>::infinity());
  const Value worst = reduce_max(cast(is_bad, DType::kI32), ir::axis_range(0, x.rank()));
  assert_true(worst <= 0, {format("{}: its input has NaN or infinite elements", message),
                           "look for an overflow or a division by zero in what feeds it"});
  return x;
}

Value format_string(const OpContext& context, const Values& tensors, const std::string& pattern,
                    const std::string& placeholder, int64_t summarize) {
  ir::Builder& builder = context.builder;
  std::vector<std::string_view> pieces;
  std::string_view rest = pattern;
  for (size_t at = 0; !placeholder.empty() && (at = rest.find(placeholder)) != std::string::npos;) {
    pieces.push_back(rest.substr(0, at));
    rest.remove_prefix(at + placeholder.size());
  }
  if (pieces.size() != tensors.size()) {
    fail(format("its template has {} placeholders for {} inputs", pieces.size(), tensors.size()),
         format("write {} once for each input", quote(placeholder)));
  }
  Values operands;
  for (size_t i = 0; i < pieces.size(); ++i) {
    operands.insert(operands.end(), {text_constant(builder, pieces[i]), tensors[i]});
  }
  operands.push_back(text_constant(builder, rest));
  const ir::Type text{DType::kU8, {builder.new_symbol("length")}};
  return builder.call({"format_text", {text}}, operands, {summarize})[0];
}

Values print(Value text, const std::string& stream) {
  if (stream != "stdout" && stream != "stderr" && !stream.starts_with("log(")) {
    fail_choice("output_stream", stream, "stdout, stderr or log(info)");
  }
  return text.builder().call({"print_line"}, {text}, {stream == "stdout"});
}

Value with_default(Value x, const Ints& shape) {
  const graph::TensorSpec spec = graph::TensorSpec::from_sizes(x.dtype(), shape);
  // An attribute cannot tell a scalar from a shape that was not given.
  if (!spec.dims || shape.empty()) return x;
  const auto problem = [&] {
    return Problem{format("x is {}, but shape is {}", x, shape), "write -1 for a size that varies"};
  };
  x.builder().require(x.rank() == std::ssize(shape), problem);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] >= 0) x.builder().require_equal(x.dim(axis), shape[axis], problem);
  }
  return x;
}

const OpFamily kPlumbing([](OpList& ops) {
  define_unary(ops, "Snapshot", kArrayOps, "A copy of x.").lower([](Value x) { return x; });
  define_unary(ops, "TensorMove", kElewiseOps, "A copy of x.").lower([](Value x) { return x; });
  define_unary(ops, "PreventGradient", kArrayOps,
               "x, unchanged. `message` is for a tool that tries to differentiate it.")
      .attr("message", "")
      .lower([](Value x, const std::string&) { return x; });
  define(ops, "IdentityN", kArrayOps, "Each of x, unchanged.")
      .dynamic_input("x")
      .dynamic_output("y")
      .lower([](const Values& x) { return x; });
  define_unary(ops, "PlaceholderWithDefault", kArrayOps,
               "x, which must fit `shape` unless that is empty. Only Data can be fed.")
      .required_attr<Ints>("shape")
      .lower(with_default);
  define(ops, "NoOp", "no_op.h", "Does nothing. Control edges can meet at it.").lower([] {
    return Values();
  });
  define(ops, "NetOutput", kArrayOps, "Its inputs are the graph's outputs, unless others are set.")
      .dynamic_input("input")
      .lower([](const Values&) { return Values(); });
  define(ops, "FileConstant", kArrayOps,
         "The row-major elements that fill the file `file_path`. The file is read when the graph "
         "is added or built, and a model file holds the elements. `file_id` is not looked up.")
      .output("y")
      .attr("file_path", "")
      .attr("file_id", "")
      .required_attr<Ints>("shape")
      .required_attr<DType>("dtype")
      .lower([](const std::string&, const std::string&, const Ints&, DType) -> Value {
        fail("a model file may not name other files", "build the model again from its source");
      });

  define(ops, "Assert", kLoggingOps,
         "Stops the run unless the condition holds. The error shows `summarize` entries at each "
         "end of each of `input_data`.")
      .input("input_condition", kBools)
      .dynamic_input("input_data", kRealTypes)
      .attr("summarize", 3)
      .lower([](Value condition, const Values& data, int64_t summarize) {
        assert_true(nn::as_scalar(condition, "input_condition"),
                    {data.empty() ? "the assertion failed" : "the assertion failed:",
                     "give the graph inputs for which its condition holds"},
                    data, summarize);
        return Values();
      });
  define_unary(ops, "CheckNumerics", kArrayOps,
               "x, unchanged. Stops the run with `message` if it has a NaN or an infinity.",
               kFloats)
      .required_attr<std::string>("message")
      .lower(check_numerics);
  define(ops, "StringFormat", "string_ops.h",
         "`template` with each `placeholder` replaced by the next of x, showing `summarize` "
         "entries at each end of an axis, or all for -1. There is no string type: y is the text "
         "as a vector of uint8, which PrintV2 takes.")
      .dynamic_input("x", kRealTypes)
      .output("y")
      .attr("template", "%s")
      .attr("placeholder", "%s")
      .attr("summarize", 3)
      .lower(format_string);
  define(ops, "PrintV2", kLoggingOps,
         "Prints the text from a StringFormat as a line. The log streams are standard error.")
      .input("x", {DType::kU8})
      .attr("output_stream", "stderr")
      .lower(print);
});

}  // namespace
}  // namespace foothill::ops::ge

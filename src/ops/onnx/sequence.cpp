// Operators on sequences and optionals.
#include "nn/optional.h"
#include "nn/tensor_list.h"
#include "ops/onnx/common.h"

namespace foothill::onnx {
namespace {

Value split_to_sequence(Value x, OptionalValue sizes, int64_t axis, bool keep_dims) {
  if (!sizes && !keep_dims) return nn::unstack(x, axis);
  return nn::split_to_sequence(x, axis, sizes.value_or(x.builder().dim(1)));
}

const OpFamily kSequences([](OpList& ops) {
  // No element is ever read from an empty sequence, so its type can change no result.
  ops.onnx("SequenceEmpty", 11)
      .output("output")
      .optional_attr<int64_t>("dtype")
      .lower([](const OpContext& context, std::optional<int64_t>) {
        return nn::make_sequence(context.builder, {});
      });
  ops.onnx("SequenceConstruct", 11)
      .dynamic_input("inputs")
      .output("output_sequence")
      .lower([](const OpContext& context, const Values& elements) {
        return nn::make_sequence(context.builder, elements);
      });
  ops.onnx("SequenceLength", 11).input("input_sequence").output("length").lower([](Value sequence) {
    return sequence.builder().dim(nn::sequence_length(sequence));
  });
  ops.onnx("SequenceAt", 11)
      .input("input_sequence")
      .input("position", kIndices)
      .output("tensor")
      .lower(nn::sequence_at);
  ops.onnx("SequenceInsert", 11)
      .input("input_sequence")
      .input("tensor")
      .optional_input("position", kIndices)
      .output("output_sequence")
      .lower(nn::sequence_insert);
  ops.onnx("SequenceErase", 11)
      .input("input_sequence")
      .optional_input("position", kIndices)
      .output("output_sequence")
      .lower(nn::sequence_erase);
  ops.onnx("SplitToSequence", 11)
      .input("input")
      .optional_input("split", kIndices)
      .output("output_sequence")
      .attr("axis", 0)
      .attr("keepdims", true)
      .lower(split_to_sequence);
  ops.onnx("ConcatFromSequence", 11)
      .input("input_sequence")
      .output("concat_result")
      .required_attr<int64_t>("axis")
      .attr("new_axis", false)
      .lower(nn::concat_sequence);

  // The same holds for an empty optional, whose `type` is a serialised TypeProto.
  ops.onnx("Optional", 15)
      .optional_input("input")
      .output("output")
      .optional_attr<std::string>("type")
      .lower([](const OpContext& context, OptionalValue x, const std::optional<std::string>&) {
        return nn::make_optional(context.builder, x);
      });
  ops.onnx("OptionalHasElement", 15)
      .optional_input("input")
      .output("output")
      .lower([](const OpContext& context, OptionalValue x) {
        return x ? nn::has_element(*x) : context.builder.scalar(DType::kBool, false);
      });
  ops.onnx("OptionalGetElement", 15).input("input").output("output").lower(nn::element_of);
});

}  // namespace
}  // namespace foothill::onnx

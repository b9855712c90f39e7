// Making complex numbers, and taking them apart.
#include "graph/ge_types.h"
#include "ops/ge/common.h"

namespace foothill::ops::ge {
namespace {

// `Tout` has a default that programs leave in place whatever their input is, so that value means
// the type that goes with the input.
Value as_output(Value result, DType wanted) {
  const bool is_whole = is_complex(result.dtype());
  if (!(is_whole ? kComplex : kFloats).contains(wanted)) {
    fail(format("Tout is {}", numpy_name(wanted)),
         format("set it to {}, or leave it out", numpy_name(result.dtype())));
  }
  return real_type(wanted) == DType::kF32 ? result : cast(result, wanted);
}

OpBuilder define_part(OpList& ops, std::string_view type, std::string_view what,
                      std::string_view input = "input", std::string_view output = "output") {
  return define(ops, type, kMathOps,
                format("{}. It has the type of the parts, unless `Tout` is not its default.", what))
      .input(input, kFloats | kComplex)
      .output(output);
}

const OpFamily kComplexNumbers([](OpList& ops) {
  define(ops, "Complex", kMathOps,
         "real + i * imag. Its parts keep their type, unless `Tout` is not its default.")
      .input("real", kFloats)
      .input("imag", kFloats)
      .output("out")
      .attr("Tout", graph::to_ge(DType::kC64))
      .lower([](Value real, Value imaginary, int64_t type) {
        check_same_type(real, imaginary);
        const DType part = real_type(complex_type(real.dtype()));
        return as_output(make_complex(cast(real, part), cast(imaginary, part)),
                         graph::require_dtype_from_ge(type));
      });
  define_part(ops, "Real", "The real part")
      .attr("Tout", graph::to_ge(DType::kF32))
      .lower([](Value x, int64_t type) {
        return as_output(real_part(x), graph::require_dtype_from_ge(type));
      });
  define_part(ops, "Imag", "The imaginary part")
      .attr("Tout", DType::kF32)
      .lower([](Value x, DType dtype) { return as_output(imaginary_part(x), dtype); });
  define_part(ops, "ComplexAbs", "The magnitude", "x", "y")
      .attr("Tout", DType::kF32)
      .lower([](Value x, DType dtype) { return as_output(abs(x), dtype); });
  define_part(ops, "Angle", "The argument, from -pi to pi")
      .attr("Tout", DType::kF32)
      .lower([](Value x, DType dtype) {
        return as_output(binary(Op::kAtan2, imaginary_part(x), real_part(x)), dtype);
      });
  define(ops, "Conj", kMathOps, "The complex conjugate.")
      .input("input", kNumbers | kComplex)
      .output("output")
      .lower(ir::conjugate);
});

}  // namespace
}  // namespace foothill::ops::ge

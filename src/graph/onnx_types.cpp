#include "graph/onnx_types.h"

#include <array>
#include <string_view>

#include "support/error.h"

namespace foothill::graph {

DType dtype_from_onnx(int64_t code) {
  // By code, spelled as NumPy and ml_dtypes do.
  static constexpr auto kNames = std::to_array<std::string_view>({"undefined",
                                                                  "float32",
                                                                  "uint8",
                                                                  "int8",
                                                                  "uint16",
                                                                  "int16",
                                                                  "int32",
                                                                  "int64",
                                                                  "string",
                                                                  "bool",
                                                                  "float16",
                                                                  "float64",
                                                                  "uint32",
                                                                  "uint64",
                                                                  "complex64",
                                                                  "complex128",
                                                                  "bfloat16",
                                                                  "float8_e4m3fn",
                                                                  "float8_e4m3fnuz",
                                                                  "float8_e5m2",
                                                                  "float8_e5m2fnuz",
                                                                  "uint4",
                                                                  "int4",
                                                                  "float4_e2m1fn",
                                                                  "float8_e8m0fnu",
                                                                  "uint2",
                                                                  "int2",
                                                                  "float6_e2m3fn",
                                                                  "float6_e3m2fn"});
  if (code <= 0 || code >= std::ssize(kNames)) {
    fail(format("{} is not the number of an ONNX element type", code),
         "use a value of onnx.TensorProto.DataType");
  }
  const std::optional<DType> dtype = parse_dtype(kNames[code]);
  if (!dtype) {
    fail_unsupported(format("the element type {} is not supported", kNames[code]),
                     "export the model with bool, 8 to 64-bit integers and 16 to 64-bit floats");
  }
  return *dtype;
}

}  // namespace foothill::graph

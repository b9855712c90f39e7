// The field numbers of GE's ge_ir.proto, and what this folder offers.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "api/ge/graph_state.h"

namespace foothill::api::ir_proto {

// A ModelDef. Reading copies the weights.
std::shared_ptr<GraphState> read_model(std::string_view bytes);
std::string write_model(const GraphState& graph);

struct ModelDef {
  enum : uint8_t { kName = 1, kGraph = 7 };
};
struct GraphDef {
  enum : uint8_t { kName = 1, kOutput = 5, kOp = 6 };
};
struct OpDef {
  enum : uint8_t {
    kName = 1,
    kType = 2,
    kInput = 5,
    kAttr = 10,
    kInputDesc = 33,
    kOutputDesc = 34,
    kSubgraphName = 35,
  };
};
struct TensorDescriptor {
  enum : uint8_t { kName = 1, kDtype = 2, kShape = 3, kLayout = 4, kAttr = 5 };
};
struct TensorDef {
  enum : uint8_t { kDesc = 1, kData = 2 };
};
struct NamedAttrs {
  enum : uint8_t { kName = 1, kAttr = 2 };
};
struct MapEntry {
  enum : uint8_t { kKey = 1, kValue = 2 };
};
// The only field of ShapeDef, of ListListInt and of its rows.
inline constexpr uint32_t kItems = 1;

// The kinds of value that an AttrDef holds alone, or in its ListValue.
struct ValueKind {
  uint32_t field;
  uint32_t list_field;
  int64_t list_type;
};
inline constexpr ValueKind kString{2, 2, 1};
inline constexpr ValueKind kInt{3, 3, 2};
inline constexpr ValueKind kFloat{4, 4, 3};
inline constexpr ValueKind kBool{5, 5, 4};
inline constexpr ValueKind kBytes{7, 7, 5};
inline constexpr ValueKind kTensor{12, 9, 7};
inline constexpr ValueKind kNamedAttrs{10, 11, 9};
inline constexpr ValueKind kType{15, 12, 10};
inline constexpr uint32_t kList = 1;
inline constexpr uint32_t kListListInt = 14;
inline constexpr uint32_t kListType = 20;

// Ours, which other readers skip. Beside floats, the same numbers as doubles.
inline constexpr uint32_t kExactFloats = 1000;
// Ours too. In an entry of `attr`: only the client's prototype declares it, so it is no annotation.
inline constexpr uint32_t kIsDeclared = 1000;

inline constexpr std::string_view kShapeRangeAttr = "shape_range";
inline constexpr std::string_view kOriginShapeAttr = "origin_shape";
inline constexpr std::string_view kOriginFormatAttr = "origin_format";
// The node whose inputs are the graph's outputs.
inline constexpr std::string_view kNetOutput = "NetOutput";

// Descriptions number their types in this order. An attribute holds a ge::DataType as it is.
inline constexpr std::array kDescTypes{
    ge::DT_UNDEFINED,  ge::DT_FLOAT,      ge::DT_FLOAT16,       ge::DT_INT8,
    ge::DT_UINT8,      ge::DT_INT16,      ge::DT_UINT16,        ge::DT_INT32,
    ge::DT_INT64,      ge::DT_UINT32,     ge::DT_UINT64,        ge::DT_BOOL,
    ge::DT_DOUBLE,     ge::DT_STRING,     ge::DT_DUAL_SUB_INT8, ge::DT_DUAL_SUB_UINT8,
    ge::DT_COMPLEX64,  ge::DT_COMPLEX128, ge::DT_QINT8,         ge::DT_QINT16,
    ge::DT_QINT32,     ge::DT_QUINT8,     ge::DT_QUINT16,       ge::DT_RESOURCE,
    ge::DT_STRING_REF, ge::DT_DUAL,       ge::DT_VARIANT,       ge::DT_BF16,
    ge::DT_INT4,       ge::DT_UINT1,      ge::DT_INT2,          ge::DT_UINT2,
    ge::DT_COMPLEX32};

}  // namespace foothill::api::ir_proto

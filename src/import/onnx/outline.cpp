#include "import/onnx/outline.h"

#include "graph/graph.h"
#include "graph/onnx_types.h"
#include "import/wire.h"
#include "support/error.h"

namespace foothill::onnx {
namespace {

void add_opset(std::string_view message, Opsets& opsets) {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
  std::string domain(graph::kOnnxDomain);
  int64_t version = 0;
  for (Fields field(message); field.next();) {
    if (field.number() == kDomain) domain = graph_domain(field.bytes());
    if (field.number() == kVersion) version = field.integer();
  }
  if (domain == graph::kOnnxDomain && version > graph::kNewestOnnxOpset) {
    fail_unsupported(
        format("the model uses ONNX opset {}, and the newest that this release knows is {}",
               version, graph::kNewestOnnxOpset),
        "export it for an earlier opset, or upgrade Foothill");
  }
  opsets[domain] = version;
}

void add_function(std::string_view message, std::map<FunctionKey, Function>& functions) {
  enum : uint8_t {
    kName = 1,
    kInput = 4,
    kOutput = 5,
    kNode = 7,
    kOpset = 9,
    kDomain = 10,
    kDefaultAttribute = 11,
    kOverload = 13,
  };
  Function function;
  for (Fields field(message); field.next();) {
    if (field.number() == kInput) function.inputs.push_back(field.bytes());
    if (field.number() == kOutput) function.outputs.push_back(field.bytes());
    if (field.number() == kNode) function.nodes.push_back(field.bytes());
    if (field.number() == kOpset) add_opset(field.bytes(), function.opsets);
    if (field.number() == kDefaultAttribute) function.default_attributes.push_back(field.bytes());
  }
  const auto text = [&](uint32_t number) { return find_field(message, number).value_or(""); };
  functions[FunctionKey(graph_domain(text(kDomain)), text(kName), text(kOverload))] =
      std::move(function);
}

enum ModelField : uint8_t { kIrVersion = 1, kGraph = 7, kOpset = 8, kFunction = 25 };

Outline read_fields(std::string_view bytes) {
  Outline outline;
  for (Fields field(bytes); field.next();) {
    if (field.number() == kIrVersion) outline.ir_version = field.integer();
    if (field.number() == kGraph) outline.graph = field.bytes();
    if (field.number() == kOpset) add_opset(field.bytes(), outline.opsets);
    if (field.number() == kFunction) add_function(field.bytes(), outline.functions);
  }
  // Opsets came with IR version 3.
  if (outline.ir_version < 3) outline.opsets.emplace(graph::kOnnxDomain, 1);
  if (outline.graph.empty() || outline.opsets.empty()) {
    fail(format("the ONNX model is truncated or incomplete: it has no {}",
                outline.graph.empty() ? "graph" : "opset"),
         "download or export it again");
  }
  return outline;
}

}  // namespace

std::string graph_domain(std::string_view domain) {
  return std::string(domain.empty() || domain == "ai.onnx" ? graph::kOnnxDomain : domain);
}

Outline read_outline(std::string_view bytes) {
  try {
    return read_fields(bytes);
  } catch (const Error& error) {
    // The format has no signature, but writers put the IR version first.
    constexpr char kIrVersionTag = kIrVersion << 3;
    if (bytes.starts_with(kIrVersionTag) || error.kind() != ErrorKind::kInvalid) throw;
    fail("this is not an ONNX or .om model", "check the path, or export the model to ONNX");
  }
}

}  // namespace foothill::onnx

// The parts of a ModelProto that say how to read its nodes: versions and local functions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "import/wire.h"

namespace foothill::onnx {

// The version of each domain, by the operator graph's name for it.
using Opsets = std::map<std::string, int64_t, std::less<>>;

// ONNX has two spellings of its default domain. Both become graph::kOnnxDomain.
std::string graph_domain(std::string_view domain);

struct Function {
  Views inputs;
  Views outputs;
  Views default_attributes;
  Views nodes;
  Opsets opsets;
};

using FunctionKey = std::tuple<std::string, std::string, std::string>;  // Domain, name, overload.

struct Outline {
  int64_t ir_version = 0;
  std::string_view graph;
  Opsets opsets;
  std::map<FunctionKey, Function> functions;
};

// Fails if `bytes` are not a whole model, or are for an opset that is too new.
Outline read_outline(std::string_view bytes);

}  // namespace foothill::onnx

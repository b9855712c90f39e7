// The offline build: from a graph to a model file.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../graph/ge_error_codes.h"
#include "../graph/graph.h"
#include "ge_api_types.h"

namespace ge {

constexpr int32_t IR_MAJOR_VERSION = 1;
constexpr int32_t IR_MINOR_VERSION = 0;
constexpr int32_t IR_PATCH_VERSION = 0;

// The bytes of a model file. They refer to nothing else, and may be copied anywhere.
struct ModelBufferData {
  std::shared_ptr<uint8_t> data;
  uint64_t length;
};

// Sets the default options of later builds. Building does not need it.
graphStatus aclgrphBuildInitialize(const std::map<AscendString, AscendString>& options);
template <typename = void>
graphStatus aclgrphBuildInitialize(const std::map<std::string, std::string>& options) {
  return aclgrphBuildInitialize(detail::ToAscend(options));
}
void aclgrphBuildFinalize();

// Compiles the graph fully, so that every error shows now. An unknown option is an error.
graphStatus aclgrphBuildModel(const Graph& graph,
                              const std::map<AscendString, AscendString>& options,
                              ModelBufferData& model);
template <typename = void>
graphStatus aclgrphBuildModel(const Graph& graph, const std::map<std::string, std::string>& options,
                              ModelBufferData& model) {
  return aclgrphBuildModel(graph, detail::ToAscend(options), model);
}

// Writes `path` with ".om" appended. A failure leaves any earlier file as it was.
graphStatus aclgrphSaveModel(StringRef path, const ModelBufferData& model);

graphStatus aclgrphGetIRVersion(int32_t* major_version, int32_t* minor_version,
                                int32_t* patch_version);

// Writes the graph as text to be read, in a file named by `length` characters and then ".txt".
graphStatus aclgrphDumpGraph(const Graph& graph, const char* path, size_t length);

// Makes a graph of one operator, with a Data node for each input. A description whose type is
// DT_UNDEFINED leaves out an optional input. Set the attributes through the graph's nodes.
graphStatus aclgrphGenerateForOp(const AscendString& type, const std::vector<TensorDesc>& inputs,
                                 const std::vector<TensorDesc>& outputs, Graph& graph);

enum aclgrphAttrType { ATTR_TYPE_KEEP_DTYPE = 0, ATTR_TYPE_WEIGHT_COMPRESS = 1 };

// Annotates the nodes that a file names. It changes no result: every node keeps its type anyway,
// and weights are never compressed.
graphStatus aclgrphSetOpAttr(Graph& graph, aclgrphAttrType attribute, const char* path);

}  // namespace ge

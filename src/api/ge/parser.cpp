#include <algorithm>
#include <utility>

#include "api/extensions.h"
#include "api/ge/client_options.h"
#include "api/ge/graph_state.h"
#include "api/option_keys.h"
#include "api/option_values.h"
#include "graph/arguments.h"
#include "import/load.h"
#include "parser/caffe_parser.h"
#include "parser/onnx_parser.h"
#include "parser/tensorflow_parser.h"

namespace foothill::api {
namespace {

// The named inputs come first, and the others keep their order.
void order_inputs(graph::Graph& graph, std::string text) {
  std::ranges::replace(text, ',', ';');
  auto next = graph.inputs.begin();
  for (const std::string& name : parse_names(text)) {
    const auto found = std::ranges::find(next, graph.inputs.end(), name, &graph::Input::name);
    if (found == graph.inputs.end()) {
      fail(format("{} is not an input of the model, or is named twice", quote(name)),
           "name each of its inputs once, with commas between them");
    }
    std::rotate(next++, found, found + 1);
  }
}

void check_parser_options(Options options) {
  for (const char* key : {ge::ir_option::OUTPUT, ge::ir_option::INPUT_DATA_NAMES,
                          ge::ir_option::ENABLE_SCOPE_FUSION_PASSES}) {
    options.erase(key);
  }
  check_all_known(options);
  if (gears_of(options).kind != Gears::Kind::kNone) {
    fail("a parser does not take gears", "give that option to aclgrphBuildModel");
  }
}

const char* checked_path(const char* path) {
  if (path == nullptr) fail("the path is null", "pass the model's path");
  return path;
}

template <typename Load>
ge::graphStatus parse(Load load, const ClientOptions& given, ge::Graph& result) noexcept {
  return status_of([&] {
    const Options options = merge_options({}, to_engine(given));
    check_parser_options(options);
    graph::Graph graph = apply_options(load(), options);
    with_option(options, ge::ir_option::INPUT_DATA_NAMES,
                [&](const std::string& names) { order_inputs(graph, names); });
    with_option(options, ge::ir_option::OUTPUT,
                [&](const std::string& name) { graph.name = name; });
    load_listed_libraries();
    graph::check_structure(graph);
    result = Access::wrap<ge::Graph>(to_client(graph));
  });
}

}  // namespace
}  // namespace foothill::api

namespace ge {

graphStatus aclgrphParseONNX(const char* model_file, const foothill::api::ClientOptions& options,
                             Graph& graph) {
  const auto load = [&] {
    return foothill::load_model(foothill::api::checked_path(model_file),
                                foothill::Formats::kOnnxOnly)
        .graph;
  };
  return foothill::api::parse(load, options, graph);
}

graphStatus aclgrphParseONNXFromMem(const char* buffer, size_t size,
                                    const foothill::api::ClientOptions& options, Graph& graph) {
  const auto load = [&] {
    if (buffer == nullptr) foothill::fail("the buffer is null", "pass the model's bytes");
    return foothill::load_graph(std::as_bytes(std::span(buffer, size)),
                                foothill::Formats::kOnnxOnly);
  };
  return foothill::api::parse(load, options, graph);
}

graphStatus aclgrphParseTensorFlow(const char* model_file,
                                   const foothill::api::ClientOptions& options, Graph& graph) {
  const auto load = [&] {
    const char* const path = foothill::api::checked_path(model_file);
    return foothill::load_model(path, foothill::Formats::kTensorFlowOnly).graph;
  };
  return foothill::api::parse(load, options, graph);
}

graphStatus aclgrphParseTensorFlow(const char* model_file, Graph& graph) {
  return aclgrphParseTensorFlow(model_file, {}, graph);
}

graphStatus aclgrphParseCaffe(const char* model_file, const char* weights_file,
                              const foothill::api::ClientOptions& options, Graph& graph) {
  const auto load = [&] {
    return foothill::load_caffe(foothill::api::checked_path(model_file),
                                weights_file == nullptr ? "" : weights_file);
  };
  return foothill::api::parse(load, options, graph);
}

graphStatus aclgrphParseCaffe(const char* model_file, const char* weights_file, Graph& graph) {
  return aclgrphParseCaffe(model_file, weights_file, {}, graph);
}

}  // namespace ge

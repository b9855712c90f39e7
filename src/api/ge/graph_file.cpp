// Saving and loading a Graph. One with a parser's nodes needs domains, opsets and names of values,
// for which ge_ir.proto has no place, so it is saved in the format of a model file.
#include <algorithm>

#include "api/extensions.h"
#include "api/ge/ir_proto/schema.h"
#include "graph/arguments.h"
#include "graph/model_file.h"

namespace foothill::api {
namespace {

std::shared_ptr<GraphState> load(std::span<const std::byte> bytes) {
  if (!graph::is_model_file(bytes)) {
    return ir_proto::read_model({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  const graph::Graph loaded = graph::read_model(bytes).graph;
  load_listed_libraries();
  graph::check_structure(loaded);
  return to_client(loaded);
}

}  // namespace
}  // namespace foothill::api

namespace ge {

using namespace foothill::api;

graphStatus Graph::SaveToFile(StringRef path) const {
  return status_of([&] {
    GraphState& graph = state_of(*this);
    const auto is_parsed = [](const GNode& node) { return state_of(node).op->parsed.has_value(); };
    // Converting a graph that has no nodes says why it has none.
    if (!graph.collected || std::ranges::any_of(GetAllNodes(), is_parsed)) {
      return foothill::graph::write_model({to_engine(graph)}, detail::ToStd(path));
    }
    const std::string bytes = ir_proto::write_model(graph);
    foothill::write_file_atomically(detail::ToStd(path), std::as_bytes(std::span(bytes)));
  });
}

graphStatus Graph::LoadFromFile(StringRef path) {
  return status_of([&] {
    const foothill::Buffer file = foothill::read_file(detail::ToStd(path));
    try {
      state_ = load(file.bytes());
    } catch (foothill::Error& error) {
      error.add_place(foothill::format("file {}", foothill::quote(view(path))));
      throw;
    }
  });
}

graphStatus Graph::LoadFromSerializedModelArray(const void* bytes, size_t size) {
  return status_of([&] {
    if (bytes == nullptr) foothill::fail("the model is at a null pointer", "pass its address");
    state_ = load({static_cast<const std::byte*>(bytes), size});
  });
}

}  // namespace ge

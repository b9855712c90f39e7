// Clients' passes.
#include "api/extensions.h"
#include "api/ge/callbacks.h"
#include "api/ge/graph_state.h"
#include "graph/edges.h"

#include "ge/custom_pass.h"

namespace foothill::api {
namespace {

// Nothing if `function` gives no values.
std::optional<graph::Graph> trace(std::string_view what, size_t input_count,
                                  const ge::Pattern& function) {
  ge::es::GraphBuilder builder;
  ge::es::Values inputs;
  while (inputs.size() < input_count) {
    inputs.push_back(builder.CreateInput(format("input_{}", inputs.size())));
  }
  ge::es::Values outputs;
  call_client(what, [&] {
    outputs = function(inputs);
    return ge::GRAPH_SUCCESS;
  });
  if (outputs.empty()) return std::nullopt;
  return to_engine(state_of(builder.Build(outputs)));
}

ge::PatternMatch client_match(const graph::Match& match) {
  ge::PatternMatch result;
  for (const auto& [name, value] : match.attributes) {
    result.attributes.SetAttr(name, to_client(value));
  }
  for (size_t i = 0; i < match.constants.size(); ++i) {
    const Tensor& value = match.constants[i];
    if (value.present() && !is_narrow(value.dtype())) result.constants.emplace(i, to_client(value));
  }
  return result;
}

graph::Graph edited(const graph::Graph& source,
                    const std::function<ge::graphStatus(ge::Graph&)>& edit) {
  graph::find_edges(source, {});  // Every value must have a source.
  auto graph = Access::wrap<ge::Graph>(to_client(source));
  state_of(graph).has_targets = true;  // No node is taken for an output that was not one.
  call_client("function", [&] { return edit(graph); });
  return to_engine(state_of(graph));
}

}  // namespace
}  // namespace foothill::api

namespace ge {

using namespace foothill::api;
using EngineGraph = foothill::graph::Graph;

graphStatus RegisterPatternPass(StringRef name, size_t input_count, const Pattern& pattern,
                                const Replacement& replacement,
                                const std::vector<AscendString>& free_attributes) noexcept {
  return registration_status([&] {
    foothill::graph::Rewrite rewrite{std::make_shared<const EngineGraph>(
        trace("pattern", input_count, pattern).value_or(EngineGraph()))};
    for (const AscendString& attribute : free_attributes) {
      rewrite.free_attributes.emplace_back(view(attribute));
    }
    rewrite.replacement = [replacement, input_count](const foothill::graph::Match& match) {
      return trace("replacement", input_count, [&](const es::Values& inputs) {
        return replacement(inputs, client_match(match));
      });
    };
    register_rewrite(std::string(view(name)), std::move(rewrite));
  });
}

graphStatus RegisterGraphPass(StringRef name,
                              const std::function<graphStatus(Graph& graph)>& edit) noexcept {
  return registration_status([&] {
    register_pass(std::string(view(name)),
                  [edit](const EngineGraph& graph) { return edited(graph, edit); });
  });
}

graphStatus RemovePass(StringRef name) noexcept {
  return status_of([&] { remove_pass(std::string(view(name))); });
}

}  // namespace ge

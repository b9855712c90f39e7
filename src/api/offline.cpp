#include "api/offline.h"

#include <utility>

#include "compiler/model.h"
#include "support/error.h"

namespace foothill::api {

graph::ModelFile build_model(graph::Graph graph, const Options& options) {
  const graph::Strings unknown = check_options(options);
  if (!unknown.empty()) {
    fail(format("the option {} is unknown", quote(unknown.front())),
         "check its spelling against docs/options.md, or leave it out");
  }
  CompileOptions only_checking = compile_options(options);
  only_checking.fold_weights = false;
  const Model model(apply_options(std::move(graph), options), only_checking);
  model.compile();
  return {model.standalone_graph(), merge_options({}, options)};
}

}  // namespace foothill::api

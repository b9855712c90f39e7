#include "api/offline.h"

#include <utility>

#include "compiler/model.h"

namespace foothill::api {

graph::ModelFile build_model(graph::Graph graph, const Options& options) {
  check_all_known(options);
  CompileOptions only_checking = compile_options(options);
  only_checking.fold_weights = false;
  const Model model(apply_options(std::move(graph), options), only_checking);
  model.compile();
  return {model.standalone_graph(), merge_options({}, options)};
}

}  // namespace foothill::api

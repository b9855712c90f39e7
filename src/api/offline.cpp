#include "api/offline.h"

#include <utility>

#include "compiler/model.h"

namespace foothill::api {

graph::ModelFile build_model(graph::Graph graph, const Options& options) {
  check_all_known(options);
  // Compiling in full reports every error now, and leaves the cache warm for loading.
  const Model model(apply_options(std::move(graph), options), compile_options(options));
  model.compile();
  return {model.standalone_graph(), merge_options({}, options)};
}

}  // namespace foothill::api

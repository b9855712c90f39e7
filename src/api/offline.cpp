#include "api/offline.h"

#include <utility>

#include "api/extensions.h"
#include "compiler/model.h"

namespace foothill::api {

graph::ModelFile build_model(graph::Graph graph, const Options& options) {
  check_all_known(options);
  // Compiling reports errors now. The file holds the weights as they came, and packed or
  // dequantised copies of them would take many times their memory.
  CompileOptions settings = compile_options(options);
  settings.fold_weights = false;
  const Model model(extended(apply_options(std::move(graph), options)), settings);
  model.compile();
  return {model.standalone_graph(), merge_options({}, options)};
}

}  // namespace foothill::api

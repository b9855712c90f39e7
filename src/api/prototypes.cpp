#include "api/prototypes.h"

#include <algorithm>
#include <tuple>

namespace foothill::api {
namespace {

graph::OpDefPtr data_prototype() {
  graph::OpList ops;
  ops.ge(kDataOp)
      .header("array_ops.h")
      .doc("An input of the graph. `index` is its position among the tensors that are fed.")
      .input("x")
      .output("y")
      .attr("index", int64_t{0});
  return std::make_shared<const graph::OpDef>(std::move(ops.take().front()));
}

}  // namespace

graph::OpDefPtr find_ge_prototype(std::string_view type) {
  return type == kDataOp ? data_prototype() : graph::find_op(graph::kGeDomain, type);
}

std::vector<graph::OpDefPtr> all_prototypes() {
  std::vector<graph::OpDefPtr> prototypes = graph::all_ops();
  prototypes.push_back(data_prototype());
  std::ranges::sort(prototypes, {},
                    [](const auto& def) { return std::tie(def->domain, def->type, def->since); });
  return prototypes;
}

}  // namespace foothill::api

#include "api/prototypes.h"

#include <algorithm>
#include <tuple>

namespace foothill::api {
namespace {

graph::OpDefPtr data_prototype(std::string_view type) {
  graph::OpList ops;
  ops.ge(type)
      .header("array_ops.h")
      .doc(type == kDataOp
               ? "An input of the graph. `index` is its position among the tensors that are fed."
               : "A Data that operators such as Assign update in place: a session "
                 "writes the new value to the tensor that was fed.")
      .input("x")
      .output("y")
      .attr("index", int64_t{0});
  return std::make_shared<const graph::OpDef>(std::move(ops.take().front()));
}

}  // namespace

graph::OpDefPtr find_ge_prototype(std::string_view type) {
  return is_data_op(type) ? data_prototype(type) : graph::find_op(graph::kGeDomain, type);
}

std::vector<graph::OpDefPtr> all_prototypes() {
  std::vector<graph::OpDefPtr> prototypes = graph::all_ops();
  for (const auto type : {kDataOp, kRefDataOp}) prototypes.push_back(data_prototype(type));
  std::ranges::sort(prototypes, {},
                    [](const auto& def) { return std::tie(def->domain, def->type, def->since); });
  return prototypes;
}

}  // namespace foothill::api

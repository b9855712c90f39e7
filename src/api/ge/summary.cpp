#include "api/ge/status.h"
#include "ge/ge_graph_compile_summary.h"

namespace ge {

template <typename Item>
Status CompiledGraphSummary::List(std::vector<Item>& items, Item (TensorDesc::*get)() const) const {
  return foothill::api::engine_call([&] {
    if (is_waiting_) {
      foothill::fail("the outputs depend on the rank or the value of an input",
                     "declare every input's rank, and make axes and permutations constants");
    }
    items.clear();
    for (const TensorDesc& output : outputs_) items.push_back((output.*get)());
  });
}

Status CompiledGraphSummary::GetOutputShapes(std::vector<Shape>& shapes) const {
  return List(shapes, &TensorDesc::GetShape);
}

Status CompiledGraphSummary::GetOutputDtypes(std::vector<DataType>& types) const {
  return List(types, &TensorDesc::GetDataType);
}

}  // namespace ge

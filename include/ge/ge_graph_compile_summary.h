// What Session::GetCompiledGraphSummary tells of a graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "../graph/tensor.h"
#include "ge_api_error_codes.h"

namespace ge {

class CompiledGraphSummary {
 public:
  // True if every size of the inputs and outputs is fixed.
  bool IsStatic() const { return is_static_; }

  // For the declared inputs, with -1 for a size that varies. These fail while the graph waits for
  // the rank or the value of an input.
  Status GetOutputShapes(std::vector<Shape>& shapes) const;
  Status GetOutputDtypes(std::vector<DataType>& types) const;

  // What a graph needs from its caller. It keeps its own weights and working memory, and runs on
  // the one stream that it is given.
  Status GetConstMemorySize(size_t& size) const { return Give(size, 0U); }
  Status GetFeatureMemorySize(size_t& size) const { return Give(size, 0U); }
  Status GetFixedFeatureMemorySize(size_t& size) const { return Give(size, 0U); }
  Status GetRefreshableFeatureMemorySize(size_t& size) const { return Give(size, 0U); }
  Status GetFeatureMemoryBaseRefreshable(bool& answer) const { return Give(answer, false); }
  Status GetStreamNum(size_t& count) const { return Give(count, 1U); }
  Status GetEventNum(size_t& count) const { return Give(count, 0U); }
  // No output has to be at the address of an input.
  Status GetIOIndexesWithSameAddr(std::vector<std::pair<uint32_t, uint32_t>>& pairs) const {
    pairs.clear();
    return GRAPH_SUCCESS;
  }

 private:
  friend class Session;
  CompiledGraphSummary() = default;

  template <typename Item>
  Status List(std::vector<Item>& items, Item (TensorDesc::*get)() const) const;
  template <typename Target, typename Value>
  static Status Give(Target& target, Value value) {
    target = value;
    return GRAPH_SUCCESS;
  }

  bool is_static_ = false;
  bool is_waiting_ = false;
  std::vector<TensorDesc> outputs_;
};

using CompiledGraphSummaryPtr = std::shared_ptr<CompiledGraphSummary>;

}  // namespace ge

// Makes operators from the name of their type.
#pragma once

#include <string>
#include <vector>

#include "ascend_string.h"
#include "ge_error_codes.h"
#include "operator.h"

namespace ge {

// Knows the engine's operators, and those that REG_OP has declared.
class OperatorFactory {
 public:
  // An empty operator if the type is unknown.
  static Operator CreateOperator(StringRef name, StringRef type);
  static bool IsExistOp(StringRef type);
  static graphStatus GetOpsTypeList(std::vector<AscendString>& types);
  static graphStatus GetOpsTypeList(std::vector<std::string>& types) {
    std::vector<AscendString> list;
    const graphStatus status = GetOpsTypeList(list);
    return status == GRAPH_SUCCESS ? AttrValue(list).GetValue(types) : status;
  }
};

// Makes a type known to the factory. The engine's definition, or else the first one, stays.
class OperatorRegistrar {
 public:
  explicit OperatorRegistrar(const Operator& prototype) noexcept;
};

}  // namespace ge

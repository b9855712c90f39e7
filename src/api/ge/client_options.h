#pragma once

#include <map>

#include "api/ge/boundary.h"
#include "api/options.h"

namespace foothill::api {

using ClientOptions = std::map<ge::AscendString, ge::AscendString>;

inline Options to_engine(const ClientOptions& options) {
  Options converted;
  for (const auto& [key, value] : options) converted.emplace(view(key), view(value));
  return converted;
}

}  // namespace foothill::api

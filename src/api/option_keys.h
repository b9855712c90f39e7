// The keys of the options that do something, in their usual spelling, and how to read them.
#pragma once

#include <string>
#include <string_view>

#include "api/options.h"
#include "support/error.h"

namespace foothill::api {

inline constexpr std::string_view kInputShape = "input_shape";
inline constexpr std::string_view kInputShapeRange = "input_shape_range";
inline constexpr std::string_view kInputFormat = "input_format";
inline constexpr std::string_view kDynamicBatchSize = "ge.dynamicBatchSize";
inline constexpr std::string_view kDynamicImageSize = "ge.dynamicImageSize";
inline constexpr std::string_view kDynamicDims = "ge.dynamicDims";
inline constexpr std::string_view kOutputType = "ge.outputDatatype";
inline constexpr std::string_view kHalfInputs = "ge.INPUT_NODES_SET_FP16";
inline constexpr std::string_view kOutNodes = "ge.outputNodeName";
inline constexpr std::string_view kInsertOpFile = "ge.insertOpFile";
inline constexpr std::string_view kThreads = "foothill.threads";
inline constexpr std::string_view kPrecision = "foothill.precision";

// Calls `use` with the option's value, unless it is absent or empty. An error gains the option's
// name. `options` must come from `merge_options`.
template <typename Use>
void with_option(const Options& options, std::string_view key, Use use) {
  const auto found = options.find(std::string(key));
  if (found == options.end() || found->second.empty()) return;
  try {
    use(found->second);
  } catch (Error& error) {
    error.add_place(format("option {}", quote(key)));
    throw;
  }
}

}  // namespace foothill::api

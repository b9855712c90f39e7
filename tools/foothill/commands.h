// The subcommands of `foothill`, one to a file.
#pragma once

#include <string>
#include <vector>

namespace foothill::tool {

enum class ConfigItem : char { kCflags, kLibs, kPrefix };

// Each returns what to print.
std::string config(const std::vector<ConfigItem>& items);
std::string ops(bool as_json);

}  // namespace foothill::tool

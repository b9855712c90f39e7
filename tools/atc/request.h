// What one call of atc asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/options.h"

namespace foothill::tool {

// A flag that was left out is empty.
struct Request {
  std::string mode;
  std::string framework;
  std::string model;
  std::string weight;
  std::string output;
  std::string om;
  std::string json;
  std::string check_report;
  std::string singleop;
  api::Options options;
};

// One `--flag=value` for each flag, however it was typed. One with an empty value is dropped.
std::vector<std::string> tidy_arguments(const std::vector<std::string>& words);

// Nothing if it has printed the help or the version instead.
std::optional<Request> parse_flags(const std::vector<std::string>& words);

// Returns what it did, for the last line of output.
std::string carry_out(const Request& request);

}  // namespace foothill::tool

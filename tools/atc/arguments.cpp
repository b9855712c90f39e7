// Command lines for atc are copied from manuals and built by scripts, and arrive in many forms.
#include <algorithm>
#include <cctype>
#include <string_view>

#include "api/option_values.h"
#include "atc/request.h"
#include "common/usage.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

struct Flag {
  std::string name;
  std::string value;
  bool has_equals = false;
};

// "-1,3" is a value.
bool is_flag(std::string_view word) {
  const size_t dashes = word.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) && std::isalpha(static_cast<unsigned char>(word[dashes]));
}

Flag read_flag(std::string_view word) {
  word.remove_prefix(word.find_first_not_of('-'));
  const size_t end = std::min(word.find_first_of("= "), word.size());
  Flag flag{.name = std::string(word.substr(0, end))};
  std::ranges::replace(flag.name, '-', '_');
  word = api::strip(word.substr(end));
  flag.has_equals = word.starts_with('=');
  flag.value = word.substr(flag.has_equals ? 1 : 0);
  return flag;
}

// A list with a space after a comma, and no quotes, reaches us in pieces.
bool continues(std::string_view value, std::string_view word) {
  constexpr std::string_view kSeparators = ",;:~";
  return value.empty() || kSeparators.find(value.back()) != std::string_view::npos ||
         kSeparators.find(word.front()) != std::string_view::npos;
}

std::string_view tidy_value(std::string_view value) {
  constexpr std::string_view kOpeningQuote = "“";
  constexpr std::string_view kClosingQuote = "”";
  value = api::strip(value);
  if (value.ends_with(';')) value = api::strip(value.substr(0, value.size() - 1));
  if (value.starts_with(kOpeningQuote) && value.ends_with(kClosingQuote)) {
    value.remove_prefix(kOpeningQuote.size());
    value.remove_suffix(kClosingQuote.size());
  }
  return api::strip(value);
}

}  // namespace

std::vector<std::string> tidy_arguments(const std::vector<std::string>& words) {
  std::vector<Flag> flags;
  for (const std::string& given : words) {
    const std::string_view word = api::strip(given);
    if (word.empty()) continue;
    if (is_flag(word)) {
      flags.push_back(read_flag(word));
    } else if (flags.empty() || !continues(flags.back().value, word)) {
      throw UsageError(
          format("{} belongs to no flag\n  fix: write --flag=value, as in "
                 "--model=model.onnx, with quotes around a value that has spaces",
                 quote(word)));
    } else if (Flag& flag = flags.back(); flag.value.empty() && word.starts_with('=')) {
      flag.has_equals = true;
      flag.value = word.substr(1);
    } else {
      flag.value += word;
    }
  }
  std::vector<std::string> arguments;
  for (const auto& [name, given, has_equals] : flags) {
    const std::string_view value = tidy_value(given);
    if (!value.empty()) {
      arguments.push_back(format("--{}={}", name, value));
    } else if (name == "h" || name == "help" || name == "version") {
      arguments.push_back(name == "version" ? "--version" : "--help");
    } else if (!has_equals) {
      // Only a switch may stand alone.
      if (name != "save_original_model" && !name.starts_with("enable_")) {
        throw UsageError(format("--{0} has no value\n  fix: write --{0}=value", name));
      }
      arguments.push_back(format("--{}=true", name));
    }
  }
  return arguments;
}

}  // namespace foothill::tool

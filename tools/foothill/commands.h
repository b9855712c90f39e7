// The subcommands of `foothill`, one to a file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/options.h"

namespace foothill::tool {

enum class ConfigItem : char { kCflags, kLibs, kPrefix };

// What `run` and `bench` share: a model, and where its inputs come from.
struct Job {
  std::string model;
  std::vector<std::string> inputs;  // "file" or "name=file".
  std::vector<std::string> shapes;  // "name:1,3,224,224".
  std::vector<std::string> dims;    // "batch=4".
  bool random = false;              // For the inputs that no file gives.
  uint64_t seed = 0;
  int threads = 0;
  std::string precision;

  CompileOptions options() const {
    return {.threads = threads,
            .precision = precision.empty() ? Precision::kModel : parse_precision(precision)};
  }
};

struct Timing {
  int64_t warmup = 3;
  int64_t runs = 0;  // 0 runs until `seconds` have passed.
  double seconds = 1;
};

// Which operators `ops` describes, and how.
struct OpsQuery {
  std::vector<std::string> names;
  std::string words;  // Each must occur somewhere in the operator's entry.
  bool as_html = false;
};

// Each returns what to print.
std::string config(const std::vector<ConfigItem>& items);
std::string ops(const OpsQuery& query, bool as_json);
std::string inspect(const std::string& path, bool as_json);
// `output` may be empty.
std::string gen_es(const std::string& header, const std::string& output);
std::string run(const Job& job, const std::string& output, bool as_json);
std::string bench(const Job& job, const Timing& timing, bool as_json);

}  // namespace foothill::tool

// What atc does: convert, check, or write JSON.
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

#include "api/offline.h"
#include "api/option_values.h"
#include "atc/progress.h"
#include "atc/request.h"
#include "common/json.h"
#include "common/usage.h"
#include "import/load.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

namespace fs = std::filesystem;

enum class Framework : uint8_t { kByContent, kCaffe, kTensorFlow };

Framework framework_of(const Request& request) {
  const std::string given = api::lower_case(request.framework);
  if (given == "1" || given == "mindspore") {
    fail_unsupported("MindSpore models (--framework=1) are not supported",
                     "export the model to ONNX, and convert that");
  }
  const bool has_weights = !request.weight.empty();
  if (given == "0" || given == "caffe" || (given.empty() && has_weights)) return Framework::kCaffe;
  if (has_weights) {
    throw UsageError("--weight is for Caffe models\n  fix: write --framework=0, or leave it out");
  }
  if (given == "3" || given == "tensorflow") return Framework::kTensorFlow;
  if (given.empty() || given == "5" || given == "onnx") return Framework::kByContent;
  throw UsageError(
      format("{} is not a framework\n  fix: use 0 for Caffe, 3 for TensorFlow or 5 for ONNX",
             quote(request.framework)));
}

void refuse_unimplemented(const Request& request) {
  if (!request.singleop.empty()) {
    fail_unsupported("compiling single operators (--singleop) is not implemented",
                     "put the operator in an ONNX model or a GE graph, and build that");
  }
  framework_of(request);
  for (const auto& [flag, value] : request.options) {
    try {
      api::check_options({{flag, value}});
    } catch (Error& error) {
      error.add_place(format("--{}", flag));
      throw;
    }
  }
}

void require(const std::string& value, std::string_view example) {
  if (!value.empty()) return;
  throw UsageError(format("{} is missing\n  fix: add {}, or see `atc --help`",
                          example.substr(0, example.find('=')), example));
}

graph::ModelFile read(const std::string& path, const Request& request) {
  const Progress progress("Reading");
  // With --om, scripts name the framework that the model once came from.
  const Framework framework = path.ends_with(".om") ? Framework::kByContent : framework_of(request);
  if (framework == Framework::kCaffe) return {load_caffe(path, request.weight)};
  return load_model(path,
                    framework == Framework::kTensorFlow ? Formats::kTensorFlowOnly : Formats::kAny);
}

// Creates the folder, and keeps the source from being overwritten.
const std::string& prepared(const std::string& path, const std::string& source) {
  std::error_code ignored;  // Writing will say what is wrong.
  if (fs::equivalent(path, source, ignored)) {
    fail(format("{} is the model that is being read", quote(path)), "write to another file");
  }
  fs::create_directories(fs::path(path).parent_path(), ignored);
  return path;
}

void write_json(const Json& json, const std::string& path, const std::string& source) {
  const std::string text = json_text(json);
  write_file_atomically(prepared(path, source), std::as_bytes(std::span(text)));
}

graph::ModelFile checked_model(const Request& request) {
  const auto report = [&](std::string_view result, std::string_view message) {
    if (request.check_report.empty()) return;
    write_json({{"name", request.model}, {"result", result}, {"message", message}},
               request.check_report, request.model);
  };
  graph::ModelFile model;
  try {
    model = read(request.model, request);
    const Progress progress(format("Compiling {} nodes", model.graph.nodes.size()));
    model = api::build_model(std::move(model.graph), request.options);
  } catch (const Error& error) {
    report("failed", error.what());
    throw;
  }
  report("success", "");
  return model;
}

std::string convert(const Request& request) {
  require(request.model, "--model=model.onnx");
  require(request.output, "--output=model");
  if (request.output.ends_with('/')) {
    throw UsageError(format("--output names a folder\n  fix: add a name, as in --output={}model",
                            request.output));
  }
  const graph::ModelFile model = checked_model(request);
  const std::string path = request.output + ".om";
  const Progress progress("Writing");
  graph::write_model(model, prepared(path, request.model));
  return format("wrote {}", quote(path));
}

std::string check(const Request& request) {
  require(request.model, "--model=model.onnx");
  checked_model(request);
  return format("{} can be converted", quote(request.model));
}

std::string to_json(const Request& request) {
  const std::string& source = request.om.empty() ? request.model : request.om;
  require(source, "--om=model.om");
  require(request.json, "--json=model.json");
  graph::ModelFile model = read(source, request);
  Json json = graph_json(api::apply_options(std::move(model.graph), request.options));
  json["options"] = api::merge_options(model.options, request.options);
  write_json(json, request.json, source);
  return format("wrote {}", quote(request.json));
}

}  // namespace

std::string carry_out(const Request& request) {
  refuse_unimplemented(request);
  if (request.mode.empty() || request.mode == "0") return convert(request);
  if (request.mode == "1") return to_json(request);
  if (request.mode == "3") return check(request);
  if (request.mode == "5") {
    fail_unsupported("converting a graph dump to JSON (--mode=5) is not implemented",
                     "use --mode=1 on the model itself");
  }
  throw UsageError(format("{} is not a mode\n  fix: use 0 to convert, 1 for JSON or 3 to check",
                          quote(request.mode)));
}

}  // namespace foothill::tool

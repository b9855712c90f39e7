// atc's flags. CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>
#include <algorithm>

#include "api/extensions.h"
#include "atc/request.h"
#include "common/usage.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

struct OptionFlag {
  const char* name;  // Also a key of api::Options.
  const char* help;
};

constexpr OptionFlag kGraphFlags[] = {
    {"input_shape", "Shapes by name, with -1 for a size that varies: \"x:1,3,224,224;y:-1,8\""},
    {"input_shape_range", "Ranges by name: \"x:[1~8,3,-1]\""},
    {"input_format", "ND, NCHW, NHWC, NCDHW or NDHWC. It names the axes and moves no data"},
    {"dynamic_batch_size", "Gears for the one -1 of each input: \"1,2,4\""},
    {"dynamic_image_size", "Gears for the two -1 of each input: \"224,224;448,448\""},
    {"dynamic_dims", "Gears with a size for every -1: \"1,64;4,128\""},
    {"out_nodes", "The outputs, as node:index or by tensor name: \"conv1:0;logits\""},
    {"output_type", "The type of all outputs, or of some: FP16, or \"conv1:0:UINT8\""},
    {"insert_op_conf", "A file of static AIPP settings: the model then takes an image's bytes"},
    {"input_fp16_nodes", "Inputs that will be fed as float16: \"x;y\""},
};

// The options' own checks refuse these, with the reason.
constexpr const char* kUnimplementedFlags[] = {
    "compression_optimize_conf", "is_input_adjust_hw_layout", "is_output_adjust_hw_layout"};

// These choose a chip, tune or debug its compiler, or permit a lower precision.
constexpr const char* kHarmlessFlags[] = {
    "aicore_num",
    "auto_tune_mode",
    "buffer_optimize",
    "compress_weight_conf",
    "core_type",
    "customize_dtypes",
    "debug_dir",
    "deterministic",
    "disable_reuse_memory",
    "display_model_info",
    "dump_mode",
    "enable_compress_weight",
    "enable_scope_fusion_passes",
    "enable_single_stream",
    "enable_small_channel",
    "fusion_switch_file",
    "host_env_cpu",
    "host_env_os",
    "jit_compile",
    "keep_dtype",
    "log",
    "mdl_bank_path",
    "modify_mixlist",
    "op_bank_path",
    "op_compiler_cache_dir",
    "op_compiler_cache_mode",
    "op_debug_level",
    "op_precision_mode",
    "op_select_implmode",
    "optypelist_for_implmode",
    "precision_mode",
    "precision_mode_v2",
    "save_original_model",
    "soc_version",
    "tiling_schedule_optimize",
};

constexpr const char* kFooter = R"(Examples:
  atc --model=resnet.onnx --output=resnet
  atc --model=bert.onnx --output=bert --input_shape="ids:-1,128" --dynamic_batch_size=1,4,8
  atc --model=ssd.prototxt --weight=ssd.caffemodel --output=ssd --insert_op_conf=aipp.cfg
  atc --mode=3 --model=resnet.onnx
  atc --mode=1 --om=resnet.om --json=resnet.json

Flags for the chip, its tuning and its precision, such as --soc_version, --precision_mode and
--log, are accepted and change nothing. The exit status is 0 on success, 1 on failure, and 2 for
a wrong command line.)";

}  // namespace

std::optional<Request> parse_flags(const std::vector<std::string>& words) {
  CLI::App app(
      "Checks an ONNX, TensorFlow or Caffe model and converts it to an offline model (.om).",
      "atc");
  app.set_version_flag("--version", FOOTHILL_VERSION);
  app.footer(kFooter);
  // Scripts override a flag by repeating it.
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);

  Request request;
  app.add_option("--model", request.model, "The .onnx, frozen .pb or .prototxt file");
  app.add_option("--weight", request.weight, "For Caffe: the .caffemodel file");
  app.add_option("--output", request.output, "Where to write the model. \".om\" is appended");
  app.add_option("--framework", request.framework,
                 "0 Caffe, 3 TensorFlow, 5 ONNX. It may be left out");
  app.add_option("--mode", request.mode, "0 converts (the default), 1 writes JSON, 3 only checks");
  app.add_option("--om", request.om, "For mode 1: the .om file, or a source model");
  app.add_option("--json", request.json, "For mode 1: where to write the JSON");
  app.add_option("--check_report", request.check_report, "Where to write the verdict, as JSON");
  std::vector<std::string> libraries;
  app.add_option("--op_library", libraries, "A library of your own operators and passes")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  for (const auto& [name, help] : kGraphFlags) {
    app.add_option(format("--{}", name), request.options[name], help);
  }
  app.option_defaults()->group("");  // Keeps the rest out of the help.
  app.add_option("--singleop", request.singleop);
  for (const char* name : kUnimplementedFlags) {
    app.add_option(format("--{}", name), request.options[name]);
  }
  for (const char* name : kHarmlessFlags) app.add_option(format("--{}", name));

  std::vector<std::string> arguments = tidy_arguments(words);
  std::ranges::reverse(arguments);  // As CLI11 wants them.
  try {
    app.parse(arguments);
  } catch (const CLI::Success& asked) {
    app.exit(asked);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(format("{}\n  fix: use the flags that `atc --help` lists", error.what()));
  }
  for (const std::string& path : libraries) api::load_op_library(path);
  std::erase_if(request.options, [](const auto& option) { return option.second.empty(); });
  return request;
}

}  // namespace foothill::tool

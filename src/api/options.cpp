// Which options there are, and what their values may be. apply_options.cpp acts on them.
#include "api/options.h"

#include <algorithm>
#include <set>

#include "api/messages.h"
#include "api/option_keys.h"
#include "api/option_values.h"
#include "support/error.h"

namespace foothill::api {
namespace {

struct Spelling {
  std::string_view usual;
  std::string_view other;  // A session's key, or atc's flag.
};

constexpr std::string_view kCompression = "ge.compressionOptimizeConf";
constexpr std::string_view kTiledInputs = "is_input_adjust_hw_layout";
constexpr std::string_view kTiledOutputs = "is_output_adjust_hw_layout";

constexpr Spelling kMeaningful[] = {
    {kInputShape, "ge.inputShape"},
    {kInputShapeRange, "ge.exec.dataInputsShapeRange"},
    {kInputFormat, "ge.inputFormat"},
    {kDynamicBatchSize, "dynamic_batch_size"},
    {kDynamicImageSize, "dynamic_image_size"},
    {kDynamicDims, "dynamic_dims"},
    {kOutputType, "output_type"},
    {kHalfInputs, "input_fp16_nodes"},
    {kOutNodes, "out_nodes"},
    {kThreads, kThreads},
    {kPrecision, kPrecision},
    {kInsertOpFile, "insert_op_conf"},
    {kCompression, "compression_optimize_conf"},
    {kTiledInputs, kTiledInputs},
    {kTiledOutputs, kTiledOutputs},
};

// These choose a device, tune its compiler or permit a lower precision. None can change a result
// that is computed in the declared types.
constexpr std::string_view kHarmless[] = {
    "ge.aicoreNum",
    "ge.autoTuneMode",
    "ge.bufferOptimize",
    "ge.debugDir",
    "ge.deterministic",
    "ge.dynamicNodeType",
    "ge.enableCompressWeight",
    "ge.enableSingleStream",
    "ge.enableSmallChannel",
    "ge.engineType",
    "ge.exec.deviceId",
    "ge.exec.disableReuseMemory",
    "ge.exec.modify_mixlist",
    "ge.exec.precision_mode",
    "ge.exec.precision_mode_v2",
    "ge.exec.reuseZeroCopyMemory",
    "ge.fusionSwitchFile",
    "ge.graphRunMode",
    "ge.jit_compile",
    "ge.opDebugLevel",
    "ge.opSelectImplmode",
    "ge.op_compiler_cache_dir",
    "ge.op_compiler_cache_mode",
    "ge.optypelistForImplmode",
    "ge.session_device_id",
    "ge.socVersion",
    "ge.tiling_schedule_optimize",
    "log",
};

constexpr size_t kMinGears = 2;
constexpr size_t kMaxGears = 100;
constexpr int64_t kMaxThreads = 1024;

// Empty for a key that is unknown.
std::string_view usual_spelling(std::string_view key) {
  const std::string wanted = lower_case(strip(key));
  for (const auto& [usual, other] : kMeaningful) {
    if (wanted == lower_case(usual) || wanted == lower_case(other)) return usual;
  }
  for (const std::string_view usual : kHarmless) {
    if (wanted == lower_case(usual)) return usual;
  }
  return {};
}

Options normalized(const Options& options) {
  Options result;
  for (const auto& [key, given] : options) {
    const std::string_view usual = usual_spelling(key);
    const std::string_view value = strip(given);
    std::string& held = result[usual.empty() ? key : std::string(usual)];
    if (!held.empty() && !value.empty() && held != value) {
      fail(format("the option {} is given twice, as {} and as {}", quote(usual), quote(held),
                  quote(value)),
           "keep one of its spellings");
    }
    if (held.empty()) held = value;
  }
  return result;
}

void refuse_unimplemented(const Options& options) {
  with_option(options, kCompression, [](const std::string&) {
    fail_unsupported("quantising a model while building it is not implemented",
                     "leave the option out");
  });
  for (const std::string_view key : {kTiledInputs, kTiledOutputs}) {
    with_option(options, key, [](const std::string& value) {
      if (lower_case(value).find("true") == std::string::npos) return;
      fail_unsupported("the NC1HWC0 layout is not implemented",
                       "leave the option out, and use dense row-major tensors");
    });
  }
  with_option(options, kInputFormat, [](const std::string& value) {
    const std::string name = lower_case(value);
    for (const std::string_view dense : {"nd", "nchw", "nhwc", "ncdhw", "ndhwc"}) {
      if (name == dense) return;
    }
    fail_unsupported(format("the layout {} is not implemented", quote(value)),
                     "use ND, NCHW, NHWC, NCDHW or NDHWC");
  });
}

std::vector<Ints> parse_gears(Gears::Kind kind, std::string_view text) {
  std::vector<Ints> gears;
  for (const Ints& row : parse_rows(text)) {
    if (kind != Gears::Kind::kBatch) {
      gears.push_back(row);
      continue;
    }
    for (const int64_t size : row) gears.push_back({size});
  }
  if (gears.size() < kMinGears || gears.size() > kMaxGears) {
    fail(format("the number of gears is {}", gears.size()),
         format("give from {} to {}", kMinGears, kMaxGears));
  }
  const size_t length = kind == Gears::Kind::kImageSize ? 2 : gears.front().size();
  std::set<Ints> seen;
  for (const Ints& gear : gears) {
    if (gear.size() != length || gear.empty() || std::ranges::min(gear) < 1) {
      fail(format("the gear {} is not valid", gear),
           format("give {} positive sizes in each gear", length));
    }
    if (!seen.insert(gear).second) fail(format("the gear {} is repeated", gear), "give it once");
  }
  return gears;
}

}  // namespace

Options merge_options(const Options& base, const Options& overrides) {
  Options merged = normalized(overrides);
  merged.merge(normalized(base));
  return merged;
}

graph::Strings check_options(const Options& given) {
  const Options options = normalized(given);
  refuse_unimplemented(options);
  with_option(options, kInputShape, parse_shapes);
  with_option(options, kInputShapeRange, parse_shapes);
  with_option(options, kOutputType, parse_output_types);
  gears_of(options);
  compile_options(options);

  graph::Strings unknown;
  for (const auto& [key, value] : options) {
    if (usual_spelling(key).empty()) unknown.push_back(key);
  }
  return unknown;
}

void check_have_no_effect(const Options& options, const std::string& fix) {
  check_and_warn(options);
  for (const Spelling& key : kMeaningful) {
    with_option(normalized(options), key.usual,
                [&](const std::string&) { fail("it cannot be given at this point", fix); });
  }
}

void check_all_known(const Options& options) {
  const graph::Strings unknown = check_options(options);
  if (unknown.empty()) return;
  fail(format("the option {} is unknown", quote(unknown.front())),
       "check its spelling against docs/options.md, or leave it out");
}

graph::Strings check_and_warn(const Options& options) {
  graph::Strings unknown = check_options(options);
  for (const std::string& key : unknown) {
    warn(format("the option {} is unknown, and has no effect", quote(key)));
  }
  return unknown;
}

CompileOptions compile_options(const Options& options) {
  CompileOptions settings;
  with_option(normalized(options), kThreads, [&](const std::string& value) {
    const int64_t threads = parse_integer(value);
    if (threads < 0 || threads > kMaxThreads) {
      fail(format("{} is not a usable number of threads", threads),
           format("give from 1 to {}, or 0 for every core", kMaxThreads));
    }
    settings.threads = static_cast<int>(threads);
  });
  with_option(normalized(options), kPrecision,
              [&](const std::string& value) { settings.precision = parse_precision(value); });
  return settings;
}

Gears gears_of(const Options& given) {
  const Options options = normalized(given);
  Gears gears;
  const auto read = [&](std::string_view key, Gears::Kind kind) {
    with_option(options, key, [&](const std::string& value) {
      if (gears.kind != Gears::Kind::kNone) {
        fail("another kind of gear is set too",
             "keep one of dynamic batch size, image size and dims");
      }
      gears = {kind, parse_gears(kind, value)};
    });
  };
  read(kDynamicBatchSize, Gears::Kind::kBatch);
  read(kDynamicImageSize, Gears::Kind::kImageSize);
  read(kDynamicDims, Gears::Kind::kDims);
  return gears;
}

}  // namespace foothill::api

// The keys of options. docs/options.md says what each one does.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "../graph/ascend_string.h"
#include "../graph/tensor.h"
#include "ge_api_error_codes.h"

namespace ge {

const char* const OPTION_EXEC_DEVICE_ID = "ge.exec.deviceId";
const char* const OPTION_GRAPH_RUN_MODE = "ge.graphRunMode";

enum GraphRunMode { PREDICTION = 0, TRAIN = 1 };

// Only the type and the dimensions are read.
struct InputTensorInfo {
  uint32_t data_type;
  std::vector<int64_t> dims;
  void* data;
  int64_t length;
};

// If the run failed, GEGetErrorMsgV2 says why while this is being called.
using RunAsyncCallback = std::function<void(Status, std::vector<Tensor>& outputs)>;

namespace ir_option {

const char* const INPUT_SHAPE = "input_shape";
const char* const INPUT_SHAPE_RANGE = "input_shape_range";
const char* const INPUT_FORMAT = "input_format";
const char* const DYNAMIC_BATCH_SIZE = "ge.dynamicBatchSize";
const char* const DYNAMIC_IMAGE_SIZE = "ge.dynamicImageSize";
const char* const DYNAMIC_DIMS = "ge.dynamicDims";
const char* const OUTPUT_TYPE = "ge.outputDatatype";
const char* const INPUT_FP16_NODES = "ge.INPUT_NODES_SET_FP16";
const char* const OUT_NODES = "ge.outputNodeName";
const char* const INSERT_OP_FILE = "ge.insertOpFile";
const char* const PRECISION_MODE = "ge.exec.precision_mode";
const char* const SOC_VERSION = "ge.socVersion";
const char* const LOG_LEVEL = "log";
const char* const OP_DEBUG_LEVEL = "ge.opDebugLevel";
const char* const DEBUG_DIR = "ge.debugDir";
const char* const OP_SELECT_IMPL_MODE = "ge.opSelectImplmode";
const char* const OPTYPELIST_FOR_IMPLMODE = "ge.optypelistForImplmode";
const char* const MODIFY_MIXLIST = "ge.exec.modify_mixlist";
const char* const ENABLE_COMPRESS_WEIGHT = "ge.enableCompressWeight";
const char* const AUTO_TUNE_MODE = "ge.autoTuneMode";
const char* const FUSION_SWITCH_FILE = "ge.fusionSwitchFile";
const char* const BUFFER_OPTIMIZE = "ge.bufferOptimize";
const char* const AICORE_NUM = "ge.aicoreNum";
const char* const CORE_TYPE = "ge.engineType";
const char* const ENABLE_SMALL_CHANNEL = "ge.enableSmallChannel";
const char* const ENABLE_SINGLE_STREAM = "ge.enableSingleStream";
const char* const EXEC_DISABLE_REUSED_MEMORY = "ge.exec.disableReuseMemory";
const char* const OP_COMPILER_CACHE_DIR = "ge.op_compiler_cache_dir";
const char* const OP_COMPILER_CACHE_MODE = "ge.op_compiler_cache_mode";
const char* const IS_INPUT_ADJUST_HW_LAYOUT = "is_input_adjust_hw_layout";
const char* const IS_OUTPUT_ADJUST_HW_LAYOUT = "is_output_adjust_hw_layout";

// Only for the parsers.
const char* const OUTPUT = "output";
const char* const INPUT_DATA_NAMES = "input_data_names";
const char* const ENABLE_SCOPE_FUSION_PASSES = "enable_scope_fusion_passes";

}  // namespace ir_option

namespace detail {

// The functions that take std::string options call this. They are templates, so that options
// written in braces pick the AscendString form and are not ambiguous.
inline std::map<AscendString, AscendString> ToAscend(
    const std::map<std::string, std::string>& options) {
  std::map<AscendString, AscendString> converted;
  for (const auto& option : options) converted[ToAscend(option.first)] = ToAscend(option.second);
  return converted;
}

}  // namespace detail
}  // namespace ge

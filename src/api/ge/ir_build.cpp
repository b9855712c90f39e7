#include <cstring>
#include <mutex>

#include "api/ge/client_options.h"
#include "api/ge/graph_state.h"
#include "api/ge/graph_tools.h"
#include "api/offline.h"
#include "ge/ge_ir_build.h"
#include "support/fork.h"

namespace ge {
namespace {

namespace api = foothill::api;

class Defaults {
 public:
  api::Options get() {
    const foothill::Lock lock(mutex_);
    return options_;
  }
  void set(api::Options options) {
    const foothill::Lock lock(mutex_);
    options_ = std::move(options);
  }

 private:
  std::mutex mutex_;
  api::Options options_;
};

Defaults& defaults = *new Defaults;

template <typename Body>
graphStatus build_call(Body body) noexcept {
  try {
    body();
    return GRAPH_SUCCESS;
  } catch (...) {
    const bool invalid = api::record_current_error() == foothill::ErrorKind::kInvalid;
    return invalid ? GRAPH_PARAM_INVALID : GRAPH_FAILED;
  }
}

}  // namespace

graphStatus aclgrphBuildInitialize(const api::ClientOptions& given) {
  return build_call([&] {
    api::Options options = api::to_engine(given);
    for (const std::string& unknown : api::check_and_warn(options)) options.erase(unknown);
    defaults.set(std::move(options));
  });
}

void aclgrphBuildFinalize() { defaults.set({}); }

graphStatus aclgrphBuildModel(const Graph& graph, const api::ClientOptions& options,
                              ModelBufferData& model) {
  return build_call([&] {
    const foothill::Buffer file = foothill::graph::write_model(
        api::build_model(api::to_engine(api::state_of(graph)),
                         api::merge_options(defaults.get(), api::to_engine(options))));
    model = {{file.data, reinterpret_cast<uint8_t*>(file.data.get())}, file.size};
  });
}

graphStatus aclgrphSaveModel(StringRef path, const ModelBufferData& model) {
  return build_call([&] {
    if (model.data == nullptr || model.length == 0) {
      foothill::fail("the model buffer is empty", "fill it with aclgrphBuildModel first");
    }
    if (path.size() == 0) foothill::fail("the path is empty", "give one, without \".om\"");
    foothill::write_file_atomically(detail::ToStd(path) + ".om",
                                    std::as_bytes(std::span(model.data.get(), model.length)));
  });
}

graphStatus aclgrphGetIRVersion(int32_t* major_version, int32_t* minor_version,
                                int32_t* patch_version) {
  return build_call([&] {
    if (major_version == nullptr || minor_version == nullptr || patch_version == nullptr) {
      foothill::fail("a pointer for the version is null", "pass the addresses of three integers");
    }
    *major_version = IR_MAJOR_VERSION;
    *minor_version = IR_MINOR_VERSION;
    *patch_version = IR_PATCH_VERSION;
  });
}

graphStatus aclgrphDumpGraph(const Graph& graph, const char* path, size_t length) {
  return build_call([&] {
    const std::string stem = path == nullptr ? "" : std::string(path, strnlen(path, length));
    if (stem.empty()) foothill::fail("the path is empty", "give one, without \".txt\"");
    const std::string text = api::graph_text(api::state_of(graph));
    foothill::write_file_atomically(stem + ".txt", std::as_bytes(std::span(text)));
  });
}

graphStatus aclgrphGenerateForOp(const AscendString& type, const std::vector<TensorDesc>& inputs,
                                 const std::vector<TensorDesc>& outputs, Graph& graph) {
  return build_call([&] { graph = api::graph_of_one_operator(type, inputs, outputs); });
}

graphStatus aclgrphSetOpAttr(Graph& graph, aclgrphAttrType attribute, const char* path) {
  return build_call([&] {
    if (path == nullptr) foothill::fail("the path is null", "give that of a list of nodes");
    if (attribute != ATTR_TYPE_KEEP_DTYPE && attribute != ATTR_TYPE_WEIGHT_COMPRESS) {
      foothill::fail("the attribute is no aclgrphAttrType",
                     "give ATTR_TYPE_KEEP_DTYPE or ATTR_TYPE_WEIGHT_COMPRESS");
    }
    const bool keeps_type = attribute == ATTR_TYPE_KEEP_DTYPE;
    api::annotate_listed_nodes(graph, path, keeps_type ? "_keep_dtype" : "compress_weight",
                               keeps_type ? AttrValue(1) : AttrValue(true));
  });
}

}  // namespace ge

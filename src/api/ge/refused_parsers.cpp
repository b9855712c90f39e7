// The parsers that programs link to, and that Foothill does not have.
#include "api/ge/client_options.h"
#include "parser/caffe_parser.h"
#include "parser/tensorflow_parser.h"

namespace ge {
namespace {

using foothill::api::ClientOptions;

graphStatus refuse(const char* framework) {
  return foothill::api::status_of([&] {
    foothill::fail_unsupported(foothill::format("{} models are not supported", framework),
                               "export the model to ONNX, and call aclgrphParseONNX");
  });
}

}  // namespace

graphStatus aclgrphParseTensorFlow(const char*, Graph&) { return refuse("TensorFlow"); }

graphStatus aclgrphParseTensorFlow(const char*, const ClientOptions&, Graph&) {
  return refuse("TensorFlow");
}

graphStatus aclgrphParseCaffe(const char*, const char*, Graph&) { return refuse("Caffe"); }

graphStatus aclgrphParseCaffe(const char*, const char*, const ClientOptions&, Graph&) {
  return refuse("Caffe");
}

}  // namespace ge

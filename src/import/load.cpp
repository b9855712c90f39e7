#include "import/load.h"

#include <array>
#include <string_view>

#include "import/caffe/model.h"
#include "import/in_file.h"
#include "import/lfs.h"
#include "import/onnx/model.h"
#include "import/tensorflow/model.h"
#include "support/error.h"
#include "support/file.h"

namespace foothill {
namespace {

namespace fs = std::filesystem;

// What people commonly have in place of a model.
void refuse_other_formats(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty", "download or export the model again");
  refuse_lfs_pointer(bytes);
  if (bytes.starts_with("PK\3\4")) {
    fail("this is a ZIP archive, such as a PyTorch checkpoint, and not a model",
         "unpack it, or export the model to ONNX");
  }
  if (bytes.starts_with("<")) {
    fail("this is a web page and not a model",
         "download the model from its raw address, not from the page that shows it");
  }
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool is_om(std::span<const std::byte> bytes, Formats formats) {
  if (!graph::is_model_file(bytes)) return false;
  if (formats == Formats::kAny) return true;
  fail(format("this is an .om model and not {} one",
              formats == Formats::kOnnxOnly ? "an ONNX" : "a TensorFlow"),
       "give the model that it was converted from");
}

bool is_tensorflow(std::string_view start, Formats formats) {
  return formats == Formats::kAny ? tensorflow::is_graph_def(start)
                                  : formats == Formats::kTensorFlowOnly;
}

graph::Graph load_source(onnx::Source source, const fs::path& path, Formats formats) {
  refuse_other_formats(source.bytes());
  return is_tensorflow(source.bytes(), formats) ? tensorflow::read_model(source.bytes())
                                                : onnx::read_model(source, path);
}

bool is_large_onnx(const InputFile& file, Formats formats) {
  if (file.size() < kLargeWeightBytes) return false;
  std::array<std::byte, 64> start = {};
  file.read_at(0, start);
  return !graph::is_model_file(start) && !is_tensorflow(as_text(start), formats);
}

caffe::Weights load_weights(const fs::path& path) {
  const Buffer contents = read_file(path.string());
  return in_file(path, [&] {
    refuse_other_formats(as_text(contents.bytes()));
    return caffe::read_weights(as_text(contents.bytes()));
  });
}

graph::Graph load_caffe_pair(const fs::path& given) {
  const fs::path weights = fs::path(given).replace_extension(".caffemodel");
  std::error_code ignored;  // A layer that needs weights will say so.
  const bool has_weights = weights == given || fs::exists(weights, ignored);
  return load_caffe(fs::path(given).replace_extension(".prototxt"), has_weights ? weights : "");
}

}  // namespace

graph::ModelFile load_model(const fs::path& path, Formats formats) {
  if (formats == Formats::kAny &&
      (path.extension() == ".prototxt" || path.extension() == ".caffemodel")) {
    return {load_caffe_pair(path)};
  }
  const InputFile file(path.string());
  const bool in_pieces = is_large_onnx(file, formats);
  const Buffer contents = in_pieces ? Buffer() : file.read_all();
  return in_file(path, [&]() -> graph::ModelFile {
    if (is_om(contents.bytes(), formats)) return graph::read_model(contents);
    return {load_source(in_pieces ? onnx::Source(file) : onnx::Source(as_text(contents.bytes())),
                        path, formats)};
  });
}

graph::Graph load_graph(const fs::path& path) { return load_model(path).graph; }

graph::Graph load_caffe(const fs::path& prototxt, const fs::path& weights) {
  const TextField net = TextField::read(prototxt.string());
  const caffe::Weights blobs = weights.empty() ? caffe::Weights() : load_weights(weights);
  return in_file(prototxt, [&] { return caffe::read_model(net, blobs); });
}

graph::Graph load_graph(std::span<const std::byte> bytes, Formats formats) {
  if (is_om(bytes, formats)) return graph::read_model(bytes).graph;
  return load_source(onnx::Source(as_text(bytes)), {}, formats);
}

}  // namespace foothill

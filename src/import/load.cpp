#include "import/load.h"

#include <string_view>

#include "import/lfs.h"
#include "import/onnx/model.h"
#include "support/error.h"
#include "support/file.h"

namespace foothill {
namespace {

// What people commonly have in place of a model.
void refuse_other_formats(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty", "download or export the model again");
  refuse_lfs_pointer(bytes);
  if (bytes.starts_with("PK\3\4")) {
    fail("this is a ZIP archive, such as a PyTorch checkpoint, and not an ONNX or .om model",
         "unpack it, or export the model to ONNX");
  }
  if (bytes.starts_with("<")) {
    fail("this is a web page and not an ONNX or .om model",
         "download the model from its raw address, not from the page that shows it");
  }
}

graph::Graph load_onnx(std::span<const std::byte> contents, const std::filesystem::path& path) {
  const std::string_view bytes(reinterpret_cast<const char*>(contents.data()), contents.size());
  refuse_other_formats(bytes);
  return onnx::read_model(bytes, path);
}

bool is_om(std::span<const std::byte> bytes, Formats formats) {
  if (!graph::is_model_file(bytes)) return false;
  if (formats == Formats::kAny) return true;
  fail("this is an .om model and not an ONNX one", "give the model that it was converted from");
}

}  // namespace

graph::ModelFile load_model(const std::filesystem::path& path, Formats formats) {
  const Buffer contents = read_file(path.string());
  try {
    if (is_om(contents.bytes(), formats)) return graph::read_model(contents);
    return {load_onnx(contents.bytes(), path)};
  } catch (Error& error) {
    error.add_place(format("file {}", quote(path.string())));
    throw;
  }
}

graph::Graph load_graph(const std::filesystem::path& path) { return load_model(path).graph; }

graph::Graph load_graph(std::span<const std::byte> bytes, Formats formats) {
  return is_om(bytes, formats) ? graph::read_model(bytes).graph : load_onnx(bytes, {});
}

}  // namespace foothill

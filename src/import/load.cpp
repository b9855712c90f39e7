#include "import/load.h"

#include <array>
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

graph::Graph load_onnx(onnx::Source source, const std::filesystem::path& path) {
  refuse_other_formats(source.bytes());
  return onnx::read_model(source, path);
}

onnx::Source in_memory(std::span<const std::byte> bytes) {
  return onnx::Source(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

bool is_om(std::span<const std::byte> bytes, Formats formats) {
  if (!graph::is_model_file(bytes)) return false;
  if (formats == Formats::kAny) return true;
  fail("this is an .om model and not an ONNX one", "give the model that it was converted from");
}

bool is_large_onnx(const InputFile& file) {
  if (file.size() < kLargeWeightBytes) return false;
  std::array<std::byte, 64> start = {};
  file.read_at(0, start);
  return !graph::is_model_file(start);
}

}  // namespace

graph::ModelFile load_model(const std::filesystem::path& path, Formats formats) {
  const InputFile file(path.string());
  const bool in_pieces = is_large_onnx(file);
  const Buffer contents = in_pieces ? Buffer() : file.read_all();
  try {
    if (is_om(contents.bytes(), formats)) return graph::read_model(contents);
    return {load_onnx(in_pieces ? onnx::Source(file) : in_memory(contents.bytes()), path)};
  } catch (Error& error) {
    error.add_place(format("file {}", quote(path.string())));
    throw;
  }
}

graph::Graph load_graph(const std::filesystem::path& path) { return load_model(path).graph; }

graph::Graph load_graph(std::span<const std::byte> bytes, Formats formats) {
  return is_om(bytes, formats) ? graph::read_model(bytes).graph : load_onnx(in_memory(bytes), {});
}

}  // namespace foothill

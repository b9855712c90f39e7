// Weights that an ONNX model keeps in other files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/pages.h"

namespace foothill::onnx {

struct ExternalPlace {
  std::string location;  // Relative to the model's folder.
  uint64_t offset = 0;
  std::optional<uint64_t> length;

  // Takes one entry of TensorProto.external_data.
  void set(std::string_view key, std::string_view value);
};

// A model chooses the files that are read, so it is confined to its own folder.
class ExternalData {
 public:
  // The path is empty for a model in memory, which can have no external data.
  explicit ExternalData(const std::filesystem::path& model_path);

  // Reads straight into the new tensor.
  Tensor read(const ExternalPlace& place, DType dtype, const Ints& shape);

 private:
  std::filesystem::path resolve(const std::string& location) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> allowed_folders_;  // Where symbolic links may lead.
  WeightAllocator weights_;
};

}  // namespace foothill::onnx

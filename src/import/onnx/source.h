// The bytes of an ONNX model.
#pragma once

#include <string_view>
#include <unordered_set>

#include "support/file.h"
#include "support/pages.h"

namespace foothill::onnx {

// Large weights in a file are skipped at first, and later read straight into their tensors, so
// they are never in memory twice.
class Source {
 public:
  // Refers to bytes that the caller keeps alive.
  explicit Source(std::string_view bytes) : bytes_(bytes) {}
  // `file` must outlive this, and have a size.
  explicit Source(const InputFile& file);

  // The whole model, but for the contents of some TensorProto.raw_data fields.
  std::string_view bytes() const { return bytes_; }

  // The tensor whose raw_data is `raw`, a part of `bytes()` of just the right size.
  Tensor read_raw_data(std::string_view raw, DType dtype, const Ints& shape);

 private:
  enum class Message : uint8_t { kModel, kGraph, kNode, kAttribute, kTensor, kRawData, kOther };

  static Message kind_of_field(Message parent, uint32_t number);
  void skip_weights(Message kind, std::string_view message, int depth);
  void load_up_to(const char* end);

  const InputFile* file_ = nullptr;
  Bytes memory_;
  std::string_view bytes_;
  size_t loaded_ = 0;  // Everything before this has been read or skipped.
  std::unordered_set<const char*> skipped_;
  WeightAllocator weights_;
};

}  // namespace foothill::onnx

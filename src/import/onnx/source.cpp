#include "import/onnx/source.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_reader.hpp>

namespace foothill::onnx {

Source::Source(const InputFile& file)
    : file_(&file),
      memory_(allocate_pages(file.size(), PageUse::kSparse)),
      bytes_(reinterpret_cast<const char*>(memory_.get()), file.size()) {
  try {
    skip_weights(Message::kModel, bytes_, 0);
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch)
    // Whoever parses the bytes says what is wrong with them.
  }
  load_up_to(bytes_.end());
}

Tensor Source::read_raw_data(std::string_view raw, DType dtype, const Ints& shape) {
  if (!skipped_.contains(raw.data())) return Tensor::copy_of(dtype, shape, raw.data());
  Tensor tensor = weights_.allocate(dtype, shape, bytes_.size());
  file_->read_at(raw.data() - bytes_.data(), {tensor.data(), tensor.byte_size()});
  return tensor;
}

Source::Message Source::kind_of_field(Message parent, uint32_t number) {
  struct Field {
    Message parent;
    uint32_t number;
    Message kind;
  };
  static constexpr std::array<Field, 7> kWaysToWeights{{
      {Message::kModel, 7, Message::kGraph},
      {Message::kGraph, 1, Message::kNode},
      {Message::kGraph, 5, Message::kTensor},
      {Message::kNode, 5, Message::kAttribute},
      {Message::kAttribute, 5, Message::kTensor},
      {Message::kAttribute, 6, Message::kGraph},
      {Message::kTensor, 9, Message::kRawData},
  }};
  for (const Field& field : kWaysToWeights) {
    if (field.parent == parent && field.number == number) return field.kind;
  }
  return Message::kOther;
}

void Source::skip_weights(Message kind, std::string_view message, int depth) {
  constexpr int kDeepest = 32;
  constexpr size_t kLongestFieldHeader = 20;  // Two varints.
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader) {
    load_up_to(reader.data().data() + std::min(reader.length(), kLongestFieldHeader));
    reader.next();
    if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
      reader.skip();
      continue;
    }
    const Message inner = kind_of_field(kind, reader.tag());
    const protozero::data_view view = reader.get_view();
    const std::string_view field(view.data(), view.size());
    if (field.size() < kLargeWeightBytes || inner == Message::kOther) continue;
    if (inner == Message::kRawData) {
      skipped_.insert(field.data());
      loaded_ = std::max<size_t>(loaded_, field.end() - bytes_.begin());
    } else if (depth < kDeepest) {
      skip_weights(inner, field, depth + 1);
    }
  }
}

void Source::load_up_to(const char* end) {
  constexpr size_t kSmallestRead = 8192;
  const size_t needed = end - bytes_.data();
  if (needed <= loaded_) return;
  const size_t count = std::min(std::max(needed - loaded_, kSmallestRead), bytes_.size() - loaded_);
  file_->read_at(loaded_, {memory_.get() + loaded_, count});
  loaded_ += count;
}

}  // namespace foothill::onnx

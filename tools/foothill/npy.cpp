#include "npy.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "api/option_values.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;  // After the two bytes of the version.

std::string_view text_of(const Buffer& file) {
  return {reinterpret_cast<const char*>(file.data.get()), file.size};
}

[[noreturn]] void fail_damaged(std::string_view what) {
  fail(format("the .npy data is {}", what), "save the array again with numpy.save");
}

// The header is a Python dictionary. This gives all that follows the key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = colon == std::string_view::npos ? colon : colon + 1;
  const size_t first = header.find_first_not_of(' ', start);
  if (first == std::string_view::npos) fail_damaged(format("damaged: it has no {}", key));
  return header.substr(first);
}

Ints read_shape(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) fail_damaged("damaged in its shape");
  std::string sizes(text.substr(1, end - 1));
  std::erase(sizes, 'L');  // Python 2 wrote 3L.
  const std::vector<Ints> rows = api::parse_rows(sizes);
  return rows.empty() ? Ints() : rows.front();
}

// As in "f4". NumPy has no letter for bfloat16 and the narrow types, and calls them void.
std::string type_code(DType dtype) {
  char kind = 'V';
  if (dtype == DType::kBool) kind = 'b';
  if (is_integer(dtype)) kind = is_signed_integer(dtype) ? 'i' : 'u';
  if (is_float(dtype) && dtype != DType::kBF16) kind = 'f';
  if (is_complex(dtype)) kind = 'c';
  return format("{}{}", kind, size_of(dtype));
}

DType read_type(std::string_view code, DType expected) {
  if (code == "f1") return DType::kF8E5M2;  // The one type of ml_dtypes that calls itself a float.
  if (code == type_code(expected)) return expected;
  for (const DType dtype : kAnyType.members()) {
    if (code == type_code(dtype) && !code.starts_with('V')) return dtype;
  }
  std::string held = format("elements of type {}", quote(code));
  if (code.starts_with('O')) held = "pickled Python objects";
  if (code.starts_with('U') || code.starts_with('S')) held = "strings";
  fail(format("the array holds {}", held), format("save an array of {}", numpy_name(expected)));
}

// In Fortran order the first axis varies fastest.
void copy_from_fortran_order(const std::byte* source, const Tensor& tensor) {
  const Ints& shape = tensor.shape();
  const size_t width = size_of(tensor.dtype());
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  for (int64_t from = 0; from < tensor.size(); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      to += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    std::memcpy(tensor.data() + (to * width), source + (from * width), width);
  }
}

void swap_byte_order(const Tensor& tensor) {
  const size_t width = size_of(real_type(tensor.dtype()));
  for (size_t at = 0; at < tensor.byte_size(); at += width) {
    std::reverse(tensor.data() + at, tensor.data() + at + width);
  }
}

// Removes the header from the front of `bytes`.
std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic)) fail_damaged("missing: this is another kind of file");
  if (bytes.size() < kLengthOffset + sizeof(uint32_t)) fail_damaged("truncated");
  const int version = static_cast<uint8_t>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) fail_damaged(format("of version {}, and not 1 to 3", version));
  const size_t width = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + kLengthOffset, width);
  bytes.remove_prefix(kLengthOffset + width);
  if (length > bytes.size()) fail_damaged("truncated");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

}  // namespace

bool is_npy(const Buffer& file) { return text_of(file).starts_with(kMagic); }

Tensor read_npy(const Buffer& file, DType expected) {
  std::string_view bytes = text_of(file);
  const std::string_view header = take_header(bytes);
  const std::string_view description = after_key(header, "descr");
  if (description.starts_with('[')) {
    fail("the array holds records with named fields", "save each field as an array of its own");
  }
  std::string_view code = description.substr(1, description.find(description.front(), 1) - 1);
  const bool big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const DType dtype = read_type(code, expected);
  const Ints shape = read_shape(after_key(header, "shape"));

  const size_t needed = element_count(shape) * size_of(dtype);
  if (bytes.size() != needed) {
    fail_damaged(format("{}: {}{} takes {} bytes, but there are {}",
                        bytes.size() < needed ? "truncated" : "too long", dtype, shape, needed,
                        bytes.size()));
  }
  const Tensor tensor = Tensor::copy_of(dtype, shape, bytes.data());
  if (after_key(header, "fortran_order").starts_with("True") && shape.size() > 1) {
    copy_from_fortran_order(reinterpret_cast<const std::byte*>(bytes.data()), tensor);
  }
  if (big_endian) swap_byte_order(tensor);
  return tensor;
}

std::string npy_header(const Tensor& tensor) {
  constexpr size_t kAlignment = 64;
  std::string text = format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                            type_code(tensor.dtype()), join(tensor.shape()),
                            tensor.shape().size() == 1 ? "," : "");
  const size_t size = kLengthOffset + sizeof(uint16_t) + text.size() + 1;
  text += std::string((kAlignment - (size % kAlignment)) % kAlignment, ' ') + '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xFF),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace foothill::tool

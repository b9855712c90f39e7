#include "import/onnx/external_data.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>

#include "import/lfs.h"
#include "import/wire.h"
#include "support/error.h"

namespace foothill::onnx {
namespace {

namespace fs = std::filesystem;

uint64_t parse_byte_count(std::string_view key, std::string_view text) {
  uint64_t count = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data(), end, count);
  if (status != std::errc() || stop != end) {
    fail_damaged(format("the external data's {} is {}, not a number of bytes", key, quote(text)));
  }
  return count;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

[[noreturn]] void fail_outside(const fs::path& folder) {
  fail(format("it points outside the model's folder {}", quote(folder.string())),
       "copy the data into that folder, and save the model with a location relative to it");
}

[[noreturn]] void fail_unreadable(std::error_code reason) {
  throw Error(ErrorKind::kSystem, {format("cannot read the file: {}", reason.message()),
                                   "check the file and its permissions"});
}

Tensor read_tensor_at(const fs::path& path, uint64_t offset, DType dtype, const Ints& shape,
                      WeightAllocator& weights) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) fail_unreadable({errno, std::generic_category()});
  const auto file_size = static_cast<uint64_t>(file.tellg());

  std::string start(std::min<uint64_t>(file_size, kLfsPointerStart.size()), '\0');
  file.seekg(0).read(start.data(), std::ssize(start));
  refuse_lfs_pointer(start);

  const uint64_t size = element_count(shape) * size_of(dtype);
  if (offset > file_size || size > file_size - offset) {
    fail(format("the file is truncated: it has {} bytes, but the tensor needs {} at offset {}",
                file_size, size, offset),
         "download or copy it again, and compare the sizes");
  }
  Tensor tensor = weights.allocate(dtype, shape, file_size);
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(tensor.data()), static_cast<std::streamsize>(size));
  if (!file) fail_unreadable(std::make_error_code(std::errc::io_error));
  return tensor;
}

}  // namespace

void ExternalPlace::set(std::string_view key, std::string_view value) {
  if (key == "location") location = value;
  if (key == "offset") offset = parse_byte_count(key, value);
  if (key == "length") length = parse_byte_count(key, value);
}

ExternalData::ExternalData(const fs::path& model_path) {
  // A pipe has no folder either.
  std::error_code error;
  const fs::path real_model = fs::canonical(model_path, error);
  if (error) return;
  folder_ = fs::canonical(fs::absolute(model_path, error).parent_path(), error);
  if (error) return;
  allowed_folders_ = {folder_, real_model.parent_path()};
  // A Hugging Face cache links <cache>/models--*/snapshots/... into the blobs of the repository,
  // or into those that the whole cache shares.
  for (fs::path folder = folder_; folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path repository = folder.parent_path();
    if (folder.filename() == "snapshots" &&
        repository.filename().string().starts_with("models--")) {
      allowed_folders_.push_back(repository / "blobs");
      allowed_folders_.push_back(repository.parent_path() / "blobs");
    }
  }
}

fs::path ExternalData::resolve(const std::string& location) const {
  if (folder_.empty()) {
    fail("a model in memory has no folder in which to find it", "load the model by its path");
  }
  if (location.empty() || location.find('\0') != std::string::npos) {
    fail_damaged("the location is not a file name");
  }
  const fs::path path = (folder_ / location).lexically_normal();
  if (!is_inside(path, folder_)) fail_outside(folder_);

  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error == std::errc::no_such_file_or_directory) {
    fail(format("the file is missing from {}", quote(folder_.string())),
         "download or copy it there: the model keeps its weights in it");
  }
  if (error) fail_unreadable(error);
  const auto holds_it = [&](const fs::path& folder) { return is_inside(real, folder); };
  if (std::ranges::none_of(allowed_folders_, holds_it)) fail_outside(folder_);
  if (!fs::is_regular_file(real, error)) {
    fail("it is not a regular file", "put the model's weights there");
  }
  return real;
}

Tensor ExternalData::read(const ExternalPlace& place, DType dtype, const Ints& shape) {
  try {
    const uint64_t size = element_count(shape) * size_of(dtype);
    if (place.length.value_or(size) != size) {
      fail_damaged(format("{}{} takes {} bytes, not {}", dtype, shape, size, *place.length));
    }
    return read_tensor_at(resolve(place.location), place.offset, dtype, shape, weights_);
  } catch (Error& error) {
    error.add_place(format("external data {}", quote(place.location)));
    throw;
  }
}

}  // namespace foothill::onnx

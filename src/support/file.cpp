#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/pages.h"

namespace foothill {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;  // Before the umask.

std::string fix_for(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
      return "check the path, and that its folders exist";
    case EISDIR:
      return "name a file, not a folder";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions of the file and of its folder";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "free some space, or choose another disk";
    case ENODATA:
      return "wait until nothing is writing to the file";
    default:
      return "check the path and the disk";
  }
}

[[noreturn]] void fail_system(std::string_view action, const std::string& path, int code = errno) {
  throw Error(ErrorKind::kSystem, {format("cannot {} {}: {}", action, quote(path),
                                          std::generic_category().message(code)),
                                   fix_for(code)});
}

// The system would stop at the NUL, and so use another file.
void check_path(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    fail(format("{} is not a file name", quote(path)), "give a path, with no NUL character in it");
  }
}

void write_all(const Descriptor& file, const std::vector<std::span<const std::byte>>& pieces,
               const std::string& path) {
  for (const std::span<const std::byte> piece : pieces) {
    if (!file.write(piece)) fail_system("write", path);
  }
}

// Unlike `canonical`, this also follows a link to a file that does not exist yet.
fs::path follow_links(const std::string& path) {
  constexpr int kMaxLinks = 40;
  fs::path target = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail_system("write", path, ELOOP);
}

}  // namespace

Buffer Buffer::copy_of(std::span<const std::byte> bytes) {
  Buffer buffer{allocate_bytes(bytes.size()), bytes.size()};
  std::ranges::copy(bytes, buffer.data.get());
  return buffer;
}

InputFile::InputFile(const std::string& path) : path_(path) {
  check_path(path);
  file_ = Descriptor(TEMP_FAILURE_RETRY(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
  struct stat status = {};
  if (!file_.is_open() || fstat(file_.get(), &status) != 0) fail_system("read", path);
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
    fail(format("{} is a device, which may never end", quote(path)), "name a file or a pipe");
  }
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

void InputFile::read_at(uint64_t offset, std::span<std::byte> bytes) const {
  if (!file_.read_at(offset, bytes)) fail_system("read", path_);
}

Buffer InputFile::read_all() const {
  // A pipe has no size, so the buffer can grow. One spare byte shows a file's end without that.
  size_t capacity = size_ + 1;
  Buffer buffer{size_ < kLargeWeightBytes ? allocate_bytes(capacity) : allocate_pages(capacity), 0};
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        read(file_.get(), buffer.data.get() + buffer.size, capacity - buffer.size));
    if (count < 0) fail_system("read", path_);
    if (count == 0) return buffer;
    buffer.size += count;
    if (buffer.size == capacity) {
      capacity *= 2;
      Bytes larger = allocate_bytes(capacity);
      std::ranges::copy(buffer.bytes(), larger.get());
      buffer.data = std::move(larger);
    }
  }
}

Buffer read_file(const std::string& path) { return InputFile(path).read_all(); }

void write_file_atomically(const std::string& path,
                           const std::vector<std::span<const std::byte>>& pieces) {
  check_path(path);
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a device has no contents to protect, and must not be replaced by a file.
    const Descriptor stream(TEMP_FAILURE_RETRY(open(path.c_str(), O_WRONLY | O_CLOEXEC)));
    if (!stream.is_open()) fail_system("write", path);
    write_all(stream, pieces, path);
    return;
  }
  // Renaming would replace a file that its owner has made read-only.
  if (exists && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    fail_system("write", path);
  }

  const fs::path target = follow_links(path);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  const fs::path draft = folder / format(".foothill-{}-{:x}.tmp", getpid(), std::random_device()());
  const mode_t mode = exists ? old.st_mode & ACCESSPERMS : kNewFileMode;
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file.is_open()) fail_system("write", path);
  try {
    // This undoes the umask. It fails only on file systems that have no permissions.
    if (exists) fchmod(file.get(), mode);
    write_all(file, pieces, path);
    if (fsync(file.get()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) {
      fail_system("write", path);
    }
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  // Makes the new name last through a power cut. If it fails, that would leave the old file.
  const Descriptor directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.is_open()) fsync(directory.get());
}

void write_file_atomically(const std::string& path, std::span<const std::byte> contents) {
  write_file_atomically(path, std::vector{contents});
}

}  // namespace foothill

#include "compiler/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>

#include "compiler/options.h"
#include "support/error.h"
#include "support/fork.h"

namespace foothill {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultMegabytes = 4096;
constexpr uint64_t kKernelsShare = 16;  // They get one part in this many.
constexpr size_t kMostFiles = 4096;     // Keeps listing a folder quick.
constexpr uint64_t kDiskLeftFree = uint64_t{256} << 20;
constexpr std::string_view kSuffix = ".foothill";

fs::path path_from_environment(const char* name) {
  const char* const text = secure_getenv(name);
  return text != nullptr ? text : "";
}

// Under sudo, HOME may be another user's, whom our folders would lock out of their own cache.
bool is_own_folder(const fs::path& path) {
  struct stat status = {};
  return path.is_absolute() && stat(path.c_str(), &status) == 0 && status.st_uid == geteuid();
}

fs::path cache_root() {
  if (fs::path chosen = path_from_environment("FOOTHILL_CACHE_DIR"); !chosen.empty()) return chosen;
  const fs::path standard = path_from_environment("XDG_CACHE_HOME");
  if (standard.is_absolute()) return standard / "foothill";
  const fs::path home = path_from_environment("HOME");
  return is_own_folder(home) ? home / ".cache" / "foothill" : "";
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

Descriptor open_private_folder(const fs::path& path) {
  fs::path partial;
  for (const fs::path& part : path) mkdir((partial /= part).c_str(), S_IRWXU);
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  if (!folder.is_open() || fstat(folder.get(), &status) != 0 || !is_private(status)) {
    return {};
  }
  return folder;
}

// Writing past the process's limit on the size of a file raises a signal.
bool disk_allows(const Descriptor& folder, uint64_t bytes) {
  struct statvfs disk = {};
  rlimit limit = {};
  return fstatvfs(folder.get(), &disk) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
         disk.f_bavail * disk.f_frsize >= bytes + kDiskLeftFree && bytes <= limit.rlim_cur;
}

std::string name_for(const Digest& key) { return format("{}{}", key, kSuffix); }

}  // namespace

CacheFolder::CacheFolder(Kind kind) {
  const int megabytes = number_from_environment("FOOTHILL_CACHE_MB").value_or(kDefaultMegabytes);
  if (megabytes < 0) {
    fail(format("FOOTHILL_CACHE_MB is {}", megabytes),
         "set it to a size in MiB, or to 0 for no cache");
  }
  const fs::path root = cache_root();
  if (megabytes == 0 || root.empty()) return;
  const uint64_t total = static_cast<uint64_t>(megabytes) << 20;
  const uint64_t for_kernels = total / kKernelsShare;
  path_ = root / (kind == Kind::kKernels ? "kernels" : "weights");
  most_bytes_ = kind == Kind::kKernels ? for_kernels : total - for_kernels;
}

// All later access goes through the descriptor, so nobody can swap the folder once it is checked.
bool CacheFolder::open() {
  const Lock lock(mutex_);
  if (!std::exchange(tried_to_open_, true) && !path_.empty()) folder_ = open_private_folder(path_);
  return folder_.is_open();
}

CacheFolder::File CacheFolder::find(const Digest& key) {
  if (!open()) return {};
  const std::string name = name_for(key);
  Descriptor file(
      openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !is_private(status)) {
    return {};
  }
  futimens(file.get(), nullptr);  // Marks it as used now.
  const Lock lock(mutex_);
  in_use_.insert(name);
  return {std::move(file), static_cast<size_t>(status.st_size)};
}

void CacheFolder::store(const Digest& key, std::span<const std::byte> contents) {
  if (!open()) return;
  const std::string name = name_for(key);
  {
    const Lock lock(mutex_);
    in_use_.insert(name);
    if (!make_room(contents.size())) return;
  }
  if (!disk_allows(folder_, contents.size())) return;
  // A draft that a killed process leaves behind is removed in its turn, like any other file.
  const std::string draft = format("draft-{}-{:x}{}", getpid(), std::random_device()(), kSuffix);
  const int folder = folder_.get();
  const Descriptor file(
      openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!file.is_open()) return;
  if (!file.write(contents) || renameat(folder, draft.c_str(), folder, name.c_str()) != 0) {
    unlinkat(folder, draft.c_str(), 0);
  }
}

void CacheFolder::list_files() {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      fdopendir(openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)), closedir);
  if (!listing) return;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string name = entry->d_name;
    struct stat status = {};
    if (!name.ends_with(kSuffix) ||
        fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    constexpr int64_t kNanoseconds = 1'000'000'000;
    oldest_first_.push_back({name, static_cast<uint64_t>(status.st_size),
                             status.st_mtim.tv_sec * kNanoseconds + status.st_mtim.tv_nsec});
    bytes_ += status.st_size;
  }
  std::ranges::sort(oldest_first_, {}, &Listed::last_use);
  files_ = oldest_first_.size();
  listed_ = true;
}

bool CacheFolder::make_room(uint64_t bytes) {
  if (!listed_) list_files();
  if (!listed_ || bytes > most_bytes_) return false;
  for (; bytes_ + bytes > most_bytes_ || files_ >= kMostFiles; oldest_first_.pop_front()) {
    if (oldest_first_.empty()) return false;
    const Listed& oldest = oldest_first_.front();
    if (in_use_.contains(oldest.name)) continue;
    // A process that has the file mapped keeps its contents.
    unlinkat(folder_.get(), oldest.name.c_str(), 0);
    bytes_ -= oldest.bytes;
    --files_;
  }
  bytes_ += bytes;
  ++files_;
  return true;
}

}  // namespace foothill

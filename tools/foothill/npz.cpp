#include "npz.h"

#include <zip.h>

#include <memory>
#include <new>
#include <string_view>

#include "support/error.h"

namespace foothill::tool {
namespace {

constexpr std::string_view kSuffix = ".npy";

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void fail_damaged(std::string_view reason) {
  fail(format("the .npz archive is truncated or damaged: {}", reason),
       "save the arrays again with numpy.savez");
}

Source source_of(const Buffer& bytes) {
  Source source(zip_source_buffer_create(bytes.data.get(), bytes.size, 0, nullptr),
                zip_source_free);
  if (source == nullptr) throw std::bad_alloc();
  return source;
}

Archive open_archive(const Source& source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  Archive archive(zip_open_from_source(source.get(), flags, &error), zip_discard);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) fail_damaged(reason);
  zip_source_keep(source.get());  // The archive has taken the caller's reference.
  return archive;
}

NpzEntry read_entry(const Archive& archive, zip_uint64_t index) {
  zip_stat_t status;
  const Member member(zip_fopen_index(archive.get(), index, 0), zip_fclose);
  if (member == nullptr || zip_stat_index(archive.get(), index, 0, &status) != 0) {
    fail_damaged(zip_strerror(archive.get()));
  }
  std::string name = status.name;
  if (!name.ends_with(kSuffix)) {
    fail(format("the archive holds {}, which is not a .npy array", quote(name)),
         "save the arrays with numpy.savez; torch.save writes another format");
  }
  name.resize(name.size() - kSuffix.size());
  if (status.size > kMaxElements) fail_damaged("an array's size is absurd");
  // Asking for one byte more reaches the end, where the checksum is checked.
  const Buffer npy{allocate_bytes(status.size + 1), status.size};
  for (size_t done = 0;;) {
    const zip_int64_t count = zip_fread(member.get(), npy.data.get() + done, npy.size + 1 - done);
    if (count < 0) fail_damaged(zip_file_strerror(member.get()));
    done += count;
    if (count > 0) continue;
    if (done != npy.size) fail_damaged(format("{} has the wrong size", quote(name)));
    return {name, npy};
  }
}

}  // namespace

bool is_npz(const Buffer& file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data.get()), file.size);
  return text.starts_with("PK\3\4") || text.starts_with("PK\5\6");
}

std::vector<NpzEntry> read_npz(const Buffer& file) {
  const Archive archive = open_archive(source_of(file), ZIP_RDONLY);
  std::vector<NpzEntry> entries(zip_get_num_entries(archive.get(), 0));
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = read_entry(archive, i);
  return entries;
}

Buffer write_npz(const std::vector<NpzEntry>& entries) {
  const Source target = source_of({});
  Archive archive = open_archive(target, ZIP_TRUNCATE);
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    fail(format("cannot make the .npz archive: {}", zip_strerror(archive.get())),
         "write the outputs to a folder instead");
  };
  for (const auto& [name, npy] : entries) {
    const Source source = source_of(npy);
    const zip_int64_t index =
        zip_file_add(archive.get(), (name + std::string(kSuffix)).c_str(), source.get(), 0);
    check(index >= 0);
    zip_source_keep(source.get());
    check(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  // Closing frees the archive only if it succeeds.
  zip_t* const open = archive.release();
  if (zip_close(open) != 0) archive.reset(open);
  check(archive == nullptr);

  zip_stat_t status;
  expect(zip_source_stat(target.get(), &status) == 0 && zip_source_open(target.get()) == 0,
         "an archive in memory can be read");
  const Buffer file{allocate_bytes(status.size), status.size};
  expect(zip_source_read(target.get(), file.data.get(), file.size) == file.size,
         "an archive in memory is read whole");
  return file;
}

}  // namespace foothill::tool

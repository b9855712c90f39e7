#include "support/file.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "scratch_folder.h"

namespace foothill {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

void write_text(const std::string& path, std::string_view text) {
  write_file_atomically(path, std::as_bytes(std::span(text)));
}

std::string read_text(const std::string& path) {
  const Buffer buffer = read_file(path);
  return {reinterpret_cast<const char*>(buffer.data.get()), buffer.size};
}

// Past the limit the system sends SIGXFSZ, or fails the write if that is ignored.
void write_past_size_limit(const std::string& path) {
  constexpr rlimit kSmallFiles = {4096, 4096};
  constexpr rlimit kNoCoreFile = {0, 0};
  setrlimit(RLIMIT_CORE, &kNoCoreFile);
  setrlimit(RLIMIT_FSIZE, &kSmallFiles);
  try {
    write_text(path, std::string(100000, 'x'));
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(1);
  }
}

TEST(File, ReadsWhatWasWritten) {
  const ScratchFolder folder;
  for (const std::string& text : {std::string("a\0b\r\n", 5), std::string()}) {
    write_text(folder / "a file", text);
    EXPECT_EQ(read_text(folder / "a file"), text);
  }
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(File, ReplacingKeepsLinksAndPermissions) {
  const ScratchFolder folder;
  fs::create_symlink("target", folder / "link");
  write_text(folder / "link", "first");
  const auto permissions = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(folder / "target", permissions);
  write_text(folder / "link", "second");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_text(folder / "target"), "second");
  EXPECT_EQ(fs::status(folder / "target").permissions(), permissions);
}

TEST(File, PassesThroughAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), S_IRWXU), 0);
  const std::string text(200000, 'p');
  const std::jthread writer([&] { write_text(folder / "pipe", text); });
  EXPECT_EQ(read_text(folder / "pipe"), text);
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(File, ErrorsNameTheFile) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { read_file(folder / "missing"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("missing\""), HasSubstr("No such file"))));
  EXPECT_THAT([&] { write_text(folder / "missing/file", ""); },
              ThrowsMessage<Error>(HasSubstr("missing/file\"")));
  EXPECT_THAT([&] { read_file(folder / "."); }, ThrowsMessage<Error>(HasSubstr("not a folder")));
  EXPECT_THAT([&] { write_text(folder / ".", ""); },
              ThrowsMessage<Error>(HasSubstr("not a folder")));
  EXPECT_THAT([&] { write_text(folder / std::string("a\0b", 3), ""); },
              ThrowsMessage<Error>(HasSubstr("NUL")));
  EXPECT_EQ(folder.file_count(), 0);
}

TEST(FileDeathTest, AFailedWriteLeavesOnlyTheOldFile) {
  const ScratchFolder folder;
  write_text(folder / "model", "old");
  EXPECT_EXIT(
      {
        std::signal(SIGXFSZ, SIG_IGN);
        write_past_size_limit(folder / "model");
      },
      testing::ExitedWithCode(1), "free some space");
  EXPECT_EQ(read_text(folder / "model"), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(FileDeathTest, AKillDuringAWriteLeavesTheOldFileWhole) {
  const ScratchFolder folder;
  write_text(folder / "model", "old");
  EXPECT_EXIT(
      {
        std::signal(SIGXFSZ, SIG_DFL);
        write_past_size_limit(folder / "model");
      },
      testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(read_text(folder / "model"), "old");
}

}  // namespace
}  // namespace foothill

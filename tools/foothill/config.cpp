#include <filesystem>

#include "commands.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

// The program is <prefix>/bin/foothill wherever the tree has been moved, and however it was called.
std::string prefix() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

// With backslashes as pkg-config writes them, for a shell or a makefile to read.
std::string escaped(std::string_view path) {
  constexpr std::string_view kSpecial = " \t\"#$&'()*;<>?[\\]`{|}";
  std::string text;
  for (const char c : path) {
    if (kSpecial.find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

std::string item_text(ConfigItem item) {
  switch (item) {
    case ConfigItem::kCflags:
      return format(FOOTHILL_CFLAGS, escaped(prefix()));
    case ConfigItem::kLibs:
      return format("-L{0}/lib64 -Wl,-rpath,{0}/lib64 -lfoothill -pthread", escaped(prefix()));
    case ConfigItem::kPrefix:
      break;
  }
  return prefix();
}

}  // namespace

std::string config(const std::vector<ConfigItem>& items) {
  std::string text;
  for (const ConfigItem item : items) text += item_text(item) + "\n";
  return text;
}

}  // namespace foothill::tool

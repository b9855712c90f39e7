#include "compiler/build_id.h"

#include <elf.h>

#include <span>

// The linker defines this at the ELF header of the library that refers to it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

namespace foothill {
namespace {

std::string_view find_build_id(std::string_view notes, size_t alignment) {
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    const auto* note = reinterpret_cast<const Elf64_Nhdr*>(notes.data() + at);
    const std::string_view owner = notes.substr(at + sizeof(*note), note->n_namesz);
    at = padded(at + sizeof(*note) + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && owner.starts_with(ELF_NOTE_GNU)) {
      return notes.substr(at, note->n_descsz);
    }
    at = padded(at + note->n_descsz);
  }
  return {};
}

}  // namespace

std::string_view build_id() {
  const char* const base = __ehdr_start;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(base);
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(base + header->e_phoff),
                           header->e_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id =
        find_build_id({base + segment.p_vaddr, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace foothill

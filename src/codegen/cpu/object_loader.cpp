#include "codegen/cpu/object_loader.h"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <system_error>

#include "support/error.h"

namespace foothill::codegen {
namespace {

[[noreturn]] void fail_to_map() {
  throw Error(ErrorKind::kSystem, {format("there is no executable memory for generated code: {}",
                                          std::generic_category().message(errno)),
                                   "let the process map executable memory, or give it more"});
}

// One mapping holds a kernel's code and constants. It is never writable and executable at once.
class KernelMemory : public llvm::RuntimeDyld::MemoryManager {
 public:
  explicit KernelMemory(size_t size) : size_(size), left_(size) {
    void* const start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) fail_to_map();
    mapping_ = {start, [size](void* address) { munmap(address, size); }};
    next_ = start;
  }

  std::shared_ptr<const void> seal() {
    auto* const start = static_cast<char*>(mapping_.get());
    if (mprotect(start, size_, PROT_READ | PROT_EXEC) != 0) fail_to_map();
    __builtin___clear_cache(start, start + size_);
    return mapping_;
  }

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned,
                               llvm::StringRef) override {
    if (std::align(std::max(alignment, 1U), size, next_, left_) == nullptr) return nullptr;
    auto* const section = static_cast<uint8_t*>(next_);
    next_ = section + size;
    left_ -= size;
    return section;
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned id,
                               llvm::StringRef name, bool) override {
    return allocateCodeSection(size, alignment, id, name);
  }
  // Kernels never throw.
  void registerEHFrames(uint8_t*, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string*) override { return false; }

 private:
  size_t size_;
  size_t left_;
  void* next_;
  std::shared_ptr<void> mapping_;
};

// Kernels call SLEEF, and on older processors the compiler's conversions of half types.
class LibraryResolver : public llvm::LegacyJITSymbolResolver {
 public:
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string&) override { return nullptr; }
  llvm::JITSymbol findSymbol(const std::string& name) override {
    void* const address = dlsym(RTLD_DEFAULT, name.c_str());
    if (address == nullptr) return nullptr;
    return {reinterpret_cast<uintptr_t>(address), llvm::JITSymbolFlags::Exported};
  }
};

}  // namespace

runtime::Kernel load_object(std::string_view object, const std::string& function_name) {
  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, "kernel"));
  if (!file) fail_internal(llvm::toString(file.takeError()));
  // Room for the stubs that calls get. Pages that stay untouched cost nothing.
  KernelMemory memory(3 * object.size());
  LibraryResolver resolver;
  llvm::RuntimeDyld linker(memory, resolver);
  linker.loadObject(**file);
  if (!linker.hasError()) linker.resolveRelocations();
  if (linker.hasError()) fail_internal(linker.getErrorString().str());
  return {std::bit_cast<runtime::KernelFunction>(linker.getSymbol(function_name).getAddress()),
          memory.seal()};
}

}  // namespace foothill::codegen

#include "codegen/cpu/jit.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "codegen/cpu/kernels.h"
#include "codegen/cpu/object_loader.h"
#include "runtime/thread_pool.h"
#include "support/error.h"
#include "support/fork.h"
#include "support/log.h"

namespace foothill::codegen {
namespace {

const std::string_view kFunctionName = "kernel";

std::unique_ptr<llvm::TargetMachine> create_machine(const Target& target) {
  static const bool initialised =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!initialised || found == nullptr) fail_internal(problem);
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(triple, target.cpu, target.features, {}, llvm::Reloc::PIC_,
                                 llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

llvm::SmallString<0> translate(const loops::Nest& nest, const Target& target,
                               llvm::TargetMachine& machine, llvm::CodeGenFileType file_type) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("kernel", context);
  module.setDataLayout(machine.createDataLayout());
  module.setTargetTriple(machine.getTargetTriple().str());
  {
    Emitter emit(module, target, std::string(kFunctionName));
    (nest.tiling ? emit_tile_kernel : emit_loop_kernel)(emit, nest);
    emit.finish();
  }
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  if (llvm::verifyModule(module, &stream)) {
    fail_internal(format("{}in\n{}", output.str().str(), nest));
  }
  llvm::legacy::PassManager passes;
  expect(!machine.addPassesToEmitFile(passes, stream, nullptr, file_type),
         "LLVM can write this file");
  passes.run(module);
  return output;
}

}  // namespace

std::vector<std::string> compile_nests(std::span<const loops::Nest* const> nests,
                                       const Target& target, int threads) {
  // LLVM has locks of its own.
  const ForkGuard guard;
  std::vector<std::string> objects(nests.size());
  std::vector<std::exception_ptr> errors(nests.size());
  std::vector<std::unique_ptr<llvm::TargetMachine>> machines(threads);
  runtime::parallel_for(threads, std::ssize(nests), [&](int64_t task, int thread) {
    try {
      if (!machines[thread]) machines[thread] = create_machine(target);
      const auto as = [&](llvm::CodeGenFileType type) {
        return translate(*nests[task], target, *machines[thread], type);
      };
      log(Topic::kAssembly, [&] {
        return format("{}\n{}", *nests[task], as(llvm::CodeGenFileType::AssemblyFile).str().str());
      });
      objects[task] = as(llvm::CodeGenFileType::ObjectFile).str();
    } catch (...) {
      errors[task] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return objects;
}

runtime::Kernel load_kernel(std::string_view object) {
  const ForkGuard guard;
  return load_object(object, std::string(kFunctionName));
}

}  // namespace foothill::codegen

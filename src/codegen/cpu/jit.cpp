#include "codegen/cpu/jit.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <chrono>
#include <numeric>

#include "codegen/cpu/kernels.h"
#include "codegen/cpu/object_loader.h"
#include "runtime/thread_pool.h"
#include "support/error.h"
#include "support/fork.h"
#include "support/interrupt.h"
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
  using Clock = std::chrono::steady_clock;
  std::vector<std::string> objects(nests.size());
  std::vector<std::exception_ptr> errors(nests.size());
  std::vector<size_t> left(nests.size());
  std::iota(left.begin(), left.end(), 0);
  // The work goes in rounds, so that it can be interrupted while no lock is held.
  while (!left.empty()) {
    allow_interrupt();
    const ForkGuard guard;  // LLVM has locks of its own.
    std::vector<std::unique_ptr<llvm::TargetMachine>> machines(threads);
    const auto end_of_round = Clock::now() + std::chrono::milliseconds(400);
    runtime::parallel_for(threads, std::ssize(left), [&](int64_t task, int thread) {
      if (Clock::now() > end_of_round) return;
      const loops::Nest& nest = *nests[left[task]];
      try {
        if (!machines[thread]) machines[thread] = create_machine(target);
        const auto as = [&](llvm::CodeGenFileType type) {
          return translate(nest, target, *machines[thread], type);
        };
        log(Topic::kAssembly, [&] {
          return format("{}\n{}", nest, as(llvm::CodeGenFileType::AssemblyFile).str().str());
        });
        objects[left[task]] = as(llvm::CodeGenFileType::ObjectFile).str();
      } catch (...) {
        errors[left[task]] = std::current_exception();
      }
    });
    for (const size_t position : left) {
      if (errors[position]) std::rethrow_exception(errors[position]);
    }
    std::erase_if(left, [&](size_t position) { return !objects[position].empty(); });
  }
  return objects;
}

runtime::Kernel load_kernel(std::string_view object) {
  const ForkGuard guard;
  return load_object(object, std::string(kFunctionName));
}

}  // namespace foothill::codegen

#include "compiler/fallback.h"

#include "runtime/kernel.h"
#include "support/fork.h"

namespace foothill {
namespace {

class Deferred {
 public:
  explicit Deferred(std::function<Executable()> compile) : compile_(std::move(compile)) {}

  std::shared_ptr<const Executable> get() {
    {
      const Lock lock(mutex_);
      if (compiled_) return compiled_;
    }
    auto compiled = std::make_shared<const Executable>(compile_());
    const Lock lock(mutex_);
    return compiled_ = std::move(compiled);
  }

 private:
  const std::function<Executable()> compile_;
  std::mutex mutex_;
  std::shared_ptr<const Executable> compiled_;
};

}  // namespace

Executable with_fallback(Executable fast, std::function<Executable()> compile_exact) {
  fast.run = [run = std::move(fast.run), exact = std::make_shared<Deferred>(std::move(
                                             compile_exact))](std::span<const Tensor> inputs) {
    try {
      return run(inputs);
    } catch (const runtime::NotFinite&) {
      return exact->get()->run(inputs);
    }
  };
  return fast;
}

}  // namespace foothill

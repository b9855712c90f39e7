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

// One way of running `fast`, which turns to the same way of running `exact`.
template <typename Way>
Way falling_back(Way Executable::* way, const Executable& fast, std::shared_ptr<Deferred> exact) {
  return [way, run = fast.*way, exact = std::move(exact)](auto... tensors) {
    try {
      return run(tensors...);
    } catch (const runtime::NotFinite&) {
      return (*exact->get().*way)(tensors...);
    }
  };
}

}  // namespace

Executable with_fallback(Executable fast, std::function<Executable()> compile_exact) {
  const auto exact = std::make_shared<Deferred>(std::move(compile_exact));
  fast.run = falling_back(&Executable::run, fast, exact);
  fast.run_into = falling_back(&Executable::run_into, fast, exact);
  return fast;
}

}  // namespace foothill

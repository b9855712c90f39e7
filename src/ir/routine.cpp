#include "ir/routine.h"

namespace foothill::ir {
namespace {

const Routine* newest_routine = nullptr;

}  // namespace

Routine::Routine(std::string_view name, RoutineFunction function) noexcept
    : name_(name), function_(function), next_(newest_routine) {
  newest_routine = this;
}

RoutineFunction Routine::find(std::string_view name) {
  for (const Routine* routine = newest_routine; routine != nullptr; routine = routine->next_) {
    if (routine->name_ == name) return routine->function_;
  }
  return nullptr;
}

}  // namespace foothill::ir

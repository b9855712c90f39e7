#include "ir/routine.h"

#include <algorithm>

namespace foothill::ir {
namespace {

const Routine* newest_routine = nullptr;

}  // namespace

Routine::Routine(std::string_view name, RoutineFunction function, Purity purity) noexcept
    : name_(name), function_(function), purity_(purity), next_(newest_routine) {
  newest_routine = this;
}

const Routine* Routine::named(std::string_view name) {
  const Routine* routine = newest_routine;
  while (routine != nullptr && routine->name_ != name) routine = routine->next_;
  return routine;
}

RoutineFunction Routine::find(std::string_view name) {
  const Routine* routine = named(name);
  return routine != nullptr ? routine->function_ : nullptr;
}

bool Routine::is_pure(const Call& call) {
  const auto is_pure_node = [](const Node& node) { return !node.call || is_pure(*node.call); };
  return named(call.routine)->purity_ == Purity::kPure &&
         std::ranges::all_of(call.regions, [&](const auto& region) {
           return std::ranges::all_of(region->nodes, is_pure_node);
         });
}

}  // namespace foothill::ir

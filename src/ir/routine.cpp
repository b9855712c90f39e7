#include "ir/routine.h"

#include <algorithm>

namespace foothill::ir {
namespace {

const Routine* newest_routine = nullptr;

// Users' memory may hold any byte for true, and C++ may not read such a byte as a bool.
bool has_stray_bools(const Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return false;
  uint8_t seen = 0;
  for (const uint8_t byte : tensor.elements<uint8_t>()) seen |= byte;
  return seen > 1;
}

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

Tensors Routine::run(RoutineArguments arguments) {
  Tensors cleaned;
  if (std::ranges::any_of(arguments.operands, has_stray_bools)) {
    cleaned.assign(arguments.operands.begin(), arguments.operands.end());
    for (Tensor& operand : cleaned) {
      if (!has_stray_bools(operand)) continue;
      operand = operand.clone();
      for (uint8_t& byte : operand.elements<uint8_t>()) byte = std::min<uint8_t>(byte, 1);
    }
    arguments.operands = cleaned;
  }
  return find(arguments.call.routine)(arguments);
}

bool Routine::is_pure(const Call& call) {
  const auto is_pure_node = [](const Node& node) { return !node.call || is_pure(*node.call); };
  return named(call.routine)->purity_ == Purity::kPure &&
         std::ranges::all_of(call.regions, [&](const auto& region) {
           return std::ranges::all_of(region->nodes, is_pure_node);
         });
}

bool Routine::has_effect(const Call& call) {
  const auto is_effect = [](const Node& node) { return node.call && has_effect(*node.call); };
  return named(call.routine)->purity_ == Purity::kEffect ||
         std::ranges::any_of(call.regions, [&](const auto& region) {
           return std::ranges::any_of(region->nodes, is_effect);
         });
}

}  // namespace foothill::ir

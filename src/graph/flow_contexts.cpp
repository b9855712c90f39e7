#include "graph/flow_contexts.h"

#include "support/error.h"

namespace foothill::graph {

bool FlowContext::is_within(const FlowContext& other) const {
  const FlowContext* context = this;
  while (context->depth > other.depth) context = context->parent;
  return context == &other;
}

bool FlowContext::implies(const FlowContext& other) const {
  for (const FlowContext* wanted = &other; !is_within(*wanted); wanted = wanted->parent) {
    const FlowContext* own = this;
    while (own != nullptr && (own->kind != wanted->kind || own->key != wanted->key)) {
      own = own->parent;
    }
    if (own == nullptr) return false;
  }
  return true;
}

const FlowContext* FlowContexts::child(const FlowContext* parent, FlowContext::Kind kind,
                                       const std::string& key) {
  constexpr int kDeepest = 60;
  if (parent->depth >= kDeepest) {
    fail_unsupported(format("conditionals and loops nest more than {} deep", kDeepest),
                     "close each Switch with a Merge, and each Enter with an Exit");
  }
  const FlowContext context{parent, kind, key, parent->depth + 1};
  return &children_.try_emplace({parent, kind, key}, context).first->second;
}

const FlowContext* FlowContexts::opposite(const FlowContext* branch) {
  using enum FlowContext::Kind;
  return child(branch->parent, branch->kind == kTrue ? kFalse : kTrue, branch->key);
}

}  // namespace foothill::graph

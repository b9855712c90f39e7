#include "passes/grouping.h"

#include <map>
#include <optional>
#include <set>

#include "ir/binding.h"
#include "passes/ordering.h"
#include "passes/views.h"

namespace foothill::passes {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

constexpr int kLargestGroup = 600;

enum class Level : uint8_t { kInner, kOuter };

struct Place {
  ClusterId group;
  Level level;

  bool operator==(const Place&) const = default;
};

// The roots that a root reads, and for each whether only at the position being computed.
using Reads = std::map<NodeId, bool, std::greater<>>;

class Grouper {
 public:
  Grouper(const ir::Program& program, const Storage& storage)
      : program_(program),
        storage_(storage),
        group_of_(program.size(), -1),
        last_reader_(program.size(), -1),
        is_inner_(program.size()),
        needs_memory_(program.size()) {}

  Grouping run() && {
    for (NodeId id = 0; id < program_.size(); ++id) {
      const Op op = program_[id].op;
      if (op == Op::kResult) {
        group_of_[id] = group_of_[program_[id].operands[0]];
        groups_[group_of_[id]].outer.push_back(id);
      } else if (storage_.is_root[id] && op != Op::kInput && op != Op::kConstant) {
        assign(id);
      }
      const int bound = symbols_bound_after(program_[id], bound_);
      if (bound > bound_ && op != Op::kInput) last_binder_ = group_of_[id];
      bound_ = bound;
    }
    for (const NodeId id : program_.outputs) needs_memory_[strip_reshapes(program_, id)] = true;
    Grouping grouping{{}, storage_.is_root, std::move(needs_memory_)};
    for (const ClusterId id : ordering_.sorted()) grouping.groups.push_back(std::move(groups_[id]));
    return grouping;
  }

 private:
  GroupKind kind_of(const Node& node) const {
    if (is_reduction(node.op)) return GroupKind::kReduction;
    if (node.op == Op::kMatMul) return GroupKind::kMatMul;
    if (node.op == Op::kConcat && !is_stack(program_, node)) return GroupKind::kConcat;
    return runs_on_host(node.op) ? GroupKind::kHost : GroupKind::kMap;
  }

  Reads reads_of(NodeId root) const {
    Reads reads;
    std::set<std::pair<NodeId, bool>> seen;
    std::vector<std::pair<NodeId, bool>> pending{{root, true}};
    while (!pending.empty()) {
      const auto [id, in_place] = pending.back();
      pending.pop_back();
      const Node& node = program_[id];
      if (id != root && storage_.is_root[id]) {
        const auto entry = reads.try_emplace(id, true).first;
        entry->second = entry->second && in_place && node.op != Op::kConcat;
        continue;
      }
      const bool stacks = is_stack(program_, node);
      for (size_t i = 0; i < node.operands.size(); ++i) {
        const bool keeps_position = is_elementwise(node.op) || stacks || is_reduction(node.op) ||
                                    node.op == Op::kReshape || (node.op == Op::kGather && i > 0);
        const std::pair next(node.operands[i], in_place && keeps_position);
        if (seen.insert(next).second) pending.push_back(next);
      }
    }
    return reads;
  }

  Place place_of(NodeId member) const {
    return {group_of_[member], is_inner_[member] ? Level::kInner : Level::kOuter};
  }

  // The level at which a member does its reading.
  Place reading_place_of(NodeId member) const {
    return is_reduction(program_[member].op) ? Place{group_of_[member], Level::kInner}
                                             : place_of(member);
  }

  bool fits(NodeId id, const Reads& reads, Place place) const {
    const Group& group = groups_[place.group];
    if (group.kind == GroupKind::kConcat || group.kind == GroupKind::kHost ||
        group.cost + storage_.cost[id] > kLargestGroup) {
      return false;
    }
    for (const auto& [source, in_place] : reads) {
      if (group_of_[source] == place.group && (!in_place || place_of(source) != place))
        return false;
    }
    const Node& node = program_[id];
    if (!is_reduction(node.op) || group.kind == GroupKind::kMap) return true;
    const Node& leader = program_[group.leader];
    return place.level == Level::kInner && leader.ints == node.ints &&
           program_[leader.operands[0]].type.shape == program_[node.operands[0]].type.shape;
  }

  // Beside a producer if possible; otherwise beside another reader, so that one load serves both.
  std::optional<Place> find_place(NodeId id, const Reads& reads,
                                  const std::vector<ClusterId>& needs) const {
    std::vector<Place> candidates;
    for (const auto& [source, in_place] : reads) {
      if (in_place && group_of_[source] >= 0) candidates.push_back(place_of(source));
    }
    for (const auto& [source, in_place] : reads) {
      if (in_place && last_reader_[source] >= 0 && program_[source].op != Op::kConstant) {
        candidates.push_back(reading_place_of(last_reader_[source]));
      }
    }
    for (const Place place : candidates) {
      if (fits(id, reads, place) && ordering_.can_join(place.group, needs)) return place;
    }
    return std::nullopt;
  }

  void assign(NodeId id) {
    const GroupKind kind = kind_of(program_[id]);
    const Reads reads = reads_of(id);
    std::vector<ClusterId> needs;
    // Any size may depend on the symbols that a step binds.
    if (last_binder_ >= 0) needs.push_back(last_binder_);
    for (const auto& [source, in_place] : reads) {
      if (group_of_[source] >= 0) needs.push_back(group_of_[source]);
    }
    const bool may_join = kind == GroupKind::kMap || kind == GroupKind::kReduction;
    if (const auto place = may_join ? find_place(id, reads, needs) : std::nullopt) {
      ordering_.join(place->group, needs);
      add_member(id, kind, *place);
    } else {
      groups_.push_back({.kind = kind, .leader = id});
      add_member(id, kind, {ordering_.start(needs), Level::kOuter});
    }
    for (const auto& [source, in_place] : reads) {
      if (group_of_[source] != group_of_[id]) needs_memory_[source] = true;
      if (in_place) last_reader_[source] = id;
    }
  }

  void add_member(NodeId id, GroupKind kind, Place place) {
    Group& group = groups_[place.group];
    if (kind == GroupKind::kReduction && group.kind == GroupKind::kMap) {
      group = {.kind = kind, .leader = id, .inner = group.outer, .cost = group.cost};
      for (const NodeId member : group.inner) is_inner_[member] = true;
    }
    is_inner_[id] = kind == GroupKind::kMap && place.level == Level::kInner;
    (is_inner_[id] ? group.inner : group.outer).push_back(id);
    group.cost += storage_.cost[id];
    group_of_[id] = place.group;
  }

  const ir::Program& program_;
  const Storage& storage_;
  Ordering ordering_;
  std::vector<Group> groups_;
  std::vector<ClusterId> group_of_;
  std::vector<NodeId> last_reader_;
  std::vector<bool> is_inner_;
  std::vector<bool> needs_memory_;
  int bound_ = 0;
  ClusterId last_binder_ = -1;
};

}  // namespace

bool runs_on_host(Op op) { return op == Op::kDims || info(op).op_class == ir::OpClass::kRuntime; }

Grouping group_roots(const ir::Program& program, const Storage& storage) {
  return Grouper(program, storage).run();
}

}  // namespace foothill::passes

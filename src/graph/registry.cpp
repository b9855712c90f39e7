#include "graph/registry.h"

#include <map>
#include <set>
#include <tuple>

#include "graph/custom_ops.h"
#include "support/fork.h"

namespace foothill::graph {
namespace {

using Key = std::tuple<std::string, std::string, int64_t>;

std::mutex registry_mutex;
// The domain and type of each of users' operators.
auto& custom_types = *new std::set<std::pair<std::string, std::string>>;

// Call with the mutex held.
std::map<Key, OpDefPtr>& registry() {
  static auto* const defs = [] {
    OpList ops;
    OpFamily::define_all(ops);
    auto table = std::make_unique<std::map<Key, OpDefPtr>>();
    for (OpDef& def : ops.take()) {
      OpDefPtr& slot = (*table)[{def.domain, def.type, def.since}];
      if (slot || !def.lowering) fail_internal(format("{} needs exactly one lowering", def.type));
      slot = std::make_shared<const OpDef>(std::move(def));
    }
    return table.release();
  }();
  return *defs;
}

// Call with the mutex held.
bool has_built_in(const std::string& domain, const std::string& type) {
  const auto entry = registry().lower_bound({domain, type, 0});
  return entry != registry().end() && entry->second->domain == domain &&
         entry->second->type == type && !custom_types.contains({domain, type});
}

// The names of the nodes, for each operator that is missing.
using UnknownOps = std::map<std::string, Strings>;

void collect_unknown(const Graph& graph, UnknownOps& unknown) {
  for (const Node& node : graph.nodes) {
    if (node.body) {
      collect_unknown(*node.body, unknown);
    } else if (!find_op(node.domain, node.type, node.version)) {
      // TensorFlow and Caffe have no opsets.
      const std::string opset = node.version == 0 ? "" : format(", opset {}", node.version);
      const std::string name =
          node.domain == kGeDomain ? node.type : format("{} ({}{})", node.type, node.domain, opset);
      unknown[name].push_back(quote(node.name));
    }
    for (const auto& [name, attribute] : node.attributes) {
      const auto* subgraph = std::get_if<GraphPtr>(&attribute);
      if (subgraph != nullptr && *subgraph != nullptr) collect_unknown(**subgraph, unknown);
    }
  }
}

}  // namespace

OpDefPtr find_op(std::string_view domain, std::string_view type, int64_t version) {
  const Lock lock(registry_mutex);
  auto entry = registry().upper_bound({std::string(domain), std::string(type), version});
  if (entry == registry().begin()) return nullptr;
  const OpDefPtr& def = (--entry)->second;
  return def->domain == domain && def->type == type ? def : nullptr;
}

std::vector<OpDefPtr> all_ops() {
  const Lock lock(registry_mutex);
  std::vector<OpDefPtr> defs;
  for (const auto& [key, def] : registry()) {
    if (def->domain != kInternalDomain) defs.push_back(def);
  }
  return defs;
}

void register_custom_op(OpDef def) {
  // The definition that this one replaces may run users' code as it dies, so it outlives the lock.
  OpDefPtr other = std::make_shared<const OpDef>(std::move(def));
  const Lock lock(registry_mutex);
  if (has_built_in(other->domain, other->type)) {
    fail(format("{} is a built-in operator", other->type), "give your operator another name");
  }
  custom_types.emplace(other->domain, other->type);
  registry()[{other->domain, other->type, other->since}].swap(other);
}

bool is_built_in(std::string_view domain, std::string_view type) {
  const Lock lock(registry_mutex);
  return has_built_in(std::string(domain), std::string(type));
}

void check_ops_are_known(const Graph& graph) {
  constexpr size_t kMostNamed = 5;
  UnknownOps unknown;
  collect_unknown(graph, unknown);
  if (unknown.empty()) return;
  std::string cause = "the graph uses unknown operators, which Foothill does not implement:";
  for (auto& [type, nodes] : unknown) {
    const size_t count = nodes.size();
    nodes.resize(std::min(count, kMostNamed));
    cause += format("\n  {}: {} {}", type, count == 1 ? "node" : "nodes", join(nodes));
    if (count > kMostNamed) cause += format(" and {} more", count - kMostNamed);
  }
  fail_unsupported(cause,
                   "replace them with operators that `foothill ops` lists, or define them as "
                   "custom operators: import the Python module that does, or name their library "
                   "in FOOTHILL_OP_LIBRARIES");
}

}  // namespace foothill::graph

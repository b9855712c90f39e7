#include <mutex>
#include <set>

#include "api/ge/callbacks.h"
#include "api/prototypes.h"
#include "graph/operator_reg.h"
#include "support/fork.h"

namespace foothill::api {
namespace {

// The prototypes from clients' REG_OP. They hold none of the client's code, which may be unloaded.
struct Declared {
  std::mutex mutex;
  std::map<std::string, SharedOperator, std::less<>> prototypes;
  std::map<std::pair<std::string, std::string>, ge::AttrValue> required_attributes;
};

Declared& declared = *new Declared;

SharedOperator find_declared(std::string_view type) {
  const Lock lock(declared.mutex);
  const auto found = declared.prototypes.find(type);
  return found == declared.prototypes.end() ? nullptr : found->second;
}

void declare_ports(Ports& ports, const std::vector<graph::PortDef>& defs) {
  for (const graph::PortDef& def : defs) {
    if (def.kind == graph::PortKind::kDynamic) {
      ports.declare_dynamic(def.name, 0, 0);
    } else {
      ports.declare(def.name, def.kind == graph::PortKind::kOptional);
    }
  }
}

ge::Operator instantiate(const graph::OpDef& def, ge::StringRef name) {
  ge::Operator op(name, def.type);
  declare_ports(state_of(op).inputs, def.inputs);
  declare_ports(state_of(op).outputs, def.outputs);
  for (const graph::AttrDef& attr : def.attributes) {
    op.AttrRegister(attr.name, attr.has_default ? to_client(attr.value) : ge::AttrValue());
  }
  for (const graph::PortDef& port : def.subgraphs) {
    op.SubgraphRegister(port.name, port.kind == graph::PortKind::kDynamic);
  }
  return op;
}

}  // namespace

SharedOperator declared_prototype(std::string_view type) {
  if (SharedOperator prototype = find_declared(type)) return prototype;
  fail(format("the operator type {} has no prototype", quote(type)),
       "declare it with REG_OP, in a header that this file includes");
}

ge::AttrValue required_attribute_sample(std::string_view type, std::string_view name) {
  const Lock lock(declared.mutex);
  return declared.required_attributes[{std::string(type), std::string(name)}];
}

}  // namespace foothill::api

namespace ge {

using namespace foothill::api;

OperatorRegistrar::OperatorRegistrar(const Operator& prototype) noexcept {
  status_of([&] {
    const foothill::Lock lock(declared.mutex);
    declared.prototypes.try_emplace(state_of(prototype).type, Access::state(prototype));
  });
}

void detail::RegisterRequiredAttr(Operator& op, StringRef name, const AttrValue& sample) {
  op.RequiredAttrRegister(name);
  status_of([&] {
    const foothill::Lock lock(declared.mutex);
    declared.required_attributes[{state_of(op).type, std::string(view(name))}] = sample;
  });
}

Operator OperatorFactory::CreateOperator(StringRef name, StringRef type) {
  return value_of([&] {
    if (const auto def = find_ge_prototype(view(type))) return instantiate(*def, name);
    const auto prototype = find_declared(view(type));
    if (prototype == nullptr) {
      auto empty = Access::wrap<Operator>(
          no_operator({foothill::format("the operator type {} of node {} is unknown",
                                        foothill::quote(view(type)), foothill::quote(view(name))),
                       "use one that `foothill ops` lists"}));
      status_of([&] { state_of(empty); });  // Leaves the message now, as each later use will.
      return empty;
    }
    return Access::wrap<Operator>(copy_unlinked(*prototype, view(name)));
  });
}

bool OperatorFactory::IsExistOp(StringRef type) {
  return value_of([&] { return find_ge_prototype(view(type)) || find_declared(view(type)); });
}

graphStatus OperatorFactory::GetOpsTypeList(std::vector<AscendString>& types) {
  return status_of([&] {
    std::set<AscendString> sorted;
    for (const auto& def : all_prototypes()) {
      if (def->domain == foothill::graph::kGeDomain) sorted.insert(detail::ToAscend(def->type));
    }
    const foothill::Lock lock(declared.mutex);
    for (const auto& [type, prototype] : declared.prototypes) sorted.insert(detail::ToAscend(type));
    types.assign(sorted.begin(), sorted.end());
  });
}

}  // namespace ge

#include "api/ge/operator_state.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

namespace foothill::api {
namespace {

constexpr size_t kMaxDynamicPorts = size_t{1} << 20;

// A deleter is the only thing that a null shared_ptr can hold.
struct Absence {
  Problem reason;

  void operator()(OperatorState*) const {}
};

}  // namespace

std::unique_ptr<Port> Ports::make_port(std::string name) {
  auto port = std::make_unique<Port>(Port{.owner = &owner_, .name = std::move(name)});
  by_name_.emplace(port->name, port.get());
  return port;
}

void Ports::declare(std::string_view name, bool optional) {
  if (by_name_.contains(name)) return;
  Port& port = *ports_.emplace_back(make_port(std::string(name)));
  port.position = ports_.size() - 1;
  declarations_.push_back({.name = port.name, .optional = optional, .ports = {&port}});
}

void Ports::declare_dynamic(std::string_view name, size_t count, size_t position) {
  if (count > kMaxDynamicPorts) {
    fail_at(owner_, format("the dynamic {} {} cannot have {} elements", noun_, quote(name), count),
            format("create at most {}", kMaxDynamicPorts));
  }
  if (position > size()) {
    fail_at(owner_, format("the dynamic {} {} cannot start at {}", noun_, quote(name), position),
            format("give a position from 0 to {}", size()));
  }
  auto declaration = std::ranges::find(declarations_, name, &Declaration::name);
  if (declaration == declarations_.end()) {
    declaration = declarations_.insert(declaration, {.name = std::string(name), .dynamic = true});
  }
  if (!declaration->dynamic) {
    fail_at(owner_, format("the {} {} is not dynamic", noun_, quote(name)), "use it as it is");
  }
  std::vector<std::unique_ptr<Port>> added;
  for (size_t index = declaration->ports.size(); index < count; ++index) {
    added.push_back(make_port(format("{}{}", name, index)));
    declaration->ports.push_back(added.back().get());
  }
  ports_.insert(ports_.begin() + static_cast<ptrdiff_t>(position),
                std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
  for (size_t i = position; i < size(); ++i) ports_[i]->position = i;
}

void Ports::copy_unlinked(const Ports& other) {
  for (const auto& original : other.ports_) {
    Port& port = *ports_.emplace_back(make_port(original->name));
    port.position = original->position;
    port.desc = original->desc;
    port.described = original->described;
    port.link_problem = original->link_problem;
  }
  declarations_ = other.declarations_;
  for (Declaration& declaration : declarations_) {
    for (Port*& port : declaration.ports) port = ports_[port->position].get();
  }
}

size_t Ports::dynamic_count(std::string_view name) const {
  const auto found = std::ranges::find(declarations_, name, &Declaration::name);
  return found != declarations_.end() && found->dynamic ? found->ports.size() : 0;
}

void Ports::fail_no_port(std::string_view wanted) const {
  graph::Strings names;
  for (const Declaration& declaration : declarations_) {
    names.push_back(declaration.dynamic ? format("{} (dynamic, with {} created)", declaration.name,
                                                 declaration.ports.size())
                                        : declaration.name);
  }
  fail_at(owner_, format("there is no {} {}", noun_, wanted),
          names.empty() ? format("use an operator that has an {}", noun_)
                        : format("use one of its {}s: {}", noun_, join(names)));
}

Port& Ports::at(int64_t position) const {
  if (position < 0 || position >= std::ssize(ports_)) fail_no_port(format("{}", position));
  return *ports_[position];
}

Port& Ports::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) fail_no_port(quote(name));
  return *found->second;
}

Port& Ports::element(std::string_view name, size_t index) const {
  if (index >= dynamic_count(name)) fail_no_port(quote(format("{}{}", name, index)));
  return *std::ranges::find(declarations_, name, &Declaration::name)->ports[index];
}

Port& Ports::only() const {
  if (size() > 1) {
    fail_at(owner_, format("it has {} {}s, and none was chosen", size(), noun_),
            format("pass the name or the index of the {} too", noun_));
  }
  return at(0);
}

std::string SubgraphSlot::instance_name(size_t index) const {
  return dynamic ? format("{}{}", name, index) : name;
}

SharedOperator make_operator(std::string_view name, std::string_view type) {
  static std::atomic<uint64_t> unnamed = 0;
  const auto set = std::make_shared<OperatorSet>();
  OperatorState& op = *set->members.emplace_back(std::make_unique<OperatorState>());
  op.set = set.get();
  op.name = name.empty() ? format("{}_{}", type, unnamed++) : std::string(name);
  op.type = type;
  return share(op);
}

SharedOperator copy_unlinked(const OperatorState& op, std::string_view name) {
  SharedOperator copy = make_operator(name, op.type);
  copy->inputs.copy_unlinked(op.inputs);
  copy->outputs.copy_unlinked(op.outputs);
  copy->attributes = op.attributes;
  copy->subgraphs = op.subgraphs;
  copy->parsed = op.parsed;
  copy->mistake = op.mistake;
  return copy;
}

SharedOperator share(OperatorState& op) { return {op.set->shared_from_this(), &op}; }

void keep_together(OperatorState& a, OperatorState& b) {
  OperatorSet* small = a.set;
  OperatorSet* large = b.set;
  if (small == large) return;
  if (small->members.size() > large->members.size()) std::swap(small, large);
  small->moved_to = large->shared_from_this();
  for (auto& member : small->members) {
    large->members.push_back(std::move(member));
    large->members.back()->set = large;
  }
  small->members.clear();
  small->members.shrink_to_fit();
}

SharedOperator no_operator(Problem reason) { return {nullptr, Absence{std::move(reason)}}; }

OperatorState& state_of(const ge::Operator& op) {
  if (op.IsEmpty()) {
    if (const auto* absence = std::get_deleter<Absence>(Access::state(op))) {
      fail(absence->reason.cause, absence->reason.fix);
    }
    fail("the operator is an empty handle", "assign an operator to it first");
  }
  return *Access::state(op);
}

std::string describe(const OperatorState& op) {
  return graph::describe({.name = op.name, .type = op.type});
}

void fail_at(const OperatorState& op, std::string cause, std::string fix) {
  throw Error(ErrorKind::kInvalid, {std::move(cause), std::move(fix)}, describe(op));
}

void describe_input(Port& input, const ge::TensorDesc& desc) {
  input.desc = desc;
  input.described = true;
}

void describe_output(Port& output, const ge::TensorDesc& desc) {
  output.desc = desc;
  output.described = true;
  for (Port* const consumer : output.owner->consumers) {
    if (consumer->source == &output) describe_input(*consumer, desc);
  }
}

ge::Tensor constant_value(const OperatorState* source, const Port& input) {
  ge::Tensor value;
  if (source != nullptr && (source->type == "Const" || source->type == "Constant")) {
    const auto found = source->attributes.find("value");
    if (found != source->attributes.end() &&
        found->second.value.GetValue(value) == ge::GRAPH_SUCCESS) {
      return value;
    }
  }
  fail_at(*input.owner, format("input {} is not a constant", quote(input.name)),
          "link a Const that has a value to it");
}

}  // namespace foothill::api

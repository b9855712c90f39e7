// What is behind ge::Operator.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/ge/attr_state.h"
#include "graph/operator.h"

namespace foothill::api {

struct GraphState;
struct OperatorState;

struct Port {
  OperatorState* owner = nullptr;
  std::string name;
  size_t position = 0;
  ge::TensorDesc desc;
  bool described = false;  // By the client, directly or through a link.

  // For an input. After a failed link, `source_op` is set and `source` is not: the two operators
  // still end up in one graph, which can then report `link_problem`.
  OperatorState* source_op = nullptr;
  const Port* source = nullptr;
  std::optional<Problem> link_problem;
};

// The inputs, or the outputs, of an operator. Ports never move in memory and are never removed.
class Ports {
 public:
  // One clause of the prototype.
  struct Declaration {
    std::string name;
    bool optional = false;
    bool dynamic = false;
    std::vector<Port*> ports;
  };

  Ports(OperatorState& owner, const char* noun) : owner_(owner), noun_(noun) {}

  void declare(std::string_view name, bool optional);
  // Adds elements at `position` until there are `count`.
  void declare_dynamic(std::string_view name, size_t count, size_t position);
  void copy_unlinked(const Ports& other);

  size_t size() const { return ports_.size(); }
  const std::vector<std::unique_ptr<Port>>& all() const { return ports_; }
  const std::vector<Declaration>& declarations() const { return declarations_; }
  size_t dynamic_count(std::string_view name) const;

  // These fail if there is no such port.
  Port& at(int64_t position) const;
  Port& named(std::string_view name) const;
  Port& element(std::string_view name, size_t index) const;
  Port& only() const;

 private:
  std::unique_ptr<Port> make_port(std::string name);
  [[noreturn]] void fail_no_port(std::string_view wanted) const;

  OperatorState& owner_;
  const char* noun_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::vector<Declaration> declarations_;
  std::map<std::string, Port*, std::less<>> by_name_;
};

struct AttrSlot {
  ge::AttrValue value;
  bool declared = false;  // By the prototype.
  bool set = false;       // By the client; otherwise `value` is the prototype's default.
};

struct SubgraphSlot {
  struct Instance {
    ge::SubgraphBuilder builder;
    bool called = false;
    std::shared_ptr<GraphState> graph;
  };
  std::string name;
  bool dynamic = false;
  std::vector<Instance> instances;

  std::string instance_name(size_t index) const;
};

// The dynamic input through which a parsed node takes the outer values that its subgraphs use.
inline constexpr std::string_view kCapturedPort = "captured";

// What a parser knew of a node that GE's types have no place for.
struct Parsed {
  std::string domain = std::string(graph::kGeDomain);
  int64_t version = 1;
  graph::Strings values;                // The name of each output; empty if nothing wanted it.
  graph::Attributes hidden_attributes;  // Tensors of narrow types.
  graph::Strings captures;              // What the subgraphs call each element of kCapturedPort.
  // For a Data node:
  graph::Input input;
  bool is_captured = false;  // It stands for a value of the graph around this one.
};

// Owns a set of operators that are linked to each other, and lives while there is a handle to any
// of them. Links are then plain pointers: they form no cycles of ownership, and a long chain is
// destroyed by a loop. When two sets are linked, the smaller one moves into the larger.
struct OperatorSet : std::enable_shared_from_this<OperatorSet> {
  std::vector<std::unique_ptr<OperatorState>> members;
  std::shared_ptr<OperatorSet> moved_to;  // For the handles made before the move.
};

struct OperatorState {
  OperatorSet* set = nullptr;
  std::string name;
  std::string type;
  Ports inputs{*this, "input"};
  Ports outputs{*this, "output"};
  std::map<std::string, AttrSlot, std::less<>> attributes;
  std::vector<SubgraphSlot> subgraphs;
  std::optional<Parsed> parsed;

  std::vector<Port*> consumers;  // The inputs whose `source_op` is this one.
  std::vector<OperatorState*> control_inputs;
  std::vector<OperatorState*> control_outputs;
  std::optional<Error> mistake;  // The first one that could not be returned to the client.
};

using SharedOperator = std::shared_ptr<OperatorState>;

// An empty name gets a new one.
SharedOperator make_operator(std::string_view name, std::string_view type);
// The same ports, descriptions and attributes, but no links.
SharedOperator copy_unlinked(const OperatorState& op, std::string_view name);
// A null pointer that remembers why it is one. `state_of` fails with that.
SharedOperator no_operator(Problem reason);
SharedOperator share(OperatorState& op);
// Call before making a link between two operators.
void keep_together(OperatorState& a, OperatorState& b);

OperatorState& state_of(const ge::Operator& op);  // Fails on an empty handle.
std::string describe(const OperatorState& op);
[[noreturn]] void fail_at(const OperatorState& op, std::string cause, std::string fix);

void describe_input(Port& input, const ge::TensorDesc& desc);
void describe_output(Port& output, const ge::TensorDesc& desc);

// The value that `source`, if it is a constant, gives to `input`.
ge::Tensor constant_value(const OperatorState* source, const Port& input);

}  // namespace foothill::api

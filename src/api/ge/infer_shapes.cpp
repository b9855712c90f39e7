// Operator::InferShapeAndType. The engine has no shape functions, so this lowers the operator
// alone.
#include <algorithm>
#include <mutex>

#include "api/ge/callbacks.h"
#include "api/ge/graph_state.h"
#include "api/prototypes.h"
#include "compiler/front_end.h"
#include "graph/operator_factory.h"
#include "graph/shape_functions.h"
#include "ir/known.h"
#include "support/fork.h"

namespace foothill::api {
namespace {

using Registrar = ge::ShapeFunctionRegistrar;

struct Registration {
  const Registrar* owner;
  Registrar::Kind kind;
  std::string type;
  Registrar::Function function;
};

struct Registrations {
  std::mutex mutex;
  std::vector<Registration> all;
};

Registrations& registrations = *new Registrations;

// False if the client has no such function.
bool call_registered(Registrar::Kind kind, ge::Operator& op) {
  Registrar::Function function = nullptr;
  {
    const Lock lock(registrations.mutex);
    const auto found = std::ranges::find_if(registrations.all, [&](const Registration& entry) {
      return entry.kind == kind && entry.type == state_of(op).type;
    });
    if (found == registrations.all.end()) return false;
    function = found->function;
  }
  if (const ge::graphStatus status = function(op); status != ge::GRAPH_SUCCESS) {
    fail_at(state_of(op),
            format("its {} returned {}", kind == Registrar::kInfer ? "shape function" : "verifier",
                   status),
            "give it inputs and attributes that the function accepts");
  }
  return true;
}

// Formats stay, because they carry the layout.
void set_shape_and_type(Port& port, const ge::TensorDesc& inferred) {
  port.desc.SetShape(inferred.GetShape());
  port.desc.SetOriginShape(inferred.GetShape());
  port.desc.SetDataType(inferred.GetDataType());
  port.described = true;
}

void publish(Port& output, const ge::TensorDesc& inferred) {
  set_shape_and_type(output, inferred);
  for (Port* const consumer : output.owner->consumers) {
    if (consumer->source == &output) set_shape_and_type(*consumer, inferred);
  }
}

// The graph's sources are described by the client, at either end.
bool is_source(const OperatorState& op) {
  return op.type == kDataOp || op.type == "RefData" || op.type == "Variable";
}

const ge::TensorDesc& source_desc(const OperatorState& op) {
  for (const Ports* const ports : {&op.inputs, &op.outputs}) {
    if (ports->size() > 0 && ports->at(0).described) return ports->at(0).desc;
  }
  fail_at(op, "it has no description", "give it one with update_input_desc_x");
}

ge::TensorDesc input_desc(const Port& input) {
  if (input.source == nullptr || input.source->described || Access::state(input.desc) != nullptr) {
    return input.desc;
  }
  if (is_source(*input.source_op)) return source_desc(*input.source_op);
  fail_at(*input.owner, format("input {} has no description", quote(input.name)),
          format("call InferShapeAndType on {} first", describe(*input.source_op)));
}

ge::Operator stand_in_for(const Port& input) {
  const std::string name = format("{}/{}", input.owner->name, input.name);
  if (input.source != nullptr && input.source_op->type.starts_with("Const") &&
      input.source_op->inputs.size() == 0) {
    return Access::wrap<ge::Operator>(copy_unlinked(*input.source_op, name));
  }
  ge::Operator data = ge::OperatorFactory::CreateOperator(name, std::string(kDataOp));
  data.UpdateOutputDesc(0U, input_desc(input));
  return data;
}

graph::Graph graph_of_copy(const OperatorState& op) {
  auto copy = Access::wrap<ge::Operator>(copy_unlinked(op, op.name));
  std::vector<ge::Operator> roots;
  for (const auto& input : op.inputs.all()) {
    if (input->link_problem || (input->source == nullptr && !input->described)) continue;
    copy.SetInput(static_cast<uint32_t>(input->position), roots.emplace_back(stand_in_for(*input)),
                  0U);
  }
  if (roots.empty() && op.inputs.size() > 0) {
    fail_at(op, "none of its inputs is described", "link or describe them first");
  }
  if (roots.empty()) roots.push_back(copy);
  ge::Graph graph(op.name);
  graph.SetInputs(roots).SetOutputs({copy});
  return to_engine(state_of(graph));
}

void infer_by_lowering(OperatorState& op) {
  const graph::Graph graph = graph_of_copy(op);
  const std::optional<Signature> signature = declared_signature(graph);
  if (!signature) fail_at(op, "an input has an unknown rank", "describe it with its rank");
  try {
    graph::CustomBodies bodies;
    const ir::Program program = lower_graph(graph, *signature, bodies);
    for (const auto& output : op.outputs.all()) {
      publish(*output, to_desc(graph::spec_of(program[program.outputs[output->position]].type)));
    }
  } catch (const ir::SpecialisationNeeded&) {
    fail_at(op, "its outputs depend on a size or a value that is not known yet",
            "link constants to its axes and permutations, or run the graph to learn the shapes");
  }
}

void check_required_attributes(const OperatorState& op) {
  const graph::OpDefPtr def = find_ge_prototype(op.type);
  for (const auto& [name, slot] : op.attributes) {
    if (!slot.declared || !slot.value.IsEmpty() || op.parsed) continue;
    const auto is_optional = [&wanted = name](const graph::AttrDef& attr) {
      return attr.name == wanted && !attr.required;
    };
    if (def && std::ranges::any_of(def->attributes, is_optional)) continue;
    fail_at(op, format("the required attribute {} is not set", quote(name)),
            format("call set_attr_{}", name));
  }
}

}  // namespace

void verify_with_client(ge::Operator& op) {
  call_client("verifier", [&] {
    call_registered(Registrar::kVerify, op);
    return ge::GRAPH_SUCCESS;
  });
}

void infer_with_client(ge::Operator& op) {
  call_client("shape function", [&] {
    if (call_registered(Registrar::kInfer, op)) return ge::GRAPH_SUCCESS;
    fail("it has a kernel but no shape function", "register one with INFER_FUNC_REG");
  });
}

}  // namespace foothill::api

namespace ge {

using namespace foothill::api;

ShapeFunctionRegistrar::ShapeFunctionRegistrar(Kind kind, const char* type,
                                               Function function) noexcept {
  status_of([&] {
    const foothill::Lock lock(registrations.mutex);
    registrations.all.push_back({this, kind, type, function});
  });
}

// The function may be in a library that is being unloaded.
ShapeFunctionRegistrar::~ShapeFunctionRegistrar() {
  const foothill::Lock lock(registrations.mutex);
  std::erase_if(registrations.all, [&](const Registration& entry) { return entry.owner == this; });
}

graphStatus Operator::InferShapeAndType() {
  return status_of([&] {
    OperatorState& op = state_of(*this);
    if (is_source(op)) return publish(op.outputs.at(0), TensorDesc(source_desc(op)));
    if (op.parsed || find_ge_prototype(op.type)) return infer_by_lowering(op);
    if (!call_registered(ShapeFunctionRegistrar::kInfer, *this)) {
      fail_at(op, "Foothill does not implement it, and it has no shape function",
              "register one with INFER_FUNC_REG");
    }
  });
}

graphStatus Operator::VerifyAllAttr(bool skip_attributes) {
  return status_of([&] {
    if (!skip_attributes) check_required_attributes(state_of(*this));
    call_registered(ShapeFunctionRegistrar::kVerify, *this);
  });
}

}  // namespace ge

#include "compiler/model.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <utility>

#include "compiler/front_end.h"
#include "compiler/output_checks.h"
#include "compiler/output_shapes.h"
#include "compiler/pipeline.h"
#include "compiler/signature.h"
#include "compiler/variables.h"
#include "graph/arguments.h"
#include "graph/lowering.h"
#include "ir/known.h"
#include "runtime/supplied_outputs.h"
#include "support/fork.h"

namespace foothill {
namespace {

constexpr size_t kMostSpecialisations = 64;

// The outcome of compiling for one signature: code, or a request for a narrower signature.
struct Specialisation {
  Signature signature;
  std::vector<size_t> fed_inputs;  // The graph's input behind each input of the program.
  std::optional<ir::SpecialisationNeeded> needs;
  Executable executable;
  std::vector<graph::TensorSpec> outputs;
  OutputShapes output_shapes;
  graph::CustomBodies bodies;
};

using SpecialisationPtr = std::shared_ptr<const Specialisation>;

Specialisation specialise(const graph::Graph& graph, const Signature& signature,
                          const CompileOptions& options, passes::FoldedConstants& folded) {
  Specialisation result{signature};
  for (size_t i = 0; i < signature.size(); ++i) {
    if (!signature[i].value.present()) result.fed_inputs.push_back(i);
  }
  ir::Program program;
  try {
    program = lower_graph(graph, signature, result.bodies);
  } catch (const ir::SpecialisationNeeded& needs) {
    result.needs = needs;
    return result;
  }
  for (const ir::NodeId id : program.outputs) {
    result.outputs.push_back(graph::spec_of(program[id].type));
  }
  result.output_shapes = OutputShapes(program);
  result.executable = compile_program(std::move(program), options, &folded);
  return result;
}

Signature narrowed(const Specialisation& waiting, std::span<const Tensor> inputs) {
  Signature signature = waiting.signature;
  for (const size_t position : waiting.needs->input_shapes) {
    fix_shape(signature, waiting.fed_inputs[position], inputs[waiting.fed_inputs[position]]);
  }
  for (const size_t position : waiting.needs->input_values) {
    fix_value(signature, waiting.fed_inputs[position], inputs[waiting.fed_inputs[position]]);
  }
  expect(signature != waiting.signature, "a specialisation fixes something");
  return signature;
}

bool lacks_values(const Specialisation& waiting, std::span<const Tensor> inputs) {
  return std::ranges::any_of(waiting.needs->input_values, [&](size_t position) {
    const Tensor& input = inputs[waiting.fed_inputs[position]];
    return input.data() == nullptr && input.size() > 0;
  });
}

// Calls `action(executable, its inputs)`.
template <typename Action>
auto execute(const Specialisation& compiled, std::span<const Tensor> inputs, const Action& action) {
  const std::vector<size_t>& positions = compiled.fed_inputs;
  const bool come_first = positions.empty() || positions.back() + 1 == positions.size();
  if (come_first) return action(compiled.executable, inputs.first(positions.size()));
  Tensors fed;
  fed.reserve(positions.size());
  for (const size_t position : positions) fed.push_back(inputs[position]);
  return action(compiled.executable, fed);
}

}  // namespace

class Model::State {
 public:
  State(graph::Graph graph, CompileOptions options)
      : graph_(std::move(graph)),
        options_(options),
        declared_signature_(declared_signature(graph_)) {
    graph::check_structure(graph_);
  }

  const graph::Graph& graph() const { return graph_; }

  // Null if a rank is unknown. It is never evicted, so the usual run takes no lock.
  const Specialisation* declared() {
    if (const Specialisation* known = declared_.load(std::memory_order_acquire)) return known;
    if (!declared_signature_) return nullptr;
    const SpecialisationPtr compiled = find_or_compile(*declared_signature_);
    const Lock lock(mutex_);
    if (!declared_owner_) declared_owner_ = compiled;
    declared_.store(declared_owner_.get(), std::memory_order_release);
    return declared_owner_.get();
  }

  template <typename Action>
  auto run(std::span<const Tensor> inputs, const Action& action) {
    if (declared_signature_ && fits_declared(*declared_signature_, inputs)) {
      const Specialisation& compiled = *declared();
      if (!compiled.needs) return execute(compiled, inputs, action);
    }
    return execute(*specialisation_for(inputs), inputs, action);
  }

  std::vector<graph::TensorSpec> output_specs(std::span<const Tensor> inputs) {
    const SpecialisationPtr compiled = specialisation_for(inputs);
    if (compiled->needs) return {};
    return execute(*compiled, inputs, [&](const Executable&, std::span<const Tensor> fed) {
      return compiled->output_shapes.evaluate(fed);
    });
  }

  Tensors run(std::span<const Tensor> inputs) {
    return run(inputs, [](const Executable& executable, std::span<const Tensor> fed) {
      return executable.run(fed);
    });
  }

  Statistics statistics() {
    const Lock lock(mutex_);
    return statistics_;
  }

 private:
  SpecialisationPtr specialisation_for(std::span<const Tensor> inputs) {
    {
      const Lock lock(mutex_);
      if (latest_ && fits_declared(latest_->signature, inputs)) return latest_;
    }
    SpecialisationPtr compiled =
        find_or_compile(signature_for(graph_, inputs, options_.inputs_override_specs));
    if (!compiled->needs) {
      SpecialisationPtr previous;  // Outlives the lock.
      const Lock lock(mutex_);
      previous = std::exchange(latest_, compiled);
    }
    while (compiled->needs && !lacks_values(*compiled, inputs)) {
      compiled = find_or_compile(narrowed(*compiled, inputs));
    }
    return compiled;
  }

  // Call with the mutex held.
  SpecialisationPtr find(const Signature& signature) {
    const auto found = std::ranges::find_if(
        recent_, [&](const SpecialisationPtr& entry) { return entry->signature == signature; });
    if (found == recent_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }

  // Compiling calls users' code, so it holds no lock. Of two threads that race, the first wins.
  SpecialisationPtr find_or_compile(const Signature& signature) {
    {
      const Lock lock(mutex_);
      if (SpecialisationPtr found = find(signature)) return found;
    }
    auto compiled =
        std::make_shared<const Specialisation>(specialise(graph_, signature, options_, folded_));
    SpecialisationPtr evicted;  // It may hold users' kernels, so it outlives the lock.
    const Lock lock(mutex_);
    if (SpecialisationPtr found = find(signature)) return found;
    recent_.push_front(compiled);
    if (recent_.size() > kMostSpecialisations) {
      evicted = std::move(recent_.back());
      recent_.pop_back();
    }
    if (!compiled->needs) {
      statistics_ = {statistics_.compilations + 1, compiled->executable.steps,
                     compiled->executable.distinct_kernels};
    }
    return compiled;
  }

  const graph::Graph graph_;
  const CompileOptions options_;
  const std::optional<Signature> declared_signature_;
  std::atomic<const Specialisation*> declared_ = nullptr;
  passes::FoldedConstants folded_;

  std::mutex mutex_;
  SpecialisationPtr declared_owner_;
  // The last one that needed no narrowing. Inputs that fit it again need no signature built.
  SpecialisationPtr latest_;
  std::list<SpecialisationPtr> recent_;
  Statistics statistics_;
};

// The user's graph, where what is compiled is its pure form.
class Model::Stateful {
 public:
  Stateful(graph::Graph graph, SessionLink session)
      : graph_(std::move(graph)), pure_(graph::purify(graph_)), session_(std::move(session)) {
    if (session_.variables) return;
    session_.variables = std::make_shared<Variables>();
    const std::string fix = "run the graph in a Session";
    if (pure_.saved) fail_unsupported("an offline model cannot have a Save node", fix);
    for (const graph::StateUse& use : pure_.state) {
      if (!use.is_input || !use.value.output) continue;
      fail_unsupported(format("an offline model cannot update its input {}", quote(use.name)),
                       fix + ", or make that a Data and its new value an output");
    }
  }

  const graph::Graph& graph() const { return graph_; }
  const graph::Graph& pure_graph() const { return pure_.graph; }

  // Nothing for a graph that saves, whose runs give more than its outputs.
  std::vector<graph::TensorSpec> visible(std::vector<graph::TensorSpec> outputs) const {
    outputs.resize(pure_.saved || outputs.empty() ? 0 : graph_.outputs.size());
    return outputs;
  }

  Tensors with_state(std::span<const Tensor> inputs) const {
    check_feed_count(graph_, inputs.size());
    return session_.variables->with_state(pure_, inputs);
  }

  Tensors run(State& state, std::span<const Tensor> inputs, const Deliver& deliver) const {
    check_feed_count(graph_, inputs.size());
    return session_.variables->run(
        pure_, graph_.outputs.size(), session_.graph_id, inputs,
        [&](std::span<const Tensor> fed) { return state.run(fed); }, deliver);
  }

 private:
  const graph::Graph graph_;
  const graph::PureGraph pure_;
  SessionLink session_;
};

Model::Model(graph::Graph graph, CompileOptions options, SessionLink session) {
  if (graph::needs_purifying(graph)) {
    stateful_ = std::make_unique<Stateful>(std::move(graph), std::move(session));
    state_ = std::make_unique<State>(stateful_->pure_graph(), options);
  } else {
    state_ = std::make_unique<State>(std::move(graph), options);
  }
}

Model::~Model() = default;

const graph::Graph& Model::graph() const {
  return stateful_ ? stateful_->graph() : state_->graph();
}

void Model::compile() const { state_->declared(); }

std::vector<graph::TensorSpec> Model::output_specs() const {
  const Specialisation* compiled = state_->declared();
  if (compiled == nullptr) return {};
  return stateful_ ? stateful_->visible(compiled->outputs) : compiled->outputs;
}

std::vector<graph::TensorSpec> Model::output_specs(std::span<const Tensor> inputs) const {
  if (!stateful_) return state_->output_specs(inputs);
  return stateful_->visible(state_->output_specs(stateful_->with_state(inputs)));
}

Tensors Model::run(std::span<const Tensor> inputs) const {
  return stateful_ ? stateful_->run(*state_, inputs, nullptr) : state_->run(inputs);
}

void Model::run(std::span<const Tensor> inputs, const Deliver& deliver) const {
  if (!stateful_) return deliver(state_->run(inputs));
  stateful_->run(*state_, inputs, deliver);
}

void Model::run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const {
  check_output_memory(graph(), inputs, outputs);
  try {
    if (stateful_) {
      return run(inputs, [&](Tensors results) {
        results.resize(outputs.size());
        runtime::copy_outputs(results, outputs);
      });
    }
    state_->run(inputs, [&](const Executable& executable, std::span<const Tensor> fed) {
      executable.run_into(fed, outputs);
    });
  } catch (const runtime::WrongOutput& wrong) {
    fail_wrong_output(graph(), wrong, outputs);
  }
}

graph::Graph Model::standalone_graph() const {
  const Specialisation* compiled = state_->declared();
  return graph::with_bodies(graph(),
                            compiled != nullptr ? compiled->bodies : graph::CustomBodies());
}

Model::Statistics Model::statistics() const { return state_->statistics(); }

}  // namespace foothill

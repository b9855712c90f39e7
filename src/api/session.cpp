#include "api/session.h"

#include <atomic>
#include <utility>

#include "api/extensions.h"
#include "compiler/variables.h"
#include "support/error.h"
#include "support/fork.h"

namespace foothill::api {
namespace {

struct Engine {
  std::mutex mutex;
  Options options;
  // Goes up at each initialisation and finalisation, so it is odd in between.
  std::atomic<uint64_t> epoch = 0;
  uint64_t sessions = 0;
};

// Made at load time, so that a fork never catches another thread making it.
Engine& engine = *new Engine;

std::shared_ptr<const Model> make_model(graph::Graph graph, const Options& options,
                                        SessionLink link) {
  CompileOptions settings = compile_options(options);
  settings.inputs_override_specs = true;
  return std::make_shared<const Model>(std::move(graph), settings, std::move(link));
}

[[noreturn]] void fail_no_graph(uint32_t graph_id) {
  fail(format("the session has no graph with id {}", graph_id),
       "add the graph to this session first, and use the id that it was added under");
}

}  // namespace

void initialize(const Options& options) {
  check_and_warn(options);
  load_listed_libraries();
  const Lock lock(engine.mutex);
  if (is_initialized()) return;
  engine.options = options;
  ++engine.epoch;
}

void finalize() {
  const Lock lock(engine.mutex);
  if (is_initialized()) ++engine.epoch;
}

bool is_initialized() { return engine.epoch % 2 == 1; }

Session::Session(const Options& options) : variables_(std::make_shared<Variables>()) {
  check_and_warn(options);
  const Lock lock(engine.mutex);
  if (!is_initialized()) {
    fail("the session was made while the engine was not initialised",
         "call GEInitialize (in Python, GeApi.ge_initialize) before making a session");
  }
  id_ = engine.sessions++;
  epoch_ = engine.epoch;
  options_ = merge_options(engine.options, options);
}

Session::~Session() = default;

bool Session::is_live() const { return engine.epoch == epoch_; }

void Session::require_live() const {
  if (is_live()) return;
  fail("the session ended when the engine was finalised",
       "call GEFinalize last, or call GEInitialize again and make a new session");
}

Variables& Session::variables() const {
  require_live();
  return *variables_;
}

void Session::add_graph(uint32_t graph_id, graph::Graph graph, const Options& options) {
  require_live();
  check_and_warn(options);
  const auto merged = std::make_shared<const Options>(merge_options(options_, options));
  const Entry added{make_model(extended(apply_options(std::move(graph), *merged)), *merged,
                               {variables_, graph_id}),
                    merged};
  const Lock lock(mutex_);
  if (!entries_.try_emplace(graph_id, added).second) {
    fail(format("the session already has a graph with id {}", graph_id),
         "use another id, or remove that graph first");
  }
}

void Session::remove_graph(uint32_t graph_id) {
  require_live();
  decltype(entries_)::node_type removed;  // Outlives the lock.
  const Lock lock(mutex_);
  removed = entries_.extract(graph_id);
  if (removed.empty()) fail_no_graph(graph_id);
}

bool Session::has_graph(uint32_t graph_id) const {
  const Lock lock(mutex_);
  return entries_.contains(graph_id);
}

const Session::Entry& Session::find(uint32_t graph_id) const {
  require_live();
  const auto found = entries_.find(graph_id);
  if (found == entries_.end()) fail_no_graph(graph_id);
  return found->second;
}

Session::Entry Session::entry(uint32_t graph_id) const {
  const Lock lock(mutex_);
  return find(graph_id);
}

std::shared_ptr<const Model> Session::model(uint32_t graph_id) const {
  const Lock lock(mutex_);
  return find(graph_id).model;
}

void Session::exchange(uint32_t graph_id, const Model* expected,
                       std::shared_ptr<const Model> model) {
  const Lock lock(mutex_);
  const auto found = entries_.find(graph_id);
  // After a swap the old model is in the parameter, which outlives the lock.
  if (found != entries_.end() && found->second.model.get() == expected) {
    found->second.model.swap(model);
  }
}

void Session::replace_graph(uint32_t graph_id, const Model* expected, graph::Graph graph) {
  const Entry current = entry(graph_id);
  if (current.model.get() != expected) return;
  const Options& options = *current.options;
  exchange(graph_id, expected,
           make_model(extended(apply_options(std::move(graph), options)), options,
                      {variables_, graph_id}));
}

void Session::compile_graph(uint32_t graph_id) const { model(graph_id)->compile(); }

void Session::compile_graph_for(uint32_t graph_id, const std::vector<graph::TensorSpec>& inputs) {
  const Entry current = entry(graph_id);
  graph::Graph graph = current.model->graph();
  if (inputs.size() != graph.inputs.size()) {
    fail(format("graph {} has {} inputs, but {} were given", quote(graph.name), graph.inputs.size(),
                inputs.size()),
         "give one tensor for each input");
  }
  for (size_t i = 0; i < inputs.size(); ++i) graph.inputs[i].spec = inputs[i];
  std::shared_ptr<const Model> model =
      make_model(std::move(graph), *current.options, {variables_, graph_id});
  model->compile();
  exchange(graph_id, current.model.get(), std::move(model));
}

Tensors Session::run_graph(uint32_t graph_id, std::span<const Tensor> inputs) const {
  return model(graph_id)->run(inputs);
}

}  // namespace foothill::api

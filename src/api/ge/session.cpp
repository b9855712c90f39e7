#include "api/session.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "api/ge/client_options.h"
#include "api/ge/graph_runner.h"
#include "api/ge/graph_state.h"
#include "api/ge/session_variables.h"
#include "api/ge/status.h"
#include "api/ge/stream_run.h"
#include "api/messages.h"
#include "support/fork.h"
#include "support/log.h"

namespace foothill::api {

// Adds to Session what only the C++ interface has: status codes, and graphs that stay the client's.
class SessionState {
 public:
  explicit SessionState(const ClientOptions& options) {
    try {
      session_.emplace(to_engine(options));
    } catch (...) {
      failure_ = current_error();
      record_error(failure_->what());
      failure_status_ = is_initialized() ? ge::status::kInvalidParameter : failure_status_;
    }
  }

  // A callback may hold the last handle, and cannot wait for itself.
  ~SessionState() {
    try {
      callbacks_->end().wait();
    } catch (...) {
      log(Topic::kErrors, [] { return "a session ended inside one of its own callbacks"; });
    }
  }

  uint64_t id() const { return session_ ? session_->id() : 0; }

  // For the calls that concern no one graph.
  template <typename Body>
  ge::Status use(Body body) noexcept {
    return call(body);
  }

  ge::Status add(uint32_t graph_id, const ge::Graph& graph, const ClientOptions& options,
                 bool copy) noexcept {
    bool taken = false;
    const ge::Status status = call([&](Session& session) {
      taken = session.has_graph(graph_id);
      GraphState& source = state_of(graph);
      if (!copy && !taken) refuse_second_id(source);
      session.add_graph(graph_id, to_engine(source), to_engine(options));
      if (copy) return;
      Kept kept{source.shared_from_this(), session.model(graph_id)};
      const Lock lock(mutex_);
      std::swap(kept_[graph_id], kept);
      if (!kept.first_model) ++unsettled_count_;
    });
    return status == ge::status::kInvalidParameter && taken ? ge::status::kGraphAlreadyAdded
                                                            : status;
  }

  ge::Status remove(uint32_t graph_id) noexcept {
    return call_on_graph(graph_id, [&](Session& session) {
      take(graph_id);
      session.remove_graph(graph_id);
      runner_.forget();
    });
  }

  // For the calls that compile. The first of them reads the client's graph again.
  template <typename Body>
  ge::Status use(uint32_t graph_id, Body body) noexcept {
    return call_on_graph(graph_id, [&](Session& session) {
      if (const Kept kept = unsettled(graph_id); kept.first_model != nullptr) {
        session.replace_graph(graph_id, kept.first_model.get(), to_engine(*kept.graph));
        runner_.forget();
        settle(graph_id, kept.first_model.get());
      }
      body(session);
    });
  }

  ge::Status run(uint32_t graph_id, const std::vector<ge::Tensor>& inputs,
                 std::vector<ge::Tensor>& outputs) noexcept {
    return use(graph_id,
               [&](Session& session) { runner_.run(session, graph_id, inputs, outputs); });
  }

  void forget_last_run() { runner_.forget(); }

  bool has_graph(uint32_t graph_id) const { return session_ && session_->has_graph(graph_id); }

  ge::Status run_then_call(uint32_t graph_id, const std::vector<ge::Tensor>& inputs,
                           ge::RunAsyncCallback callback) noexcept {
    return use(graph_id, [&](Session& session) {
      StreamRun{session.model(graph_id), callbacks_}.start(inputs, std::move(callback));
    });
  }

  template <typename ClientTensors>
  ge::Status run_on(void* stream, uint32_t graph_id, const ClientTensors& inputs,
                    ClientTensors& outputs) noexcept {
    return use(graph_id, [&](Session& session) {
      StreamRun{session.model(graph_id), stream_of(stream), allocator_of(stream)}.start(inputs,
                                                                                        outputs);
    });
  }

  // The allocator that this replaces is the client's code, so it dies outside the lock.
  ge::Status set_allocator(const void* stream, ge::AllocatorPtr allocator) noexcept {
    return call([&](Session&) {
      const Lock lock(mutex_);
      allocators_[stream].swap(allocator);
      if (!allocators_[stream]) allocators_.erase(stream);
    });
  }

 private:
  struct Kept {
    std::shared_ptr<GraphState> graph;
    std::shared_ptr<const Model> first_model;  // From AddGraph. Null after the first use.
  };

  template <typename Body>
  ge::Status call(Body body) noexcept {
    if (!session_) {
      record_error(failure_->what());
      return failure_status_;
    }
    const ge::Status status = engine_call([&] { body(*session_); });
    return status != ge::SUCCESS && !session_->is_live() ? ge::status::kNotInitialized : status;
  }

  template <typename Body>
  ge::Status call_on_graph(uint32_t graph_id, Body body) noexcept {
    const ge::Status status = call(body);
    const bool absent =
        status == ge::status::kInvalidParameter && session_ && !session_->has_graph(graph_id);
    return absent ? ge::status::kNoSuchGraph : status;
  }

  ge::AllocatorPtr allocator_of(const void* stream) {
    const Lock lock(mutex_);
    const auto found = allocators_.find(stream);
    return found == allocators_.end() ? nullptr : found->second;
  }

  void refuse_second_id(const GraphState& graph) {
    const Lock lock(mutex_);
    for (const auto& [graph_id, kept] : kept_) {
      if (kept.graph.get() != &graph) continue;
      fail(format("graph {} is already in the session, with id {}", quote(graph.name), graph_id),
           "run it under that id, or add it again with AddGraphWithCopy");
    }
  }

  Kept unsettled(uint32_t graph_id) {
    if (unsettled_count_ == 0) return {};
    const Lock lock(mutex_);
    const auto found = kept_.find(graph_id);
    return found != kept_.end() && found->second.first_model ? found->second : Kept();
  }

  // The caller holds the model too, so it is not destroyed under the lock.
  void settle(uint32_t graph_id, const Model* first_model) {
    const Lock lock(mutex_);
    const auto found = kept_.find(graph_id);
    if (found != kept_.end() && found->second.first_model.get() == first_model) {
      found->second.first_model = nullptr;
      --unsettled_count_;
    }
  }

  Kept take(uint32_t graph_id) {
    const Lock lock(mutex_);
    const auto removed = kept_.extract(graph_id);
    if (removed.empty()) return {};
    if (removed.mapped().first_model) --unsettled_count_;
    return removed.mapped();
  }

  std::optional<Session> session_;
  std::optional<Error> failure_;  // Why there is no session.
  ge::Status failure_status_ = ge::status::kNotInitialized;
  std::mutex mutex_;
  std::map<uint32_t, Kept> kept_;
  // How many of those have a `first_model`. At zero a run need not lock to look.
  std::atomic<size_t> unsettled_count_ = 0;
  GraphRunner runner_;
  std::map<const void*, ge::AllocatorPtr> allocators_;  // By stream.
  const std::shared_ptr<Stream> callbacks_ = std::make_shared<Stream>();
};

}  // namespace foothill::api

namespace ge {

namespace api = foothill::api;
using api::ClientOptions;

Status GEInitialize(const ClientOptions& options) {
  return api::engine_call([&] { api::initialize(api::to_engine(options)); });
}

Status GEFinalize() { return api::engine_call(api::finalize); }

AscendString GEGetErrorMsgV2() {
  return api::value_of([] { return detail::ToAscend(api::take_error()); });
}

AscendString GEGetWarningMsgV2() {
  return api::value_of([] { return detail::ToAscend(api::take_warnings()); });
}

Session::Session(const ClientOptions& options)
    : state_(std::make_shared<api::SessionState>(options)) {}

Status Session::AddGraph(uint32_t graph_id, const Graph& graph) {
  return AddGraph(graph_id, graph, ClientOptions());
}

Status Session::AddGraph(uint32_t graph_id, const Graph& graph, const ClientOptions& options) {
  return state_->add(graph_id, graph, options, /*copy=*/false);
}

Status Session::AddGraphWithCopy(uint32_t graph_id, const Graph& graph) {
  return AddGraphWithCopy(graph_id, graph, ClientOptions());
}

Status Session::AddGraphWithCopy(uint32_t graph_id, const Graph& graph,
                                 const ClientOptions& options) {
  return state_->add(graph_id, graph, options, /*copy=*/true);
}

Status Session::RemoveGraph(uint32_t graph_id) { return state_->remove(graph_id); }

Status Session::GetVariables(const std::vector<AscendString>& names, std::vector<Tensor>& values) {
  return state_->use([&](api::Session& session) { values = api::get_variables(session, names); });
}

Status Session::RegisterCallBackFunc(StringRef key, const session::Callback& callback) {
  return state_->use(
      [&](api::Session& session) { api::register_callback(session, api::view(key), callback); });
}

Status Session::CompileGraph(uint32_t graph_id) {
  return state_->use(graph_id, [&](api::Session& session) { session.compile_graph(graph_id); });
}

Status Session::BuildGraph(uint32_t graph_id, const std::vector<Tensor>& inputs) {
  if (inputs.empty()) return CompileGraph(graph_id);
  return state_->use(graph_id, [&](api::Session& session) {
    const std::shared_ptr<const foothill::Model> model = session.model(graph_id);
    std::vector<foothill::graph::TensorSpec> specs;
    api::for_each_input(
        model->graph(), inputs,
        [&](size_t, const Tensor& input) { specs.push_back(api::to_spec(input.GetTensorDesc())); },
        [&](size_t i) { specs.push_back(model->graph().inputs[i].spec); });
    session.compile_graph_for(graph_id, specs);
    state_->forget_last_run();
  });
}

Status Session::RunGraph(uint32_t graph_id, const std::vector<Tensor>& inputs,
                         std::vector<Tensor>& outputs) {
  return state_->run(graph_id, inputs, outputs);
}

Status Session::RunGraphAsync(uint32_t graph_id, const std::vector<Tensor>& inputs,
                              RunAsyncCallback callback) {
  return state_->run_then_call(graph_id, inputs, std::move(callback));
}

Status Session::RunGraphWithStreamAsync(uint32_t graph_id, void* stream,
                                        const std::vector<Tensor>& inputs,
                                        std::vector<Tensor>& outputs) {
  return state_->run_on(stream, graph_id, inputs, outputs);
}

Status Session::ExecuteGraphWithStreamAsync(uint32_t graph_id, void* stream,
                                            const std::vector<gert::Tensor>& inputs,
                                            std::vector<gert::Tensor>& outputs) {
  return state_->run_on(stream, graph_id, inputs, outputs);
}

Status Session::LoadGraph(uint32_t graph_id, const ClientOptions& options, void* stream) const {
  return state_->use(graph_id, [&](api::Session& session) {
    api::stream_of(stream);
    api::check_have_no_effect(api::to_engine(options), "give it to AddGraph");
    session.compile_graph(graph_id);
  });
}

Status Session::RegisterExternalAllocator(const void* stream, AllocatorPtr allocator) const {
  if (allocator) return state_->set_allocator(stream, std::move(allocator));
  return api::engine_call([] { foothill::fail("the allocator is null", "pass one of your own"); });
}

Status Session::UnregisterExternalAllocator(const void* stream) const {
  return state_->set_allocator(stream, nullptr);
}

bool Session::IsGraphNeedRebuild(uint32_t graph_id) { return !state_->has_graph(graph_id); }

CompiledGraphSummaryPtr Session::GetCompiledGraphSummary(uint32_t graph_id) {
  CompiledGraphSummaryPtr made;
  state_->use(graph_id, [&](api::Session& session) {
    const std::shared_ptr<const foothill::Model> model = session.model(graph_id);
    const std::vector<foothill::graph::TensorSpec> outputs = model->output_specs();
    CompiledGraphSummary summary;
    summary.is_waiting_ = outputs.size() != model->graph().outputs.size();
    summary.is_static_ = !summary.is_waiting_ &&
                         std::ranges::all_of(outputs, api::has_fixed_sizes) &&
                         std::ranges::all_of(model->graph().inputs, api::has_fixed_sizes,
                                             &foothill::graph::Input::spec);
    for (const auto& output : outputs) summary.outputs_.push_back(api::to_desc(output));
    made = std::make_shared<CompiledGraphSummary>(summary);
  });
  return made;
}

uint64_t Session::GetSessionId() const { return state_->id(); }

}  // namespace ge

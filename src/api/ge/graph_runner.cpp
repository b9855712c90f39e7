#include "api/ge/graph_runner.h"

namespace foothill::api {
namespace {

bool has_declared_sizes(const graph::Input& declared, const Tensor& input) {
  if (declared.default_value.present()) return !input.present();
  return input.present() && declared.spec.dtype == input.dtype() && declared.spec.dims &&
         std::ranges::equal(*declared.spec.dims, input.shape(), {}, &graph::DimSpec::size);
}

}  // namespace

void check_alignment(const graph::Input& declared, const Tensor& input) {
  if (!declared.is_reference || input.size() == 0 || is_aligned(input)) return;
  fail("it is a RefData, but its memory is misaligned", "align it to its elements");
}

// What the last run left, or nothing while another run has that.
class GraphRunner::Loan {
 public:
  explicit Loan(GraphRunner& runner) : runner_(runner) {
    if (runner.is_lent_.exchange(true, std::memory_order_acquire)) {
      own_ = std::make_unique<Run>();
    } else {
      drop_if_stale();
    }
  }
  ~Loan() {
    if (own_) return;
    drop_if_stale();
    runner_.is_lent_.store(false, std::memory_order_release);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  Run& run() { return own_ ? *own_ : runner_.last_; }

 private:
  void drop_if_stale() {
    if (runner_.is_stale_ && runner_.is_stale_.exchange(false)) runner_.last_ = {};
  }

  GraphRunner& runner_;
  std::unique_ptr<Run> own_;
};

void GraphRunner::Run::feed(const std::vector<ge::Tensor>& given, Tensors& aligned_copies) {
  const auto is_unchanged = [](const Tensor& view, const ge::Tensor& input) {
    return is_view_of(view, input);
  };
  if (inputs_are_as_declared &&
      std::ranges::equal(std::span(inputs).first(input_count), given, is_unchanged)) {
    return;
  }
  inputs_are_as_declared = false;
  const auto convert = [&](size_t i, const ge::Tensor& input) {
    if (is_view_of(inputs[i], input)) return;
    Tensor view = borrow(input);
    if (!is_aligned(view)) {
      if (i < model->graph().inputs.size()) check_alignment(model->graph().inputs[i], view);
      const Tensor& copy = aligned_copies.emplace_back(view.clone());
      view = Tensor::borrow(copy.dtype(), copy.shape(), copy.data());
    }
    inputs[i] = std::move(view);
  };
  const graph::Graph& graph = model->graph();
  inputs.resize(std::max({inputs.size(), given.size(), graph.inputs.size()}));
  input_count = for_each_input(graph, given, convert, [&](size_t i) { inputs[i] = Tensor(); });
  inputs_are_as_declared =
      std::ranges::equal(graph.inputs, std::span(inputs).first(input_count), has_declared_sizes);
}

std::vector<ge::Tensor> GraphRunner::Run::fresh_outputs() {
  const Tensors results = model->run(std::span(inputs).first(input_count));
  outputs.resize(std::max(outputs.size(), results.size()));
  std::vector<ge::Tensor> converted;
  converted.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!describes(outputs[i], results[i])) outputs[i] = desc_of(results[i]);
    share_bytes(results[i], converted.emplace_back(outputs[i]));
  }
  // Not at the first, which is all that graphs that take turns ever get.
  if (inputs_are_as_declared && runs_as_declared < 2 && ++runs_as_declared == 2) {
    spare = SpareOutputs::make(model->output_specs());
  }
  return converted;
}

void GraphRunner::run(const Session& session, uint32_t graph_id,
                      const std::vector<ge::Tensor>& inputs, std::vector<ge::Tensor>& outputs) {
  Loan loan(*this);
  Run& run = loan.run();
  if (!run.model || run.graph_id != graph_id || !session.is_live()) {
    run.model = session.model(graph_id);
    run.graph_id = graph_id;
    run.inputs_are_as_declared = false;
    run.runs_as_declared = 0;
    run.spare = nullptr;
  }
  Tensors aligned_copies;
  run.feed(inputs, aligned_copies);
  if (!run.spare || !run.inputs_are_as_declared) {
    outputs = run.fresh_outputs();
    return;
  }
  const SpareOutputs::Set& results = run.spare->next();
  run.model->run_into(std::span(run.inputs).first(run.input_count), results.targets);
  outputs = results.handles;
}

void GraphRunner::forget() {
  is_stale_ = true;
  const Loan loan(*this);
}

}  // namespace foothill::api

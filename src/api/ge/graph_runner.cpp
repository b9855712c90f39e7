#include "api/ge/graph_runner.h"

namespace foothill::api {

// The last run's conversions, or empty ones while another run has those.
class GraphRunner::Loan {
 public:
  explicit Loan(GraphRunner& runner)
      : runner_(runner), has_last_(!runner.is_lent_.exchange(true, std::memory_order_acquire)) {}
  ~Loan() {
    if (has_last_) runner_.is_lent_.store(false, std::memory_order_release);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  Conversions& conversions() { return has_last_ ? runner_.last_ : own_; }

 private:
  GraphRunner& runner_;
  const bool has_last_;
  Conversions own_;
};

void GraphRunner::run(const Model& model, const std::vector<ge::Tensor>& inputs,
                      std::vector<ge::Tensor>& outputs) {
  Loan loan(*this);
  Tensors& fed = loan.conversions().inputs;
  std::vector<ge::TensorDesc>& descs = loan.conversions().outputs;

  Tensors aligned_copies;
  const auto given = [&](size_t i, const ge::Tensor& input) {
    if (is_view_of(fed[i], input)) return;
    Tensor view = borrow(input);
    if (!is_aligned(view)) {
      const Tensor& copy = aligned_copies.emplace_back(view.clone());
      view = Tensor::borrow(copy.dtype(), copy.shape(), copy.data());
    }
    fed[i] = std::move(view);
  };
  const auto omitted = [&](size_t i) { fed[i] = Tensor(); };
  fed.resize(std::max({fed.size(), inputs.size(), model.graph().inputs.size()}));
  const size_t count = for_each_input(model.graph(), inputs, given, omitted);

  const Tensors results = model.run(std::span(fed).first(count));

  descs.resize(std::max(descs.size(), results.size()));
  for (size_t i = 0; i < results.size(); ++i) {
    if (!describes(descs[i], results[i])) descs[i] = desc_of(results[i]);
  }
  std::vector<ge::Tensor> converted;
  converted.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    share_bytes(results[i], converted.emplace_back(descs[i]));
  }
  outputs = std::move(converted);
}

}  // namespace foothill::api

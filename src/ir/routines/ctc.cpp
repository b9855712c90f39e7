// The recursions of connectionist temporal classification (Graves et al., 2006).
//
// The first operands are float64 log-probabilities [time, batch, classes], and as int64 the
// targets ([batch, longest], or all of them joined), the input lengths and the target lengths.
// The parameter is the blank class. A target of n labels has 2 * n + 1 states, blanks being even.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "ir/routine.h"
#include "support/error.h"

namespace foothill::ir {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

double log_sum(double a, double b, double c = kImpossible) {
  const double largest = std::max({a, b, c});
  const double shift = std::isinf(largest) ? 0 : largest;
  return shift + std::log(std::exp(a - shift) + std::exp(b - shift) + std::exp(c - shift));
}

struct Example {
  const double* log_probabilities;
  int64_t time_stride;
  int64_t steps;
  Ints states;  // The class of each.

  int64_t state_count() const { return std::ssize(states); }
  double emission(int64_t t, int64_t state) const {
    return log_probabilities[t * time_stride + states[state]];
  }
  // Whether a path may reach `state` straight over the blank before it.
  bool can_skip_to(int64_t state) const {
    return state >= 2 && state < state_count() && states[state] != states[state - 2];
  }
};

void check_range(std::string_view what, int64_t example, int64_t value, int64_t most) {
  if (value < 0 || value > most) {
    fail(format("{} of example {} is {}", what, example, value),
         format("keep it from 0 to {}", most));
  }
}

std::vector<Example> examples_of(const RoutineArguments& arguments) {
  const Tensor& log_probabilities = arguments.operands[0];
  const Tensor& targets = arguments.operands[1];
  const int64_t batch = log_probabilities.shape()[1];
  const int64_t classes = log_probabilities.shape()[2];
  const bool is_padded = targets.shape().size() == 2;
  std::vector<Example> examples;
  int64_t start = 0;
  for (int64_t n = 0; n < batch; ++n) {
    const int64_t steps = arguments.operands[2].elements<int64_t>()[n];
    const int64_t length = arguments.operands[3].elements<int64_t>()[n];
    check_range("the input length", n, steps, log_probabilities.shape()[0]);
    check_range("the target length", n, length,
                is_padded ? targets.shape()[1] : targets.size() - start);
    Ints states(2 * length + 1, arguments.parameters[0]);
    for (int64_t i = 0; i < length; ++i) {
      states[2 * i + 1] = targets.elements<int64_t>()[start + i];
      check_range("a label", n, states[2 * i + 1], classes - 1);
    }
    start += is_padded ? targets.shape()[1] : length;
    examples.push_back({log_probabilities.elements<double>().data() + n * classes, batch * classes,
                        steps, std::move(states)});
  }
  return examples;
}

// `alpha` has a row of `width` for each step.
double log_likelihood(const Example& example, const double* alpha, int64_t width) {
  const int64_t last = example.state_count() - 1;
  if (example.steps == 0) return last == 0 ? 0 : kImpossible;
  const double* row = alpha + (example.steps - 1) * width;
  return log_sum(row[last], last > 0 ? row[last - 1] : kImpossible);
}

void fill_alpha(const Example& example, double* alpha, int64_t width) {
  // A smaller sum may have lost digits to underflow.
  constexpr double kLeastSum = 1e-250;
  const int64_t count = example.state_count();
  if (example.steps == 0) return;
  for (int64_t s = 0; s < count; ++s) alpha[s] = (s < 2 ? 0 : kImpossible) + example.emission(0, s);
  // The step before, as probabilities over the largest, so that each needs one exponential. Two
  // zeros come first.
  std::vector<double> scaled(2 + count);
  for (int64_t t = 1; t < example.steps; ++t) {
    const double* before = alpha + (t - 1) * width;
    const double shift = *std::max_element(before, before + count);
    for (int64_t s = 0; s < count; ++s) scaled[2 + s] = std::exp(before[s] - shift);
    for (int64_t s = 0; s < count; ++s) {
      const bool can_skip = example.can_skip_to(s);
      const double sum = scaled[2 + s] + scaled[1 + s] + (can_skip ? scaled[s] : 0);
      const double reached = sum > kLeastSum
                                 ? shift + std::log(sum)
                                 : log_sum(before[s], s > 0 ? before[s - 1] : kImpossible,
                                           can_skip ? before[s - 2] : kImpossible);
      alpha[t * width + s] = reached + example.emission(t, s);
    }
  }
}

// Gives the log-likelihoods [batch], and log alpha [batch, time, states of the longest target].
Tensors forward(const RoutineArguments& arguments) {
  const std::vector<Example> examples = examples_of(arguments);
  const int64_t time = arguments.operands[0].shape()[0];
  int64_t width = 1;
  for (const Example& example : examples) width = std::max(width, example.state_count());
  const Tensor likelihoods(DType::kF64, {std::ssize(examples)});
  const Tensor alphas = Tensor::full(DType::kF64, {std::ssize(examples), time, width}, kImpossible);
  for (int64_t n = 0; n < std::ssize(examples); ++n) {
    double* alpha = alphas.elements<double>().data() + n * time * width;
    fill_alpha(examples[n], alpha, width);
    likelihoods.elements<double>()[n] = log_likelihood(examples[n], alpha, width);
  }
  return {likelihoods, alphas};
}

// Adds to `shares`, which is laid out as the log-probabilities are.
void add_shares(const Example& example, const double* alpha, int64_t width, double likelihood,
                double* shares) {
  const int64_t count = example.state_count();
  // The log-probability of the rest of the target, from each state. Two more make room to look.
  std::vector<double> rest(count + 2, kImpossible);
  for (int64_t t = example.steps - 1; t >= 0; --t) {
    for (int64_t s = 0; s < count; ++s) {
      double after = s + 2 >= count ? 0 : kImpossible;
      if (t + 1 < example.steps) {
        after =
            log_sum(rest[s], rest[s + 1], example.can_skip_to(s + 2) ? rest[s + 2] : kImpossible);
      }
      shares[t * example.time_stride + example.states[s]] +=
          std::exp(alpha[t * width + s] + after - likelihood);
      rest[s] = after + example.emission(t, s);
    }
  }
}

// The last operand is log alpha. Gives the log-likelihoods, and for each step and class the share
// of the likelihood that is due to paths through it.
Tensors backward(const RoutineArguments& arguments) {
  const std::vector<Example> examples = examples_of(arguments);
  const Ints& shape = arguments.operands[0].shape();
  const int64_t width = arguments.operands[4].shape()[2];
  const Tensor likelihoods(DType::kF64, {std::ssize(examples)});
  const Tensor shares = Tensor::full(DType::kF64, shape, 0);
  for (int64_t n = 0; n < std::ssize(examples); ++n) {
    if (examples[n].state_count() > width) {
      fail(format("log_alpha has {} states, too few for the target of example {}", width, n),
           "give the log_alpha that the loss gave for these targets");
    }
    const double* alpha = arguments.operands[4].elements<double>().data() + n * shape[0] * width;
    const double likelihood = log_likelihood(examples[n], alpha, width);
    likelihoods.elements<double>()[n] = likelihood;
    add_shares(examples[n], alpha, width, likelihood,
               shares.elements<double>().data() + n * shape[2]);
  }
  return {likelihoods, shares};
}

const Routine kForward("ctc_forward", forward);
const Routine kBackward("ctc_backward", backward);

}  // namespace
}  // namespace foothill::ir

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "api/extensions.h"
#include "commands.h"
#include "import/load.h"
#include "inputs.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double time_run(const Model& model, const Inputs& inputs) {
  const Clock::time_point start = Clock::now();
  run_model(model, inputs);
  return milliseconds_since(start);
}

// Sorted, and never empty.
std::vector<double> time_runs(const Model& model, const Inputs& inputs, const Timing& timing) {
  constexpr int64_t kMostRuns = 10'000'000;
  for (int64_t i = 0; i < timing.warmup; ++i) run_model(model, inputs);
  std::vector<double> times;
  const Clock::time_point start = Clock::now();
  while (std::ssize(times) < (timing.runs > 0 ? timing.runs : kMostRuns)) {
    times.push_back(time_run(model, inputs));
    if (timing.runs == 0 && milliseconds_since(start) >= timing.seconds * std::milli::den) break;
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

std::string bench(const Job& job, const Timing& timing, bool as_json) {
  const Clock::time_point start = Clock::now();
  const Model model(api::extended(load_graph(std::filesystem::path(job.model))), job.options());
  const double load = milliseconds_since(start);
  const Inputs inputs = gather_inputs(model.graph(), job);
  const double first = time_run(model, inputs);
  const std::vector<double> times = time_runs(model, inputs, timing);

  const auto percentile = [&](size_t percent) { return times[(times.size() - 1) * percent / 100]; };
  const double mean = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  if (as_json) {
    return json_text({{"inputs", inputs_json(model.graph(), inputs)},
                      {"load_ms", load},
                      {"first_run_ms", first},
                      {"runs", times.size()},
                      {"min_ms", times.front()},
                      {"median_ms", percentile(50)},
                      {"mean_ms", mean},
                      {"p90_ms", percentile(90)},
                      {"max_ms", times.back()}});
  }
  return inputs_text(model.graph(), inputs) +
         format("load {:.3f} ms; compilation and first run {:.3f} ms\n", load, first) +
         format("{} runs: median {:.4f} ms, min {:.4f}, mean {:.4f}, p90 {:.4f}, max {:.4f}\n",
                times.size(), percentile(50), times.front(), mean, percentile(90), times.back());
}

}  // namespace foothill::tool

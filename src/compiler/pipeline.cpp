#include "compiler/pipeline.h"

#include <algorithm>
#include <chrono>

#include "compiler/fallback.h"
#include "compiler/kernel_cache.h"
#include "compiler/offload.h"
#include "ir/interpreter.h"
#include "ir/routine.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/fold_constants.h"
#include "passes/rules.h"
#include "passes/schedule.h"
#include "runtime/executor.h"
#include "runtime/supplied_outputs.h"
#include "support/interrupt.h"
#include "support/log.h"

namespace foothill {
namespace {

class Pipeline {
 public:
  Pipeline(const CompileOptions& options, passes::FoldedConstants* folded)
      : options_(options), target_(codegen::host_target(options.vector_bits)), folded_(folded) {}

  Executable compile(ir::Program program) {
    using namespace passes;
    report("lower", program);
    program = rewrite(program, {simplify_views, simplify_algebra, sink_transposes, sink_concats});
    report("simplify", program);
    if (!has(program, ir::Op::kMatMul) || !can_run_twice(program)) {
      return compile_simplified(std::move(program));
    }
    std::vector<Rule> shortcuts{normalise_after_product, simplify_views};
    // Winograd's method would magnify the rounding of bfloat16.
    if (options_.precision != Precision::kBf16) shortcuts.emplace_back(use_winograd);
    ir::Program fast = rewrite(program, shortcuts);
    report("take shortcuts", fast);
    const bool may_give_up = has(fast, ir::Op::kFinite);
    Executable executable = compile_simplified(std::move(fast));
    if (!may_give_up) return executable;
    return with_fallback(std::move(executable),
                         [program = std::move(program), options = options_, folded = folded_] {
                           return Pipeline(options, folded).compile_simplified(program);
                         });
  }

 private:
  static bool has(const ir::Program& program, ir::Op op) {
    return std::ranges::find(program.nodes, op, &ir::Node::op) != program.nodes.end();
  }

  static bool can_run_twice(const ir::Program& program) {
    return std::ranges::all_of(program.nodes, [](const ir::Node& node) {
      return !node.call || ir::Routine::is_pure(*node.call);
    });
  }

  Executable compile_simplified(ir::Program program) {
    using namespace passes;
    program =
        rewrite(program, {pack_matmuls(target_.unit, options_.precision == Precision::kBf16)});
    report("pack matmuls", program);
    program = rewrite(program, {split_reductions});
    report("split reductions", program);
    if (options_.fold_weights) {
      program = fold(program);
      report("fold constants", program);
    }
    return generate(program);
  }

  ir::Program fold(const ir::Program& program) {
    const auto evaluate = [&](const ir::Program& work) {
      Tensors values = generate(work).run({});
      report_time("compute constants");
      return values;
    };
    const auto release = [&](const Tensors& originals) {
      offload(originals, weights_on_disk_, options_.threads);
      report_time("offload weights");
    };
    return passes::fold_constants(program, evaluate, {folded_, release});
  }

  Executable generate(const ir::Program& program) {
    passes::Schedule schedule = passes::schedule(program, target_.unit);
    runtime::Plan& plan = schedule.plan;
    log(Topic::kPlan, [&] { return to_string(schedule); });
    report_time("fuse and plan");
    plan.kernels = get_kernels(schedule.nests, target_, kernels_on_disk_, options_.threads);
    report_time(format("generate {} kernels", plan.kernels.size()));

    Executable executable{.steps = std::ssize(plan.steps),
                          .distinct_kernels = std::ssize(plan.kernels)};
    for (runtime::Step& step : plan.steps) {
      auto* host = std::get_if<runtime::HostStep>(&step.work);
      if (host == nullptr || !host->node.call) continue;
      for (const auto& region : host->node.call->regions) {
        const Executable inner = compile(*region);
        executable.distinct_kernels += inner.distinct_kernels;
        host->regions.push_back(inner.run);
      }
    }
    const auto executor =
        std::make_shared<const runtime::Executor>(std::move(plan), options_.threads);
    executable.run = std::bind_front(&runtime::Executor::run, executor);
    executable.run_into = std::bind_front(&runtime::Executor::run_into, executor);
    return executable;
  }

  void report(std::string_view pass, const ir::Program& program) {
    verify(program);
    log(Topic::kIr, [&] { return format("after {}:\n{}", pass, program); });
    report_time(pass);
  }

  void report_time(std::string_view stage) {
    allow_interrupt();
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double, std::milli> elapsed = now - stage_start_;
    log(Topic::kTime, [&] { return format("{:8.1f} ms  {}", elapsed.count(), stage); });
    stage_start_ = now;
  }

  const CompileOptions options_;
  const codegen::Target target_;
  passes::FoldedConstants* const folded_;
  CacheFolder kernels_on_disk_{CacheFolder::Kind::kKernels};
  CacheFolder weights_on_disk_{CacheFolder::Kind::kWeights};
  std::chrono::steady_clock::time_point stage_start_ = std::chrono::steady_clock::now();
};

}  // namespace

Executable compile_program(ir::Program program, const CompileOptions& options,
                           passes::FoldedConstants* folded) {
  if (!options.interpret) {
    return Pipeline(with_defaults(options), folded).compile(std::move(program));
  }
  verify(program);
  const auto run = [shared = std::make_shared<const ir::Program>(std::move(program))](
                       std::span<const Tensor> inputs) { return interpret(*shared, inputs); };
  return {run, [run](std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
            runtime::copy_outputs(run(inputs), outputs);
          }};
}

}  // namespace foothill

// A graph and its compiled forms: what every interface runs.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compiler/options.h"
#include "graph/graph.h"

namespace foothill {

class Variables;

// What a model that is one of a session's graphs shares with the others.
struct SessionLink {
  std::shared_ptr<Variables> variables;
  uint32_t graph_id = 0;
};

// All members may be called from several threads at once, and after a fork.
class Model {
 public:
  // Checks the graph's structure: unknown operators, cycles, unconnected inputs. Compiles nothing.
  // Outside a session, its Variables are its own and last as long as it does.
  explicit Model(graph::Graph graph, CompileOptions options = {}, SessionLink session = {});
  ~Model();

  const graph::Graph& graph() const;

  // Compiles for the declared inputs, so that errors show now and the first run is quick. A graph
  // that waits for a rank or for the value of an input is checked as far as it can be.
  void compile() const;

  // The outputs for the declared inputs. Empty while the graph waits for a rank or a value.
  std::vector<graph::TensorSpec> output_specs() const;
  // The outputs for these inputs, without a run. A size that depends on data is unknown. Inputs
  // may have null elements, and the result is then empty if the graph waits for their values.
  std::vector<graph::TensorSpec> output_specs(std::span<const Tensor> inputs) const;

  // Takes a tensor for each of the graph's inputs; an absent one stands for the input's default.
  // The inputs are only read, and only during the call. Each output owns fresh memory.
  // In a session, a RefData input is also updated, and what feeds Save nodes follows the outputs.
  Tensors run(std::span<const Tensor> inputs) const;
  // Gives the same results to `deliver` before any Variable changes, so none does if it throws.
  using Deliver = std::function<void(const Tensors&)>;
  void run(std::span<const Tensor> inputs, const Deliver& deliver) const;

  // The same into the caller's memory: a tensor of each output's type and shape, aligned to its
  // elements and overlapping no input and no other output. A tensor that is not so is an error
  // before anything is written, unless what is wrong is a size that depends on data. After an error
  // from the run itself, the tensors' elements are unspecified.
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const;

  // The graph with the bodies of users' operators filled in: what a model file should hold.
  graph::Graph standalone_graph() const;

  struct Statistics {
    int64_t compilations = 0;  // Specialisations compiled so far.
    // Of the one compiled last:
    int64_t steps = 0;             // Fused regions and routine calls in one run.
    int64_t distinct_kernels = 0;  // Pieces of generated code.
  };
  Statistics statistics() const;

 private:
  class State;
  class Stateful;
  std::unique_ptr<Stateful> stateful_;  // Null for a graph that is compiled as it is.
  std::unique_ptr<State> state_;
};

}  // namespace foothill

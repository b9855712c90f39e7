// Sessions, and the process-wide state behind them, as the C++ and Python interfaces share them.
// Everything here is thread-safe, and holds no lock while it compiles, runs or destroys a graph.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "api/options.h"
#include "compiler/model.h"
#include "graph/graph.h"

namespace foothill::api {

// The options become the defaults of later sessions. A second call succeeds and changes nothing.
void initialize(const Options& options);
// Succeeds without `initialize` too. Sessions that exist can then only be destroyed.
void finalize();
bool is_initialized();

class Session {
 public:
  // Fails before `initialize`, and on bad options.
  explicit Session(const Options& options);
  ~Session();

  uint64_t id() const { return id_; }

  // Checks the graph's structure and compiles nothing. Fails if `graph_id` is in use.
  void add_graph(uint32_t graph_id, graph::Graph graph, const Options& options = {});
  // A run of the graph that is under way finishes normally.
  void remove_graph(uint32_t graph_id);
  bool has_graph(uint32_t graph_id) const;

  // Puts `graph` in the place of the one that `expected` was made from, under the same options.
  // Does nothing if `graph_id` no longer stands for `expected`.
  void replace_graph(uint32_t graph_id, const Model* expected, graph::Graph graph);

  // Compiles for the declared inputs. Otherwise the first run compiles.
  void compile_graph(uint32_t graph_id) const;
  // Declares the inputs anew, and compiles for them. A failure leaves the graph as it was.
  void compile_graph_for(uint32_t graph_id, const std::vector<graph::TensorSpec>& inputs);
  // A fed tensor replaces the declared type and shape of its input. See Model::run.
  Tensors run_graph(uint32_t graph_id, std::span<const Tensor> inputs) const;

  // Fails, as the members above do, if there is no such graph or the engine has been finalised.
  std::shared_ptr<const Model> model(uint32_t graph_id) const;

  // What its graphs share. See compiler/variables.h.
  Variables& variables() const;

  // False once the engine that the session was made under has been finalised.
  bool is_live() const;

 private:
  struct Entry {
    std::shared_ptr<const Model> model;
    std::shared_ptr<const Options> options;
  };

  void require_live() const;
  const Entry& find(uint32_t graph_id) const;  // Call with the mutex held.
  Entry entry(uint32_t graph_id) const;
  void exchange(uint32_t graph_id, const Model* expected, std::shared_ptr<const Model> model);

  uint64_t id_ = 0;
  uint64_t epoch_ = 0;
  Options options_;
  std::shared_ptr<Variables> variables_;
  mutable std::mutex mutex_;
  std::map<uint32_t, Entry> entries_;
};

}  // namespace foothill::api

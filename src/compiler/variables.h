// What outlasts a run: the Variables of a session, or of one loaded model.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "graph/pure_graph.h"

namespace foothill {

using NamedTensors = std::map<std::string, Tensor>;
// Is given what feeds a graph's Save nodes, after the run and with no lock held.
using SaveCallback = std::function<void(uint32_t graph_id, const NamedTensors& saved)>;

// Thread-safe. A stored tensor is never written again: a run puts its result in the place of the
// old one, which copies nothing and leaves the old one whole for other runs and after an error.
class Variables {
 public:
  // Copies. With no names, of every Variable. Fails on one that has no value.
  NamedTensors values(const std::vector<std::string>& names) const;
  void set_save_callback(SaveCallback callback);

  // The inputs of `pure`: the user's, and what its Variables hold now.
  Tensors with_state(const graph::PureGraph& pure, std::span<const Tensor> inputs);

  using Run = std::function<Tensors(std::span<const Tensor>)>;
  using Deliver = std::function<void(const Tensors&)>;
  // Calls `run`, which computes `pure`, with the user's inputs and the state. Returns the user's
  // outputs, and then what was saved. Runs that update take turns; others never wait.
  // `deliver`, if there is one, is given the same before any Variable changes.
  Tensors run(const graph::PureGraph& pure, size_t user_outputs, uint32_t graph_id,
              std::span<const Tensor> inputs, const Run& run, const Deliver& deliver);

 private:
  class Turn;

  std::shared_ptr<const SaveCallback> save_callback() const;
  Tensors update(const graph::PureGraph& pure, size_t kept, std::span<const Tensor> inputs,
                 const Run& run, const Deliver& deliver);
  // These two need the mutex held. A Variable is found by its name and its type.
  Tensor find(const graph::StateUse& use);
  void store(const std::string& name, const Tensor& value);

  mutable std::mutex mutex_;
  std::map<std::string, Tensors> stored_;  // One for each type, the newest last.
  std::shared_ptr<const SaveCallback> save_callback_;
  std::atomic<int> updating_process_ = 0;
};

}  // namespace foothill

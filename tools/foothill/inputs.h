// From a job's files and flags to the tensors of a run.
#pragma once

#include <string>
#include <vector>

#include "commands.h"
#include "common/json.h"
#include "compiler/model.h"

namespace foothill::tool {

struct Inputs {
  Tensors tensors;                   // For each input of the graph. Absent takes its default.
  std::vector<std::string> sources;  // A file, "random" or "default".
};

Inputs gather_inputs(const graph::Graph& graph, const Job& job);

// A failure also says which inputs were made up.
Tensors run_model(const Model& model, const Inputs& inputs);

std::string inputs_text(const graph::Graph& graph, const Inputs& inputs);
Json inputs_json(const graph::Graph& graph, const Inputs& inputs);
Json tensor_json(const std::string& name, const Tensor& tensor);  // Without its elements.

}  // namespace foothill::tool

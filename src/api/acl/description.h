// What ACL tells a client about a model: its buffers, and its gears.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "api/acl/datasets.h"
#include "api/options.h"
#include "compiler/model.h"

namespace foothill::api::acl {

struct Port {
  std::string name;
  std::string graph_name;  // The name in the graph, which finds it too.
  size_t position = 0;     // In the graph.
  DType dtype = DType::kF32;
  TensorDesc desc;
  size_t buffer_size = 0;
};

// The shapes of the inputs and outputs, as far as they are known before a run.
struct Shapes {
  std::vector<Ints> inputs;
  std::vector<Ints> outputs;
};

struct Gear {
  Ints sizes;  // As clients name it: a batch, a height and width, or every size of every input.
  Shapes shapes;
};

struct Description {
  Description(const Model& model, const Options& options);

  // Those with no default value, then the one for the gear if the model has gears.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Shapes declared;

  Gears::Kind gear_kind = Gears::Kind::kNone;
  std::vector<Gear> gears;
  mutable std::atomic<const Gear*> latest_gear = nullptr;

  // Fails, listing the gears, if none has these sizes.
  const Gear& gear(const Ints& sizes) const;
};

aclDataType acl_type(DType dtype);

}  // namespace foothill::api::acl

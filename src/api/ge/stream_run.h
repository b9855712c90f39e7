// Runs that wait their turn on a stream. Descriptions are read at the call, and bytes at the run.
#pragma once

#include <memory>
#include <vector>

#include "api/ge/boundary.h"
#include "api/stream.h"
#include "compiler/model.h"
#include "ge/ge_api.h"

namespace foothill::api {

struct StreamRun {
  std::shared_ptr<const Model> model;
  std::shared_ptr<Stream> stream;
  ge::AllocatorPtr allocator;  // For the outputs that have no memory. May be null.

  // These change `outputs` only if they succeed.
  void start(const std::vector<ge::Tensor>& inputs, std::vector<ge::Tensor>& outputs) const;
  void start(const std::vector<gert::Tensor>& inputs, std::vector<gert::Tensor>& outputs) const;
  void start(const std::vector<ge::Tensor>& inputs, ge::RunAsyncCallback callback) const;
};

}  // namespace foothill::api

// The models that are loaded, by id.
#pragma once

#include "api/acl/description.h"
#include "graph/model_file.h"

namespace foothill::api::acl {

struct LoadedModel {
  explicit LoadedModel(graph::ModelFile file);

  Model model;
  // Shared with the client's descriptions, which outlive the model and its weights.
  std::shared_ptr<const Description> description;
};

const std::shared_ptr<const LoadedModel>& find_model(const Locked& lock, uint32_t id);

}  // namespace foothill::api::acl

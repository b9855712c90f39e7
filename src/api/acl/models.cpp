#include "api/acl/models.h"

#include <unistd.h>
#include "api/extensions.h"

namespace foothill::api::acl {
namespace {

// Under the lock. Ids are not reused.
auto& models = *new std::unordered_map<uint32_t, std::shared_ptr<const LoadedModel>>;
uint32_t last_id = 0;

graph::ModelFile read_path(const char* path) {
  const std::string name = not_null(path, "the path");
  try {
    return graph::read_model(name);
  } catch (const Error& error) {
    const bool was_read = error.kind() != ErrorKind::kSystem && access(path, R_OK) == 0;
    throw Failure(was_read ? ACL_ERROR_PARSE_MODEL : ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID, error);
  }
}

graph::ModelFile read_bytes(const void* model, size_t size) {
  const std::span bytes(static_cast<const std::byte*>(not_null(model, "the model")), size);
  try {
    return graph::read_model(bytes);
  } catch (const Error& error) {
    throw Failure(ACL_ERROR_PARSE_MODEL, error);
  }
}

void load(graph::ModelFile file, uint32_t* id) {
  not_null(id, "modelId");
  auto model = std::make_shared<const LoadedModel>(std::move(file));
  const Locked lock;
  models[++last_id] = std::move(model);
  *id = last_id;
}

// Not 0, which clients take for a failure.
void give_token_sizes(size_t* work_size, size_t* weight_size) {
  constexpr size_t kToken = 64;
  *not_null(work_size, "workSize") = kToken;
  *not_null(weight_size, "weightSize") = kToken;
}

}  // namespace

LoadedModel::LoadedModel(graph::ModelFile file)
    : model(extended(std::move(file.graph))),
      description(std::make_shared<const Description>(model, merge_options({}, file.options))) {}

const std::shared_ptr<const LoadedModel>& find_model(const Locked&, uint32_t id) {
  const auto found = models.find(id);
  if (found != models.end()) return found->second;
  fail_with(ACL_ERROR_GE_EXEC_MODEL_ID_INVALID,
            format("the model {} was unloaded, or never loaded", id),
            "pass the id that loading gave");
}

}  // namespace foothill::api::acl

using namespace foothill::api::acl;

aclError aclmdlLoadFromFile(const char* modelPath, uint32_t* modelId) {
  return status([&] { load(read_path(modelPath), modelId); });
}

aclError aclmdlLoadFromMem(const void* model, size_t modelSize, uint32_t* modelId) {
  return status([&] { load(read_bytes(model, modelSize), modelId); });
}

aclError aclmdlLoadFromFileWithMem(const char* modelPath, uint32_t* modelId, void*, size_t, void*,
                                   size_t) {
  return status([&] { load(read_path(modelPath), modelId); });
}

aclError aclmdlLoadFromMemWithMem(const void* model, size_t modelSize, uint32_t* modelId, void*,
                                  size_t, void*, size_t) {
  return status([&] { load(read_bytes(model, modelSize), modelId); });
}

aclError aclmdlQuerySize(const char* fileName, size_t* workSize, size_t* weightSize) {
  return status([&] {
    read_path(fileName);
    give_token_sizes(workSize, weightSize);
  });
}

aclError aclmdlQuerySizeFromMem(const void* model, size_t modelSize, size_t* workSize,
                                size_t* weightSize) {
  return status([&] {
    read_bytes(model, modelSize);
    give_token_sizes(workSize, weightSize);
  });
}

aclError aclmdlUnload(uint32_t modelId) {
  return status([&] {
    std::shared_ptr<const LoadedModel> model;  // Outlives the lock.
    const Locked lock;
    model = find_model(lock, modelId);
    models.erase(modelId);
  });
}

// The calls that read a model's description, and those that choose a gear.
#include <algorithm>

#include "api/acl/models.h"

using namespace foothill;
using namespace foothill::api::acl;
using GearKind = api::Gears::Kind;

namespace {

struct ModelDesc {
  static constexpr std::string_view kKind = "model description";

  std::shared_ptr<const Description> description;
};

// It lives as long as the client's handle.
const Description& description_of(const aclmdlDesc* handle) {
  const Locked lock;
  const auto& description = Handles<ModelDesc>::get(lock, handle)->description;
  if (!description) fail("the model description is empty", "fill it with aclmdlGetDesc");
  return *description;
}

const Port& input(const aclmdlDesc* handle, size_t index) {
  const std::vector<Port>& ports = description_of(handle).inputs;
  check_index(index, ports.size(), "inputs");
  return ports[index];
}

const Port& output(const aclmdlDesc* handle, size_t index) {
  const std::vector<Port>& ports = description_of(handle).outputs;
  check_index(index, ports.size(), "outputs");
  return ports[index];
}

void write_dims(std::string_view name, const Ints& sizes, aclmdlIODims* dims) {
  if (sizes.size() > ACL_MAX_DIM_CNT) {
    fail(format("{} sizes do not fit in an aclmdlIODims", sizes.size()), "use fewer inputs");
  }
  *not_null(dims, "dims") = {.dimCount = sizes.size()};
  name.copy(dims->name, sizeof dims->name - 1);
  std::ranges::copy(sizes, dims->dims);
}

void write_dims(const Port& port, aclmdlIODims* dims) {
  write_dims(port.name, port.desc.dims, dims);
}

size_t index_of(const std::vector<Port>& ports, const char* name) {
  const std::string_view wanted = not_null(name, "name");
  for (const auto key : {&Port::name, &Port::graph_name}) {
    const auto found = std::ranges::find(ports, wanted, key);
    if (found != ports.end()) return found - ports.begin();
  }
  graph::Strings names;
  for (const Port& port : ports) names.push_back(quote(port.name));
  fail(format("the model has nothing called {}", quote(wanted)),
       format("name one of {}", join(names)));
}

std::span<const Gear> gears_of_kind(const aclmdlDesc* handle, GearKind kind) {
  const Description& description = description_of(handle);
  if (description.gear_kind != kind) return {};
  return description.gears;
}

void choose_gear(uint32_t model, aclmdlDataset* handle, size_t index, GearKind kind,
                 std::string_view flag, const Ints& sizes) {
  const Locked lock;
  const Description& description = *find_model(lock, model)->description;
  Dataset& dataset = *Handles<Dataset>::get(lock, handle);
  if (description.gear_kind != kind) {
    fail_with(ACL_ERROR_MODEL_NOT_DYNAMIC, "the model has no gears of that kind",
              format("convert it with {}", flag));
  }
  if (index + 1 != description.inputs.size()) {
    fail(format("input {} is not " ACL_DYNAMIC_TENSOR_NAME, index),
         format("pass the index {}", description.inputs.size() - 1));
  }
  description.latest_gear = &description.gear(sizes);
  dataset.gear = sizes;
}

}  // namespace

aclmdlDesc* aclmdlCreateDesc() {
  return value_or(nullptr,
                  [] { return static_cast<aclmdlDesc*>(Handles<ModelDesc>::add(Locked())); });
}

aclError aclmdlDestroyDesc(aclmdlDesc* modelDesc) {
  return status([&] { Handles<ModelDesc>::remove(Locked(), modelDesc); });
}

aclError aclmdlGetDesc(aclmdlDesc* modelDesc, uint32_t modelId) {
  return status([&] {
    const Locked lock;
    Handles<ModelDesc>::get(lock, modelDesc)->description = find_model(lock, modelId)->description;
  });
}

size_t aclmdlGetNumInputs(aclmdlDesc* modelDesc) {
  return value_or(0, [&] { return description_of(modelDesc).inputs.size(); });
}

size_t aclmdlGetNumOutputs(aclmdlDesc* modelDesc) {
  return value_or(0, [&] { return description_of(modelDesc).outputs.size(); });
}

size_t aclmdlGetInputSizeByIndex(aclmdlDesc* modelDesc, size_t index) {
  return value_or(0, [&] { return input(modelDesc, index).buffer_size; });
}

size_t aclmdlGetOutputSizeByIndex(aclmdlDesc* modelDesc, size_t index) {
  return value_or(0, [&] { return output(modelDesc, index).buffer_size; });
}

aclError aclmdlGetInputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return status([&] { write_dims(input(modelDesc, index), dims); });
}

aclError aclmdlGetInputDimsV2(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return aclmdlGetInputDims(modelDesc, index, dims);
}

aclError aclmdlGetOutputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return status([&] { write_dims(output(modelDesc, index), dims); });
}

aclError aclmdlGetCurOutputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return status([&] {
    const Port& port = output(modelDesc, index);
    const Gear* const gear = description_of(modelDesc).latest_gear;
    write_dims(port.name, gear != nullptr ? gear->shapes.outputs[index] : port.desc.dims, dims);
  });
}

aclDataType aclmdlGetInputDataType(const aclmdlDesc* modelDesc, size_t index) {
  return value_or(ACL_DT_UNDEFINED, [&] { return input(modelDesc, index).desc.type; });
}

aclDataType aclmdlGetOutputDataType(const aclmdlDesc* modelDesc, size_t index) {
  return value_or(ACL_DT_UNDEFINED, [&] { return output(modelDesc, index).desc.type; });
}

aclFormat aclmdlGetInputFormat(const aclmdlDesc* modelDesc, size_t index) {
  return value_or(ACL_FORMAT_UNDEFINED, [&] { return input(modelDesc, index).desc.format; });
}

aclFormat aclmdlGetOutputFormat(const aclmdlDesc* modelDesc, size_t index) {
  return value_or(ACL_FORMAT_UNDEFINED, [&] { return output(modelDesc, index).desc.format; });
}

const char* aclmdlGetInputNameByIndex(const aclmdlDesc* modelDesc, size_t index) {
  return value_or("", [&] { return input(modelDesc, index).name.c_str(); });
}

const char* aclmdlGetOutputNameByIndex(const aclmdlDesc* modelDesc, size_t index) {
  return value_or("", [&] { return output(modelDesc, index).name.c_str(); });
}

aclError aclmdlGetInputIndexByName(const aclmdlDesc* modelDesc, const char* name, size_t* index) {
  return status(
      [&] { *not_null(index, "index") = index_of(description_of(modelDesc).inputs, name); });
}

aclError aclmdlGetOutputIndexByName(const aclmdlDesc* modelDesc, const char* name, size_t* index) {
  return status(
      [&] { *not_null(index, "index") = index_of(description_of(modelDesc).outputs, name); });
}

// A model has at most 100 gears, so they fit.

aclError aclmdlGetDynamicBatch(const aclmdlDesc* modelDesc, aclmdlBatch* batch) {
  return status([&] {
    *not_null(batch, "batch") = {};
    for (const Gear& gear : gears_of_kind(modelDesc, GearKind::kBatch)) {
      batch->batch[batch->batchCount++] = gear.sizes[0];
    }
  });
}

aclError aclmdlGetDynamicHW(const aclmdlDesc* modelDesc, size_t, aclmdlHW* hw) {
  return status([&] {
    *not_null(hw, "hw") = {};
    for (const Gear& gear : gears_of_kind(modelDesc, GearKind::kImageSize)) {
      std::ranges::copy(gear.sizes, hw->hw[hw->hwCount++]);
    }
  });
}

aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc* modelDesc, size_t, size_t* gearCount) {
  return status([&] {
    *not_null(gearCount, "gearCount") = gears_of_kind(modelDesc, GearKind::kDims).size();
  });
}

aclError aclmdlGetInputDynamicDims(const aclmdlDesc* modelDesc, size_t, aclmdlIODims* dims,
                                   size_t gearCount) {
  return status([&] {
    const std::span<const Gear> gears = gears_of_kind(modelDesc, GearKind::kDims);
    if (gearCount < gears.size()) {
      fail(format("there is room for {} of the model's {} gears", gearCount, gears.size()),
           "pass the count from aclmdlGetInputDynamicGearCount");
    }
    for (size_t i = 0; i < gears.size(); ++i) write_dims("", gears[i].sizes, dims + i);
  });
}

aclError aclmdlSetDynamicBatchSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   uint64_t batchSize) {
  return status([&] {
    choose_gear(modelId, dataset, index, GearKind::kBatch, "--dynamic_batch_size",
                {static_cast<int64_t>(batchSize)});
  });
}

aclError aclmdlSetDynamicHWSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                uint64_t height, uint64_t width) {
  return status([&] {
    choose_gear(modelId, dataset, index, GearKind::kImageSize, "--dynamic_image_size",
                {static_cast<int64_t>(height), static_cast<int64_t>(width)});
  });
}

aclError aclmdlSetInputDynamicDims(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   const aclmdlIODims* dims) {
  return status([&] {
    if (not_null(dims, "dims")->dimCount > ACL_MAX_DIM_CNT) {
      fail(format("dimCount is {}", dims->dimCount), "set it to the number of sizes");
    }
    choose_gear(modelId, dataset, index, GearKind::kDims, "--dynamic_dims",
                Ints(dims->dims, dims->dims + dims->dimCount));
  });
}

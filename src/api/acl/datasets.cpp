// Data buffers, and the datasets that list them.
#include "api/acl/datasets.h"

using namespace foothill;
using namespace foothill::api::acl;

namespace {

DataBuffer buffer_of(const aclDataBuffer* handle) {
  const Locked lock;
  return *Handles<DataBuffer>::get(lock, handle);
}

Dataset::Item& item_of(const Locked& lock, const aclmdlDataset* dataset, size_t index) {
  auto& items = Handles<Dataset>::get(lock, dataset)->items;
  check_index(index, items.size(), "the dataset's buffers");
  return items[index];
}

}  // namespace

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) {
  return value_or(nullptr, [&] {
    auto buffer = std::make_shared<DataBuffer>(DataBuffer{data, size});
    return static_cast<aclDataBuffer*>(Handles<DataBuffer>::add(Locked(), std::move(buffer)));
  });
}

aclError aclDestroyDataBuffer(const aclDataBuffer* dataBuffer) {
  return status([&] { Handles<DataBuffer>::remove(Locked(), dataBuffer); });
}

aclError aclUpdateDataBuffer(aclDataBuffer* dataBuffer, void* data, size_t size) {
  return status([&] {
    const Locked lock;
    *Handles<DataBuffer>::get(lock, dataBuffer) = {data, size};
  });
}

void* aclGetDataBufferAddr(const aclDataBuffer* dataBuffer) {
  return value_or(nullptr, [&] { return buffer_of(dataBuffer).data; });
}

uint32_t aclGetDataBufferSize(const aclDataBuffer* dataBuffer) {
  return value_or(0, [&] {
    const size_t size = buffer_of(dataBuffer).size;
    if (size > UINT32_MAX) {
      fail(format("the size {} does not fit in 32 bits", size), "call aclGetDataBufferSizeV2");
    }
    return static_cast<uint32_t>(size);
  });
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer* dataBuffer) {
  return value_or(0, [&] { return buffer_of(dataBuffer).size; });
}

aclmdlDataset* aclmdlCreateDataset() {
  return value_or(nullptr,
                  [] { return static_cast<aclmdlDataset*>(Handles<Dataset>::add(Locked())); });
}

aclError aclmdlDestroyDataset(const aclmdlDataset* dataset) {
  return status([&] {
    const Locked lock;
    const auto removed = Handles<Dataset>::remove(lock, dataset);
    for (const auto& item : removed->items) Handles<TensorDesc>::all(lock).erase(item.desc_handle);
  });
}

aclError aclmdlAddDatasetBuffer(aclmdlDataset* dataset, aclDataBuffer* dataBuffer) {
  return status([&] {
    const Locked lock;
    Handles<DataBuffer>::get(lock, dataBuffer);
    Handles<Dataset>::get(lock, dataset)->items.push_back({dataBuffer});
  });
}

size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset* dataset) {
  return value_or(0, [&] { return Handles<Dataset>::get(Locked(), dataset)->items.size(); });
}

aclDataBuffer* aclmdlGetDatasetBuffer(const aclmdlDataset* dataset, size_t index) {
  return value_or(nullptr, [&] { return item_of(Locked(), dataset, index).buffer; });
}

aclError aclmdlSetDatasetTensorDesc(aclmdlDataset* dataset, aclTensorDesc* tensorDesc,
                                    size_t index) {
  return status([&] {
    const Locked lock;
    Dataset::Item& item = item_of(lock, dataset, index);
    *item.desc = *Handles<TensorDesc>::get(lock, tensorDesc);
    item.desc_is_given = true;
  });
}

aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset* dataset, size_t index) {
  return value_or(nullptr, [&] {
    const Locked lock;
    Dataset::Item& item = item_of(lock, dataset, index);
    if (!Handles<TensorDesc>::all(lock).contains(item.desc_handle)) {
      item.desc_handle = Handles<TensorDesc>::add(lock, item.desc);
    }
    return static_cast<aclTensorDesc*>(item.desc_handle);
  });
}

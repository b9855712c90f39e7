// What clients describe their memory with. All of it is read and changed under the lock.
#pragma once

#include <optional>
#include <vector>

#include "api/acl/calls.h"
#include "support/tensor.h"

namespace foothill::api::acl {

// Shapes here are in GE's spelling: -1 is an unknown size, and {-2} an unknown rank.
bool is_known(const Ints& dims);

struct TensorDesc {
  static constexpr std::string_view kKind = "tensor description";

  aclDataType type = ACL_DT_UNDEFINED;
  Ints dims = {-2};
  aclFormat format = ACL_FORMAT_ND;

  // 0 while a size is unknown.
  size_t element_count() const;
  size_t byte_size() const;
};

struct DataBuffer {
  static constexpr std::string_view kKind = "data buffer";

  void* data = nullptr;
  size_t size = 0;
};

struct Dataset {
  static constexpr std::string_view kKind = "dataset";

  struct Item {
    aclDataBuffer* buffer = nullptr;
    std::shared_ptr<TensorDesc> desc = std::make_shared<TensorDesc>();
    void* desc_handle = nullptr;  // Made when the client first asks.
    bool desc_is_given = false;   // By the client, and not left by a run.
  };

  std::vector<Item> items;
  Ints gear;  // Empty until one is chosen.
};

}  // namespace foothill::api::acl

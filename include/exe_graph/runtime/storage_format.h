// The two formats of a gert::Tensor.
#pragma once

#include "../../graph/types.h"

namespace gert {

// Only there so that `{origin, storage, {}}` is a StorageFormat. It concerns tiled layouts.
struct ExpandDimsType {};

// The storage format is the one that a run reads.
struct StorageFormat {
 public:
  StorageFormat() = default;
  StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType& /*unused*/)
      : origin_(origin), storage_(storage) {}

  ge::Format GetOriginFormat() const { return origin_; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  ge::Format GetStorageFormat() const { return storage_; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }

  bool operator==(const StorageFormat& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageFormat& other) const { return !(*this == other); }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

}  // namespace gert

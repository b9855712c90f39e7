// The streams that ACL's handles and contexts stand for.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "api/stream.h"

namespace foothill::api::acl {

struct ReportingStream : Stream {
  static constexpr std::string_view kKind = "stream";

  // The thread that runs its callbacks, or 0.
  std::atomic<uint64_t> subscriber = 0;
};

// As `stream_of`.
std::shared_ptr<ReportingStream> find_stream(void* handle);

// Default streams too.
std::vector<std::shared_ptr<ReportingStream>> all_streams();

}  // namespace foothill::api::acl

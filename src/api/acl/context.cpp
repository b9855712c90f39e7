#include "api/stream.h"
#include "support/error.h"

namespace foothill::api {

std::shared_ptr<Stream> stream_of(void* handle) {
  static const auto* const default_stream = new std::shared_ptr(std::make_shared<Stream>());
  if (handle != nullptr) fail("the stream was destroyed or never made", "pass a live stream");
  return *default_stream;
}

}  // namespace foothill::api

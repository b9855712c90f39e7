// The device, contexts and streams.
#include "api/acl/context.h"

#include "api/acl/calls.h"

namespace foothill::api::acl {
namespace {

struct Context {
  static constexpr std::string_view kKind = "context";

  std::shared_ptr<ReportingStream> stream = std::make_shared<ReportingStream>();
};

thread_local aclrtContext current_context = nullptr;
int64_t device_users = 0;  // Under the lock.

// It is never destroyed, and serves the threads that have no context.
aclrtContext device_context(const Locked& lock) {
  static aclrtContext handle = nullptr;
  if (handle == nullptr) handle = Handles<Context>::add(lock);
  return handle;
}

// Another thread may have destroyed it.
bool has_context(const Locked& lock) {
  return Handles<Context>::all(lock).contains(current_context);
}

void require_context() {
  if (has_context(Locked())) return;
  fail_with(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context",
            "call aclrtSetDevice, aclrtCreateContext or aclrtSetCurrentContext");
}

void check_device(int32_t device) {
  if (device == 0) return;
  fail_with(ACL_ERROR_RT_INVALID_DEVICEID, format("there is no device {}", device),
            "use device 0, which is this computer");
}

}  // namespace

std::shared_ptr<ReportingStream> find_stream(void* handle) {
  const Locked lock;
  if (handle != nullptr) return Handles<ReportingStream>::get(lock, handle);
  return Handles<Context>::get(lock, has_context(lock) ? current_context : device_context(lock))
      ->stream;
}

std::vector<std::shared_ptr<ReportingStream>> all_streams() {
  const Locked lock;
  std::vector<std::shared_ptr<ReportingStream>> streams;
  for (const auto& [handle, stream] : Handles<ReportingStream>::all(lock))
    streams.push_back(stream);
  for (const auto& [handle, context] : Handles<Context>::all(lock)) {
    streams.push_back(context->stream);
  }
  return streams;
}

}  // namespace foothill::api::acl

using namespace foothill;
using namespace foothill::api::acl;

std::shared_ptr<api::Stream> api::stream_of(void* handle) { return find_stream(handle); }

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
  return status([&] { *not_null(runMode, "runMode") = ACL_HOST; });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return status([&] { *not_null(count, "count") = 1; });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return status([&] {
    check_device(deviceId);
    const Locked lock;
    current_context = device_context(lock);
    ++device_users;
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return status([&] {
    check_device(deviceId);
    std::shared_ptr<api::Stream> stream;
    {
      const Locked lock;
      if (device_users > 0 && --device_users > 0) return;
      if (current_context == device_context(lock)) current_context = nullptr;
      stream = Handles<Context>::get(lock, device_context(lock))->stream;
    }
    stream->synchronize();
  });
}

aclError aclrtGetDevice(int32_t* deviceId) {
  return status([&] {
    require_context();
    *not_null(deviceId, "deviceId") = 0;
  });
}

aclError aclrtSynchronizeDevice() {
  return status([] {
    const auto streams = all_streams();
    for (const auto& stream : streams) stream->end().wait();
    for (const auto& stream : streams) stream->synchronize();
  });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  return status([&] {
    not_null(context, "context");
    check_device(deviceId);
    *context = current_context = Handles<Context>::add(Locked());
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return status([&] {
    if (context == device_context(Locked())) {
      fail("this is the device's own context", "release it with aclrtResetDevice");
    }
    const auto removed = Handles<Context>::remove(Locked(), context);
    removed->stream->synchronize();
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return status([&] {
    Handles<Context>::get(Locked(), context);
    current_context = context;
  });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return status([&] {
    *not_null(context, "context") = nullptr;
    require_context();
    *context = current_context;
  });
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return status([&] {
    not_null(stream, "stream");
    *stream = Handles<ReportingStream>::add(Locked());
  });
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
  return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return status([&] {
    const auto removed = Handles<ReportingStream>::remove(Locked(), stream);
    removed->synchronize();
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return status([&] { find_stream(stream)->synchronize(); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  return status([&] {
    if (find_stream(stream)->synchronize(api::deadline_in(timeout))) return;
    fail_with(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
              format("the stream is still busy after {} ms", timeout), "wait for longer");
  });
}

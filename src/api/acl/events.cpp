// Events: places in a stream, which can be waited for and timed.
#include <chrono>
#include <optional>

#include "api/acl/calls.h"
#include "api/acl/context.h"

using namespace foothill;
using namespace foothill::api::acl;

namespace {

using Clock = std::chrono::steady_clock;

struct Recording {
  api::Stream::Position position;
  std::shared_ptr<const Clock::time_point> time;  // Set once the position is reached.
};

struct Event {
  static constexpr std::string_view kKind = "event";

  std::optional<Recording> latest;
};

std::optional<Recording> recording_of(aclrtEvent event) {
  const Locked lock;
  return Handles<Event>::get(lock, event)->latest;
}

void set_recording(aclrtEvent event, std::optional<Recording> recording) {
  const Locked lock;
  Handles<Event>::get(lock, event)->latest = std::move(recording);
}

bool is_complete(aclrtEvent event) {
  const std::optional<Recording> recording = recording_of(event);
  return !recording || recording->position.is_reached();
}

Clock::time_point time_of(aclrtEvent event) {
  const std::optional<Recording> recording = recording_of(event);
  if (!recording) {
    fail_with(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "the event is not recorded",
              "call aclrtRecordEvent first");
  }
  if (!recording->position.is_reached()) {
    fail_with(ACL_ERROR_RT_EVENT_NOT_COMPLETE, "the stream has not reached the event",
              "call aclrtSynchronizeEvent first");
  }
  return *recording->time;
}

}  // namespace

aclError aclrtCreateEvent(aclrtEvent* event) {
  return status([&] {
    not_null(event, "event");
    *event = Handles<Event>::add(Locked());
  });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  return status([&] { Handles<Event>::remove(Locked(), event); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return status([&] {
    const auto time = std::make_shared<Clock::time_point>();
    const auto position = find_stream(stream)->enqueue([time] { *time = Clock::now(); });
    set_recording(event, Recording{position, time});
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return status([&] {
    find_stream(stream);
    set_recording(event, std::nullopt);
  });
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* result) {
  return status([&] {
    *not_null(result, "status") =
        is_complete(event) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* result) {
  return status([&] {
    *not_null(result, "status") = is_complete(event) ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                                     : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return status([&] {
    if (const auto recording = recording_of(event)) recording->position.wait();
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return status([&] {
    const auto waiting = find_stream(stream);
    if (const auto recording = recording_of(event)) {
      waiting->enqueue([position = recording->position] { position.wait(); });
    }
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  return status([&] {
    using Milliseconds = std::chrono::duration<float, std::milli>;
    *not_null(ms, "ms") = Milliseconds(time_of(endEvent) - time_of(startEvent)).count();
  });
}

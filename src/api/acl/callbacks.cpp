// Callbacks: a stream posts each one as a report, and the client's own thread runs it.
#include <pthread.h>

#include <algorithm>
#include <list>

#include "api/acl/calls.h"
#include "api/acl/context.h"

using namespace foothill;
using namespace foothill::api::acl;

namespace {

struct Report {
  aclrtCallback function;
  void* argument;
  uint64_t thread;
  // A thread of a forked child may have the id of one in the parent.
  uint64_t generation = api::fork_generation();
  bool done = false;
};

using ReportPtr = std::shared_ptr<Report>;

struct Mailbox {
  api::Monitor monitor;
  std::list<ReportPtr> due;
};

Mailbox& mailbox = *new Mailbox;

uint64_t subscriber_of(const ReportingStream& stream) {
  if (const uint64_t thread = stream.subscriber) return thread;
  fail_with(ACL_ERROR_RT_STREAM_NO_CB_REG, "no thread is subscribed to run the stream's callback",
            "call aclrtSubscribeReport first, and synchronise the stream before unsubscribing");
}

// The stream's side of a callback.
void post(const ReportingStream& stream, aclrtCallback function, void* argument, bool blocks) {
  const auto report = std::make_shared<Report>(Report{function, argument, subscriber_of(stream)});
  mailbox.monitor.update([&] { mailbox.due.push_back(report); });
  if (!blocks) return;
  mailbox.monitor.wait([&] {
    if (stream.subscriber != report->thread && mailbox.due.remove(report) > 0) {
      fail_with(ACL_ERROR_RT_STREAM_NO_CB_REG, "the thread unsubscribed before it ran a callback",
                "synchronise the stream before aclrtUnSubscribeReport");
    }
    return report->done;
  });
}

// Null if none comes in time.
ReportPtr take_report(uint64_t thread, api::Deadline deadline) {
  ReportPtr report;
  const auto take = [&] {
    const auto found = std::ranges::find_if(mailbox.due, [&](const ReportPtr& due) {
      return due->thread == thread && due->generation == api::fork_generation();
    });
    if (found == mailbox.due.end()) return false;
    report = *found;
    mailbox.due.erase(found);
    return true;
  };
  mailbox.monitor.wait(take, deadline);
  return report;
}

void run(Report& report) {
  const auto finish = [&] { mailbox.monitor.update([&] { report.done = true; }); };
  try {
    report.function(report.argument);
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

}  // namespace

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream) {
  return status([&] {
    if (threadId == 0) fail("the thread id is 0", "pass the thread's pthread_t");
    uint64_t none = 0;
    if (find_stream(stream)->subscriber.compare_exchange_strong(none, threadId)) return;
    fail_with(ACL_ERROR_RT_STREAM_SUBSCRIBE, "a thread is subscribed to the stream already",
              "call aclrtUnSubscribeReport first");
  });
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream) {
  return status([&] {
    const auto subscribed = find_stream(stream);
    mailbox.monitor.update([&] {
      uint64_t expected = threadId;
      if (threadId != 0 && subscribed->subscriber.compare_exchange_strong(expected, 0)) return;
      fail_with(ACL_ERROR_RT_THREAD_SUBSCRIBE, "that thread is not subscribed to the stream",
                "pass what aclrtSubscribeReport was given");
    });
  });
}

aclError aclrtLaunchCallback(aclrtCallback fn, void* userData, aclrtCallbackBlockType blockType,
                             aclrtStream stream) {
  return status([&] {
    not_null(fn, "fn");
    const auto target = find_stream(stream);
    subscriber_of(*target);
    target->enqueue([=] { post(*target, fn, userData, blockType != ACL_CALLBACK_NO_BLOCK); });
  });
}

// Not through `status`: a thread may be cancelled, or exit, inside its callback.
aclError aclrtProcessReport(int32_t timeout) {
  try {
    const uint64_t thread = pthread_self();
    // Clients start the thread before they subscribe it, so one without a stream waits too.
    ReportPtr report = take_report(thread, api::deadline_in(timeout));
    if (!report) {
      fail_with(ACL_ERROR_RT_REPORT_TIMEOUT, format("no callback was due in {} ms", timeout),
                "call it again");
    }
    for (; report; report = take_report(thread, api::deadline_in(0))) run(*report);
    return ACL_SUCCESS;
  } catch (const std::exception&) {
    return record_failure(__func__);
  }
}

#include "api/messages.h"

#include <pthread.h>

#include <new>
#include <utility>

#include "support/log.h"

namespace foothill::api {
namespace {

// Most programs never read their warnings.
constexpr size_t kMaxWarningBytes = 16384;

struct Messages {
  std::string error;
  std::string lent_error;
  std::string warnings;
};

// Not thread_local: `exit` destroys those before it runs the exit handlers that may call us.
const pthread_key_t kKey = [] {
  pthread_key_t created{};
  pthread_key_create(&created, [](void* held) { delete static_cast<Messages*>(held); });
  return created;
}();

Messages& messages() {
  auto* held = static_cast<Messages*>(pthread_getspecific(kKey));
  if (held == nullptr) {
    held = new Messages;
    pthread_setspecific(kKey, held);
  }
  return *held;
}

}  // namespace

void record_error(std::string_view text) noexcept {
  log(Topic::kErrors, [&] { return text; });
  try {
    messages().error = text;
  } catch (const std::bad_alloc&) {
    // The status code still tells the caller.
  }
}

std::string take_error() { return std::exchange(messages().error, {}); }

const char* lend_error() { return (messages().lent_error = take_error()).c_str(); }

void warn(std::string_view text) {
  log(Topic::kErrors, [&] { return "warning: " + std::string(text); });
  std::string& warnings = messages().warnings;
  if (warnings.size() < kMaxWarningBytes) warnings.append(text).append("\n");
}

std::string take_warnings() { return std::exchange(messages().warnings, {}); }

}  // namespace foothill::api

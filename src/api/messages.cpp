#include "api/messages.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

namespace foothill::api {
namespace {

// Most programs never read their warnings.
constexpr size_t kMaxWarningBytes = 16384;

struct Messages {
  std::string error;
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

void log(const char* level, std::string_view text) {
  const char* setting = std::getenv("FOOTHILL_LOG");
  if (setting == nullptr || *setting == '\0' || std::string_view(setting) == "0") return;
  std::fprintf(stderr, "foothill: %s: %.*s\n", level, static_cast<int>(text.size()), text.data());
}

}  // namespace

void record_error(std::string_view text) noexcept {
  log("error", text);
  try {
    messages().error = text;
  } catch (const std::bad_alloc&) {
    // The status code still tells the caller.
  }
}

std::string take_error() { return std::exchange(messages().error, {}); }

void warn(std::string_view text) {
  log("warning", text);
  std::string& warnings = messages().warnings;
  if (warnings.size() < kMaxWarningBytes) warnings.append(text).append("\n");
}

std::string take_warnings() { return std::exchange(messages().warnings, {}); }

}  // namespace foothill::api

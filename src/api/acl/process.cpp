// Starting and ending, messages, the log and the profiler.
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>

#include "acl/acl_prof.h"
#include "api/acl/calls.h"
#include "api/acl/context.h"
#include "api/messages.h"
#include "support/file.h"
#include "support/log.h"

using namespace foothill;
using namespace foothill::api::acl;

namespace {

enum class Stage : uint8_t { kNew, kInitialized, kFinalized };
std::atomic<Stage> stage = Stage::kNew;

struct ProfilerConfig {
  static constexpr std::string_view kKind = "profiler configuration";
};

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

aclError aclInit(const char* configPath) {
  return status([&] {
    try {
      if (stage != Stage::kInitialized && *or_empty(configPath) != '\0') read_file(configPath);
    } catch (const Error& error) {
      throw Failure(ACL_ERROR_INVALID_FILE, error);
    }
    if (stage.exchange(Stage::kInitialized) == Stage::kInitialized) {
      fail_with(ACL_ERROR_REPEAT_INITIALIZE, "ACL is initialised already", "call it once");
    }
  });
}

aclError aclFinalize() {
  return status([] {
    if (stage.exchange(Stage::kFinalized) == Stage::kFinalized) {
      fail_with(ACL_ERROR_REPEAT_FINALIZE, "ACL is finalised already", "call it once");
    }
    for (const auto& stream : all_streams()) stream->end().wait();
  });
}

aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion) {
  return status([&] {
    *not_null(majorVersion, "majorVersion") = ACL_MAJOR_VERSION;
    *not_null(minorVersion, "minorVersion") = ACL_MINOR_VERSION;
    *not_null(patchVersion, "patchVersion") = ACL_PATCH_VERSION;
  });
}

const char* aclGetRecentErrMsg() { return value_or("", api::lend_error); }

const char* aclrtGetSocName() { return "Ascend310"; }

// NOLINTNEXTLINE(cert-dcl50-cpp): the signature is ACL's.
void aclAppLog(aclLogLevel logLevel, const char* func, const char* file, uint32_t line,
               const char* fmt, ...) {
  if (!is_logged(Topic::kErrors)) return;
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, fmt);
  std::vsnprintf(text.data(), text.size(), or_empty(fmt), arguments);
  va_end(arguments);
  status([&] {
    constexpr std::array kLevels{"debug", "info", "warning", "error"};
    check_index(logLevel, kLevels.size(), "log levels");
    write_log(format("{}:{}: {}: {}: {}", or_empty(file), line, or_empty(func), kLevels[logLevel],
                     text.data()));
  });
}

aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback) { return ACL_SUCCESS; }
uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo*) { return UINT32_MAX; }
uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo*) { return UINT32_MAX; }
uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo*) { return UINT32_MAX; }

aclError aclprofInit(const char*, size_t) {
  return status([] { api::warn("aclprof records nothing; FOOTHILL_LOG=steps times each step"); });
}

aclError aclprofFinalize() { return ACL_SUCCESS; }

aclprofConfig* aclprofCreateConfig(uint32_t*, uint32_t, aclprofAicoreMetrics,
                                   const aclprofAicoreEvents*, uint64_t) {
  return value_or(
      nullptr, [] { return static_cast<aclprofConfig*>(Handles<ProfilerConfig>::add(Locked())); });
}

aclError aclprofDestroyConfig(const aclprofConfig* profilerConfig) {
  return status([&] { Handles<ProfilerConfig>::remove(Locked(), profilerConfig); });
}

aclError aclprofStart(const aclprofConfig* profilerConfig) {
  return status([&] { Handles<ProfilerConfig>::get(Locked(), profilerConfig); });
}

aclError aclprofStop(const aclprofConfig* profilerConfig) {
  return status([&] { Handles<ProfilerConfig>::get(Locked(), profilerConfig); });
}

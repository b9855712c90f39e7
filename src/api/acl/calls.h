// What every entry point of ACL needs: status codes for exceptions, and handles that can be
// checked.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "acl/acl.h"
#include "support/error.h"
#include "support/fork.h"

namespace foothill::api::acl {

// An error with a status code of its own. Any other gets one from its kind.
class Failure : public Error {
 public:
  Failure(aclError code, Error error) : Error(std::move(error)), code_(code) {}
  aclError code() const { return code_; }

 private:
  aclError code_;
};

[[noreturn]] void fail_with(aclError code, std::string cause, std::string fix);

// Call this in a `catch (...)`. It keeps the message for aclGetRecentErrMsg.
aclError record_failure(const char* call) noexcept;

// Runs `body`, which returns nothing.
template <typename Body>
aclError status(const Body& body, const char* call = __builtin_FUNCTION()) noexcept {
  try {
    body();
    return ACL_SUCCESS;
  } catch (...) {
    return record_failure(call);
  }
}

// What `body` returns, or `failed`.
template <typename Body, typename Result = std::invoke_result_t<Body>>
Result value_or(std::type_identity_t<Result> failed, const Body& body,
                const char* call = __builtin_FUNCTION()) noexcept {
  try {
    return body();
  } catch (...) {
    record_failure(call);
    return failed;
  }
}

[[noreturn]] void fail_null(std::string_view parameter);

template <typename T>
T* not_null(T* pointer, std::string_view parameter) {
  if (pointer == nullptr) fail_null(parameter);
  return pointer;
}

// Fails unless `index` is below `count`. `items` is a plural, such as "inputs".
void check_index(size_t index, size_t count, std::string_view items);

// The one lock over every handle and the object behind it. Nothing slow happens under it. A
// function that takes one needs it held.
class Locked : Lock {
 public:
  Locked();
};

namespace detail {
void* new_handle(const Locked& lock);
[[noreturn]] void fail_handle(const void* handle, std::string_view kind);
}  // namespace detail

// The live objects of one kind, which `T::kKind` names. A handle is a number that is never reused,
// and not an address.
template <typename T>
class Handles {
 public:
  using Table = std::unordered_map<const void*, std::shared_ptr<T>>;

  static Table& all(const Locked&) {
    static auto* const table = new Table;
    return *table;
  }

  static void* add(const Locked& lock, std::shared_ptr<T> object = std::make_shared<T>()) {
    void* const handle = detail::new_handle(lock);
    all(lock).emplace(handle, std::move(object));
    return handle;
  }

  static const std::shared_ptr<T>& get(const Locked& lock, const void* handle) {
    const auto found = all(lock).find(handle);
    if (found == all(lock).end()) detail::fail_handle(handle, T::kKind);
    return found->second;
  }

  static std::shared_ptr<T> remove(const Locked& lock, const void* handle) {
    std::shared_ptr<T> object = get(lock, handle);
    all(lock).erase(handle);
    return object;
  }
};

}  // namespace foothill::api::acl

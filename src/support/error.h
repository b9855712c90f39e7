// The one exception type. The API layers turn it into a status code or a Python exception.
#pragma once

#include <cstdint>
#include <exception>
#include <source_location>
#include <string>
#include <string_view>

#include "support/format.h"

namespace foothill {

enum class ErrorKind : uint8_t {
  kInvalid,      // The user's graph, input, option or file is wrong.
  kUnsupported,  // It is valid, but Foothill does not implement it.
  kSystem,       // The operating system refused: a file, memory, a thread.
  kInternal,     // Foothill's own bug.
};

// What went wrong and what the user can do about it. Both are lower-case, with no full stop.
struct Problem {
  std::string cause;
  std::string fix;
};

class Error : public std::exception {
 public:
  Error(ErrorKind kind, Problem problem, std::string_view place = {});

  ErrorKind kind() const { return kind_; }
  const Problem& problem() const { return problem_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Puts the user's node or file in front of the message. Called from the inside out.
  void add_place(std::string_view place);

 private:
  ErrorKind kind_;
  Problem problem_;
  std::string message_;
};

[[noreturn]] void fail(std::string cause, std::string fix);
[[noreturn]] void fail_unsupported(std::string cause, std::string fix);
[[noreturn]] void fail_internal(std::string_view what,
                                std::source_location location = std::source_location::current());

// States an invariant of our own code. Never use it on what the user supplies.
inline void expect(bool holds, std::string_view what,
                   std::source_location location = std::source_location::current()) {
  if (!holds) fail_internal(what, location);
}

}  // namespace foothill

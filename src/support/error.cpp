#include "support/error.h"

#include <utility>

namespace foothill {

Error::Error(ErrorKind kind, Problem problem, std::string_view place)
    : kind_(kind), problem_(std::move(problem)), message_(problem_.cause) {
  if (!problem_.fix.empty()) message_ += "\n  fix: " + problem_.fix;
  add_place(place);
}

void Error::add_place(std::string_view place) {
  if (!place.empty()) message_ = format("{}: {}", place, message_);
}

void fail(std::string cause, std::string fix) {
  throw Error(ErrorKind::kInvalid, {std::move(cause), std::move(fix)});
}

void fail_unsupported(std::string cause, std::string fix) {
  throw Error(ErrorKind::kUnsupported, {std::move(cause), std::move(fix)});
}

void fail_internal(std::string_view what, std::source_location location) {
  throw Error(ErrorKind::kInternal,
              {format("internal error at {}:{}: {}", location.file_name(), location.line(), what),
               "this is a bug in Foothill; please report it with the graph that caused it"});
}

}  // namespace foothill

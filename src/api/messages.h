// What an interface that returns status codes keeps for each thread to ask about. These may be
// called at any time, from an exit handler too.
#pragma once

#include <string>
#include <string_view>

namespace foothill::api {

// Replaces the last error. The text is logged too, under Topic::kErrors.
void record_error(std::string_view text) noexcept;
std::string take_error();
// The same for C. The text lasts until this thread calls again.
const char* lend_error();

// Something that the user should hear of although the call succeeded.
void warn(std::string_view text);
// The warnings since the last call, one to a line.
std::string take_warnings();

}  // namespace foothill::api

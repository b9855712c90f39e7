// Things that the user should hear of although the call succeeded.
#pragma once

#include <string>
#include <string_view>

namespace foothill::api {

// Keeps the text for the calling thread.
void warn(std::string_view text);

// The calling thread's warnings since it last asked, one to a line.
std::string take_warnings();

}  // namespace foothill::api

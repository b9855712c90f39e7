// Diagnostics on standard error. FOOTHILL_LOG lists the topics to show, separated by commas.
#pragma once

#include <cstdint>
#include <string_view>

namespace foothill {

enum class Topic : uint8_t {
  kErrors,    // "errors": the errors and warnings of the C++ API.
  kTime,      // "time": how long each stage of compiling takes.
  kIr,        // "ir": the program after each pass.
  kPlan,      // "plan": the steps and their loop nests.
  kSteps,     // "steps": how long each step of each run takes.
  kAssembly,  // "asm": each kernel's machine code.
};

bool is_logged(Topic topic);
void write_log(std::string_view text) noexcept;

// Calls `text` only if the topic is on.
template <typename Text>
void log(Topic topic, const Text& text) {
  if (is_logged(topic)) write_log(text());
}

}  // namespace foothill

#pragma once

#include <string>
#include <thread>

namespace foothill::tool {

// While it lives, a line on standard error shows `activity` and the time that it has taken.
// It prints nothing unless standard error is a terminal.
class Progress {
 public:
  explicit Progress(std::string activity);

 private:
  std::jthread ticker_;
};

}  // namespace foothill::tool

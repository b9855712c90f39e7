// The model converter. Scripts look for "ATC run success" at the start of its last line.
#include <iostream>

#include "atc/request.h"
#include "common/usage.h"

int main(int argc, char** argv) try {
  using namespace foothill::tool;
  if (const std::optional<Request> request = parse_flags({argv + 1, argv + argc})) {
    const std::string outcome = carry_out(*request);
    std::cout << "ATC run success: " << outcome << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  using namespace foothill::tool;
  std::cerr << "atc: " << error.what() << '\n';
  std::cout << "ATC run failed\n";
  return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitUsage : kExitFailure;
}

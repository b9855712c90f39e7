// The command line. CLI11 is slow to compile, so only this file includes it.
#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "commands.h"

int main(int argc, char** argv) try {
  using namespace foothill::tool;
  CLI::App app("Foothill: a graph compiler and runtime with Graph Engine's interface", "foothill");
  app.set_version_flag("--version", FOOTHILL_VERSION);
  app.require_subcommand(1);

  std::vector<ConfigItem> items;
  CLI::App& config_command = *app.add_subcommand("config", "Print how to build against Foothill");
  const auto add_item = [&](const char* flag, ConfigItem item, const char* help) {
    config_command.add_flag_callback(flag, [&items, item] { items.push_back(item); }, help);
  };
  add_item("--cflags", ConfigItem::kCflags, "The compiler's flags");
  add_item("--libs", ConfigItem::kLibs, "The linker's flags, with the run path");
  add_item("--prefix", ConfigItem::kPrefix, "The root of the install tree");
  config_command.require_option(1, 0)->callback([&] { std::cout << config(items); });

  bool as_json = false;
  CLI::App& ops_command = *app.add_subcommand("ops", "List the operators and their prototypes");
  ops_command.add_flag("--json", as_json, "Print a JSON list of objects");
  ops_command.callback([&] { std::cout << ops(as_json); });

  CLI11_PARSE(app, argc, argv);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "foothill: " << error.what() << '\n';
  return 1;
}

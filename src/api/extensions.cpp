#include "api/extensions.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>

#include "api/option_values.h"
#include "support/error.h"
#include "support/fork.h"

namespace foothill::api {
namespace {

struct NamedPass {
  std::string name;
  std::shared_ptr<const Pass> run;
};

struct Registered {
  std::mutex mutex;
  std::vector<NamedPass> passes;
  // A library's constructors run only once, but loading it must fail every time.
  std::map<const void*, std::string> failed_libraries;
};

Registered& registered = *new Registered;

thread_local std::string* loader_problem = nullptr;
thread_local bool is_in_pass = false;

struct InPass {
  InPass() { is_in_pass = true; }
  ~InPass() { is_in_pass = false; }
  InPass(const InPass&) = delete;
  InPass& operator=(const InPass&) = delete;
};

}  // namespace

void load_op_library(const std::string& path) {
  if (path.empty()) fail("the name of an operator library is empty", "give the path of a .so file");
  // A bare name would be looked for among the system's libraries.
  const std::filesystem::path file = std::filesystem::absolute(path);
  std::string problem;
  std::string* const outer = std::exchange(loader_problem, &problem);
  const void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  loader_problem = outer;
  if (library == nullptr) {
    throw Error(ErrorKind::kSystem,
                {format("cannot load the operator library {}: {}", quote(path), dlerror()),
                 "give the path of a library built with -shared -fPIC and `foothill config`"});
  }
  const Lock lock(registered.mutex);
  if (!problem.empty()) registered.failed_libraries[library] = problem;
  const auto failed = registered.failed_libraries.find(library);
  if (failed == registered.failed_libraries.end()) return;
  fail(format("the operator library {} failed to register: {}", quote(path), failed->second),
       "correct the library, and start the program again");
}

void load_listed_libraries() {
  const char* const listed = secure_getenv("FOOTHILL_OP_LIBRARIES");
  if (listed == nullptr) return;
  std::istringstream paths(listed);
  try {
    for (std::string path; std::getline(paths, path, ':');) {
      if (!strip(path).empty()) load_op_library(std::string(strip(path)));
    }
  } catch (Error& error) {
    error.add_place("FOOTHILL_OP_LIBRARIES");
    throw;
  }
}

void report_to_loader(const std::string& message) {
  if (loader_problem != nullptr && loader_problem->empty()) *loader_problem = message;
}

void register_pass(const std::string& name, Pass pass) {
  if (name.empty()) fail("the pass has no name", "give it one");
  // The pass that this one replaces may run users' code as it dies, so it outlives the lock.
  auto other = std::make_shared<const Pass>(std::move(pass));
  const Lock lock(registered.mutex);
  const auto found = std::ranges::find(registered.passes, name, &NamedPass::name);
  (found != registered.passes.end() ? *found : registered.passes.emplace_back(name))
      .run.swap(other);
}

void register_rewrite(const std::string& name, graph::Rewrite rewrite) {
  try {
    graph::check_pattern(rewrite);
  } catch (Error& error) {
    error.add_place(format("pass {}", quote(name)));
    throw;
  }
  register_pass(name, [rewrite = std::move(rewrite)](graph::Graph graph) {
    return graph::apply_rewrite(std::move(graph), rewrite);
  });
}

void remove_pass(const std::string& name) {
  std::shared_ptr<const Pass> removed;  // Outlives the lock.
  const Lock lock(registered.mutex);
  const auto found = std::ranges::find(registered.passes, name, &NamedPass::name);
  if (found == registered.passes.end()) {
    fail(format("there is no pass {}", quote(name)), "give the name that it was registered under");
  }
  removed = std::move(found->run);
  registered.passes.erase(found);
}

graph::Graph extended(graph::Graph graph) {
  load_listed_libraries();
  if (is_in_pass) return graph;
  std::vector<NamedPass> passes;
  {
    const Lock lock(registered.mutex);
    passes = registered.passes;
  }
  const InPass in_pass;
  for (const auto& [name, run] : passes) {
    try {
      graph = (*run)(std::move(graph));
    } catch (Error& error) {
      error.add_place(format("pass {}", quote(name)));
      throw;
    }
  }
  return graph;
}

}  // namespace foothill::api

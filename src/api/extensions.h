// What users add to the process: libraries of operators, and passes over graphs. Thread-safe, and
// no lock is held while their code runs.
#pragma once

#include <functional>
#include <string>

#include "graph/pattern.h"

namespace foothill::api {

// Runs the library's static constructors, which register what it has. It is never unloaded.
void load_op_library(const std::string& path);
// Those that FOOTHILL_OP_LIBRARIES lists. Nothing in a model file leads to a library.
void load_listed_libraries();
// A static constructor cannot report a failure, so it tells the loader, if there is one.
void report_to_loader(const std::string& message);

using Pass = std::function<graph::Graph(graph::Graph)>;

// Passes run in the order of registration. One with the name of another takes its place.
void register_pass(const std::string& name, Pass pass);
void register_rewrite(const std::string& name, graph::Rewrite rewrite);
void remove_pass(const std::string& name);

// What every interface does to a graph before it is compiled: it loads the listed libraries, and
// runs the passes. A graph that a pass itself compiles is left alone.
graph::Graph extended(graph::Graph graph);

}  // namespace foothill::api

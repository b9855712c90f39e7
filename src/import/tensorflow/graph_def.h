// TensorFlow's GraphDef, read in place. Field numbers are those of its .proto files.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace foothill::tensorflow {

struct NodeDef {
  std::string name;
  std::string op;
  graph::Strings inputs;  // "node" for a first output, and "node:1" for the next.
  graph::Strings control_inputs;
  std::map<std::string_view, std::string_view> attributes;  // Each an AttrValue, still in the file.
};

struct GraphDef {
  std::vector<NodeDef> nodes;
  int64_t producer = 0;  // The version of the format.
};

GraphDef read_graph_def(std::string_view bytes);

// The node's name and the output's position, from one of `NodeDef::inputs`.
std::pair<std::string_view, size_t> split_input(std::string_view input);

// These read an AttrValue. A type, or a kind of value, that the engine lacks is unsupported.
graph::Attribute read_attribute(std::string_view value);
Ints read_shape_attribute(std::string_view value);  // In GE's spelling.
// A file may give a tensor's last value once for all that follow. `budget` is the number of bytes
// that may still be made that way.
Tensor read_tensor_attribute(std::string_view value, size_t& budget);
inline constexpr size_t kMaxRepeatedBytes = size_t{1} << 30;

}  // namespace foothill::tensorflow

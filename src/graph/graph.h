// The operator graph: what the user wrote, whichever front end it came through. This is what a
// model file holds. Values are linked by name.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/tensor.h"

namespace foothill::graph {

inline constexpr int64_t kUnknownSize = -1;

struct DimSpec {
  int64_t size = kUnknownSize;
  // For an unknown size. Equal names are expected, but not required, to have equal sizes.
  std::string name;
  // The declared range of an unknown size. It is kept for clients, and does not limit a run.
  int64_t min = 0;
  int64_t max = kUnknownSize;

  bool operator==(const DimSpec&) const = default;
};

struct TensorSpec {
  DType dtype = DType::kF32;
  std::optional<std::vector<DimSpec>> dims;  // Nothing if the rank is unknown.

  // From GE's spelling: -1 is an unknown size, and {-2} an unknown rank.
  static TensorSpec from_sizes(DType dtype, const Ints& sizes);
  Ints sizes() const;  // In the same spelling.

  bool operator==(const TensorSpec&) const = default;
};

std::string to_string(const TensorSpec& spec);  // "f32[batch,?,3]"

struct Graph;
using GraphPtr = std::shared_ptr<const Graph>;
using Floats = std::vector<double>;
using Strings = std::vector<std::string>;

using Attribute =
    std::variant<int64_t, double, bool, std::string, DType, Tensor, GraphPtr, Ints, Floats, Strings,
                 std::vector<bool>, std::vector<DType>, Tensors, std::vector<Ints>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

inline constexpr std::string_view kGeDomain = "ge";
inline constexpr std::string_view kOnnxDomain = "onnx";
// Operators that only rewrites make. They are never listed or saved.
inline constexpr std::string_view kInternalDomain = "internal";

// GE's names of layouts ("NCHW", "HWCN", ...) by port. The elements of a dynamic port are "x0",
// "x1" and so on. A port that is not listed is "ND".
using Formats = std::map<std::string, std::string, std::less<>>;
inline constexpr std::string_view kPlainFormat = "ND";

struct Argument {
  // The operator's input. A dynamic input takes all the arguments that name it, in order. If
  // empty, the argument's position decides, and a last dynamic input takes the rest.
  std::string port;
  std::string value;  // Empty for an absent optional input.
};

struct Node {
  std::string name;
  std::string domain = std::string(kGeDomain);
  std::string type;
  int64_t version = 1;  // The opset. The newest definition at or below it applies.
  std::vector<Argument> inputs;
  Strings outputs;  // By position. An empty name is an output that nobody wants.
  Attributes attributes;
  // The computation of a user's operator, once its compile callback has run. Its inputs are the
  // node's present arguments, and their specs are the ones that the callback saw.
  GraphPtr body;
  Formats input_formats;
  Formats output_formats;
  Strings control_inputs;  // The names of nodes of the same graph that must run first.
  // What a Variable holds. Every other type and shape is inferred.
  std::optional<TensorSpec> declared;
  const Node* original = nullptr;  // In a rewritten graph, the user's node. It is never saved.
};

// `node "ffn/up" (MatMul)`, as every message names a node.
std::string describe(const Node& node);

struct Input {
  std::string name;
  TensorSpec spec;
  Tensor default_value;       // If present, the input need not be fed.
  bool is_reference = false;  // GE's RefData: an update in place changes the caller's tensor.
};

struct Output {
  std::string name;   // What the user calls it.
  std::string value;  // What it is.
};

struct Constant {
  std::string name;
  Tensor value;
};

// A subgraph may also use the values of the graphs around it.
struct Graph {
  std::string name;
  std::vector<Input> inputs;
  std::vector<Constant> constants;
  std::vector<Node> nodes;  // In any order.
  std::vector<Output> outputs;
};

// The node's arguments, and what its subgraphs capture.
Strings used_values(const Node& node);

// The names that `graph` and its subgraphs use but do not define, each once.
Strings captured_values(const Graph& graph);

// Positions in `graph.nodes`, producers first. Fails on a cycle, a value defined twice, or a value
// that nothing defines and that is not among `outer_values`. Control edges count too. The nodes
// that are marked in `late` wait until no other is ready.
std::vector<size_t> sorted_nodes(const Graph& graph, const Strings& outer_values = {},
                                 const std::vector<bool>& late = {});

}  // namespace foothill::graph

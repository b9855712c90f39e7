#include "import/onnx/model.h"

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>
#include <utility>

#include "graph/onnx_types.h"
#include "graph/registry.h"
#include "import/onnx/outline.h"
#include "import/onnx/tensor.h"
#include "import/onnx/value_info.h"
#include "import/wire.h"
#include "support/error.h"

namespace foothill::onnx {
namespace {

using graph::Attribute;
using graph::Graph;
using graph::Node;

constexpr int kMaxNesting = 64;
// Functions that call others twice can expand a small file without end.
constexpr int64_t kMaxInlinedNodes = 1'000'000;

enum AttributeField : uint8_t {
  kAttributeName = 1,
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kTensor = 5,
  kGraph = 6,
  kFloatList = 7,
  kIntList = 8,
  kStringList = 9,
  kTensorList = 10,
  kGraphList = 11,
  kType = 14,
  kTypeList = 15,
  kAttributeKind = 20,
  kReference = 21,
  kSparseTensor = 22,
  kSparseTensorList = 23,
};

// The field that holds the attribute's value. It may be absent, for a zero or an empty list.
uint32_t value_field_of(std::string_view attribute) {
  // By AttributeProto.AttributeType.
  static constexpr auto kFields = std::to_array<uint32_t>(
      {0, kFloat, kInt, kString, kTensor, kGraph, kFloatList, kIntList, kStringList, kTensorList,
       kGraphList, kSparseTensor, kSparseTensorList, kType, kTypeList});
  uint32_t present = 0;
  for (Fields field(attribute); field.next();) {
    if (field.number() == kAttributeKind) {
      if (field.integer() > 0 && field.integer() < std::ssize(kFields)) {
        return kFields[field.integer()];
      }
    } else if (std::ranges::find(kFields, field.number()) != kFields.end()) {
      present = field.number();  // The first IR version did not state the type.
    }
  }
  return present;
}

template <typename T>
T last_or_zero(const std::vector<T>& values) {
  return values.empty() ? T() : values.back();
}

// Where nodes are being read: in the model's own graphs, or in one call of a function.
struct Frame {
  Opsets opsets;
  std::string node_prefix;
  std::string value_prefix;  // Keeps the values of different calls apart.
  std::unordered_map<std::string_view, std::string> arguments;
  graph::Attributes attributes;

  bool is_call() const { return !value_prefix.empty(); }

  std::string value_name(std::string_view name) const {
    if (name.empty()) return {};
    const auto argument = arguments.find(name);
    return argument != arguments.end() ? argument->second : value_prefix + std::string(name);
  }
};

class Reader {
 public:
  Reader(Source& source, const std::filesystem::path& path)
      : source_(source), outline_(read_outline(source.bytes())), external_data_(path) {}

  Graph read();

 private:
  Graph read_main_graph() { return read_graph(outline_.graph, {.opsets = outline_.opsets}, 0); }
  Graph read_graph(std::string_view message, const Frame& frame, int depth);
  void add_node(std::string_view message, const Frame& frame, int depth, Graph& graph);
  void inline_call(Node call, const Function& function, int depth, Graph& graph);
  void add_attribute(std::string_view message, const Frame& frame, int depth,
                     graph::Attributes& attributes);
  Attribute read_attribute_value(std::string_view message, const Frame& frame, int depth);
  const graph::Constant& tensor(std::string_view message, bool is_sparse);

  Source& source_;
  Outline outline_;
  ExternalData external_data_;
  // By place in the file, so that the calls of a function share its constants.
  std::unordered_map<const char*, graph::Constant> tensors_;
  int64_t calls_ = 0;
  int64_t inlined_nodes_ = 0;
  bool operators_only_ = false;  // Skips tensors and types.
};

// A type that is not supported usually comes with operators that are not, and the user should hear
// of them all at once.
Graph Reader::read() {
  try {
    return read_main_graph();
  } catch (const Error& first) {
    if (first.kind() != ErrorKind::kUnsupported || inlined_nodes_ > kMaxInlinedNodes) throw;
    operators_only_ = true;
    inlined_nodes_ = 0;
    const Graph operators = read_main_graph();
    try {
      graph::check_ops_are_known(operators);
    } catch (const Error& unknown) {
      const std::string_view message = first.what();
      fail_unsupported(
          format("{}\n  also, {}", unknown.problem().cause, message.substr(0, message.find('\n'))),
          unknown.problem().fix);
    }
    throw;
  }
}

void check_nesting(int depth) {
  if (depth > kMaxNesting) {
    fail(format("subgraphs and functions nest more than {} deep", kMaxNesting),
         "flatten the model, and check that no function calls itself");
  }
}

const graph::Constant& Reader::tensor(std::string_view message, bool is_sparse) {
  const auto [entry, is_new] = tensors_.try_emplace(message.data());
  if (is_new)
    entry->second =
        (is_sparse ? read_sparse_tensor : read_tensor)(message, source_, external_data_);
  return entry->second;
}

Graph Reader::read_graph(std::string_view message, const Frame& frame, int depth) {
  enum : uint8_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kInput = 11,
    kOutput = 12,
    kSparseInitializer = 15,
  };
  check_nesting(depth);
  Graph graph;
  std::unordered_map<std::string, Tensor> initializers;
  for (Fields field(message); field.next();) {
    if (field.number() == kNode) {
      add_node(field.bytes(), frame, depth, graph);
    } else if (operators_only_) {
      continue;
    } else if (field.number() == kName) {
      graph.name = field.text();
    } else if (field.number() == kInitializer || field.number() == kSparseInitializer) {
      const auto& [name, value] = tensor(field.bytes(), field.number() == kSparseInitializer);
      graph.constants.push_back({frame.value_name(name), value});
      initializers[graph.constants.back().name] = value;
    } else if (field.number() == kOutput) {
      const std::string_view name = read_value_name(field.bytes());
      graph.outputs.push_back({std::string(name), frame.value_name(name)});
    }
  }
  if (operators_only_) return graph;
  for (const std::string_view input : read_views(message, kInput)) {
    std::string name = frame.value_name(read_value_name(input));
    auto initializer = initializers.extract(name);
    // Before IR version 4 every initializer had to be listed as an input.
    if (initializer && outline_.ir_version < 4) {
      initializers.insert(std::move(initializer));
      continue;
    }
    graph.inputs.push_back({std::move(name), read_input_spec(input, depth == 0),
                            initializer ? initializer.mapped() : Tensor()});
  }
  std::erase_if(graph.constants, [&](const graph::Constant& constant) {
    return !initializers.contains(constant.name);
  });
  return graph;
}

void Reader::add_node(std::string_view message, const Frame& frame, int depth, Graph& graph) {
  enum : uint8_t {
    kInput = 1,
    kOutput = 2,
    kName = 3,
    kOpType = 4,
    kAttribute = 5,
    kDomain = 7,
    kOverload = 8,
  };
  if (frame.is_call() && ++inlined_nodes_ > kMaxInlinedNodes) {
    fail_unsupported(format("the model's functions expand to over {} nodes", kMaxInlinedNodes),
                     "use a Loop for what repeats, or split the model");
  }
  Node node{.domain = std::string(graph::kOnnxDomain)};
  std::string_view first_output;
  std::string overload;
  Views attributes;
  for (Fields field(message); field.next();) {
    if (field.number() == kInput) node.inputs.push_back({.value = frame.value_name(field.bytes())});
    if (field.number() == kOutput) {
      node.outputs.push_back(frame.value_name(field.bytes()));
      if (first_output.empty()) first_output = field.bytes();
    }
    if (field.number() == kName) node.name = field.text();
    if (field.number() == kOpType) node.type = field.text();
    if (field.number() == kAttribute) attributes.push_back(field.bytes());
    if (field.number() == kDomain) node.domain = graph_domain(field.bytes());
    if (field.number() == kOverload) overload = field.text();
  }
  node.name = frame.node_prefix + (node.name.empty() ? std::string(first_output) : node.name);

  const auto function = outline_.functions.find({node.domain, node.type, overload});
  try {
    for (const std::string_view attribute : attributes) {
      add_attribute(attribute, frame, depth, node.attributes);
    }
    if (const auto opset = frame.opsets.find(node.domain); opset != frame.opsets.end()) {
      node.version = opset->second;
    } else if (node.domain == graph::kOnnxDomain && function == outline_.functions.end()) {
      fail("the model does not say which ONNX opset it uses", "add one to its opset_import");
    }
  } catch (Error& error) {
    error.add_place(describe(node));
    throw;
  }
  if (function != outline_.functions.end()) {
    inline_call(std::move(node), function->second, depth + 1, graph);
  } else {
    graph.nodes.push_back(std::move(node));
  }
}

void Reader::inline_call(Node call, const Function& function, int depth, Graph& graph) {
  check_nesting(depth);
  if (call.inputs.size() > function.inputs.size() ||
      call.outputs.size() > function.outputs.size()) {
    throw Error(ErrorKind::kInvalid,
                {format("it has {} inputs and {} outputs, but the function has {} and {}",
                        call.inputs.size(), call.outputs.size(), function.inputs.size(),
                        function.outputs.size()),
                 "remove the extra ones"},
                describe(call));
  }
  Frame frame{.opsets = function.opsets,
              .node_prefix = call.name + "/",
              .value_prefix = format("{}#{}/", call.type, calls_++),
              .attributes = std::move(call.attributes)};
  frame.opsets.insert(outline_.opsets.begin(), outline_.opsets.end());
  call.inputs.resize(function.inputs.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    frame.arguments[function.inputs[i]] = call.inputs[i].value;
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i].empty()) continue;
    const auto [bound, is_new] = frame.arguments.emplace(function.outputs[i], call.outputs[i]);
    // The function returns one of its inputs, or one value twice.
    if (!is_new) {
      graph.nodes.push_back({.name = frame.node_prefix + std::string(function.outputs[i]),
                             .domain = std::string(graph::kOnnxDomain),
                             .type = "Identity",
                             .version = graph::kNewestOnnxOpset,
                             .inputs = {{.value = bound->second}},
                             .outputs = {call.outputs[i]}});
    }
  }
  graph::Attributes defaults;
  for (const std::string_view attribute : function.default_attributes) {
    add_attribute(attribute, frame, depth, defaults);
  }
  frame.attributes.merge(defaults);
  for (const std::string_view node : function.nodes) add_node(node, frame, depth, graph);
}

void Reader::add_attribute(std::string_view message, const Frame& frame, int depth,
                           graph::Attributes& attributes) {
  const std::string name(find_field(message, kAttributeName).value_or(""));
  const std::string_view reference = find_field(message, kReference).value_or("");
  try {
    if (reference.empty()) {
      attributes[name] = read_attribute_value(message, frame, depth);
    } else if (!frame.is_call()) {
      fail_damaged("it refers to a function's attribute from outside any function");
    } else if (const auto given = frame.attributes.find(reference);
               given != frame.attributes.end()) {
      attributes[name] = given->second;
    }
  } catch (Error& error) {
    error.add_place(format("attribute {}", quote(name)));
    throw;
  }
}

Attribute Reader::read_attribute_value(std::string_view message, const Frame& frame, int depth) {
  const uint32_t number = value_field_of(message);
  if (operators_only_ && number != kGraph) return int64_t{0};
  const auto the_message = [&] {
    const auto found = find_field(message, number);
    if (!found) fail_damaged("it has no value");
    return *found;
  };
  switch (number) {
    case kFloat:
      return last_or_zero(read_floats(message, number));
    case kInt:
      return last_or_zero(read_ints(message, number));
    case kString:
      return std::string(last_or_zero(read_views(message, number)));
    case kTensor:
    case kSparseTensor:
      return tensor(the_message(), number == kSparseTensor).value;
    case kGraph:
      return std::make_shared<const Graph>(read_graph(the_message(), frame, depth + 1));
    case kFloatList:
      return read_floats(message, number);
    case kIntList:
      return read_ints(message, number);
    case kStringList: {
      const Views views = read_views(message, number);
      return graph::Strings(views.begin(), views.end());
    }
    case kTensorList:
    case kSparseTensorList: {
      Tensors tensors;
      for (const std::string_view view : read_views(message, number)) {
        tensors.push_back(tensor(view, number == kSparseTensorList).value);
      }
      return tensors;
    }
    case kType:
      return std::string(the_message());
    case kGraphList:
    case kTypeList:
      fail_unsupported("attributes that hold lists of types or graphs are not supported",
                       "export the model without this operator");
    default:
      fail_damaged("it has no type");
  }
}

}  // namespace

Graph read_model(Source& source, const std::filesystem::path& path) {
  return Reader(source, path).read();
}

}  // namespace foothill::onnx

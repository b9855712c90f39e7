#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "graph/model_file.h"
#include "graph/model_file_generated.h"
#include "graph/model_file_layout.h"
#include "support/error.h"
#include "support/pages.h"

namespace foothill::graph {
namespace {

using flatbuffers::Offset;
using Piece = std::span<const std::byte>;
using Pieces = std::vector<Piece>;

// A large weight starts a page of the file, and so of memory, as it does when it is read from ONNX.
// The cache then finds the same pages, whichever file a weight came from.
constexpr size_t kPageBytes = 4096;

Piece padding_after(size_t size, size_t alignment) {
  static constexpr std::array<std::byte, kPageBytes> kZeros = {};
  return Piece(kZeros).first((alignment - size % alignment) % alignment);
}

// Refers to the tensors' own memory. Equal contents, such as tied weights, are stored once.
class WeightsSection {
 public:
  size_t add(Piece bytes) {
    if (bytes.empty()) return 0;
    const layout::Checksum hash = layout::checksum(bytes);
    for (auto [entry, end] = stored_.equal_range(hash); entry != end; ++entry) {
      const auto& [other, offset] = entry->second;
      if (other.size() == bytes.size() &&
          std::memcmp(other.data(), bytes.data(), bytes.size()) == 0) {
        return offset;
      }
    }
    const size_t alignment = bytes.size() < kLargeWeightBytes ? layout::kAlignment : kPageBytes;
    alignment_ = std::max(alignment_, alignment);
    const Piece padding = padding_after(size_, alignment);
    pieces_.push_back(padding);
    pieces_.push_back(bytes);
    const size_t offset = size_ + padding.size();
    size_ = offset + bytes.size();
    stored_.emplace(hash, std::pair(bytes, offset));
    return offset;
  }

  const Pieces& pieces() const { return pieces_; }
  size_t alignment() const { return alignment_; }

 private:
  Pieces pieces_;
  size_t alignment_ = layout::kAlignment;
  size_t size_ = 0;
  std::unordered_multimap<layout::Checksum, std::pair<Piece, size_t>> stored_;
};

// Each `write` builds its parts in separate statements: the order in which arguments are evaluated
// would otherwise let the compiler decide the bytes.
class Writer {
 public:
  explicit Writer(const ModelFile& model) {
    // Leaving out a field that equals its default would turn -0.0 into 0.0.
    builder_.ForceDefaults(true);
    const auto graph = write(model.graph);
    const auto options = write_each(model.options);
    builder_.Finish(schema::CreateModel(builder_, graph, options));

    const Piece graph_section =
        std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    const Piece padding =
        padding_after(sizeof(header_) + graph_section.size(), weights_.alignment());
    pieces_ = {std::as_bytes(std::span(&header_, 1)), graph_section, padding};
    // Readers skip only to the next multiple of 64, so any more padding counts as graph.
    const size_t graph_size =
        graph_section.size() + (padding.size() / layout::kAlignment * layout::kAlignment);
    pieces_.insert(pieces_.end(), weights_.pieces().begin(), weights_.pieces().end());
    header_ = {layout::kMagic, version_, sizeof(checksum_), graph_size};
    for (const Piece piece : pieces_) header_.file_size += piece.size();
    checksum_ = layout::checksum(pieces_);
    pieces_.push_back(std::as_bytes(std::span(&checksum_, 1)));
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // The file, in order. They last as long as this writer and the model.
  const Pieces& pieces() const { return pieces_; }
  size_t size() const { return header_.file_size; }

 private:
  template <typename T>
  using List = Offset<flatbuffers::Vector<T>>;
  using StoredValue = std::pair<schema::Value, Offset<void>>;

  void need_version(uint64_t version) { version_ = std::max(version_, version); }

  // FlatBuffers has 32-bit offsets, and only asserts that they suffice.
  void make_room(size_t bytes) const {
    constexpr size_t kRoomForTables = size_t{1} << 20;
    if (builder_.GetSize() + bytes + kRoomForTables > FLATBUFFERS_MAX_BUFFER_SIZE) {
      fail_unsupported("the graph takes more than 2 GiB without its weights",
                       "keep bulk data in tensors, not in lists or strings");
    }
  }

  template <typename T>
  List<T> write_vector(const std::vector<T>& items) {
    make_room(items.size() * sizeof(T));
    return builder_.CreateVector(items);
  }

  Offset<flatbuffers::String> write(std::string_view text) {
    make_room(text.size());
    return builder_.CreateString(text.data(), text.size());
  }

  Offset<flatbuffers::String> write(DType dtype) { return write(to_string(dtype)); }

  Offset<schema::IntList> write(const Ints& values) {
    return schema::CreateIntList(builder_, write_vector(values));
  }

  Offset<schema::Tensor> write(const Tensor& tensor) {
    make_room(0);
    if (!tensor.present()) return schema::CreateTensor(builder_);
    const auto dtype = write(tensor.dtype());
    const auto shape = write_vector(tensor.shape());
    return schema::CreateTensor(builder_, dtype, shape,
                                weights_.add({tensor.data(), tensor.byte_size()}));
  }

  Offset<schema::Dim> write(const DimSpec& dim) {
    return schema::CreateDim(builder_, dim.size, write(dim.name), dim.min, dim.max);
  }

  Offset<schema::Output> write(const Output& output) {
    const auto name = write(output.name);
    return schema::CreateOutput(builder_, name, write(output.value));
  }

  Offset<schema::Constant> write(const Constant& constant) {
    const auto name = write(constant.name);
    return schema::CreateConstant(builder_, name, write(constant.value));
  }

  Offset<schema::Argument> write(const Argument& argument) {
    const auto port = write(argument.port);
    return schema::CreateArgument(builder_, port, write(argument.value));
  }

  Offset<schema::Option> write(const std::pair<const std::string, std::string>& option) {
    const auto name = write(option.first);
    return schema::CreateOption(builder_, name, write(option.second));
  }

  Offset<schema::Attribute> write(const Attributes::value_type& attribute) {
    const auto name = write(attribute.first);
    const auto [type, value] = std::visit(
        [this](const auto& alternative) { return tagged(this->write_value(alternative)); },
        attribute.second);
    return schema::CreateAttribute(builder_, name, type, value);
  }

  Offset<schema::Input> write(const Input& input) {
    const auto name = write(input.name);
    const auto dtype = write(input.spec.dtype);
    List<Offset<schema::Dim>> dims;
    if (input.spec.dims) dims = write_each(*input.spec.dims);
    const auto default_value = write(input.default_value);
    if (input.is_reference) need_version(2);
    return schema::CreateInput(builder_, name, dtype, dims, default_value, input.is_reference);
  }

  Offset<schema::TensorSpec> write(const TensorSpec& spec) {
    need_version(2);
    const auto dtype = write(spec.dtype);
    List<Offset<schema::Dim>> dims;
    if (spec.dims) dims = write_each(*spec.dims);
    return schema::CreateTensorSpec(builder_, dtype, dims);
  }

  List<Offset<schema::PortFormat>> write_formats(const Formats& formats) {
    if (formats.empty()) return {};
    need_version(2);
    std::vector<Offset<schema::PortFormat>> entries;
    for (const auto& [port, layout] : formats) {
      const auto name = write(port);
      entries.push_back(schema::CreatePortFormat(builder_, name, write(layout)));
    }
    return write_vector(entries);
  }

  List<Offset<flatbuffers::String>> write_control_inputs(const Strings& names) {
    if (names.empty()) return {};
    need_version(2);
    return write_each(names);
  }

  Offset<schema::Node> write(const Node& node) {
    const auto name = write(node.name);
    const auto domain = write(node.domain);
    const auto type = write(node.type);
    const auto inputs = write_each(node.inputs);
    const auto outputs = write_each(node.outputs);
    const auto attributes = write_each(node.attributes);
    const auto body = write(node.body);
    const auto input_formats = write_formats(node.input_formats);
    const auto output_formats = write_formats(node.output_formats);
    const auto control_inputs = write_control_inputs(node.control_inputs);
    const auto declared = node.declared ? write(*node.declared) : Offset<schema::TensorSpec>();
    return schema::CreateNode(builder_, name, domain, type, node.version, inputs, outputs,
                              attributes, body, input_formats, output_formats, control_inputs,
                              declared);
  }

  Offset<schema::Graph> write(const GraphPtr& graph) {
    if (!graph) return {};
    if (++nesting_ > layout::kMaxNesting) {
      fail_unsupported(format("subgraphs are nested more than {} deep", layout::kMaxNesting),
                       "flatten some of them");
    }
    const auto stored = write(*graph);
    --nesting_;
    return stored;
  }

  Offset<schema::Graph> write(const Graph& graph) {
    const auto name = write(graph.name);
    const auto inputs = write_each(graph.inputs);
    const auto constants = write_each(graph.constants);
    const auto nodes = write_each(graph.nodes);
    return schema::CreateGraph(builder_, name, inputs, constants, nodes, write_each(graph.outputs));
  }

  template <typename Items>
  auto write_each(const Items& items) -> List<decltype(write(*items.begin()))> {
    std::vector<decltype(write(*items.begin()))> stored;
    stored.reserve(items.size());
    for (const auto& item : items) stored.push_back(write(item));
    return write_vector(stored);
  }

  template <typename Table>
  static StoredValue tagged(Offset<Table> table) {
    // A copy, because the generated constant has no definition for a reference to bind to.
    const schema::Value kind = schema::ValueTraits<Table>::enum_value;
    return {kind, table.Union()};
  }

  Offset<schema::IntValue> write_value(int64_t value) {
    return schema::CreateIntValue(builder_, value);
  }
  Offset<schema::FloatValue> write_value(double value) {
    return schema::CreateFloatValue(builder_, value);
  }
  Offset<schema::BoolValue> write_value(bool value) {
    return schema::CreateBoolValue(builder_, value);
  }
  Offset<schema::StringValue> write_value(const std::string& value) {
    return schema::CreateStringValue(builder_, write(value));
  }
  Offset<schema::TypeValue> write_value(DType value) {
    return schema::CreateTypeValue(builder_, write(value));
  }
  Offset<schema::Tensor> write_value(const Tensor& value) { return write(value); }
  Offset<schema::GraphValue> write_value(const GraphPtr& value) {
    return schema::CreateGraphValue(builder_, write(value));
  }
  Offset<schema::IntList> write_value(const Ints& values) { return write(values); }
  Offset<schema::FloatList> write_value(const Floats& values) {
    return schema::CreateFloatList(builder_, write_vector(values));
  }
  Offset<schema::StringList> write_value(const Strings& values) {
    return schema::CreateStringList(builder_, write_each(values));
  }
  Offset<schema::BoolList> write_value(const std::vector<bool>& values) {
    return schema::CreateBoolList(builder_,
                                  write_vector(std::vector<uint8_t>(values.begin(), values.end())));
  }
  Offset<schema::TypeList> write_value(const std::vector<DType>& values) {
    return schema::CreateTypeList(builder_, write_each(values));
  }
  Offset<schema::TensorList> write_value(const Tensors& values) {
    return schema::CreateTensorList(builder_, write_each(values));
  }
  Offset<schema::IntListList> write_value(const std::vector<Ints>& values) {
    return schema::CreateIntListList(builder_, write_each(values));
  }

  flatbuffers::FlatBufferBuilder builder_;
  WeightsSection weights_;
  int nesting_ = 0;
  uint64_t version_ = 1;
  layout::Header header_ = {};
  layout::Checksum checksum_ = 0;
  Pieces pieces_;
};

}  // namespace

Buffer write_model(const ModelFile& model) {
  const Writer writer(model);
  Buffer buffer{allocate_bytes(writer.size()), writer.size()};
  std::byte* end = buffer.data.get();
  for (const Piece piece : writer.pieces()) end = std::ranges::copy(piece, end).out;
  return buffer;
}

void write_model(const ModelFile& model, const std::string& path) {
  write_file_atomically(path, Writer(model).pieces());
}

}  // namespace foothill::graph

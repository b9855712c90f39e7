#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/model_file.h"
#include "graph/model_file_generated.h"
#include "graph/model_file_layout.h"
#include "support/error.h"

namespace foothill::graph {
namespace {

using flatbuffers::Offset;
using flatbuffers::Vector;

constexpr std::string_view kHuaweiMagic = "IMOD";

bool starts_with(std::span<const std::byte> bytes, std::span<const char> prefix) {
  return bytes.size() >= prefix.size() &&
         std::memcmp(bytes.data(), prefix.data(), prefix.size()) == 0;
}

[[noreturn]] void fail_damaged(std::string_view how) {
  fail(format("the model file is damaged: {}", how),
       "copy it again in binary mode, or build it again from its source");
}

template <typename T>
T load(std::span<const std::byte> bytes) {
  T value = {};
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

// The header of a whole, undamaged file of a known version.
layout::Header checked_header(std::span<const std::byte> bytes) {
  if (starts_with(bytes, kHuaweiMagic)) {
    fail_unsupported(
        "the model file was made by Huawei's tools, and holds code for an Ascend processor",
        "convert the source model again with Foothill's atc, or load its ONNX file directly");
  }
  if (!starts_with(bytes, layout::kMagic)) {
    fail(bytes.empty() ? "the model file is empty" : "this does not begin like a model file",
         "give an .om file that Foothill wrote");
  }
  constexpr size_t kOverhead = sizeof(layout::Header) + sizeof(layout::Checksum);
  if (bytes.size() < kOverhead) fail_damaged(format("it ends after {} bytes", bytes.size()));
  const auto header = load<layout::Header>(bytes);
  if (header.file_size != bytes.size()) {
    fail_damaged(format("it has {} bytes, but should have {}", bytes.size(), header.file_size));
  }
  if (load<layout::Checksum>(bytes.last(sizeof(layout::Checksum))) !=
      layout::checksum(bytes.first(bytes.size() - sizeof(layout::Checksum)))) {
    fail_damaged("its checksum does not match");
  }
  if (header.version > layout::kVersion) {
    fail_unsupported(format("the model file has format version {}, but this release reads only up "
                            "to version {}",
                            header.version, layout::kVersion),
                     "upgrade Foothill, or build the model again with this release");
  }
  if (header.version == 0 || header.graph_size >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      layout::aligned(sizeof(header) + header.graph_size) + sizeof(layout::Checksum) >
          bytes.size()) {
    fail_damaged("its header is impossible");
  }
  return header;
}

// A checksum is no signature, so this trusts nothing that it reads.
class Reader {
 public:
  Reader(const Buffer& contents, const layout::Header& header)
      : contents_(contents),
        graph_section_(contents.bytes().subspan(sizeof(header), header.graph_size)),
        weights_(contents.bytes()
                     .first(contents.size - sizeof(layout::Checksum))
                     .subspan(layout::aligned(sizeof(header) + header.graph_size))),
        unread_(header.graph_size) {}

  ModelFile read_model() {
    const auto* start = reinterpret_cast<const uint8_t*>(graph_section_.data());
    // A subgraph is four tables below its parent. A table takes at least an offset's room.
    constexpr unsigned kMaxDepth = 4 * (layout::kMaxNesting + 2);
    const auto max_tables =
        static_cast<unsigned>(graph_section_.size() / sizeof(flatbuffers::uoffset_t));
    flatbuffers::Verifier verifier(start, graph_section_.size(), kMaxDepth, max_tables);
    if (!schema::VerifyModelBuffer(verifier)) fail_damaged("its graph is malformed");

    const schema::Model& model = *schema::GetModel(start);
    ModelFile result{read(*model.graph()), {}};
    for (const schema::Option* option : *model.options()) {
      result.options.emplace(read(*option->name()), read(*option->value()));
    }
    return result;
  }

 private:
  // The writer stores each string and list once for each use. One that many tables shared could
  // make a small file take any amount of memory.
  void count_read(size_t bytes) {
    if (bytes > unread_) fail_damaged("parts of its graph overlap");
    unread_ -= bytes;
  }

  template <typename T>
  std::vector<T> read_numbers(const Vector<T>& stored) {
    count_read(stored.size() * sizeof(T));
    std::vector<T> values(stored.size());
    // The verifier does not check the alignment of a vector's elements.
    if (!values.empty()) std::memcpy(values.data(), stored.Data(), values.size() * sizeof(T));
    return values;
  }

  std::string read(const flatbuffers::String& text) {
    count_read(text.size());
    return text.str();
  }

  static DType read_dtype(const flatbuffers::String& name) {
    const std::optional<DType> dtype = parse_dtype(name.string_view());
    if (!dtype) {
      constexpr size_t kLongestShown = 40;
      fail_unsupported(format("the model file uses the unknown element type {}",
                              quote(name.string_view().substr(0, kLongestShown))),
                       "upgrade Foothill to the release that wrote it");
    }
    return *dtype;
  }

  Ints read(const schema::IntList& list) { return read_numbers(*list.values()); }

  Tensor read(const schema::Tensor& stored) {
    if (stored.dtype() == nullptr) return {};
    if (stored.shape() == nullptr) fail_damaged("a tensor has no shape");
    const DType dtype = read_dtype(*stored.dtype());
    Ints shape = read_numbers(*stored.shape());
    const size_t size = element_count(shape) * size_of(dtype);
    const size_t offset = stored.offset();
    if (offset % layout::kAlignment != 0 || offset > weights_.size() ||
        size > weights_.size() - offset) {
      fail_damaged("a tensor is out of place");
    }
    std::byte* const file = contents_.data.get();
    return {dtype, std::move(shape),
            Bytes(contents_.data, file + (weights_.data() - file) + offset)};
  }

  DimSpec read(const schema::Dim& dim) {
    return {dim.size(), read(*dim.name()), dim.min(), dim.max()};
  }
  Output read(const schema::Output& output) {
    return {read(*output.name()), read(*output.value())};
  }
  Constant read(const schema::Constant& constant) {
    return {read(*constant.name()), read(*constant.value())};
  }
  Argument read(const schema::Argument& argument) {
    return {read(*argument.port()), read(*argument.value())};
  }

  template <typename Table>
  TensorSpec read_spec(const Table& stored) {
    TensorSpec spec{read_dtype(*stored.dtype()), std::nullopt};
    if (stored.dims() != nullptr) spec.dims = read_each(*stored.dims());
    return spec;
  }

  Input read(const schema::Input& input) {
    return {read(*input.name()), read_spec(input), read(*input.default_value()),
            input.is_reference()};
  }

  std::pair<std::string, std::string> read(const schema::PortFormat& entry) {
    return {read(*entry.port()), read(*entry.format())};
  }

  Formats read_formats(const Vector<Offset<schema::PortFormat>>* stored) {
    if (stored == nullptr) return {};
    const auto entries = read_each(*stored);
    return {entries.begin(), entries.end()};
  }

  Attribute read_value(const schema::Attribute& stored) {
    switch (stored.value_type()) {
      case schema::Value::IntValue:
        return stored.value_as_IntValue()->value();
      case schema::Value::FloatValue:
        return stored.value_as_FloatValue()->value();
      case schema::Value::BoolValue:
        return stored.value_as_BoolValue()->value();
      case schema::Value::StringValue:
        return read(*stored.value_as_StringValue()->value());
      case schema::Value::TypeValue:
        return read_dtype(*stored.value_as_TypeValue()->value());
      case schema::Value::Tensor:
        return read(*stored.value_as_Tensor());
      case schema::Value::GraphValue:
        return read_subgraph(stored.value_as_GraphValue()->value());
      case schema::Value::IntList:
        return read(*stored.value_as_IntList());
      case schema::Value::FloatList:
        return read_numbers(*stored.value_as_FloatList()->values());
      case schema::Value::StringList:
        return read_each(*stored.value_as_StringList()->values());
      case schema::Value::BoolList: {
        const std::vector<uint8_t> flags = read_numbers(*stored.value_as_BoolList()->values());
        return std::vector<bool>(flags.begin(), flags.end());
      }
      case schema::Value::TypeList: {
        const auto& names = *stored.value_as_TypeList()->values();
        count_read(names.size() * sizeof(flatbuffers::uoffset_t));
        std::vector<DType> dtypes;
        for (const flatbuffers::String* name : names) dtypes.push_back(read_dtype(*name));
        return dtypes;
      }
      case schema::Value::TensorList:
        return read_each(*stored.value_as_TensorList()->values());
      case schema::Value::IntListList:
        return read_each(*stored.value_as_IntListList()->values());
      case schema::Value::NONE:
        break;
    }
    fail_damaged("an attribute has no known type");
  }

  Node read(const schema::Node& stored) {
    Node node{.name = read(*stored.name()),
              .domain = read(*stored.domain()),
              .type = read(*stored.type()),
              .version = stored.version(),
              .inputs = read_each(*stored.inputs()),
              .outputs = read_each(*stored.outputs()),
              .body = read_subgraph(stored.body()),
              .input_formats = read_formats(stored.input_formats()),
              .output_formats = read_formats(stored.output_formats())};
    if (const auto* names = stored.control_inputs()) node.control_inputs = read_each(*names);
    if (const auto* spec = stored.declared()) node.declared = read_spec(*spec);
    for (const schema::Attribute* attribute : *stored.attributes()) {
      node.attributes.emplace(read(*attribute->name()), read_value(*attribute));
    }
    return node;
  }

  GraphPtr read_subgraph(const schema::Graph* stored) {
    return stored == nullptr ? nullptr : std::make_shared<const Graph>(read(*stored));
  }

  Graph read(const schema::Graph& stored) {
    return {read(*stored.name()), read_each(*stored.inputs()), read_each(*stored.constants()),
            read_each(*stored.nodes()), read_each(*stored.outputs())};
  }

  template <typename Table>
  auto read_each(const Vector<Offset<Table>>& stored)
      -> std::vector<decltype(read(*stored.Get(0)))> {
    count_read(stored.size() * sizeof(flatbuffers::uoffset_t));
    std::vector<decltype(read(*stored.Get(0)))> items;
    items.reserve(stored.size());
    for (const Table* item : stored) items.push_back(read(*item));
    return items;
  }

  const Buffer& contents_;
  std::span<const std::byte> graph_section_;
  std::span<const std::byte> weights_;
  size_t unread_;
};

}  // namespace

ModelFile read_model(const Buffer& contents) {
  expect(reinterpret_cast<uintptr_t>(contents.data.get()) % layout::kAlignment == 0,
         "a buffer is aligned");
  return Reader(contents, checked_header(contents.bytes())).read_model();
}

ModelFile read_model(std::span<const std::byte> bytes) {
  return read_model(Buffer::copy_of(bytes));
}

ModelFile read_model(const std::string& path) {
  const Buffer contents = read_file(path);
  try {
    return read_model(contents);
  } catch (Error& error) {
    error.add_place(quote(path));
    throw;
  }
}

bool is_model_file(std::span<const std::byte> bytes) {
  return starts_with(bytes, layout::kMagic) || starts_with(bytes, kHuaweiMagic);
}

}  // namespace foothill::graph

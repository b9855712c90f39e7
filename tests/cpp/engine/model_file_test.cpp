#include "graph/model_file.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "compiler/model.h"
#include "graph/model_file_layout.h"
#include "scratch_folder.h"

namespace foothill::graph {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using File = std::vector<std::byte>;

// Written by release 0.1.0, from `everything_in_version_1`. Never replace it, and never change
// what that function returns: add another file.
constexpr const char* kVersion1Path = FOOTHILL_TEST_DATA "/version1.om";
// The same for `additions_in_version_2`.
constexpr const char* kVersion2Path = FOOTHILL_TEST_DATA "/version2.om";

Tensor floats(Ints shape, const std::vector<float>& values) {
  return Tensor::copy_of(DType::kF32, std::move(shape), values.data());
}

GraphPtr doubling_graph() {
  return std::make_shared<const Graph>(
      Graph{.name = "double",
            .inputs = {{"in", TensorSpec::from_sizes(DType::kF32, {-1, 2})}},
            .nodes = {{.name = "twice",
                       .type = "Add",
                       .inputs = {{"", "in"}, {"", "in"}},
                       .outputs = {"out"}}},
            .outputs = {{"out", "out"}}});
}

Attributes every_kind_of_attribute() {
  using enum DType;
  const std::vector<DType> dtypes = {kBool, kI8,  kI16, kI32,  kI64, kU8, kU16,
                                     kU32,  kU64, kF16, kBF16, kF32, kF64};
  Tensors tensors = {Tensor(), Tensor(kF32, {0, 3})};
  for (const DType dtype : dtypes) tensors.push_back(Tensor::full(dtype, {1, 3}, 5));
  return {{"int", std::numeric_limits<int64_t>::min()},
          {"float", -0.0},
          {"bool", true},
          {"string", std::string("a\0\xff\n", 4)},
          {"type", kBF16},
          {"tensor", Tensor::full(kI16, {}, -7)},
          {"no tensor", Tensor()},
          {"graph", doubling_graph()},
          {"no graph", GraphPtr()},
          {"ints", Ints{1, -2}},
          {"no ints", Ints{}},
          {"floats", Floats{0.1, std::numeric_limits<double>::infinity()}},
          {"strings", Strings{"", "é"}},
          {"bools", std::vector<bool>{true, false, true}},
          {"types", dtypes},
          {"tensors", tensors},
          {"lists", std::vector<Ints>{{1}, {}, {2, 3}}}};
}

// y = 2 * relu(x @ weights + bias), and the rank of another input.
ModelFile everything_in_version_1() {
  const DimSpec batch = {.name = "batch", .min = 1, .max = 64};
  Graph graph{.name = "everything"};
  graph.inputs = {
      {"x", {DType::kF32, {{batch, {.size = 2}}}}},
      {"bias", TensorSpec::from_sizes(DType::kF32, {2}), floats({2}, {0.5F, -20})},
      {"any", {DType::kI8, std::nullopt}},
      {"scalar", TensorSpec::from_sizes(DType::kBool, {}), Tensor::full(DType::kBool, {}, 1)}};
  graph.constants = {{"weights", floats({2, 2}, {1, 2, 3, 4})},
                     {"tied", floats({4}, {1, 2, 3, 4})}};
  graph.nodes = {{.name = "custom",
                  .type = "Double",
                  .inputs = {{"x", "positive"}},
                  .outputs = {"doubled"},
                  .attributes = every_kind_of_attribute(),
                  .body = doubling_graph()},
                 {.name = "dense",
                  .type = "MatMulV2",
                  .inputs = {{"x1", "x"}, {"x2", "weights"}, {"bias", "bias"}, {"offset_w", ""}},
                  .outputs = {"sum"},
                  .attributes = {{"transpose_x2", true}}},
                 {.name = "relu",
                  .domain = "onnx",
                  .type = "Relu",
                  .version = 14,
                  .inputs = {{"", "sum"}},
                  .outputs = {"positive"}},
                 {.name = "largest",
                  .type = "ArgMaxWithValue",
                  .inputs = {{"x", "tied"}},
                  .outputs = {"", "four"},
                  .attributes = {{"dimension", 0}}},
                 {.name = "rank", .type = "Rank", .inputs = {{"x", "any"}}, .outputs = {"rank"}}};
  graph.outputs = {{"y", "doubled"}, {"rank", "rank"}, {"largest", "four"}};
  return {graph, {{"input_format", "ND"}, {"empty", ""}}};
}

// A Variable that starts at {1, 2}, read after x has been added to it.
ModelFile additions_in_version_2() {
  const TensorSpec pair = TensorSpec::from_sizes(DType::kF32, {2});
  Graph graph{.name = "additions", .inputs = {{.name = "x", .spec = pair, .is_reference = true}}};
  graph.nodes = {{.name = "total",
                  .type = "Variable",
                  .outputs = {"total"},
                  .attributes = {{"value", floats({2}, {1, 2})}},
                  .output_formats = {{"y", "NCHW"}},
                  .declared = pair},
                 {.name = "read",
                  .type = "Identity",
                  .inputs = {{"x", "total"}},
                  .outputs = {"y"},
                  .input_formats = {{"x", "HWCN"}},
                  .control_inputs = {"add"}},
                 {.name = "add",
                  .type = "AssignAdd",
                  .inputs = {{"ref", "total"}, {"value", "x"}},
                  .outputs = {"added"}}};
  graph.outputs = {{"y", "y"}};
  return {graph, {}};
}

// Spells out a model without the writer's help, so that two can be compared.
struct Speller {
  template <typename T>
  std::string operator()(const T& value) const {
    return format("{}", value);
  }
  template <typename T>
  std::string operator()(const std::vector<T>& items) const {
    Strings spelt;
    for (const T& item : items) spelt.push_back((*this)(item));
    return format("{}", spelt);
  }
  template <typename... Fields>
  std::string record(const Fields&... fields) const {
    return format("({})\n", join(Strings{(*this)(fields)...}));
  }

  std::string operator()(const std::string& text) const { return quote(text); }
  std::string operator()(const DimSpec& dim) const {
    return record(dim.size, dim.name, dim.min, dim.max);
  }
  std::string operator()(const Output& output) const { return record(output.name, output.value); }
  std::string operator()(const Constant& constant) const {
    return record(constant.name, constant.value);
  }
  std::string operator()(const Argument& argument) const {
    return record(argument.port, argument.value);
  }
  std::string operator()(const GraphPtr& graph) const { return graph ? (*this)(*graph) : "null"; }
  std::string operator()(const Tensor& tensor) const {
    if (!tensor.present()) return "absent";
    const auto* bytes = reinterpret_cast<const uint8_t*>(tensor.data());
    return record(tensor.dtype(), tensor.shape(), Ints(bytes, bytes + tensor.byte_size()));
  }
  std::string operator()(const TensorSpec& spec) const {
    return record(spec.dtype, spec.dims ? (*this)(*spec.dims) : "?");
  }
  std::string operator()(const Formats& formats) const {
    std::string text;
    for (const auto& [port, name] : formats) text += record(port, name);
    return text;
  }
  std::string operator()(const Input& input) const {
    return record(input.name, input.spec, input.default_value, input.is_reference);
  }
  std::string operator()(const Node& node) const {
    std::string text =
        record(node.name, node.domain, node.type, node.version, node.inputs, node.outputs,
               node.body, node.input_formats, node.output_formats, node.control_inputs);
    if (node.declared) text += (*this)(*node.declared);
    for (const auto& [name, value] : node.attributes)
      text += record(name, value.index(), std::visit(*this, value));
    return text;
  }
  std::string operator()(const Graph& graph) const {
    return record(graph.name, graph.inputs, graph.constants, graph.nodes, graph.outputs);
  }
};

void expect_same(const ModelFile& actual, const ModelFile& expected) {
  EXPECT_EQ(Speller()(actual.graph), Speller()(expected.graph));
  EXPECT_EQ(actual.options, expected.options);
}

File bytes_of(const Buffer& buffer) { return {buffer.bytes().begin(), buffer.bytes().end()}; }

// Makes the checksum right again.
void reseal(File& file) {
  const size_t size = file.size() - sizeof(layout::Checksum);
  const layout::Checksum sum = layout::checksum(std::span<const std::byte>(file).first(size));
  std::memcpy(&file[size], &sum, sizeof(sum));
}

ModelFile nested(int depth) {
  Graph graph{.inputs = {{"x", TensorSpec::from_sizes(DType::kF32, {1})}},
              .nodes = {{.attributes = {{"lists", std::vector<Ints>{{1}}}}}}};
  for (int i = 0; i < depth; ++i) {
    const GraphPtr inner = std::make_shared<const Graph>(graph);
    graph = {.nodes = {{.attributes = {{"branch", inner}}}}};
  }
  return {graph, {}};
}

TEST(ModelFile, Version1OpensWholeAndRuns) {
  const ModelFile file = read_model(std::string(kVersion1Path));
  expect_same(file, everything_in_version_1());

  const Tensors inputs = {floats({2, 2}, {1, 1, 5, 2}), Tensor(),
                          Tensor::full(DType::kI8, {1, 1, 1}, 0), Tensor()};
  const Tensors outputs = Model(file.graph).run(inputs);
  ASSERT_EQ(outputs.size(), 3);
  EXPECT_TRUE(identical(outputs[0], floats({2, 2}, {7, 0, 19, 6})));
  EXPECT_THAT(outputs[1].to_ints(), ElementsAre(3));
  EXPECT_TRUE(identical(outputs[2], floats({}, {4})));
}

TEST(ModelFile, Version2OpensWholeAndRuns) {
  const ModelFile file = read_model(std::string(kVersion2Path));
  expect_same(file, additions_in_version_2());

  const Model model(file.graph);
  const Tensors inputs = {floats({2}, {10, 20})};
  EXPECT_TRUE(identical(model.run(inputs)[0], floats({2}, {11, 22})));
  EXPECT_TRUE(identical(model.run(inputs)[0], floats({2}, {21, 42})));
}

TEST(ModelFile, HasTheLowestVersionThatHoldsIt) {
  const auto version_of = [](const ModelFile& model) {
    return static_cast<int>(bytes_of(write_model(model))[offsetof(layout::Header, version)]);
  };
  EXPECT_EQ(version_of(everything_in_version_1()), 1);
  EXPECT_EQ(version_of(additions_in_version_2()), 2);
  expect_same(read_model(write_model(additions_in_version_2())), additions_in_version_2());
}

TEST(ModelFile, KeepsEverythingInMemoryAndOnDisk) {
  const ScratchFolder folder;
  const ModelFile model = everything_in_version_1();
  const Buffer buffer = write_model(model);
  write_model(read_model(buffer), folder / "model.om");
  EXPECT_TRUE(is_model_file(buffer.bytes()));
  EXPECT_EQ(bytes_of(read_file(folder / "model.om")), bytes_of(buffer));
  expect_same(read_model(folder / "model.om"), model);
  expect_same(read_model(write_model({})), {});
}

TEST(ModelFile, WeightsAreAlignedSharedAndNotCopied) {
  const Buffer buffer = write_model(everything_in_version_1());
  const std::vector<Constant> constants = read_model(buffer).graph.constants;
  const std::byte* const weights = constants[0].value.data();
  EXPECT_TRUE(buffer.data.get() < weights && weights < buffer.data.get() + buffer.size);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(weights) % 64, 0);
  EXPECT_EQ(constants[1].value.data(), weights);
}

TEST(ModelFile, OutlivesUnalignedBytes) {
  File file = bytes_of(read_file(kVersion1Path));
  file.insert(file.begin(), std::byte{0});
  const ModelFile model = read_model(std::span<const std::byte>(file).subspan(1));
  std::ranges::fill(file, std::byte{0});
  expect_same(model, everything_in_version_1());
}

TEST(ModelFile, RefusesAnyChangedByteOrLength) {
  File file = bytes_of(read_file(kVersion1Path));
  for (size_t i = 0; i < file.size(); ++i) {
    EXPECT_THROW(read_model(std::span<const std::byte>(file).first(i)), Error) << i;
    file[i] ^= std::byte{1} << (i % 8);
    EXPECT_THROW(read_model(file), Error) << i;
    file[i] ^= std::byte{1} << (i % 8);
  }
  file.push_back(std::byte{0});
  EXPECT_THAT([&] { read_model(file); }, ThrowsMessage<Error>(HasSubstr("damaged")));
}

TEST(ModelFile, DoesNotRelyOnTheChecksum) {
  const File original = bytes_of(read_file(kVersion1Path));
  size_t refused = 0;
  for (size_t i = 0; i < original.size(); ++i) {
    File file = original;
    file[i] ^= std::byte{1} << (i / 4 % 8);
    reseal(file);
    try {
      // Writing visits every string and every element.
      write_model(read_model(file));
    } catch (const Error& error) {
      EXPECT_NE(error.kind(), ErrorKind::kInternal) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, original.size() / 4);
}

TEST(ModelFile, TellsANewerVersionFromDamage) {
  File file = bytes_of(read_file(kVersion1Path));
  file[offsetof(layout::Header, version)] = std::byte{99};
  EXPECT_THAT([&] { read_model(file); }, ThrowsMessage<Error>(HasSubstr("damaged")));
  reseal(file);
  EXPECT_THAT([&] { read_model(file); },
              ThrowsMessage<Error>(AllOf(HasSubstr("version 99"), HasSubstr("upgrade"))));
}

TEST(ModelFile, ExplainsAFileFromHuaweisTools) {
  const ScratchFolder folder;
  const std::string text = "IMOD" + std::string(252, '\0');
  const auto bytes = std::as_bytes(std::span(text));
  write_file_atomically(folder / "npu.om", bytes);
  EXPECT_TRUE(is_model_file(bytes));
  EXPECT_FALSE(is_model_file(bytes.subspan(1)));
  EXPECT_THAT(
      [&] { read_model(folder / "npu.om"); },
      ThrowsMessage<Error>(AllOf(HasSubstr("npu.om"), HasSubstr("convert the source model"))));
}

TEST(ModelFile, WritesNoDeeperThanItReads) {
  const File deepest = bytes_of(write_model(nested(layout::kMaxNesting)));
  EXPECT_EQ(bytes_of(write_model(read_model(deepest))), deepest);
  EXPECT_THAT([] { write_model(nested(layout::kMaxNesting + 1)); },
              ThrowsMessage<Error>(HasSubstr("nested")));
}

}  // namespace
}  // namespace foothill::graph

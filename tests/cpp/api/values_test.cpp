// Strings, shapes, tensors and attribute values.
#include <limits>
#include <unordered_set>

#include "client.h"

namespace ge::test {
namespace {

TEST(AscendString, ComparesByContentAndIsNeverNull) {
  EXPECT_STREQ(AscendString().GetString(), "");
  EXPECT_EQ(AscendString(nullptr), AscendString(""));
  EXPECT_LT(AscendString("ab"), AscendString("b"));
  EXPECT_EQ(AscendString("a\0b", 3).GetLength(), 3U);
  EXPECT_EQ(AscendString("graph").Find("ap"), 2U);
  EXPECT_EQ((std::unordered_set<AscendString>{"a", "b", "a"}).size(), 2U);
}

TEST(Types, HaveTheirSizes) {
  EXPECT_EQ(GetSizeByDataType(DT_BF16), 2);
  EXPECT_EQ(GetSizeByDataType(DT_COMPLEX128), 16);
  EXPECT_EQ(GetSizeByDataType(DT_INT4), 1004);
  EXPECT_EQ(GetSizeByDataType(DT_STRING), -1);
}

TEST(Shape, CountsAsGeDoes) {
  EXPECT_EQ(Shape({}).GetShapeSize(), 0);
  EXPECT_EQ(Shape({4, 5}).GetShapeSize(), 20);
  EXPECT_EQ(Shape({0, -1}).GetShapeSize(), -1);
  EXPECT_EQ(Shape({int64_t{1} << 40, int64_t{1} << 40}).GetShapeSize(), 0);
  EXPECT_EQ(Shape(UNKNOWN_RANK).GetDimNum(), 0U);
  EXPECT_EQ(Shape(UNKNOWN_RANK).GetDims(), Ints{-2});
  EXPECT_EQ(Shape({3}).GetDim(1), 0);
  expect_failure(Shape({3}).SetDim(1, 2), {"no dimension 1"});
}

TEST(Copies, ShapesAndTensorsAreSharedButDescriptionsAreNot) {
  Shape shape({1, 2});
  const TensorDesc desc(shape);
  Shape same = shape;
  same.SetDim(0, 9);
  EXPECT_EQ(shape.GetDim(0), 9);

  TensorDesc other = desc;
  other.SetDataType(DT_INT8);
  desc.GetShape().SetDim(0, 5);
  EXPECT_EQ(desc.GetShape().GetDims(), (Ints{1, 2}));
  EXPECT_EQ(desc.GetDataType(), DT_FLOAT);

  Tensor first = floats({1, 2});
  const Tensor second = first;
  const Tensor clone = first.Clone();
  reinterpret_cast<float*>(first.GetData())[0] = 7;
  first.SetDataType(DT_INT32);
  EXPECT_EQ(elements(second), (Floats{7, 2}));
  EXPECT_EQ(second.GetDataType(), DT_INT32);
  EXPECT_EQ(elements(clone), (Floats{1, 2}));
  EXPECT_EQ(clone.GetDataType(), DT_FLOAT);
}

TEST(Tensor, CallsTheDeleterOnceWhenTheLastOwnerGoes) {
  uint8_t bytes[4] = {};
  int calls = 0;
  std::unique_ptr<uint8_t[], Tensor::DeleteFunc> released;
  {
    Tensor tensor;
    ASSERT_EQ(tensor.SetData(bytes, sizeof(bytes), [&](uint8_t*) { ++calls; }), GRAPH_SUCCESS);
    released = tensor.ResetData();
    EXPECT_EQ(tensor.GetSize(), 0U);
  }
  EXPECT_EQ(released.get(), bytes);
  EXPECT_EQ(calls, 0);
  released.reset();
  EXPECT_EQ(calls, 1);
}

TEST(Tensor, KeepsItsDataWhenGivenBadData) {
  Tensor tensor = floats({1});
  expect_failure(tensor.SetData(nullptr, 4), {"null"});
  expect_failure(tensor.SetData(tensor.GetData(), static_cast<size_t>(-4)), {"-1"});
  EXPECT_EQ(elements(tensor), Floats{1});
  EXPECT_EQ(tensor.IsValid(), GRAPH_SUCCESS);
  tensor.SetShapeDim(0, 2);
  expect_failure(tensor.IsValid(), {"takes 8 bytes", "holds 4"});
}

template <typename T>
T read(const AttrValue& value) {
  T result{};
  EXPECT_EQ(value.GetValue(result), GRAPH_SUCCESS) << GEGetErrorMsg();
  return result;
}

TEST(AttrValue, TakesEachTypeAsItIsWritten) {
  EXPECT_EQ(read<std::string>("text"), "text");
  EXPECT_EQ(read<int32_t>(size_t{5}), 5);
  EXPECT_EQ(read<float>(0.5), 0.5F);
  EXPECT_EQ(read<DataType>(DT_INT8), DT_INT8);
  EXPECT_EQ(read<Ints>({1, 2}), (Ints{1, 2}));
  EXPECT_EQ(read<Floats>({1.5F, 2.0F}), (Floats{1.5, 2}));
  EXPECT_EQ(read<std::vector<std::string>>({"a", "bc"}), (std::vector<std::string>{"a", "bc"}));
  EXPECT_EQ(read<std::vector<bool>>({true, false}), (std::vector<bool>{true, false}));
  EXPECT_EQ(read<std::vector<Ints>>(std::vector<Ints>{{1}, {}}), (std::vector<Ints>{{1}, {}}));
}

TEST(AttrValue, RefusesToChangeAValueWhenReadingIt) {
  int32_t small = 3;
  bool flag = false;
  expect_failure(AttrValue(std::numeric_limits<int64_t>::max()).GetValue(small), {"32 bits"});
  expect_failure(AttrValue("text").GetValue(flag), {"type"});
  EXPECT_EQ(small, 3);
}

TEST(AttrValue, KeepsItsOwnCopyOfATensor) {
  Tensor reused = floats({1});
  const AttrValue value(reused);
  reinterpret_cast<float*>(reused.GetData())[0] = 2;
  EXPECT_EQ(elements(read<Tensor>(value)), Floats{1});
}

TEST(Tensors, HoldStringsAfterTheirHeads) {
  Tensor tensor;
  ASSERT_EQ(tensor.SetData(std::vector<std::string>{"ab", ""}), GRAPH_SUCCESS);
  const auto* const heads = reinterpret_cast<const StringHead*>(tensor.GetData());
  EXPECT_EQ(tensor.GetSize(), 2 * sizeof(StringHead) + 4);
  EXPECT_STREQ(reinterpret_cast<const char*>(tensor.GetData()) + heads[0].addr, "ab");
  EXPECT_EQ(heads[1].addr, heads[0].addr + 3);
  EXPECT_EQ(heads[1].len, 0);
  ASSERT_EQ(tensor.SetData("abc"), GRAPH_SUCCESS);
  EXPECT_EQ(tensor.GetSize(), sizeof(StringHead) + 4);
  ASSERT_EQ(tensor.SetData({0, 0}), GRAPH_SUCCESS);
  EXPECT_EQ(tensor.GetSize(), 2);
}

}  // namespace
}  // namespace ge::test

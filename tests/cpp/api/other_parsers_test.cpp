// The TensorFlow and Caffe parsers. Their operators and layers are tested from Python.
#include <cstdio>
#include <fstream>

#include "client.h"
#include "elewise_calculation_ops.h"
#include "onnx_writer.h"
#include "parser/caffe_parser.h"
#include "parser/tensorflow_parser.h"

namespace ge::test {
namespace {

using onnx::bytes;
using onnx::number;
using testing::ElementsAre;
using OtherParsers = SessionTest;

class ScratchFile {
 public:
  ScratchFile(const char* name, const std::string& contents) : path_(testing::TempDir() + name) {
    std::ofstream(path_, std::ios::binary) << contents;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path_.c_str()); }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

std::string tensorflow_node(const char* name, const char* op, const onnx::Strings& inputs,
                            const std::string& more = "") {
  return bytes(1, bytes(1, name) + bytes(2, op) + onnx::each(3, inputs) + more);
}

TEST_F(OtherParsers, ATensorFlowGraphRunsWithTheChosenOutputs) {
  const std::string float_type = bytes(5, bytes(1, "dtype") + bytes(2, number(6, 1)));
  const ScratchFile file("foothill_test.pb", tensorflow_node("x", "Placeholder", {}, float_type) +
                                                 tensorflow_node("sum", "AddV2", {"x", "x:0"}) +
                                                 tensorflow_node("last", "Mystery", {"sum"}));
  Graph graph;
  expect_failure(aclgrphParseTensorFlow(file.path(), graph), {"Mystery", "\"last\""});
  ASSERT_EQ(aclgrphParseTensorFlow(file.path(), {{ir_option::OUT_NODES, "sum:0"}}, graph),
            GRAPH_SUCCESS);
  EXPECT_THAT(elements(run(graph, {floats({1, 2})})[0]), ElementsAre(2, 4));
}

TEST_F(OtherParsers, ACaffeModelRunsWithItsWeights) {
  const ScratchFile net("foothill_test.prototxt", R"(input: "x" input_shape { dim: 1 }
      layer { name: "s" type: "Scale" bottom: "x" top: "s" scale_param { axis: 0 } }
      layer { name: "c" type: "Concat" bottom: ["s", "x"] top: "c" concat_param { axis: 0 } })");
  const float factor = 3;
  const std::string blob = bytes(5, {reinterpret_cast<const char*>(&factor), sizeof(factor)});
  const ScratchFile weights("foothill_test.caffemodel", bytes(100, bytes(1, "s") + bytes(7, blob)));
  Graph graph;
  expect_failure(aclgrphParseCaffe(net.path(), "/no/such", graph), {"/no/such"});
  ASSERT_EQ(aclgrphParseCaffe(net.path(), weights.path(), graph), GRAPH_SUCCESS);
  EXPECT_THAT(elements(run(graph, {floats({2})})[0]), ElementsAre(6, 2));
}

}  // namespace
}  // namespace ge::test

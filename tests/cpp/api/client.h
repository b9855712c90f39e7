// What the tests of the C++ interface share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "array_ops.h"
#include "ge/ge_api.h"

namespace ge::test {

using Options = std::map<AscendString, AscendString>;
using Ints = std::vector<int64_t>;
using Floats = std::vector<float>;

template <typename T>
Tensor tensor(DataType type, const Ints& shape, const std::vector<T>& values) {
  return {TensorDesc(Shape(shape), FORMAT_ND, type),
          reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

inline Tensor floats(const Floats& values) {
  return tensor(DT_FLOAT, {static_cast<int64_t>(values.size())}, values);
}

template <typename T = float>
std::vector<T> elements(const Tensor& tensor) {
  const auto* data = reinterpret_cast<const T*>(tensor.GetData());
  return {data, data + tensor.GetSize() / sizeof(T)};
}

inline op::Data input(const char* name, const Ints& shape = {-1}) {
  op::Data data(name);
  data.update_input_desc_x(TensorDesc(Shape(shape)));
  return data;
}

inline Graph graph_of(const std::vector<Operator>& inputs, const std::vector<Operator>& outputs) {
  return Graph("test").SetInputs(inputs).SetOutputs(outputs);
}

// Expects a failure whose message has all the parts, and a fix.
inline void expect_failure(uint32_t status, const std::vector<std::string>& parts) {
  const std::string message = GEGetErrorMsg();
  EXPECT_NE(status, SUCCESS);
  EXPECT_THAT(message, testing::HasSubstr("\n  fix: "));
  for (const std::string& part : parts) EXPECT_THAT(message, testing::HasSubstr(part));
}

// What programs/run_model_file.cpp prints. The file is then removed.
inline std::string run_model_file(const std::string& path, const std::string& numbers) {
  FILE* const pipe = popen(("'" RUN_MODEL_FILE "' '" + path + "' " + numbers).c_str(), "r");
  std::string text(4096, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  pclose(pipe);
  std::remove(path.c_str());
  return text;
}

class SessionTest : public testing::Test {
 protected:
  static Session start() {
    EXPECT_EQ(GEInitialize({}), SUCCESS);
    return Session(Options());
  }
  void TearDown() override { GEFinalize(); }

  // Throws on failure, which ends the test.
  std::vector<Tensor> run(uint32_t id, const std::vector<Tensor>& inputs) {
    std::vector<Tensor> outputs;
    if (session.RunGraph(id, inputs, outputs) != SUCCESS) throw std::runtime_error(GEGetErrorMsg());
    return outputs;
  }
  std::vector<Tensor> run(const Graph& graph, const std::vector<Tensor>& inputs,
                          const Options& options = {}) {
    if (session.AddGraphWithCopy(++last_id, graph, options) != SUCCESS) {
      throw std::runtime_error(GEGetErrorMsg());
    }
    return run(last_id, inputs);
  }

  Session session = start();
  uint32_t last_id = 1000;
};

}  // namespace ge::test

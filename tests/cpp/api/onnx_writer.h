// Writes the ONNX messages that the parser's tests need. Field numbers are those of onnx.proto.
#pragma once

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

namespace ge::test::onnx {

using Strings = std::vector<std::string>;

enum Type : uint8_t { kFloat = 1, kBool = 9, kFloat8E4M3FN = 17, kInt4 = 22 };

inline std::string bytes(uint32_t field, const std::string& value) {
  std::string message;
  protozero::pbf_writer(message).add_string(field, value);
  return message;
}

inline std::string number(uint32_t field, int64_t value) {
  std::string message;
  protozero::pbf_writer(message).add_int64(field, value);
  return message;
}

inline std::string each(uint32_t field, const Strings& values) {
  std::string message;
  for (const std::string& value : values) message += bytes(field, value);
  return message;
}

inline std::string attribute(const std::string& name, int64_t value) {
  return bytes(5, bytes(1, name) + number(3, value));
}

inline std::string subgraph(const std::string& name, const std::string& graph) {
  return bytes(5, bytes(1, name) + bytes(6, bytes(2, "branch") + graph));
}

inline std::string domain(const std::string& name) { return bytes(7, name); }

// The rest are fields of a graph.

inline std::string node(const std::string& name, const std::string& type, const Strings& inputs,
                        const Strings& outputs, const std::string& more = "") {
  return bytes(1, each(1, inputs) + each(2, outputs) + bytes(3, name) + bytes(4, type) + more);
}

inline std::string initializer(const std::string& name, Type type, int64_t size,
                               const std::string& raw) {
  return bytes(5, number(1, size) + number(2, type) + bytes(8, name) + bytes(9, raw));
}

inline std::string initializer(const std::string& name, const std::vector<float>& values) {
  return initializer(name, kFloat, static_cast<int64_t>(values.size()),
                     {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
}

inline std::string input(const std::string& name, const Strings& dims = {"N"}, Type type = kFloat) {
  std::string shape;
  for (const std::string& dim : dims) shape += bytes(1, bytes(2, dim));
  return bytes(11, bytes(1, name) + bytes(2, bytes(1, number(1, type) + bytes(2, shape))));
}

inline std::string output(const std::string& name) { return bytes(12, bytes(1, name)); }

inline std::string model(const std::string& graph, int64_t opset = 21) {
  return number(1, 10) + bytes(7, graph) + bytes(8, number(2, opset)) +
         bytes(8, bytes(1, "com.microsoft") + number(2, 1));
}

}  // namespace ge::test::onnx

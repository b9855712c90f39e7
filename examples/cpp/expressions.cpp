// Finds square roots by Newton's method, with a loop inside the graph.
//
//   c++ $(foothill config --cflags) expressions.cpp $(foothill config --libs) && ./a.out
#include <cmath>
#include <cstdio>
#include <vector>

#include "es_ops.h"
#include "ge/ge_api.h"

namespace es = ge::es;

namespace {

ge::Graph square_roots() {
  es::GraphBuilder builder("roots");
  const es::Value x = builder.CreateInput("x", ge::DT_FLOAT, {-1});
  const auto is_rough = [&](const es::Values& guess) {
    return es::ReduceMax(es::Abs(guess[0] * guess[0] / x - 1), {0}) > 1e-6;
  };
  const auto improve = [&](const es::Values& guess) { return (guess[0] + x / guess[0]) / 2; };
  return builder.Build(es::While(x, is_rough, improve));
}

}  // namespace

int main() {
  const std::vector<float> squares = {4, 81, 2};
  const ge::Tensor input(ge::TensorDesc(ge::Shape({3})),
                         reinterpret_cast<const uint8_t*>(squares.data()), 3 * sizeof(float));

  ge::GEInitialize({});
  const std::map<ge::AscendString, ge::AscendString> options;
  ge::Session session(options);
  std::vector<ge::Tensor> outputs;
  if (session.AddGraph(0, square_roots()) != ge::SUCCESS ||
      session.RunGraph(0, {input}, outputs) != ge::SUCCESS) {
    std::fprintf(stderr, "%s\n", ge::GEGetErrorMsgV2().GetString());
    return 1;
  }
  ge::GEFinalize();

  const auto* roots = reinterpret_cast<const float*>(outputs[0].GetData());
  bool right = true;
  for (size_t i = 0; i < squares.size(); ++i) {
    std::printf("sqrt(%g) = %g\n", squares[i], roots[i]);
    right = right && std::abs(roots[i] - std::sqrt(squares[i])) < 1e-5;
  }
  return right ? 0 : 1;
}

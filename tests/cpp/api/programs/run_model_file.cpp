// Runs a model file that has one input on the numbers given, and prints its inputs and results.
#include <cstdio>
#include <string>

#include "compiler/model.h"
#include "graph/model_file.h"

int main(int argc, char** argv) try {
  using namespace foothill;
  const Model model(graph::read_model(std::string(argv[1])).graph);
  const graph::Input& declared = model.graph().inputs.at(0);
  std::printf("%s %s\n", declared.name.c_str(), to_string(declared.spec).c_str());

  const Tensor input(declared.spec.dtype, {argc - 2});
  for (int i = 2; i < argc; ++i) input.set(i - 2, std::stod(argv[i]));
  const Tensors outputs = model.run({&input, 1});
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::printf("%s %s", model.graph().outputs[i].name.c_str(), to_string(outputs[i]).c_str());
    for (int64_t k = 0; k < outputs[i].size(); ++k)
      std::printf(" %g", outputs[i].at(k).as_double());
    std::printf("\n");
  }
  return 0;
} catch (const std::exception& error) {
  std::printf("%s\n", error.what());
  return 1;
}

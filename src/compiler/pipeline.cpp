#include "compiler/pipeline.h"

#include "ir/interpreter.h"
#include "ir/verifier.h"

namespace foothill {

Executable compile_program(ir::Program program, const CompileOptions&) {
  ir::verify(program);
  return {[program = std::move(program)](std::span<const Tensor> inputs) {
    return ir::interpret(program, inputs);
  }};
}

}  // namespace foothill

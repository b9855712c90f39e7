// A compiled program: a flat list of steps over numbered buffers. Every size in it is an
// expression, so one plan serves all shapes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ir/program.h"
#include "runtime/kernel.h"

namespace foothill::runtime {

using BufferId = int32_t;

enum class Home : uint8_t {
  kInput,
  kConstant,
  kOwned,     // Allocated in each run: an output, or the result of a host step.
  kSlot,      // In the arena. Buffers whose lifetimes do not overlap share a slot.
  kRowBlock,  // Only the block of rows being worked on exists, in each thread's scratch memory.
};

struct Buffer {
  Home home = Home::kSlot;
  int32_t slot = 0;
  Expr bytes;  // For kRowBlock, of one row.
  Tensor constant;
};

struct Panels {
  Expr count;
  Expr depth;  // The steps of each sum.
  Expr columns;
  Expr batch_rows;  // The rows that share a right operand.
};

struct KernelCall {
  int32_t kernel = 0;
  std::vector<BufferId> buffers;
  Exprs parameters;
  Expr units;  // The size of the kernel's whole range, for each row of the step.
  std::optional<Panels> panels;
  // The work is about `points * cost` vector instructions.
  Expr points;
  double cost = 1;
  std::map<int64_t, int32_t> lookup_origins;
};

// One kernel, or a chain of them that runs block by block.
struct KernelStep {
  Expr rows;
  Expr row_multiple = 1;  // Blocks should be a multiple of this.
  Expr row_bytes;         // What a chain touches for each row. Zero for a single kernel.
  std::vector<KernelCall> calls;
  std::vector<BufferId> row_blocks;
};

struct Operand {
  BufferId buffer;
  ir::Type type;
};

using Runner = std::function<Tensors(std::span<const Tensor>)>;

// A `dims`, `read_sizes` or `call` node.
struct HostStep {
  ir::Node node;
  std::vector<Operand> operands;
  std::vector<std::pair<size_t, BufferId>> results;  // Those that are used, by position.
  std::vector<Runner> regions;
  int symbols_before = 0;
  std::vector<ir::Check> checks;  // That its symbols make testable.
};

struct Step {
  std::variant<KernelStep, HostStep> work;
  std::vector<BufferId> first_written;  // These get their memory before the step.
  std::vector<BufferId> last_read;
  int32_t origin = 0;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<ir::Check> checks;  // That the inputs make testable.
  std::vector<Step> steps;
  std::vector<Kernel> kernels;
  size_t symbol_count = 0;
  size_t slot_count = 0;
  std::vector<std::string> origins;
};

}  // namespace foothill::runtime

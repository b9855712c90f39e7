#include "passes/few_rows.h"

#include <unordered_map>

#include "passes/nest_builder.h"

namespace foothill::passes {

using ir::Node;
using ir::NodeId;
using ir::Op;

void add_forms_for_few_rows(const ir::Program& program, const Grouping& grouping,
                            std::vector<Stage>& stages) {
  std::vector<int> users(program.size());
  for (const Node& node : program.nodes) {
    for (const NodeId operand : node.operands) ++users[operand];
  }
  std::unordered_map<NodeId, Stage*> packings;
  for (Stage& stage : stages) {
    const Group& group = *stage.group;
    const Node& node = program[group.leader];
    if (node.op == Op::kPad && group.outer.size() == 1) packings[group.leader] = &stage;
    if (group.kind != GroupKind::kMatMul) continue;

    const NodeId right = node.operands[1];
    if (program[right].op != Op::kView || program[right].type.dtype != node.type.dtype) continue;
    const NodeId panels = program[right].operands[0];
    const loops::Nest& tiled = stage.nests[0];
    const Expr& rows = tiled.outer[1];
    // If the right operand shrinks with the rows, there is little to save.
    const bool pays =
        rows.range().low <= kFewRows && rows != tiled.outer[2] && rows != tiled.inner[0];
    if (!pays || !packings.contains(panels) || users[right] > 1 || users[panels] > 1) continue;

    stage.otherwise = build_unpacked_matmul(program, grouping, group, program[panels].operands[0]);
    stage.condition = packings[panels]->condition = is_less(kFewRows, rows);
  }
}

}  // namespace foothill::passes

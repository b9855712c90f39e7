#include "compiler/front_end.h"

namespace foothill {
namespace {

// For each of the first `count` symbols that cannot be 0, a check that says so.
std::map<int, ir::Check> find_nonzero_sizes(const ir::Program& program, int count) {
  std::map<int, ir::Check> found;
  for (const ir::Check& check : program.checks) {
    if (symbols_needed(check.condition) > count) continue;
    for_each_atom(check.condition, [&](const Atom& symbol) {
      if (symbol->kind != AtomKind::kSymbol || found.contains(symbol->id)) return;
      const Expr when_zero = substitute(check.condition, [&](const AtomNode& atom) {
        const bool same = atom.kind == AtomKind::kSymbol && atom.id == symbol->id;
        return same ? std::optional<Expr>(0) : std::nullopt;
      });
      if (when_zero == 0) found.emplace(symbol->id, check);
    });
  }
  return found;
}

}  // namespace

ir::Program lower_graph(const graph::Graph& graph, const Signature& signature,
                        graph::CustomBodies& bodies) {
  ir::Builder first;
  const ir::Values inputs = build_inputs(first, graph, signature, {});
  const auto input_symbols = static_cast<int>(first.program().symbols.size());
  ir::Program general = first.finish(graph::Scope(first, bodies).lower(graph, inputs));
  const std::map<int, ir::Check> checks = find_nonzero_sizes(general, input_symbols);
  // A user's compile callback runs only once.
  if (checks.empty() || !bodies.empty()) return general;

  // Allowing for empty tensors tangles the sizes that Reshape and Slice compute, until equal ones
  // no longer look equal. Where the graph refuses a size of 0 anyway, it is built again without.
  ir::Builder second;
  std::set<int> nonzero;
  for (const auto& [symbol, check] : checks) {
    nonzero.insert(symbol);
    second.set_origin(second.add_origin(general.origins[check.origin]));
    second.require(check.condition, [&problem = check.problem] { return problem; });
  }
  second.set_origin(0);
  return second.finish(
      graph::Scope(second, bodies).lower(graph, build_inputs(second, graph, signature, nonzero)));
}

}  // namespace foothill

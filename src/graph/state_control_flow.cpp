// Variables in subgraphs. One that is only read is captured. One that is updated becomes another
// output of every branch, or another value that a loop carries.
#include <algorithm>
#include <deque>
#include <utility>

#include "graph/arguments.h"
#include "graph/rewriting.h"
#include "graph/state_rewriter.h"

namespace foothill::graph {
namespace {

// A subgraph, rewritten.
struct Part {
  Part(StateScope& outer, StateScope::Kind kind, std::string name, GraphPtr graph)
      : attribute(std::move(name)),
        source(std::move(graph)),
        rewriter(outer.table(), &outer, kind, *source),
        result{source->name, source->inputs, source->constants, {}, source->outputs} {}

  std::string attribute;
  GraphPtr source;
  StateRewriter rewriter;
  Graph result;

  StateScope& scope() { return rewriter.scope(); }
};

class ControlFlow {
 public:
  ControlFlow(StateScope& scope, Node node, const OpDef& def)
      : scope_(scope),
        table_(scope.table()),
        node_(std::move(node)),
        def_(def),
        ports_(match_inputs(node_, def)),
        is_loop_(def.subgraphs.back().name == "body"),
        first_input_(node_.type == "For" ? 1 : 0),
        first_output_(node_.type == "Repeat" ? 1 : 0) {
    for (const std::string& value : arguments()) passed_.push_back(scope.reference(value));
  }

  void run() {
    rewrite_parts();
    if (is_loop_) pass_changing_arguments_by_value();
    for (Strings& values : ports_) {
      for (size_t i = 0; i < values.size(); ++i) {
        const bool by_reference = &values == &arguments() && passed_[i];
        values[i] = by_reference ? table_.always_true() : scope_.contents(values[i]);
      }
    }
    const std::set<Cell> cells = written();
    std::vector<std::pair<std::string, size_t>> copies;
    if (is_loop_) {
      copies = finish_loop(cells);
    } else {
      finish_branches(cells);
    }
    for (const Cell cell : cells) {
      node_.outputs.push_back(table_.fresh(table_.pure().state[cell.variable].name));
      scope_.write(cell, node_.outputs.back());
    }
    for (Part& part : parts_) {
      part.result.nodes = std::move(part.scope().nodes());
      node_.attributes[part.attribute] = std::make_shared<const Graph>(std::move(part.result));
    }
    set_inputs(node_, def_, ports_);
    scope_.nodes().push_back(std::move(node_));
    for (const auto& [output, variable] : copies) {
      scope_.require_assigned(variable, scope_.read({variable, true}));
      scope_.nodes().push_back(forward_node(output, {scope_.read({variable})}, {output}));
    }
  }

 private:
  // What the subgraphs are given.
  Strings& arguments() { return ports_.back(); }

  void rewrite_parts() {
    parts_.clear();
    const auto kind = is_loop_ ? StateScope::Kind::kLoop : StateScope::Kind::kBranch;
    for (const PortDef& port : def_.subgraphs) {
      for (const std::string& name : subgraphs_at(node_, port)) {
        Part& part =
            parts_.emplace_back(scope_, kind, name, std::get<GraphPtr>(node_.attributes[name]));
        std::vector<Input>& inputs = part.result.inputs;
        check_input_count(*part.source, first_input_ + passed_.size());
        while (inputs.size() < first_input_ + passed_.size()) {
          inputs.push_back({.name = table_.fresh("unused")});
        }
        for (size_t i = 0; i < passed_.size(); ++i) {
          if (const auto& target = passed_[i])
            part.scope().bind(inputs[first_input_ + i].name, *target);
        }
        part.rewriter.run();
      }
    }
  }

  std::set<Cell> written() {
    std::set<Cell> cells;
    for (Part& part : parts_) cells.merge(part.scope().written());
    return cells;
  }

  // A Variable that the body does not hand on is only the first value of something carried.
  void pass_changing_arguments_by_value() {
    check_output_count(*parts_.back().source, first_output_ + passed_.size());
    const std::set<Cell> written_by_reference = written();
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t i = 0; i < passed_.size(); ++i) {
        const Part& body = parts_.back();
        const std::string& next = body.result.outputs[first_output_ + i].value;
        std::optional<Reference>& target = passed_[i];
        if (!target || body.rewriter.variable_behind(next) == target->variable) continue;
        target.reset();
        changed = true;
      }
      if (changed) rewrite_parts();
    }
    if (written() != written_by_reference) {
      fail_unsupported("it updates a Variable that it is passed, but carries another value on",
                       "make the Variable the body's output in the same position");
    }
  }

  // Returns the outputs that are to be what a Variable holds after the loop.
  std::vector<std::pair<std::string, size_t>> finish_loop(const std::set<Cell>& cells) {
    check_node_outputs(passed_.size());
    Part& body = parts_.back();
    std::vector<std::pair<std::string, size_t>> copies;
    for (size_t i = 0; i < passed_.size(); ++i) {
      const std::optional<Reference>& target = passed_[i];
      if (!target) continue;
      body.result.outputs[first_output_ + i].value = table_.always_true();
      const std::string output = std::exchange(node_.outputs[i], "");
      if (output.empty()) continue;
      if (target->is_handle) {
        scope_.bind(output, *target);
      } else {
        copies.emplace_back(output, target->variable);
      }
    }
    if (parts_.size() > 1) {
      check_output_count(*parts_[0].source, 1);
      node_.domain = kInternalDomain;  // Its condition gives the cells too.
    }
    for (Part& part : parts_) {
      finish_outputs(part, cells);
      for (const Cell cell : cells)
        part.result.inputs.push_back({.name = part.scope().entry(cell)});
      for (const auto& [cell, name] : part.scope().entries()) {
        if (cells.contains(cell)) continue;
        part.scope().nodes().push_back(forward_node(name, {scope_.read(cell)}, {name}));
      }
    }
    for (const Cell cell : cells) arguments().push_back(scope_.read(cell));
    return copies;
  }

  void finish_branches(const std::set<Cell>& cells) {
    const size_t count = parts_[0].result.outputs.size();
    for (const Part& part : parts_) check_output_count(*part.source, count);
    check_node_outputs(count);
    for (size_t i = 0; i < count; ++i) {
      const auto given = [&](Part& part) {
        return part.scope().reference(part.result.outputs[i].value);
      };
      const std::optional<Reference> target = given(parts_[0]);
      // A Merge passes on a Variable too, as a Switch does.
      if (!target || !(target->is_handle || node_.domain == kInternalDomain) ||
          !std::ranges::all_of(parts_, [&](Part& part) { return given(part) == target; })) {
        continue;
      }
      if (!node_.outputs[i].empty()) scope_.bind(node_.outputs[i], *target);
      for (Part& part : parts_) part.result.outputs[i].value = table_.always_true();
    }
    for (Part& part : parts_) finish_outputs(part, cells);
  }

  static void finish_outputs(Part& part, const std::set<Cell>& cells) {
    for (Output& output : part.result.outputs) output.value = part.scope().contents(output.value);
    for (const Cell cell : cells) part.result.outputs.push_back({"", part.scope().latest(cell)});
  }

  void check_node_outputs(size_t count) {
    if (node_.outputs.size() > count) {
      fail(format("it has {} outputs, but its subgraphs give {}", node_.outputs.size(), count),
           "create one output for each of theirs");
    }
    node_.outputs.resize(count);
  }

  StateScope& scope_;
  StateTable& table_;
  Node node_;
  const OpDef& def_;
  std::vector<Strings> ports_;
  const bool is_loop_;
  const size_t first_input_;   // Of the subgraphs' inputs, the one for the first argument.
  const size_t first_output_;  // The same for a body's outputs.
  std::vector<std::optional<Reference>> passed_;  // For the arguments that go by reference.
  std::deque<Part> parts_;
};

}  // namespace

void rewrite_control_flow(StateScope& scope, Node node, const OpDef& def) {
  ControlFlow(scope, std::move(node), def).run();
}

}  // namespace foothill::graph

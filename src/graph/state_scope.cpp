#include "graph/state_scope.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/rewriting.h"

namespace foothill::graph {
namespace {

constexpr size_t kWordBits = 64;

StateUse from_variable(const Node& node) {
  const auto initial = attribute_of<Tensor>(node, "value");
  if (!node.declared && !initial.present()) {
    fail("its type and shape are not known",
         "describe its output with update_output_desc_y, or set its attribute value");
  }
  StateUse use{.name = node.name, .initial = initial};
  use.spec = node.declared.value_or(TensorSpec::from_sizes(initial.dtype(), initial.shape()));
  return use;
}

StateUse from_handle(const Node& node) {
  const auto shared_name = attribute_of<std::string>(node, "shared_name");
  const auto container = attribute_of<std::string>(node, "container");
  const std::string name = shared_name.empty() ? node.name : shared_name;
  const auto shape = attribute_of<Ints>(node, "shape");
  StateUse use{.name = container.empty() ? name : format("{}/{}", container, name),
               .spec = TensorSpec::from_sizes(attribute_of<DType>(node, "dtype"), shape)};
  if (shape == Ints{kUnknownSize}) use.spec.dims.reset();  // The default, which says nothing.
  return use;
}

}  // namespace

StateTable::StateTable(PureGraph& pure) : pure_(pure), always_true_(fresh("true")) {
  pure.graph.constants.push_back({always_true_, Tensor::full(DType::kBool, {}, true)});
}

std::string StateTable::fresh(std::string_view stem) {
  return format("{}@{}", stem, names_made_++);
}

Reference StateTable::declare(const Node& node) {
  const bool is_handle = node.type != "Variable";
  StateUse use = is_handle ? from_handle(node) : from_variable(node);
  const auto [entry, is_new] =
      variables_.try_emplace({use.name, use.spec.dtype}, pure_.state.size());
  if (is_new) {
    pure_.state.push_back(std::move(use));
    return {entry->second, is_handle};
  }
  StateUse& earlier = pure_.state[entry->second];
  if (earlier.spec.dims && use.spec.dims && earlier.spec.sizes() != use.spec.sizes()) {
    fail(format("the variable {} is {} here, but {} elsewhere in the graph", quote(use.name),
                use.spec, earlier.spec),
         "give it one shape, or give the two different names");
  }
  if (!earlier.initial.present()) earlier.initial = use.initial;
  return {entry->second, is_handle};
}

Reference StateTable::declare_input(size_t position, const std::string& alias) {
  aliases_[pure_.state.size()] = alias;
  const Input& input = pure_.graph.inputs[position];
  pure_.state.push_back(
      {.name = input.name, .spec = input.spec, .is_input = true, .value = {.input = position}});
  return {pure_.state.size() - 1};
}

std::string StateTable::initial(Cell cell) {
  StateUse& use = pure_.state[cell.variable];
  if (cell.is_flag && (use.is_input || use.initial.present())) return always_true_;
  if (use.is_input) return aliases_.at(cell.variable);
  std::vector<Input>& inputs = pure_.graph.inputs;
  std::optional<size_t>& position = (cell.is_flag ? use.is_assigned : use.value).input;
  if (!position) {
    position = inputs.size();
    // A default is a constant, so a run that finds everything assigned tests nothing.
    inputs.push_back(cell.is_flag ? Input{fresh(use.name), TensorSpec::from_sizes(DType::kBool, {}),
                                          Tensor::full(DType::kBool, {}, true)}
                                  : Input{fresh(use.name), use.spec});
  }
  return inputs[*position].name;
}

void StateTable::set_result(Cell cell, const std::string& value) {
  if (cell.is_flag && value == always_true_) return;
  StateUse& use = pure_.state[cell.variable];
  (cell.is_flag ? use.is_assigned : use.value).output = pure_.graph.outputs.size();
  pure_.graph.outputs.push_back({use.name, value});
}

void UpdateSet::add(size_t update) {
  words_.resize(std::max(words_.size(), update / kWordBits + 1));
  words_[update / kWordBits] |= uint64_t{1} << (update % kWordBits);
}

void UpdateSet::add(const UpdateSet& other) {
  if (words_.empty()) {
    words_ = other.words_;
    return;
  }
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
}

bool UpdateSet::contains(size_t update) const {
  return update / kWordBits < words_.size() &&
         (words_[update / kWordBits] >> (update % kWordBits) & 1) != 0;
}

StateScope::StateScope(StateTable& table, StateScope* outer, Kind kind, const Graph& graph)
    : table_(table), outer_(outer), kind_(kind) {
  if (is_root()) return;
  for (const Input& input : graph.inputs) own_values_.insert(input.name);
  for (const Constant& constant : graph.constants) own_values_.insert(constant.name);
  for (const Node& node : graph.nodes) own_values_.insert(node.outputs.begin(), node.outputs.end());
}

std::optional<Reference> StateScope::reference(const std::string& value) const {
  if (const auto found = references_.find(value); found != references_.end()) return found->second;
  return is_root() || own_values_.contains(value) ? std::nullopt : outer_->reference(value);
}

void StateScope::start_node(size_t update, const UpdateSet* before) {
  update_ = update;
  before_ = before;
}

std::string StateScope::entry(Cell cell) {
  if (kind_ == Kind::kRoot) return table_.initial(cell);
  if (kind_ == Kind::kBranch) return outer_->read(cell);
  const auto [found, is_new] = entries_.try_emplace(cell);
  if (is_new) found->second = table_.fresh(table_.pure().state[cell.variable].name);
  return found->second;
}

std::string StateScope::read(Cell cell) {
  if (const auto found = versions_.find(cell); found != versions_.end()) {
    for (const Version& version : std::views::reverse(found->second)) {
      if (before_ == nullptr || before_->contains(version.update)) return version.value;
    }
  }
  return entry(cell);
}

std::string StateScope::latest(Cell cell) {
  const auto found = versions_.find(cell);
  return found != versions_.end() ? found->second.back().value : entry(cell);
}

void StateScope::write(Cell cell, std::string value) {
  versions_[cell].push_back({update_, std::move(value)});
}

void StateScope::require_assigned(size_t variable, const std::string& flag) {
  if (flag == table_.always_true() || !required_.insert(flag).second) return;
  const std::string& name = table_.pure().state[variable].name;
  nodes_.push_back(require_node(
      name, flag,
      {format("the variable {} is read before anything is assigned to it", quote(name)),
       "first run a graph that assigns it in the same session, with the same name and type; or "
       "give the Variable the attribute value"}));
}

std::string StateScope::contents(const std::string& value) {
  const std::optional<Reference> target = reference(value);
  if (!target) return value;
  require_assigned(target->variable, read({target->variable, true}));
  return read({target->variable});
}

std::set<Cell> StateScope::written() const {
  const auto cells = std::views::keys(versions_);
  return {cells.begin(), cells.end()};
}

}  // namespace foothill::graph

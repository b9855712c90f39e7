#include "ir/binding.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace foothill::ir {
namespace {

// A name that goes on with a number is that of another symbol.
void replace_name(std::string& text, std::string_view name, const std::string& value) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (text[at + name.size()] == '_' ||
        std::isdigit(static_cast<unsigned char>(text[at + name.size()])) != 0)
      continue;
    text.replace(at, name.size(), value);
  }
}

}  // namespace

int symbols_bound_after(const Node& node, int bound) {
  const auto include = [&](const Exprs& targets) {
    for (const Expr& target : targets) bound = std::max(bound, symbols_needed(target));
  };
  if (node.op == Op::kInput) include(node.type.shape);
  if (node.op == Op::kReadSizes) include(node.exprs);
  if (node.op == Op::kCall) {
    for (const Type& result : node.call->results) include(result.shape);
  }
  return bound;
}

void bind_shape(const Shape& shape, const Ints& actual, int bound, std::span<int64_t> symbols) {
  expect(shape.size() == actual.size(), "a tensor has the rank of its type");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const AtomNode* atom = shape[axis].as_atom();
    if (atom != nullptr && atom->kind == AtomKind::kSymbol && atom->id >= bound) {
      symbols[atom->id] = actual[axis];
    }
  }
}

void bind_results(const Call& call, const Tensors& results, int bound, std::span<int64_t> symbols) {
  expect(results.size() == call.results.size(), "a routine gives each declared result");
  for (size_t i = 0; i < results.size(); ++i) {
    bind_shape(call.results[i].shape, results[i].shape(), bound, symbols);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const Type& declared = call.results[i];
    if (results[i].dtype() != declared.dtype ||
        results[i].shape() != evaluate_shape(declared.shape, symbols)) {
      fail_internal(format("{} gave {} in place of {}", call.routine, results[i], declared));
    }
  }
}

void bind_sizes(const Exprs& targets, const int64_t* values, std::span<int64_t> symbols) {
  for (size_t i = 0; i < targets.size(); ++i) {
    const AtomNode& symbol = *targets[i].as_atom();
    symbols[symbol.id] = std::clamp(values[i], symbol.range.low, symbol.range.high);
  }
}

PendingChecks::PendingChecks(const Program& program) : program_(program) {
  for (size_t i = 0; i < program.checks.size(); ++i) {
    by_symbols_needed_.emplace(symbols_needed(program.checks[i].condition), i);
  }
}

std::vector<Check> PendingChecks::take(int bound) {
  const auto end = by_symbols_needed_.upper_bound(bound);
  std::vector<size_t> positions;
  for (auto entry = by_symbols_needed_.begin(); entry != end; ++entry) {
    positions.push_back(entry->second);
  }
  by_symbols_needed_.erase(by_symbols_needed_.begin(), end);
  std::ranges::sort(positions);
  std::vector<Check> due;
  due.reserve(positions.size());
  for (const size_t position : positions) due.push_back(program_.checks[position]);
  return due;
}

void enforce(const Check& check, std::span<const std::string> origins,
             std::span<const int64_t> symbols) {
  if (evaluate(check.condition, symbols) != 0) return;
  Problem problem = check.problem;
  std::map<int, std::string> involved;
  for_each_atom(check.condition, [&](const Atom& atom) {
    if (atom->kind != AtomKind::kSymbol) return;
    const std::string value = std::to_string(symbols[atom->id]);
    if (atom->name.starts_with(kSizeReadName)) {
      replace_name(problem.cause, atom->name, value);
      replace_name(problem.fix, atom->name, value);
    } else {
      involved[atom->id] = format("{} = {}", atom->name, value);
    }
  });
  std::vector<std::string> values;
  values.reserve(involved.size());
  for (const auto& [id, text] : involved) values.push_back(text);
  if (!values.empty()) problem.cause += format(" (where {})", join(values));
  throw Error(ErrorKind::kInvalid, problem, origins[check.origin]);
}

Ints evaluate_shape(const Shape& shape, std::span<const int64_t> symbols) {
  Ints sizes;
  sizes.reserve(shape.size());
  for (const Expr& size : shape) sizes.push_back(evaluate(size, symbols));
  element_count(sizes);
  return sizes;
}

Problem index_out_of_range(int64_t index, int64_t size) {
  return {format("the index {} is outside a dimension of size {}", index, size),
          "keep every index within the dimension that it selects from"};
}

}  // namespace foothill::ir

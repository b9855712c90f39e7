// How symbols get their values during a run. The interpreter and the runtime share it.
#pragma once

#include <map>
#include <span>

#include "ir/program.h"

namespace foothill::ir {

// The names of the symbols that `read_sizes` binds begin with this. They mean nothing to a user, so
// an error shows their values.
inline constexpr std::string_view kSizeReadName = "size_read";

// How many symbols have values after `node`, if `bound` had them before it.
int symbols_bound_after(const Node& node, int bound);

// Each dimension of `shape` that is a symbol numbered `bound` or higher takes its actual size.
void bind_shape(const Shape& shape, const Ints& actual, int bound, std::span<int64_t> symbols);
// The same for what a routine returned, which must then have the types that the call declares.
void bind_results(const Call& call, const Tensors& results, int bound, std::span<int64_t> symbols);
// Runs a `read_sizes` node.
void bind_sizes(const Exprs& targets, const int64_t* values, std::span<int64_t> symbols);

// Hands out each check of a program once, as soon as it can be tested.
class PendingChecks {
 public:
  explicit PendingChecks(const Program& program);

  // Those that need no more than `bound` symbols, in the program's order.
  std::vector<Check> take(int bound);

 private:
  const Program& program_;
  std::multimap<int, size_t> by_symbols_needed_;
};

// Throws the check's problem, with the sizes involved, unless it holds.
void enforce(const Check& check, std::span<const std::string> origins,
             std::span<const int64_t> symbols);

// Fails past the limits on a tensor's size.
Ints evaluate_shape(const Shape& shape, std::span<const int64_t> symbols);

Problem index_out_of_range(int64_t index, int64_t size);

}  // namespace foothill::ir

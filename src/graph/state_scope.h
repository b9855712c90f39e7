// What is known about Variables at one point of one graph, while `purify` rewrites it.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/pure_graph.h"

namespace foothill::graph {

// A value that stands for a Variable itself, and not for its contents at some moment.
struct Reference {
  size_t variable;  // In PureGraph::state.
  bool is_handle = false;

  bool operator==(const Reference&) const = default;
};

// One half of a Variable's state.
struct Cell {
  size_t variable;
  bool is_flag = false;  // Whether it has been assigned, rather than its contents.

  auto operator<=>(const Cell&) const = default;
};

// What all the scopes of a graph share.
class StateTable {
 public:
  explicit StateTable(PureGraph& pure);

  PureGraph& pure() { return pure_; }
  std::string fresh(std::string_view stem);
  // A constant. It also stands in where a Reference was passed.
  const std::string& always_true() const { return always_true_; }

  // For a Variable or a VarHandleOp.
  Reference declare(const Node& node);
  // `alias` is another name for the input, which no value of a subgraph hides.
  Reference declare_input(size_t position, const std::string& alias);
  // The value of a cell when a run starts.
  std::string initial(Cell cell);
  void set_result(Cell cell, const std::string& value);

 private:
  PureGraph& pure_;
  int64_t names_made_ = 0;
  std::string always_true_;
  std::map<std::pair<std::string, DType>, size_t> variables_;
  std::map<size_t, std::string> aliases_;
};

// Which of a graph's updating nodes come before a node, by their numbers.
class UpdateSet {
 public:
  void add(size_t update);
  void add(const UpdateSet& other);
  bool contains(size_t update) const;

 private:
  std::vector<uint64_t> words_;
};

class StateScope {
 public:
  enum class Kind : uint8_t { kRoot, kBranch, kLoop };

  StateScope(StateTable& table, StateScope* outer, Kind kind, const Graph& graph);

  StateTable& table() { return table_; }
  bool is_root() const { return outer_ == nullptr; }

  std::optional<Reference> reference(const std::string& value) const;
  void bind(const std::string& value, Reference reference) { references_[value] = reference; }

  // Starts on a node, which is the update with that number if it writes. Reads see only the updates
  // in `before`, or all of them if it is null.
  void start_node(size_t update, const UpdateSet* before);
  std::string read(Cell cell);
  // Ignores edges, so that an update never undoes another.
  std::string latest(Cell cell);
  void write(Cell cell, std::string value);
  // Makes the run fail here if the Variable has not been assigned.
  void require_assigned(size_t variable, const std::string& flag);
  // For a Reference, what its Variable holds. Any other value is itself.
  std::string contents(const std::string& value);

  std::set<Cell> written() const;
  // In a loop, the names of cells at the start of an iteration. The caller defines them.
  std::string entry(Cell cell);
  const std::map<Cell, std::string>& entries() const { return entries_; }

  std::vector<Node>& nodes() { return nodes_; }

 private:
  struct Version {
    size_t update;
    std::string value;
  };

  StateTable& table_;
  StateScope* outer_;
  Kind kind_;
  std::unordered_set<std::string> own_values_;
  std::unordered_map<std::string, Reference> references_;
  std::map<Cell, std::vector<Version>> versions_;
  std::map<Cell, std::string> entries_;
  std::unordered_set<std::string> required_;
  size_t update_ = 0;
  const UpdateSet* before_ = nullptr;
  std::vector<Node> nodes_;
};

}  // namespace foothill::graph

#include "compiler/signature.h"

#include <algorithm>
#include <map>

namespace foothill {
namespace {

// Gives dimensions with the same name the same symbol, as long as their sizes agree. Exporters
// reuse a name carelessly, so a difference means another symbol and not an error.
class SymbolNumbers {
 public:
  int64_t fresh() { return --last_; }

  int64_t named(const std::string& name, int64_t size) {
    if (name.empty()) return fresh();
    const auto [entry, added] = numbers_.try_emplace({name, size});
    if (added) entry->second = fresh();
    return entry->second;
  }

 private:
  int64_t last_ = 0;
  std::map<std::pair<std::string, int64_t>, int64_t> numbers_;
};

InputSignature constant_signature(const Tensor& value) {
  return {value.dtype(), value.shape(), value};
}

InputSignature fed_signature(const graph::TensorSpec& spec, const Tensor& tensor,
                             SymbolNumbers& symbols) {
  InputSignature signature{tensor.dtype(), tensor.shape()};
  const bool same_rank = spec.dims && spec.dims->size() == tensor.shape().size();
  for (size_t axis = 0; axis < signature.dims.size(); ++axis) {
    const graph::DimSpec declared = same_rank ? (*spec.dims)[axis] : graph::DimSpec();
    int64_t& dim = signature.dims[axis];
    // A size that departs from its declaration once is likely to keep changing.
    if (declared.size != dim) dim = symbols.named(declared.name, dim);
  }
  return signature;
}

// The size that `inputs` give to the first use of a symbol.
int64_t first_size_of(int64_t symbol, const Signature& signature, std::span<const Tensor> inputs) {
  for (size_t i = 0;; ++i) {
    for (size_t axis = 0; axis < signature[i].dims.size(); ++axis) {
      if (signature[i].dims[axis] == symbol) return inputs[i].shape()[axis];
    }
  }
}

}  // namespace

bool contradicts(const graph::TensorSpec& spec, const Tensor& tensor) {
  if (spec.dtype != tensor.dtype()) return true;
  if (!spec.dims) return false;
  if (spec.dims->size() != tensor.shape().size()) return true;
  for (size_t axis = 0; axis < spec.dims->size(); ++axis) {
    const int64_t size = (*spec.dims)[axis].size;
    if (size != graph::kUnknownSize && size != tensor.shape()[axis]) return true;
  }
  return false;
}

std::optional<Signature> declared_signature(const graph::Graph& graph) {
  Signature signature;
  SymbolNumbers symbols;
  for (const graph::Input& input : graph.inputs) {
    if (input.default_value.present()) {
      signature.push_back(constant_signature(input.default_value));
      continue;
    }
    if (!input.spec.dims) return std::nullopt;
    Ints dims;
    for (const graph::DimSpec& dim : *input.spec.dims) {
      dims.push_back(dim.size < 0 ? symbols.named(dim.name, 0) : dim.size);
    }
    signature.push_back({input.spec.dtype, dims});
  }
  return signature;
}

void check_feed_count(const graph::Graph& graph, size_t given) {
  if (given != graph.inputs.size()) {
    graph::Strings names;
    for (const graph::Input& input : graph.inputs) names.push_back(quote(input.name));
    fail(format("the graph {} takes {} inputs but is given {}", quote(graph.name), names.size(),
                given),
         names.empty() ? "pass no tensors" : format("pass one tensor for each of {}", join(names)));
  }
}

Signature signature_for(const graph::Graph& graph, std::span<const Tensor> inputs, bool overrides) {
  check_feed_count(graph, inputs.size());
  Signature signature;
  SymbolNumbers symbols;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const graph::Input& input = graph.inputs[i];
    if (!inputs[i].present()) {
      if (!input.default_value.present()) {
        fail(format("the input {} is not given", quote(input.name)),
             format("pass a tensor of {} for it", input.spec));
      }
      signature.push_back(constant_signature(input.default_value));
      continue;
    }
    if (!overrides && contradicts(input.spec, inputs[i])) {
      fail(format("the input {} is declared as {} but is given {}", quote(input.name), input.spec,
                  inputs[i]),
           "pass a tensor of the declared type and shape");
    }
    signature.push_back(fed_signature(input.spec, inputs[i], symbols));
  }
  return signature;
}

bool fits_declared(const Signature& declared, std::span<const Tensor> inputs) {
  if (inputs.size() != declared.size()) return false;
  int64_t newest_symbol = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Ints& dims = declared[i].dims;
    if (inputs[i].present() == declared[i].value.present()) return false;
    if (!inputs[i].present()) continue;
    const Ints& shape = inputs[i].shape();
    if (inputs[i].dtype() != declared[i].dtype || shape.size() != dims.size()) return false;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const int64_t dim = dims[axis];
      if (dim < newest_symbol) {
        newest_symbol = dim;
      } else if (shape[axis] != (dim >= 0 ? dim : first_size_of(dim, declared, inputs))) {
        return false;
      }
    }
  }
  return true;
}

void fix_shape(Signature& signature, size_t position, const Tensor& input) {
  for (size_t axis = 0; axis < input.shape().size(); ++axis) {
    const int64_t symbol = signature[position].dims[axis];
    if (symbol >= 0) continue;
    for (InputSignature& other : signature) {
      std::ranges::replace(other.dims, symbol, input.shape()[axis]);
    }
  }
}

void fix_value(Signature& signature, size_t position, const Tensor& input) {
  fix_shape(signature, position, input);
  signature[position].value = input.clone();
}

ir::Values build_inputs(ir::Builder& builder, const graph::Graph& graph, const Signature& signature,
                        const std::set<int>& nonzero) {
  std::map<int64_t, Expr> symbols;
  ir::Values values;
  for (size_t i = 0; i < signature.size(); ++i) {
    if (signature[i].value.present()) {
      values.push_back(builder.constant(signature[i].value));
      continue;
    }
    const graph::Input& input = graph.inputs[i];
    ir::Type type{signature[i].dtype, {}};
    for (const int64_t dim : signature[i].dims) {
      if (dim < 0 && !symbols.contains(dim)) {
        const size_t axis = type.shape.size();
        const bool named = input.spec.dims && axis < input.spec.dims->size() &&
                           !(*input.spec.dims)[axis].name.empty();
        const Range range{nonzero.contains(static_cast<int>(symbols.size())) ? 1 : 0, kMaxElements};
        symbols[dim] = builder.new_symbol(
            named ? (*input.spec.dims)[axis].name : format("{}_dim{}", input.name, axis), range);
      }
      type.shape.push_back(dim < 0 ? symbols[dim] : Expr(dim));
    }
    values.push_back(builder.input(type));
  }
  return values;
}

}  // namespace foothill

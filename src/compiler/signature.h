// What a compiled form of a model assumes about its inputs.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "ir/builder.h"

namespace foothill {

struct InputSignature {
  DType dtype = DType::kF32;
  // A size, or -1 - k for the k-th symbol of the whole signature.
  Ints dims;
  // If present, the input is this constant: its default, or a value that decides the structure.
  Tensor value;

  bool operator==(const InputSignature& other) const {
    return dtype == other.dtype && dims == other.dims && identical(value, other.value);
  }
};

using Signature = std::vector<InputSignature>;

// For a run, which takes a tensor for each input.
void check_feed_count(const graph::Graph& graph, size_t given);
bool contradicts(const graph::TensorSpec& spec, const Tensor& tensor);

// For inputs just as the graph declares them, with those that have defaults left out. Nothing if
// a rank is unknown.
std::optional<Signature> declared_signature(const graph::Graph& graph);

// The signature closest to the declared one that takes `inputs`. Unless `overrides` is set, a
// tensor that contradicts its declaration is an error.
Signature signature_for(const graph::Graph& graph, std::span<const Tensor> inputs, bool overrides);

// True if `signature_for` would give `declared`. It allocates nothing.
bool fits_declared(const Signature& declared, std::span<const Tensor> inputs);

// Makes the signature hold only for this input's present shape, or its present elements too.
void fix_shape(Signature& signature, size_t position, const Tensor& input);
void fix_value(Signature& signature, size_t position, const Tensor& input);

// A constant or a program input for each input of the graph. `nonzero` has the numbers of the
// symbols that are at least 1.
ir::Values build_inputs(ir::Builder& builder, const graph::Graph& graph, const Signature& signature,
                        const std::set<int>& nonzero);

}  // namespace foothill

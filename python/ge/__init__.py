"""Foothill: a graph compiler and runtime with the programming interface of Graph Engine."""

from ge import es, ge_global, graph, passes, session
from ge._custom import custom_op, load_op_library, native_op, numpy_op
from ge._load import build_model, load, load_graph
from ge._native import Error, Model, TensorSpec
from ge._native import version as __version__

__all__ = [
    "Error",
    "Model",
    "TensorSpec",
    "__version__",
    "build_model",
    "custom_op",
    "es",
    "ge_global",
    "graph",
    "load",
    "load_graph",
    "load_op_library",
    "native_op",
    "numpy_op",
    "passes",
    "session",
]

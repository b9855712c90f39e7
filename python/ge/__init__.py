"""Foothill: a graph compiler and runtime with the programming interface of Graph Engine."""

from ge import es, ge_global, graph, session
from ge._custom import custom_op
from ge._load import load
from ge._native import Error, Model, TensorSpec
from ge._native import version as __version__

__all__ = [
    "Error",
    "Model",
    "TensorSpec",
    "__version__",
    "custom_op",
    "es",
    "ge_global",
    "graph",
    "load",
    "session",
]

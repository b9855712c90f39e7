"""The PyTorch back end: `torch.compile(model, backend="foothill")`."""

import torch

if torch.__version__ < "2.13":
    raise ImportError(f"Foothill needs PyTorch 2.13 or later, and this is {torch.__version__}")

from foothill.torch._backend import backend, compile_graph
from foothill.torch._options import FallbackWarning, Options

__all__ = ["FallbackWarning", "Options", "backend", "compile_graph"]

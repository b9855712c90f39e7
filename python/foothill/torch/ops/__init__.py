"""ATen's operators in terms of Foothill's, a file for each family."""

from foothill.torch.ops import (
    attention,
    convolution,
    creation,
    elementwise,
    indexing,
    matrix,
    movement,
    normalization,
    pooling,
    reduction,
)
from foothill.torch.ops._table import LOWERINGS

__all__ = [
    "LOWERINGS",
    "attention",
    "convolution",
    "creation",
    "elementwise",
    "indexing",
    "matrix",
    "movement",
    "normalization",
    "pooling",
    "reduction",
]

"""The operators that PyTorch rewrites in terms of others before the graph comes here."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions

from foothill.torch import _layers
from foothill.torch._layout import Layout
from foothill.torch.ops import LOWERINGS

aten = torch.ops.aten

# Operators that have a decomposition which the core table leaves out.
_BEYOND_CORE = (
    "_batch_norm_no_update",
    "_batch_norm_with_update_functional",
    "_native_batch_norm_legit",
    "_native_batch_norm_legit_functional",
    "adaptive_max_pool2d",
    "addmv",
    "batch_norm_backward",
    "linalg_vector_norm",
    "native_batch_norm",
    "native_group_norm",
    "upsample_bicubic2d",
    "upsample_bilinear2d",
    "upsample_linear1d",
    "upsample_nearest1d",
    "upsample_nearest2d",
    "upsample_nearest3d",
    "upsample_trilinear3d",
)


def _dropout(x: torch.Tensor, p: float, train: bool | None) -> tuple[torch.Tensor, torch.Tensor]:
    """Draws as eager does. The mask waits for no value, so it does not divide the graph."""
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    mask = torch.empty_like(x, dtype=torch.bool)
    # Eager mode draws in the order of memory, and this operator in row-major order.
    order = Layout.of(mask).dense_order() or range(x.dim())
    kept = aten.bernoulli.p(mask.permute(tuple(order)), 1 - p)
    kept = kept.permute([order.index(axis) for axis in range(x.dim())])
    return x * kept * (0.0 if p == 1 else 1 / (1 - p)), kept


@cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """Whatever has a lowering stays whole, and so does whatever draws random numbers."""
    table = dict(core_aten_decompositions())
    table |= get_decompositions([getattr(aten, name) for name in _BEYOND_CORE])
    kept = {
        operator: rewrite
        for operator, rewrite in table.items()
        if str(operator) not in LOWERINGS and torch.Tag.nondeterministic_seeded not in operator.tags
    }
    return kept | {
        aten.native_dropout.default: _dropout,
        aten._native_multi_head_attention.default: _layers.multi_head_attention,
        aten._transformer_encoder_layer_fwd.default: _layers.encoder_layer,
    }

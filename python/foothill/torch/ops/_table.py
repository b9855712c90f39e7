"""The table of lowerings, and what their families share.

A lowering takes the builder, and then every argument of the operator's schema in order. A tensor
is a Value, and a size that varies is a SymPy expression. `builder.result` has the type and shape
that PyTorch expects, and what the lowering returns is cast to that type.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from foothill.torch._builder import Value

Lowering = Callable[..., Any]
_Function = TypeVar("_Function", bound=Lowering)

LOWERINGS: dict[str, Lowering] = {}


def lowers(*names: str) -> Callable[[_Function], _Function]:
    """A name is as in `aten.add.Tensor`, where "aten." and ".default" may be left out."""

    def register(function: _Function) -> _Function:
        for name in names:
            full = name if name.startswith("prims.") else f"aten.{name}"
            LOWERINGS[full if full.count(".") == 2 else f"{full}.default"] = function
        return function

    return register


def axes_of(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """Counted from the front. None or an empty list means all, and a scalar has none."""
    listed = [dims] if isinstance(dims, int) else dims
    return [dim % x.rank for dim in listed] if listed and x.rank else list(range(x.rank))


def with_an_axis(x: Value) -> Value:
    """PyTorch lets a scalar stand for a vector where an operator works along an axis."""
    return x if x.rank else x.reshape([1])


def per_axis(setting: Sequence[int], count: int) -> list[int]:
    return list(setting) * count if len(setting) == 1 else list(setting)

"""The sizes and strides of traced tensors. Nothing here adds a guard."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter

# A number, or an expression over the symbols of dynamic shapes.
Size: TypeAlias = int | sympy.Expr
Shape: TypeAlias = tuple[Size, ...]


def size_of(size: int | torch.SymInt) -> Size:
    if isinstance(size, int):
        return size
    expression = size.node.expr
    return int(expression) if expression.is_number else expression


def symbols_of(sizes: Iterable[Size]) -> list[sympy.Symbol]:
    found = {symbol for size in sizes if not isinstance(size, int) for symbol in size.free_symbols}
    return sorted(found, key=str)


def evaluator(symbols: Sequence[sympy.Symbol], sizes: Size | Sequence[Any]) -> Callable[..., Any]:
    """A function from the symbols' values to `sizes`, which may be nested, as tuples."""

    def source(item: Any) -> str:
        if isinstance(item, tuple | list):
            return f"({''.join(f'{source(part)}, ' for part in item)})"
        return str(item if isinstance(item, int) else PythonPrinter().doprint(item))

    text = f"lambda {', '.join(map(str, symbols))}: {source(sizes)}"
    function: Callable[..., Any] = eval(text, {"math": math, "torch": torch, "__name__": __name__})
    function.__name__ = "sizes"  # FX refuses to call a lambda.
    return function


def row_major_strides(shape: Sequence[Size]) -> list[Size]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _normal_form(size: Size) -> Size:
    """Drops max(0, size) and max(1, size), which matter only if there are no elements."""
    if isinstance(size, int):
        return size
    plain = size.replace(
        lambda part: type(part).__name__ == "Max",
        lambda part: type(part)(*(other for other in part.args if other not in (0, 1))),
    )
    return sympy.expand(plain)


@dataclass(frozen=True)
class Layout:
    dtype: torch.dtype
    shape: Shape
    strides: Shape
    offset: Size

    @classmethod
    def of(cls, traced: torch.Tensor) -> "Layout":
        return cls(
            traced.dtype,
            tuple(map(size_of, traced.shape)),
            tuple(map(size_of, traced.stride())),
            size_of(traced.storage_offset()),
        )

    @property
    def symbols(self) -> list[sympy.Symbol]:
        return symbols_of((*self.shape, *self.strides))

    def span(self) -> Size:
        """The number of elements in memory from the first to the last."""
        return 1 + sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))

    def dense_order(self) -> list[int] | None:
        """The axes from the outermost in memory, or None if elements overlap or leave gaps."""
        order = list(range(len(self.shape)))
        if 0 in self.shape:
            return order
        slots = [axis for axis in order if self.shape[axis] != 1]
        axes = {_normal_form(self.strides[axis]): axis for axis in slots}
        stride: Size = 1
        for slot in reversed(slots):
            axis = axes.pop(_normal_form(stride), None)
            if axis is None:
                return None
            order[slot] = axis
            stride = stride * self.shape[axis]
        return order

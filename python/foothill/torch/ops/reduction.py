"""Reductions, running totals and sorting."""

import math
from collections.abc import Sequence

import torch

from foothill.torch._builder import Builder, Operand, Value
from foothill.torch._layout import Size
from foothill.torch.ops._table import axes_of, lowers, with_an_axis

Dims = int | Sequence[int] | None


def _define(kind: str, whole: Sequence[str], along: Sequence[str]) -> None:
    def over_dims(b: Builder, x: Value, dims: Dims, keep: bool, *_dtype: object) -> Value:
        return x.to(b.result.dtype).widen().reduce(kind, axes_of(x, dims), keep)

    lowers(*along)(over_dims)
    lowers(*whole)(lambda b, x, *_dtype: over_dims(b, x, None, False))


_define("Sum", ["sum"], ["sum.dim_IntList"])
_define("Mean", ["mean"], ["mean.dim"])
_define("Prod", ["prod"], ["prod.dim_int"])
_define("Max", ["max"], ["amax"])
_define("Min", ["min"], ["amin"])


@lowers("any", "any.dim", "any.dims")
def any_of(b: Builder, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    # Unlike the other reductions, it takes an empty list to mean no axes.
    axes = [] if isinstance(dims, Sequence) and not dims else axes_of(x, dims)
    return x.to(torch.bool).reduce("Max", axes, keep)


@lowers("var_mean.correction")
def variance_and_mean(
    b: Builder, x: Value, dims: Dims, correction: "Operand | None", keep: bool
) -> tuple[Value, Value]:
    axes = axes_of(x, dims)
    mean = x.widen().reduce("Mean", axes)
    deviations = x.widen() - mean
    count = mean.like(math.prod(x.shape[axis] for axis in axes))
    freedom = (count - (1 if correction is None else correction)).op("Max", count.like(0))
    variance = (deviations * deviations).reduce("Sum", axes, keep) / freedom
    return variance, mean.reshape(b.result.shape)


@lowers("var.correction")
def variance(b: Builder, x: Value, dims: Dims, correction: "Operand | None", keep: bool) -> Value:
    return variance_and_mean(b, x, dims, correction, keep)[0]


@lowers("prims.var")
def primitive_variance(b: Builder, x: Value, dims: Dims, correction: Operand, *_: object) -> Value:
    return variance(b, x, dims, correction, False)


@lowers("prims.sum")
def primitive_sum(b: Builder, x: Value, dims: Sequence[int], *_dtype: object) -> Value:
    return x.to(b.result.dtype).widen().reduce("Sum", dims, False)


def _define_extreme(kind: str) -> None:
    @lowers(f"arg{kind.lower()}")
    def position(b: Builder, x: Value, dim: int | None, _keep: bool) -> Value:
        line = x.widen().reshape([math.prod(x.shape)]) if dim is None else with_an_axis(x.widen())
        return line.op(f"Arg{kind}", axis=dim or 0, dtype=torch.int64).reshape(b.result.shape)

    @lowers(f"{kind.lower()}.dim")
    def with_position(b: Builder, x: Value, dim: int, keep: bool) -> tuple[Value, Value]:
        return x.widen().reduce(kind, axes_of(x, dim), keep), position(b, x, dim, keep)


_define_extreme("Max")
_define_extreme("Min")


def _define_cumulative(name: str) -> None:
    @lowers(name.lower())
    def lowering(b: Builder, x: Value, dim: int, _dtype: object) -> Value:
        line = with_an_axis(x.to(b.result.dtype).widen())
        return line.op(name, b.tensor(dim, torch.int64)).reshape(x.shape)


_define_cumulative("CumSum")
_define_cumulative("CumProd")


@lowers("topk")
def top(b: Builder, x: Value, count: Size, dim: int, largest: bool, *_sorted: bool) -> list[Value]:
    line = with_an_axis(x.widen())
    inputs = (line, b.sizes([count if x.rank else 1]))
    found = b.ops("TopK", inputs, [line.dtype, torch.int64], axis=dim, largest=largest)
    return [value.reshape(b.result.shape) for value in found]


@lowers("sort")
def sort(b: Builder, x: Value, dim: int, descending: bool) -> list[Value]:
    return top(b, x, x.shape[dim] if x.rank else 1, dim, descending)


@lowers("sort.stable")
def stable_sort(b: Builder, x: Value, _stable: bool, dim: int, descending: bool) -> list[Value]:
    return sort(b, x, dim, descending)

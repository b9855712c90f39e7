"""Views, and copies that only move elements."""

import math
from collections.abc import Sequence

import sympy

from foothill.torch._builder import Builder, Operand, UnsupportedError, Value
from foothill.torch._layout import Size, row_major_strides
from foothill.torch.ops._table import axes_of, lowers

_END = 2**63 - 1


@lowers("alias", "detach", "clone", "lift_fresh", "lift_fresh_copy")
def identity(b: Builder, x: Value, *_memory_format: object) -> Value:
    return x


@lowers("view", "_unsafe_view", "unsqueeze", "squeeze", "squeeze.dim", "squeeze.dims")
def reshape(b: Builder, x: Value, *_description: object) -> Value:
    return x.reshape(b.result.shape)


@lowers("expand")
def expand(b: Builder, x: Value, *_description: object) -> Value:
    return x if x.shape == b.result.shape else x.expand(b.result.shape)


@lowers("permute")
def permute(b: Builder, x: Value, dims: Sequence[int]) -> Value:
    return x.permute(axes_of(x, dims))


@lowers("t", "transpose.int")
def transpose(b: Builder, x: Value, first: int = 0, second: int = -1) -> Value:
    order = list(range(x.rank))
    if order:
        order[first], order[second] = order[second], order[first]
    return x.permute(order)


def _from_front(index: Size, size: Size) -> Size:
    return sympy.Piecewise((index + size, index < 0), (index, True))


@lowers("slice.Tensor")
def cut(b: Builder, x: Value, dim: int, start: Size | None, end: Size | None, step: Size) -> Value:
    if x.shape == b.result.shape:
        return x
    # The reshape spells the size as PyTorch does, so that it equals those of other tensors.
    return x.slice(dim, start or 0, _END if end is None else end, step).reshape(b.result.shape)


@lowers("select.int")
def select(b: Builder, x: Value, dim: int, index: Size) -> Value:
    return x.slice(dim, index, _END).slice(dim, 0, 1).reshape(b.result.shape)


@lowers("split_with_sizes")
def split(b: Builder, x: Value, sizes: Sequence[Size], dim: int) -> list[Value]:
    return b.ops("Split", (x, b.sizes(sizes)), [x.dtype] * len(sizes), axis=dim)


def _memory_order(x: Value) -> list[int]:
    assert x.layout is not None
    order = x.layout.dense_order()
    if order is None or x.layout.offset != 0:
        raise UnsupportedError("it may use memory that is not its operand's")
    return order


@lowers("as_strided")
def as_strided(
    b: Builder, x: Value, shape: Sequence[Size], strides: Sequence[Size], offset: Size | None
) -> Value:
    return x.permute(_memory_order(x)).strided(shape, strides, offset or 0)


@lowers("as_strided_scatter")
def replace_strided(
    b: Builder,
    x: Value,
    source: Value,
    shape: Sequence[Size],
    strides: Sequence[Size],
    offset: Size | None,
) -> Value:
    order, size, count = _memory_order(x), math.prod(x.shape), math.prod(shape)
    positions = b.count([size]).strided(shape, strides, offset or 0).reshape([count])
    memory = x.permute(order).reshape([size])
    memory = memory.op("ScatterElements", positions, x.like(source).reshape([count]))
    return memory.reshape([x.shape[axis] for axis in order]).unpermute(order)


@lowers("diagonal")
def diagonal(b: Builder, x: Value, offset: int, first: int, second: int) -> Value:
    if 0 in b.result.shape:
        return b.full(b.result.shape, 0, x.dtype)
    strides = row_major_strides(x.shape)
    others = [
        stride for axis, stride in enumerate(strides) if axis not in axes_of(x, (first, second))
    ]
    start = offset * strides[second] if offset > 0 else -offset * strides[first]
    return x.strided(b.result.shape, [*others, strides[first] + strides[second]], start)


@lowers("unfold")
def unfold(b: Builder, x: Value, dim: int, _size: Size, step: Size) -> Value:
    if x.rank == 0:
        return x.expand(b.result.shape)
    strides = row_major_strides(x.shape)
    strides.append(strides[dim])
    strides[dim % x.rank] *= step
    return x.strided(b.result.shape, strides)


@lowers("cat")
def concatenate(b: Builder, parts: Sequence[Value], dim: int) -> Value:
    # An empty vector may be joined to anything.
    kept = [part.to(b.result.dtype) for part in parts if 0 not in part.shape]
    return b.op("Concat", *kept, axis=dim) if kept else b.full(b.result.shape, 0, b.result.dtype)


@lowers("repeat")
def repeat(b: Builder, x: Value, counts: Sequence[Size]) -> Value:
    return x.reshape([1] * (len(counts) - x.rank) + list(x.shape)).op("Tile", b.sizes(counts))


@lowers("flip")
def flip(b: Builder, x: Value, dims: Sequence[int]) -> Value:
    for axis in axes_of(x, dims) if dims else ():
        x = x.slice(axis, -1, -_END, -1)
    return x


@lowers("constant_pad_nd")
def pad(b: Builder, x: Value, amounts: Sequence[Size], fill: Operand) -> Value:
    pairs = [*amounts, *[0] * (2 * x.rank - len(amounts))]  # From the last axis.
    return x.op("Pad", b.sizes([*pairs[-2::-2], *pairs[::-2]]), x.like(fill))


@lowers("slice_scatter")
def replace_slice(
    b: Builder, x: Value, source: Value, dim: int, start: Size | None, _end: object, step: Size
) -> Value:
    size, length = x.shape[dim], source.shape[dim]
    first = sympy.Min(sympy.Max(_from_front(start or 0, size), 0), size)
    source = source.to(x.dtype)
    if step == 1:
        parts = (x.slice(dim, 0, first), source, x.slice(dim, first + length, _END))
        return b.op("Concat", *parts, axis=dim).reshape(x.shape)
    along = [length if axis == dim % x.rank else 1 for axis in range(x.rank)]
    positions = (b.count(along) * step + first).expand(source.shape)
    return x.op("ScatterElements", positions, source, axis=dim)

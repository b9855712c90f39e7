"""Elements that are read or written at tensors of indices."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from foothill.torch._builder import Builder, Operand, UnsupportedError, Value
from foothill.torch._layout import Size
from foothill.torch.ops._table import lowers, with_an_axis

_COMBINERS = {"sum": "add", "add": "add", "prod": "mul", "multiply": "mul"}
_COMBINERS |= {"amax": "max", "amin": "min", "mean": "add"}
_NO_REDUCTION, _MEAN = 0, 1


@lowers("index_select")
def index_select(b: Builder, x: Value, dim: int, indices: Value) -> Value:
    taken = with_an_axis(x).op("ge.GatherV2", indices, b.tensor(dim, torch.int64))
    return taken.reshape(b.result.shape)


@lowers("embedding")
def embedding(b: Builder, table: Value, indices: Value, *_for_the_gradient: object) -> Value:
    return index_select(b, table, 0, indices)


@lowers("gather")
def gather(b: Builder, x: Value, dim: int, indices: Value, _sparse_gradient: bool) -> Value:
    if 0 in indices.shape:
        return b.full(b.result.shape, 0, x.dtype)
    taken = with_an_axis(x).op("ge.GatherElements", with_an_axis(indices), dim=dim)
    return taken.reshape(b.result.shape)


def _scatter(x: Value, dim: int, indices: Value, source: Operand, into: Value, how: str) -> Value:
    """Updates `into`, which has the shape of x, and at least one axis."""
    if 0 in indices.shape:
        return into
    shape = indices.shape or (1,)
    if isinstance(source, Value) and source.layout is not None:
        updates = with_an_axis(source).to(into.dtype)
        for axis, size in enumerate(source.shape):
            if size != shape[axis]:
                updates = updates.slice(axis, 0, shape[axis])
    else:
        updates = x.like(source).to(into.dtype).expand(shape)
    # ONNX counts a negative index from the end, but for PyTorch it is out of range.
    places = with_an_axis(indices).to(torch.int64)
    places = (places < 0).select(places - (x.shape or (1,))[dim], places)
    return into.op("ScatterElements", places, updates, axis=dim, reduction=how)


@lowers("scatter.src", "scatter.value", "scatter.reduce", "scatter.value_reduce")
def scatter(
    b: Builder, x: Value, dim: int, indices: Value, source: Operand, reduction: str | None = None
) -> Value:
    into = with_an_axis(x.widen() if reduction else x)
    how = _COMBINERS[reduction] if reduction else "none"
    return _scatter(x, dim, indices, source, into, how).reshape(x.shape)


@lowers("scatter_add")
def scatter_add(b: Builder, x: Value, dim: int, indices: Value, source: Value) -> Value:
    return scatter(b, x, dim, indices, source, "add")


def _neutral(combiner: str, dtype: torch.dtype) -> float:
    if combiner in ("add", "mul"):
        return int(combiner == "mul")
    if dtype.is_floating_point:
        return math.inf if combiner == "min" else -math.inf
    return int(torch.iinfo(dtype).max if combiner == "min" else torch.iinfo(dtype).min)


@lowers("scatter_reduce.two")
def scatter_reduce(
    b: Builder, x: Value, dim: int, indices: Value, source: Value, kind: str, include_self: bool
) -> Value:
    combiner = _COMBINERS[kind]
    start = with_an_axis(x.widen())
    counts = _scatter(x, dim, indices, 1, b.full(x.shape or [1], 0, torch.int64), "add")
    if not include_self:
        start = (counts > 0).select(_neutral(combiner, start.dtype), start)
    result = _scatter(x, dim, indices, source, start, combiner)
    if kind == "mean":
        counts = counts + 1 if include_self else counts.op("Max", counts.like(1))
        divide = "Div" if x.dtype.is_floating_point else "ge.FloorDiv"
        result = result.op(divide, result.like(counts))
    return result.reshape(x.shape)


class _Selection:
    """x[indices], seen with the indexed axes first."""

    def __init__(self, x: Value, indices: Sequence[Value | None]) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        if any(index.dtype in (torch.bool, torch.uint8) for index in given.values()):
            raise UnsupportedError("the number of elements under a mask depends on data")
        axes = list(given)
        others = [axis for axis in range(x.rank) if axis not in given]
        self.order = axes + others

        rank = max(index.rank for index in given.values())
        shapes = [(1,) * (rank - index.rank) + index.shape for index in given.values()]
        common = [next((s for s in sizes if s != 1), 1) for sizes in zip(*shapes, strict=True)]
        columns = (index.to(torch.int64).expand(common).unsqueeze(-1) for index in given.values())
        self.coordinates = x.builder.op("Concat", *columns, axis=-1)

        # The axes of the indices stand where the indexed ones did, if those were adjacent.
        before = axes[0] if axes[-1] - axes[0] + 1 == len(axes) else 0
        sizes: list[Size] = [*common, *(x.shape[axis] for axis in others)]
        self.placement = [
            *range(rank, rank + before),
            *range(rank),
            *range(rank + before, len(sizes)),
        ]
        self.shape = [sizes[axis] for axis in self.placement]


@lowers("index.Tensor", "_unsafe_index.Tensor")
def index(b: Builder, x: Value, indices: Sequence[Value | None]) -> Value:
    selection = _Selection(x, indices)

    given = [(axis, each) for axis, each in enumerate(indices) if each is not None]
    if len(given) == 1:
        return x.op("Gather", given[0][1], axis=given[0][0])
    taken = x.permute(selection.order).op("GatherND", selection.coordinates)
    return taken.permute(selection.placement)


@lowers("index_put", "_unsafe_index_put")
def index_put(
    b: Builder, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool
) -> Value:
    into = x.widen() if accumulate else x
    mask = indices[0] if len(indices) == 1 else None
    if mask is not None and mask.dtype == torch.bool and all(size == 1 for size in values.shape):
        value = values.reshape([]).to(into.dtype)
        mask = mask.reshape([*mask.shape, *[1] * (x.rank - mask.rank)])
        return mask.select(into + value if accumulate else value, into)
    selection = _Selection(x, indices)
    updates = values.to(into.dtype).expand(selection.shape).reshape(selection.shape)
    result = into.permute(selection.order).op(
        "ScatterND",
        selection.coordinates,
        updates.unpermute(selection.placement),
        reduction="add" if accumulate else "none",
    )
    return result.unpermute(selection.order)


@lowers("masked_scatter")
def masked_scatter(b: Builder, x: Value, mask: Value, source: Value) -> Value:
    shape = b.result.shape
    return x.expand(shape).op("ge.MaskedScatter", mask.expand(shape), source)


@lowers("nll_loss_backward")
def likelihood_gradient(
    b: Builder,
    gradient: Value,
    x: Value,
    targets: Value,
    weights: Value | None,
    reduction: int,
    ignored: Size,
    total_weight: Value,
) -> Value:
    """A comparison fuses with the softmax's gradient, where PyTorch's scatter would not."""
    rows = [*x.shape[:-1], 1]
    slope = -gradient.widen().reshape(rows if reduction == _NO_REDUCTION else [])
    if reduction == _MEAN:
        slope = slope / total_weight
    if weights is not None:
        slope = slope * weights
    target = targets.to(torch.int64).reshape(rows)
    is_target = b.count(x.shape[-1:]).equals(target).op("And", ~target.equals(ignored))
    return is_target.select(slope, 0)


def _sampling(interpolation: int, padding: int, align_corners: bool) -> dict[str, Any]:
    return {
        "interpolation_mode": ("bilinear", "nearest", "bicubic")[interpolation],
        "padding_mode": ("zeros", "border", "reflection")[padding],
        "align_corners": align_corners,
    }


@lowers("grid_sampler_2d", "grid_sampler_3d")
def grid_sample(b: Builder, x: Value, grid: Value, *settings: Any) -> Value:
    return x.widen().op(f"ge.GridSampler{x.rank - 2}D", grid.widen(), **_sampling(*settings))


@lowers("grid_sampler_2d_backward", "grid_sampler_3d_backward")
def grid_sample_gradient(
    b: Builder, gradient: Value, x: Value, grid: Value, *settings: Any
) -> list[Value]:
    inputs = [each.widen() for each in (gradient, x, grid)]
    name = f"ge.GridSampler{x.rank - 2}DGrad"
    return b.ops(name, inputs, [inputs[0].dtype] * 2, **_sampling(*settings[:3]))

"""Pooling and its gradients."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from foothill.torch._builder import Builder, Value, static
from foothill.torch._layout import Size
from foothill.torch.ops._table import lowers, per_axis

Ints = Sequence[int]


def _batched(x: Value, rank: int) -> Value:
    """PyTorch takes an image without a batch too."""
    return x.widen() if x.rank == rank + 2 else x.widen().unsqueeze(0)


def _batched_shape(x: Value, rank: int) -> list[Size]:
    return [1] * (rank + 2 - x.rank) + list(x.shape)


def _define_max_pool(rank: int) -> None:
    @lowers(f"max_pool{rank}d_with_indices")
    def lowering(
        b: Builder,
        x: Value,
        kernel: Ints,
        strides: Ints,
        padding: Ints,
        dilations: Ints,
        ceil: bool,
    ) -> tuple[Value, Value]:
        image = _batched(x, rank)
        maxima, positions = b.ops(
            "MaxPool",
            [image],
            [image.dtype, torch.int64],
            kernel_shape=per_axis(kernel, rank),
            strides=per_axis(strides or kernel, rank),
            pads=per_axis(padding, rank) * 2,
            dilations=per_axis(dilations, rank),
            ceil_mode=ceil,
        )
        # ONNX counts through the whole tensor, and PyTorch through one channel.
        channels = b.count([*_batched_shape(x, rank)[:2], *[1] * rank])
        positions = positions - channels * math.prod(x.shape[-rank:])
        return maxima.reshape(b.result.shape), positions.reshape(b.result.shape)


_define_max_pool(2)
_define_max_pool(3)


@lowers("max_pool2d_with_indices_backward")
def max_pool_gradient(
    b: Builder,
    gradient: Value,
    x: Value,
    kernel: Ints,
    strides: Ints,
    padding: Ints,
    dilations: Ints,
    ceil: bool,
    positions: Value,
) -> Value:
    lists = {"ksize": kernel, "strides": strides or kernel, "pads": padding, "dilation": dilations}
    window: dict[str, Any] = {
        name: [1, *per_axis(setting, 2), 1] for name, setting in lists.items()
    }
    inputs = (_batched(each, 2) for each in (x, gradient, positions))
    result = b.op("ge.MaxPoolGradWithArgmaxV1", *inputs, ceil_mode=ceil, **window)
    return result.reshape(x.shape)


def _average_window(
    rank: int,
    kernel: Ints,
    strides: Ints,
    padding: Ints,
    ceil: bool,
    count_padding: bool,
    divisor: int | None,
) -> dict[str, Any]:
    window = {
        "ksize": [1, 1, *per_axis(kernel, rank)],
        "strides": [1, 1, *per_axis(strides or kernel, rank)],
        "pads": [pad for pad in per_axis(padding, rank) for _ in range(2)],
        "ceil_mode": ceil,
        "divisor_override": divisor or 0,
    }
    if rank == 2:
        return window | {"exclusive": not count_padding, "data_format": "NCHW"}
    return window | {"count_include_pad": count_padding, "data_format": "NCDHW"}


def _define_average_pool(rank: int, operator: str) -> None:
    @lowers(f"avg_pool{rank}d")
    def forward(b: Builder, x: Value, *settings: Any) -> Value:
        pooled = _batched(x, rank).op(operator, **_average_window(rank, *settings))
        return pooled.reshape(b.result.shape)

    @lowers(f"avg_pool{rank}d_backward")
    def backward(b: Builder, gradient: Value, x: Value, *settings: Any) -> Value:
        shape, pooled = b.sizes(_batched_shape(x, rank)), _batched(gradient, rank)
        window = _average_window(rank, *settings)
        return b.op(f"{operator}Grad", shape, pooled, dtype=pooled.dtype, **window).reshape(x.shape)


_define_average_pool(2, "ge.AvgPoolV2")
_define_average_pool(3, "ge.AvgPool3D")


@lowers("_adaptive_avg_pool2d")
def adaptive_average_pool(b: Builder, x: Value, sizes: Sequence[Size]) -> Value:
    pooled = _batched(x, 2).op("ge.AdaptiveAvgPool2d", output_size=list(static(sizes)))
    return pooled.reshape(b.result.shape)


@lowers("_adaptive_avg_pool3d")
def adaptive_average_volume(b: Builder, x: Value, sizes: Sequence[Size]) -> Value:
    """The mean over a box is the mean, along its depth, of the means of its planes."""
    depth, height, width = static(sizes)
    count = math.prod(x.shape[:-3])
    planes = x.widen().reshape([count, *x.shape[-3:]])
    planes = planes.op("ge.AdaptiveAvgPool2d", output_size=[height, width])
    columns = planes.reshape([count, 1, x.shape[-3], height * width])
    pooled = columns.op("ge.AdaptiveAvgPool2d", output_size=[depth, height * width])
    return pooled.reshape(b.result.shape)


@lowers("_adaptive_avg_pool2d_backward")
def adaptive_average_pool_gradient(b: Builder, gradient: Value, x: Value) -> Value:
    shape = _batched_shape(x, 2)
    result = _batched(gradient, 2).op("ge.AdaptiveAvgPool2dGrad", orig_input_shape=shape)
    return result.reshape(x.shape)

"""Convolutions, their transposes and their gradients."""

from collections.abc import Sequence
from typing import Any

from foothill.torch._builder import Builder, Value
from foothill.torch.ops._table import lowers, per_axis


def _window(
    rank: int, strides: Sequence[int], padding: Sequence[int], dilations: Sequence[int]
) -> dict[str, Any]:
    return {
        "strides": per_axis(strides, rank),
        "pads": per_axis(padding, rank) * 2,
        "dilations": per_axis(dilations, rank),
    }


@lowers("convolution")
def convolution(
    b: Builder,
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    window = _window(weight.rank - 2, strides, padding, dilations)
    if transposed:
        window["output_padding"] = per_axis(output_padding, weight.rank - 2)
    result = x.op("ConvTranspose" if transposed else "Conv", weight, bias, group=groups, **window)
    return result.reshape(b.result.shape)


def _backpropagate(
    wanted: str, x: Value, weight: Value, gradient: Value, window: dict[str, Any], groups: int
) -> Value:
    """The gradient for the "Input" or the "Filter". GE takes 1-D ones as images of one row."""
    b = x.builder
    target, other = (x, weight) if wanted == "Input" else (weight, x)
    added = int(x.rank == 3)
    shape = b.sizes([*target.shape[:2], *[1] * added, *target.shape[2:]])
    other, gradient = (each.unsqueeze(2) if added else each for each in (other, gradient))
    rank = x.rank - 2 + added
    result = b.op(
        f"ge.Conv{rank}DBackprop{wanted}",
        *((shape, other) if wanted == "Input" else (other, shape)),
        gradient,
        dtype=x.dtype,
        strides=[1] * (2 + added) + window["strides"],
        dilations=[1] * (2 + added) + window["dilations"],
        pads=[0, 0] * added + [pad for pad in window["pads"][: x.rank - 2] for _ in range(2)],
        groups=groups,
        data_format="NCHW" if rank == 2 else "NCDHW",
    )
    return result.reshape(target.shape)


@lowers("convolution_backward")
def convolution_gradient(
    b: Builder,
    gradient: Value,
    x: Value,
    weight: Value,
    _bias_shape: object,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    _output_padding: Sequence[int],
    groups: int,
    _wanted: Sequence[bool],
) -> tuple[Value, Value, Value]:
    gradient, x, weight = gradient.widen(), x.widen(), weight.widen()
    window = _window(x.rank - 2, strides, padding, dilations)
    at_bias = gradient.reduce("Sum", [0, *range(2, x.rank)], False)
    if not transposed:
        at_x = _backpropagate("Input", x, weight, gradient, window, groups)
        return at_x, _backpropagate("Filter", x, weight, gradient, window, groups), at_bias
    # A transposed convolution is the gradient of a plain one, so the two images change places.
    at_x = gradient.op("Conv", weight, group=groups, **window).reshape(x.shape)
    return at_x, _backpropagate("Filter", gradient, weight, x, window, groups), at_bias

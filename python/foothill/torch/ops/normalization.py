"""Softmax and the normalisation layers, with their gradients."""

import math
from collections.abc import Sequence

from foothill.torch._builder import Builder, Operand, Value, onnx_type, static
from foothill.torch._layout import Size
from foothill.torch.ops._table import axes_of, lowers, with_an_axis


def _define_softmax(name: str, operator: str) -> None:
    @lowers(name)
    def lowering(b: Builder, x: Value, dim: int, _half_to_float: bool) -> Value:
        return with_an_axis(x.widen()).op(operator, axis=dim).reshape(x.shape)


_define_softmax("_softmax", "Softmax")
_define_softmax("_log_softmax", "LogSoftmax")


@lowers("_softmax_backward_data")
def softmax_gradient(b: Builder, gradient: Value, y: Value, dim: int, _dtype: object) -> Value:
    gradient, y = gradient.widen(), y.widen()
    return y * (gradient - (gradient * y).reduce("Sum", axes_of(y, dim)))


@lowers("_log_softmax_backward_data")
def log_softmax_gradient(b: Builder, gradient: Value, y: Value, dim: int, _dtype: object) -> Value:
    gradient = gradient.widen()
    return gradient - y.widen().op("Exp") * gradient.reduce("Sum", axes_of(y, dim))


@lowers("native_layer_norm")
def layer_norm(
    b: Builder,
    x: Value,
    normalized: Sequence[Size],
    weight: Value | None,
    bias: Value | None,
    epsilon: Operand,
) -> list[Value]:
    x = x.widen()
    return b.ops(
        "LayerNormalization",
        (x, x.like(weight or 1), bias and x.like(bias)),
        [x.dtype] * 3,
        axis=-len(normalized),
        epsilon=epsilon,
        stash_type=onnx_type(x.dtype),
    )


@lowers("native_layer_norm_backward")
def layer_norm_gradient(
    b: Builder,
    gradient: Value,
    x: Value,
    normalized: Sequence[Size],
    mean: Value,
    inverse_deviation: Value,
    weight: Value | None,
    _bias: Value | None,
    _wanted: Sequence[bool],
) -> tuple[Value, Value, Value]:
    first = x.rank - len(normalized)
    outer, inner = range(first), range(first, x.rank)
    gradient = gradient.widen()
    standardized = (x.widen() - mean) * inverse_deviation
    weighted = gradient * weight if weight else gradient
    along = standardized * (weighted * standardized).reduce("Mean", inner)
    return (
        (weighted - weighted.reduce("Mean", inner) - along) * inverse_deviation,
        (gradient * standardized).reduce("Sum", outer, False),
        gradient.reduce("Sum", outer, False),
    )


@lowers("_native_batch_norm_legit_no_training")
def batch_norm(
    b: Builder,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    variance: Value,
    _momentum: Operand,
    epsilon: float,
) -> list[Value]:
    x = x.widen()
    given = (weight or b.full(mean.shape, 1, x.dtype), bias or b.full(mean.shape, 0, x.dtype))
    y = x.op("BatchNormalization", *map(x.like, (*given, mean, variance)), epsilon=static(epsilon))
    # On the CPU, inference saves no statistics.
    saved = [layout.shape for layout in b.results[1:] if layout is not None]
    assert not any(map(math.prod, saved))
    return [y, *(b.full(shape, 0, x.dtype) for shape in saved)]

"""Layers that several networks share. Weights are scaled to keep the variance of the input."""

import math

from workloads.builder import Value

BIAS_DEVIATION = 0.05
# Makes up for the half of the variance that a ReLU removes.
RELU_GAIN = math.sqrt(2)


def linear(x: Value, features: int, *, gain: float = 1.0, bias: bool = True) -> Value:
    """torch.nn.Linear, which is exported as Gemm for a matrix and as MatMul otherwise."""
    net, fan_in = x.net, x.shape[-1]
    deviation = gain / math.sqrt(fan_in)
    if bias and len(x.shape) == 2:
        weight = net.weight(features, fan_in, deviation=deviation)
        return x.op("Gemm", weight, net.weight(features, deviation=BIAS_DEVIATION), transB=1)
    product = x @ net.weight(fan_in, features, deviation=deviation)
    return net.weight(features, deviation=BIAS_DEVIATION) + product if bias else product


def conv(
    x: Value,
    channels: int,
    size: int,
    stride: int = 1,
    *,
    groups: int = 1,
    padding: int | None = None,
    gain: float = RELU_GAIN,
) -> Value:
    """A convolution with a bias, which is also what one with batch norm is exported as."""
    rank = len(x.shape) - 2
    shape = [channels, x.shape[1] // groups, *[size] * rank]
    return x.op(
        "Conv",
        x.net.weight(*shape, deviation=gain / math.sqrt(math.prod(shape[1:]))),
        x.net.weight(channels, deviation=BIAS_DEVIATION),
        dilations=[1] * rank,
        group=groups,
        kernel_shape=[size] * rank,
        pads=[size // 2 if padding is None else padding] * (2 * rank),
        strides=[stride] * rank,
    )


def relu(x: Value) -> Value:
    return x.op("Relu")


def silu(x: Value) -> Value:
    return x * x.op("Sigmoid")


def gelu(x: Value) -> Value:
    return x * ((x / math.sqrt(2)).op("Erf") + 1.0) * 0.5

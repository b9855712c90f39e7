"""Convolutional networks with their published layers, and batch norm folded as on export."""

from collections.abc import Callable
from functools import partial

from workloads.builder import Net, Value, concat, generated
from workloads.detector import yolo
from workloads.layers import BIAS_DEVIATION, conv, linear, relu

_CLASSES = 1000
# Keeps a stack of residual blocks from doubling the variance at each one.
_BRANCH_GAIN = 0.5


def _pooled(x: Value) -> Value:
    return x.op("GlobalAveragePool").op("Flatten", axis=1)


def _basic_branch(x: Value, width: int, stride: int) -> Value:
    return conv(relu(conv(x, width, 3, stride)), width, 3, gain=_BRANCH_GAIN)


def _bottleneck_branch(x: Value, width: int, stride: int) -> Value:
    x = relu(conv(relu(conv(x, width, 1)), width, 3, stride))
    return conv(x, 4 * width, 1, gain=_BRANCH_GAIN)


def _resnet(
    net: Net, batch: int, depths: list[int], branch: Callable[[Value, int, int], Value]
) -> list[Value]:
    x = relu(conv(net.input("images", net.random(batch, 3, 224, 224)), 64, 7, 2))
    x = x.op("MaxPool", kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    for stage, depth in enumerate(depths):
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            y = branch(x, 64 << stage, stride)
            shortcut = x if x.shape == y.shape else conv(x, y.shape[1], 1, stride, gain=1.0)
            x = relu(y + shortcut)
    return [linear(_pooled(x), _CLASSES)]


def resnet_18(net: Net, batch: int) -> list[Value]:
    return _resnet(net, batch, [2, 2, 2, 2], _basic_branch)


def resnet_50(net: Net, batch: int) -> list[Value]:
    return _resnet(net, batch, [3, 4, 6, 3], _bottleneck_branch)


# Kernel size, expanded channels, squeezed channels (0 for none), outputs, activation, stride.
_MOBILENET_BLOCKS = [
    (3, 16, 0, 16, "Relu", 1),
    (3, 64, 0, 24, "Relu", 2),
    (3, 72, 0, 24, "Relu", 1),
    (5, 72, 24, 40, "Relu", 2),
    (5, 120, 32, 40, "Relu", 1),
    (5, 120, 32, 40, "Relu", 1),
    (3, 240, 0, 80, "HardSwish", 2),
    (3, 200, 0, 80, "HardSwish", 1),
    (3, 184, 0, 80, "HardSwish", 1),
    (3, 184, 0, 80, "HardSwish", 1),
    (3, 480, 120, 112, "HardSwish", 1),
    (3, 672, 168, 112, "HardSwish", 1),
    (5, 672, 168, 160, "HardSwish", 2),
    (5, 960, 240, 160, "HardSwish", 1),
    (5, 960, 240, 160, "HardSwish", 1),
]


def mobilenet_v3(net: Net, batch: int) -> list[Value]:
    """MobileNetV3-Large."""
    x = conv(net.input("images", net.random(batch, 3, 224, 224)), 16, 3, 2).op("HardSwish")
    for size, expanded, squeezed, outputs, activation, stride in _MOBILENET_BLOCKS:
        y = x if expanded == x.shape[1] else conv(x, expanded, 1).op(activation)
        y = conv(y, expanded, size, stride, groups=expanded).op(activation)
        if squeezed:
            summary = relu(conv(y.op("GlobalAveragePool"), squeezed, 1))
            y = conv(summary, expanded, 1).op("HardSigmoid", alpha=1 / 6) * y
        y = conv(y, outputs, 1, gain=1.0)
        x = y + x if y.shape == x.shape else y
    features = _pooled(conv(x, 960, 1).op("HardSwish"))
    return [linear(linear(features, 1280).op("HardSwish"), _CLASSES)]


def _double_conv(x: Value, channels: int) -> Value:
    return relu(conv(relu(conv(x, channels, 3)), channels, 3))


def _upsample(x: Value, channels: int) -> Value:
    weight = x.net.weight(x.shape[1], channels, 2, 2, deviation=x.shape[1] ** -0.5)
    bias = x.net.weight(channels, deviation=BIAS_DEVIATION)
    return x.op("ConvTranspose", weight, bias, kernel_shape=[2, 2], strides=[2, 2])


def unet(net: Net, batch: int) -> list[Value]:
    """Four levels that start from 32 channels, on images of 128 x 128."""
    x = net.input("images", net.random(batch, 3, 128, 128))
    skips = []
    for channels in (32, 64, 128, 256):
        skips.append(_double_conv(x, channels))
        x = skips[-1].op("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    x = _double_conv(x, 512)
    for skip in reversed(skips):
        channels = skip.shape[1]
        x = _double_conv(concat([_upsample(x, channels), skip], axis=1), channels)
    return [conv(x, 1, 1, gain=1.0).op("Sigmoid")]


WORKLOADS = [
    generated(
        f"{define.__name__.replace('_', '-')}-batch-{batch}",
        "convolutional",
        partial(define, batch=batch),
    )
    for define in (resnet_18, resnet_50, mobilenet_v3, unet, yolo)
    for batch in (1, 8)
]

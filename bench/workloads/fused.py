"""Chains of cheap operators on large arrays, where the trips to memory decide.

fused_jax.py and fused_torch.py hold the same computations, with the same names and input order.
"""

import numpy as np
from onnx import TensorProto

from workloads.builder import Net, Value, concat, generated
from workloads.layers import silu

ELEMENTS = 4 * 1024 * 1024
BETA1, BETA2, LEARNING_RATE, ADAM_EPSILON = 0.9, 0.999, 0.01, 1e-8
NORM_EPSILON = 1e-6
IMAGE_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGE_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def elementwise_chain(net: Net) -> list[Value]:
    x, y = net.input("x", net.random(ELEMENTS)), net.input("y", net.random(ELEMENTS))
    gate = (x * y + 0.5).op("Sigmoid")
    return [gate * (x - y).op("Relu") + y * 0.25]


def adam_step(net: Net) -> list[Value]:
    parameter = net.input("parameter", net.random(ELEMENTS))
    gradient = net.input("gradient", net.random(ELEMENTS))
    mean = net.input("mean", net.random(ELEMENTS))
    variance = net.input("variance", net.random(ELEMENTS, deviation=0.2, mean=1.0))
    mean = mean * BETA1 + gradient * (1 - BETA1)
    variance = variance * BETA2 + gradient * gradient * (1 - BETA2)
    step = mean * LEARNING_RATE / (variance.op("Sqrt") + ADAM_EPSILON)
    return [parameter - step, mean, variance]


def swiglu_rms_norm(net: Net) -> list[Value]:
    gate, up = net.input("gate", net.random(512, 4096)), net.input("up", net.random(512, 4096))
    scale = net.input("scale", net.random(4096))
    hidden = silu(gate) * up
    mean_square = hidden.op("Pow", 2.0).op("ReduceMean", axes=[-1])
    return [hidden / (mean_square + NORM_EPSILON).op("Sqrt") * scale]


def softmax_cross_entropy(net: Net) -> list[Value]:
    logits = net.input("logits", net.random(512, 8192, deviation=2.0))
    labels = net.input("labels", net.rng.integers(0, 8192, 512))
    return [logits.op("SoftmaxCrossEntropyLoss", labels, reduction="none")]


def rotary_embedding(net: Net) -> list[Value]:
    x = net.input("x", net.random(1, 32, 1024, 128))
    angles = np.tile(np.outer(np.arange(1024), 10000.0 ** -np.linspace(0, 1, 64, False)), 2)
    cos = net.input("cos", np.cos(angles).astype(np.float32))
    sin = net.input("sin", np.sin(angles).astype(np.float32))
    rotated = concat([x.slice(3, 64, 128).op("Neg"), x.slice(3, 0, 64)], axis=-1)
    return [x * cos + rotated * sin]


def pairwise_distances(net: Net) -> list[Value]:
    """For each of 1,024 points, the sum of exp(-distance²) to 1,024 others."""
    x, y = net.input("x", net.random(1024, 3)), net.input("y", net.random(1024, 3))
    difference = x.op("Unsqueeze", [1]) - y.op("Unsqueeze", [0])
    squared = (difference * difference).op("ReduceSum", [-1], keepdims=0)
    return [squared.op("Neg").op("Exp").op("ReduceSum", [1], keepdims=0)]


def image_normalise(net: Net) -> list[Value]:
    """Bytes with channels last become normalised floats with channels first."""
    images = net.input("images", net.rng.integers(0, 256, (4, 640, 640, 3), np.uint8))
    scaled = images.op("Cast", to=TensorProto.FLOAT) / 255.0
    return [((scaled - IMAGE_MEAN) / IMAGE_DEVIATION).transpose(0, 3, 1, 2)]


def column_reduction(net: Net) -> list[Value]:
    """The mean and the mean square of each column."""
    x = net.input("x", net.random(4096, 1024, mean=1.0))
    return [value.op("ReduceMean", axes=[0], keepdims=0) for value in (x, x * x)]


def full_reduction(net: Net) -> list[Value]:
    """The sum of squared differences.

    The inputs are zeros and ones, whose sum is exact in any order. With other numbers, ONNX
    Runtime's own rounding is more than the check allows.
    """
    x, y = (net.input(name, (net.random(2048, 2048) > 0).astype(np.float32)) for name in "xy")
    difference = x - y
    return [(difference * difference).op("ReduceSum", keepdims=0)]


WORKLOADS = [
    generated(define.__name__.replace("_", "-"), "fused", define)
    for define in (
        elementwise_chain,
        adam_step,
        swiglu_rms_norm,
        softmax_cross_entropy,
        rotary_embedding,
        pairwise_distances,
        image_normalise,
        column_reduction,
        full_reduction,
    )
]

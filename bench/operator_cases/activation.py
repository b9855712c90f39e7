"""Activations, and their gradients against the kernels that autograd calls."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Size,
    Unused,
    aten,
    functional,
    log_softmax,
    normal,
    scalar,
    sigmoid,
    softmax,
    torch,
    uniform,
)

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


def _swiglu(x: Any) -> Any:
    gate, value = x.chunk(2, -1)
    return functional.silu(gate) * value


def _swiglu_gradient(dy: Any, x: Any) -> Any:
    gate, value = x.chunk(2, -1)
    return torch.cat([aten.silu_backward(dy * value, gate), dy * functional.silu(gate)], -1)


def _geglu(x: Any) -> Any:
    value, gate = x.chunk(2, -1)
    return value * functional.gelu(gate, approximate="tanh")


def _clipped_swiglu(x: Any) -> Any:
    gate, value = x[:, ::2].clamp(max=7), x[:, 1::2].clamp(-7, 7)
    return gate * torch.sigmoid(1.702 * gate) * (value + 1)


def _forward(size: Size) -> Cases:
    x = normal(*size.matrix)
    yield Case("Relu", [x], lambda x: np.maximum(x, 0), torch.relu)
    yield Case("Relu6", [x], lambda x: x.clip(0, 6), functional.relu6)
    yield Case(
        "LeakyRelu",
        [x],
        lambda x: np.maximum(x, 0.01 * x),
        functional.leaky_relu,
        negative_slope=0.01,
    )
    yield Case("PRelu", [normal(*size.image), uniform(size.image[1])], None, torch.prelu)
    yield Case("Sigmoid", [x], sigmoid, torch.sigmoid)
    yield Case("Tanh", [x], np.tanh, torch.tanh)
    yield Case("Swish", [x], lambda x: x / (1 + np.exp(-x)), functional.silu)
    yield Case("Mish", [x], lambda x: x * np.tanh(np.log1p(np.exp(x))), functional.mish)
    yield Case("Elu", [x], None, functional.elu)
    yield Case("CeluV2", [x], None, torch.celu)
    yield Case("Selu", [x], None, torch.selu)
    yield Case("Gelu", [x], None, functional.gelu)
    yield Case(
        "GeluV2", [x], None, lambda x: functional.gelu(x, approximate="tanh"), approximate="tanh"
    )
    yield Case(
        "FastGelu", [x], lambda x: x * sigmoid(1.702 * x), lambda x: x * torch.sigmoid(1.702 * x)
    )
    yield Case("HardSigmoid", [x], lambda x: (x / 6 + 0.5).clip(0, 1), functional.hardsigmoid)
    yield Case("HardSwish", [x], lambda x: x * (x / 6 + 0.5).clip(0, 1), functional.hardswish)
    yield Case("LogSigmoid", [x], lambda x: -np.log1p(np.exp(-x)), functional.logsigmoid)
    for name in ("Softplus", "SoftplusV2", "BNLL"):
        yield Case(name, [x], lambda x: np.log1p(np.exp(x)), functional.softplus)
    yield Case("Softsign", [x], lambda x: x / (1 + np.abs(x)), functional.softsign)
    yield Case("HardShrink", [x], lambda x: x * (np.abs(x) > 0.5), functional.hardshrink)
    yield Case("SoftShrink", [x], lambda x: x - x.clip(-0.5, 0.5), functional.softshrink)
    threshold = (lambda x: x * (x > 1), lambda x: torch.threshold(x, 1.0, 0.0))
    yield Case("ThresholdV2", [x, scalar(1)], *threshold)
    yield Case("ThresholdedRelu", [x], *threshold)
    yield Case("SoftmaxV2", [x], softmax, lambda x: x.softmax(-1))
    yield Case("LogSoftmaxV2", [x], log_softmax, lambda x: x.log_softmax(-1))
    yield Case(
        "HardMax",
        [x],
        lambda x: (x.argmax(-1)[:, None] == np.arange(x.shape[1])).astype(x.dtype),
        lambda x: torch.zeros_like(x).scatter_(1, x.argmax(1, True), 1.0),
    )
    yield Case("GLU", [x], None, functional.glu)
    yield Case("SwiGlu", [x], None, _swiglu)
    yield Case("GeGluV2", [x], None, _geglu)
    yield Case("ClippedSwiglu", [x], None, _clipped_swiglu)


def _gradients(size: Size) -> Cases:
    x, dy = normal(*size.matrix), normal(*size.matrix, seed=1)
    y = Unused(normal(*size.matrix, seed=2))
    # By operator, the kernel that takes the gradient and then the input or the result.
    kernels = {
        "Relu6Grad": lambda dy, x: aten.hardtanh_backward(dy, x, 0, 6),
        "EluGrad": lambda dy, y: aten.elu_backward(dy, 1, 1, 1, True, y),
        "EluGradV2": lambda dy, x: aten.elu_backward(dy, 1, 1, 1, False, x),
        "SeluGrad": lambda dy, y: aten.elu_backward(dy, _SELU_ALPHA, _SELU_SCALE, 1, True, y),
        "GeluGradV2": aten.gelu_backward,
        "FastGeluGrad": lambda dy, x: aten.silu_backward(dy, 1.702 * x),
        "SiluGrad": aten.silu_backward,
        "MishGrad": aten.mish_backward,
        "HardSigmoidGrad": aten.hardsigmoid_backward,
        "HardSwishGrad": aten.hardswish_backward,
        "HardShrinkGrad": lambda dy, x: aten.hardshrink_backward(dy, x, 0.5),
        "SoftShrinkGrad": lambda dy, x: aten.softshrink_backward(dy, x, 0.5),
        "SoftplusGrad": lambda dy, x: aten.softplus_backward(dy, x, 1, 20),
        "SoftplusV2Grad": lambda dy, x: aten.softplus_backward(dy, x, 1, 20),
        "LogSigmoidGrad": lambda dy, x: dy * torch.sigmoid(-x),
    }
    for name, kernel in kernels.items():
        yield Case(name, [dy, x], None, kernel)
    relu = (lambda dy, x: dy * (x > 0), lambda dy, x: aten.threshold_backward(dy, x, 0))
    yield Case("ReluGrad", [dy, x], *relu)
    yield Case("ThresholdGradV2D", [dy, x], *relu, threshold=0.0)
    yield Case(
        "LeakyReluGrad",
        [dy, x],
        None,
        lambda dy, x: aten.leaky_relu_backward(dy, x, 0.01, False),
        negative_slope=0.01,
    )
    yield Case("GeluGrad", [dy, x, y], None, aten.gelu_backward)
    yield Case("SwishGrad", [dy, x, y], None, aten.silu_backward)
    yield Case("HardtanhGrad", [x, dy], None, lambda x, dy: aten.hardtanh_backward(dy, x, -1, 1))
    yield Case(
        "SigmoidGrad",
        [sigmoid(x), dy],
        lambda y, dy: dy * y * (1 - y),
        lambda y, dy: aten.sigmoid_backward(dy, y),
    )
    yield Case(
        "TanhGrad",
        [np.tanh(x), dy],
        lambda y, dy: dy * (1 - y * y),
        lambda y, dy: aten.tanh_backward(dy, y),
    )
    yield Case(
        "SoftmaxGrad",
        [softmax(x), dy],
        lambda y, dy: y * (dy - (y * dy).sum(-1, keepdims=True)),
        lambda y, dy: torch._softmax_backward_data(dy, y, -1, y.dtype),
    )
    yield Case(
        "LogSoftmaxGrad",
        [dy, log_softmax(x)],
        lambda dy, y: dy - np.exp(y) * dy.sum(-1, keepdims=True),
        lambda dy, y: torch._log_softmax_backward_data(dy, y, -1, y.dtype),
    )

    half = normal(size.matrix[0], size.matrix[1] // 2)
    yield Case("GLUGrad", [half, x], None, lambda dy, x: aten.glu_backward(dy, x, -1))
    yield Case("SwiGluGrad", [half, x], None, _swiglu_gradient)

    def prelu_gradient(dy: Any, x: Any, weight: Any) -> Any:
        dx, products = aten._prelu_kernel_backward(dy, x, weight.view(1, -1, 1, 1))
        return dx, products.sum((0, 2, 3))

    images = [normal(*size.image, seed=seed) for seed in range(2)]
    yield Case("PReluGrad", [*images, uniform(size.image[1])], None, prelu_gradient)


def cases(size: Size) -> Cases:
    yield from _forward(size)
    yield from _gradients(size)

"""Arithmetic of several steps, special functions and activations with parameters."""

import numpy as np
import scipy.special

from ge_ops.elementwise import divide, elu, gelu, result_of, sigmoid, softplus
from ge_ops.harness import BFLOAT16, Case, awkward, cases, is_float, sample, types_of, wide


def hard_shrink(x, lambd=0.5):
    return np.where(abs(x) <= lambd, 0, x)


def soft_shrink(x, lambd=0.5):
    return np.sign(x) * np.maximum(abs(x) - lambd, 0)


def softplus_v2(x, beta=1, threshold=20):
    return np.where(x * beta > threshold, x, softplus(x * beta) / beta)


def fast_gelu(x):
    return x * sigmoid(1.702 * x)


UNARY = {
    "Erfc": scipy.special.erfc,
    "Erfinv": scipy.special.erfinv,
    "Lgamma": lambda x: np.where(np.isinf(x), np.inf, scipy.special.gammaln(x)),
    "Digamma": scipy.special.digamma,
    "IsPosInf": np.isposinf,
    "IsNegInf": np.isneginf,
    "Inv": lambda x: divide(np.ones_like(x), x),
    "Power": lambda x, power=1, scale=1, shift=0: np.power(shift + scale * x, power),
    "BNLL": softplus,
    "SoftplusV2": softplus_v2,
    "CeluV2": lambda x, alpha=1: elu(x, alpha, 1, 1 / alpha),
    "FastGelu": fast_gelu,
    "HardShrink": hard_shrink,
    "SoftShrink": soft_shrink,
    "ThresholdedRelu": lambda x, alpha=1: np.where(x > alpha, x, 0),
}

ATTRIBUTES = {
    "Power": [{"power": 2.0, "scale": 0.5, "shift": -1.0}, {"power": -1.5, "shift": 2.0}],
    "SoftplusV2": [{"beta": 2.0, "threshold": 3.0}],
    "CeluV2": [{"alpha": 2.0}],
    "HardShrink": [{"lambd": 1.5}],
    "SoftShrink": [{"lambd": 1.5}],
    "ThresholdedRelu": [{"alpha": -0.75}],
}

# Reflection subtracts two terms. In FastGelu's far tail, exp magnifies the rounding of 1.702 * x.
MAGNITUDES = {"Lgamma": 1, "Digamma": 1, "FastGelu": 1e-4}


@cases(*UNARY)
def unary(name):
    def case(x, **attributes):
        expected = result_of(UNARY[name], x, **attributes)
        return Case([x], expected, attributes, MAGNITUDES.get(name, 0))

    for dtype in types_of(name):
        x = awkward(dtype)
        yield case(x[x != 0] if name == "Inv" and not is_float(dtype) else x)
    for attributes in ATTRIBUTES.get(name, []):
        yield case(sample(3, 19), **attributes)


@cases("NanToNum")
def nan_to_num(name):
    for dtype in types_of(name):
        attributes = {"nan": 0.5, "posinf": 96.0, "neginf": -3.0}
        expected = result_of(np.nan_to_num, awkward(dtype), **attributes)
        yield Case([awkward(dtype)], expected, attributes, exact=True)


def truncated_quotient(a, b):
    return np.trunc(a / b) if a.dtype.kind == "f" else divide(a, b)


BINARY = {
    "TruncateDiv": truncated_quotient,
    "TruncateMod": np.fmod,
    "MulNoNan": lambda a, b: np.where(b == 0, 0, a * b),
    "Xlogy": lambda a, b: np.where(a == 0, 0, a * np.log(b)),
    "Xlog1py": lambda a, b: np.where(a == 0, 0, a * scipy.special.log1p(b)),
    "LogAddExp": np.logaddexp,
    "Gcd": np.gcd,
}


@cases(*BINARY)
def binary(name):
    def case(a, b):
        return Case([a, b], result_of(BINARY[name], a, b), magnitude=name == "LogAddExp")

    for dtype in types_of(name):
        a = b = awkward(dtype)
        if name == "TruncateDiv" and is_float(dtype):
            # A quotient that rounds to a whole number would truncate differently in each type.
            a, b = sample(9, dtype=dtype), sample(12, dtype=dtype)
        yield case(a[:, None], b[b != 0] if "Truncate" in name and not is_float(dtype) else b)
    if name == "Gcd":
        yield case(sample(0, 3, dtype=np.int32), sample(dtype=np.int32))
        yield Case([np.int8([-128, 0]), np.int8([96, 0])], np.int8([32, 0]))


@cases("IsClose")
def is_close(name):
    for dtype in types_of(name):
        x = awkward(dtype)
        yield Case([x[:, None], x], np.isclose(wide(x)[:, None], wide(x)))
    x, attributes = awkward(np.dtype(np.float32)), {"rtol": 0.5, "atol": 0.25, "equal_nan": True}
    yield Case([x[:, None], x], np.isclose(x[:, None], x, **attributes), attributes)


def three_samples(dtype):
    """They broadcast, and none holds a zero."""
    arrays = [sample(*shape, dtype=dtype, seed=i) for i, shape in enumerate([(2, 3), (3,), (2, 1)])]
    return [np.where(x == 0, 1, x).astype(dtype) for x in arrays]


@cases("Adds", "Muls", "Axpy")
def with_attribute(name):
    def case(dtype, number):
        x1, x2, _ = three_samples(dtype)
        if name == "Axpy":
            expected = result_of(lambda a, b: a + number * b, x1, x2)
            return Case([x1, x2], expected, {"alpha": float(number)})
        expected = result_of(lambda x: x + number if name == "Adds" else x * number, x1)
        return Case([x1], expected, {"value": float(number)})

    for dtype in types_of(name):
        yield case(dtype, 3)
    yield case(np.float32, -0.375)
    yield case(np.int32, -1.5)
    if name == "Adds":
        yield Case([np.int64([2**60])], np.int64([2**60 + 1]), {"value": 1.0})
    if name == "Muls":
        yield Case([np.float16([2**-10])], np.float16([2**10]), {"value": 2.0**20})


TERNARY = {
    "AxpyV2": lambda a, b, alpha: a + alpha * b,
    "Sxpy": lambda a, b, alpha: a - alpha * b,
    "Lerp": lambda a, b, weight: a + weight * (b - a),
    "ClipByValueV2": np.clip,
}


@cases(*TERNARY)
def ternary(name):
    for dtype in types_of(name):
        yield Case(three_samples(dtype), result_of(TERNARY[name], *three_samples(dtype)))
    if name in ("AxpyV2", "Sxpy"):
        inputs = [np.int32([1, 7]), np.float16([2, 3]), np.float32([0.25])]
        yield Case(inputs, TERNARY[name](*inputs).astype(np.float32))
    if name == "Sxpy":
        yield Case([sample(3), sample(), None], sample(3) - sample())
    if name == "Lerp":
        a, b = np.float32([1e8, 0.1]), np.float32([0.1, 1e8])
        yield Case([a, b, np.float32([[0], [1]])], np.stack([a, b]), exact=True)


@cases("Addcmul", "Addcdiv")
def add_combined(name):
    combine = np.multiply if name == "Addcmul" else divide
    for dtype in types_of(name):
        inputs = [*three_samples(dtype), np.array([3], dtype)]
        expected = result_of(lambda x, a, b, value: x + combine(value * a, b), *inputs)
        yield Case(inputs, expected, magnitude=1)
    x, a, b = three_samples(np.float32)
    yield Case([x, a, b, np.array(-2, np.int32)], x + combine(-2 * a, b), magnitude=1)


@cases("AccumulateNV2", "Eltwise")
def many(name):
    for dtype in types_of(name):
        parts = [sample(2, 3, dtype=dtype, seed=seed) for seed in range(3)]
        yield Case([parts], result_of(lambda *x: sum(x), *parts))
    if name == "Eltwise":
        a, b, c = parts = [sample(2, 3, seed=seed) for seed in range(3)]
        yield Case([parts], a * b * c, {"mode": 0})
        yield Case([parts], a / 2 - b + c, {"coeff": [0.5, -1.0, 1.0]})
        yield Case([parts], np.max(parts, 0), {"mode": 2})


@cases("CastLike")
def cast_like(name):
    x = np.float32([0, 0.75, 1, 2.5, 100.25])
    for dtype in types_of(name, 1):
        yield Case([x, np.zeros((), dtype)], x.astype(dtype), exact=True)


@cases("Bias", "Scale")
def caffe_layer(name):
    function = np.add if name == "Bias" else np.multiply
    stored = f"{name.lower()}_from_blob"

    def case(shape, placed, dtype=np.float32, **attributes):
        x, parameter = sample(2, 3, 4, dtype=dtype), sample(*shape, dtype=dtype)
        return Case([x, parameter], result_of(function, x, parameter.reshape(placed)), attributes)

    for dtype in types_of(name):
        yield case([3], [3, 1], dtype)
    yield case([2, 3], [2, 3, 1], axis=0, num_axes=2)
    yield case([3, 4], [3, 4], axis=-2, num_axes=-1)
    yield case([1], [], num_axes=0)
    yield case([2, 3], [2, 3, 1], axis=0, **{stored: False})
    if name == "Scale":
        x, scale, bias = sample(2, 3, 4), sample(3), sample(3, seed=1)
        yield Case([x, scale, bias], x * scale[:, None] + bias[:, None])


def prelu(x, weight):
    if weight.ndim == 1 and x.ndim > 2:
        weight = weight.reshape(-1, *[1] * (x.ndim - 2))
    return np.where(x < 0, x * weight, x)


PRELU_SHAPES = [((2, 3, 2, 3), (3,)), ((2, 3, 4), (1,)), ((5,), ()), ((2, 3, 4), (1, 3, 1))]
PRELU_SHAPES += [((0, 3), (3,))]


@cases("PRelu")
def parametric_relu(name):
    examples = [(dtype, (4, 3), (3,)) for dtype in types_of(name)]
    for dtype, *shapes in examples + [(np.float32, *shapes) for shapes in PRELU_SHAPES]:
        x, weight = (sample(*shape, dtype=dtype) for shape in shapes)
        yield Case([x, weight], result_of(prelu, x, weight))


@cases("ThresholdV2")
def threshold(name):
    for dtype in types_of(name):
        x, limit, value = awkward(dtype), np.array([3], dtype), np.array([9], dtype)
        yield Case([x, limit, value], np.where(wide(x) <= 3, value, x))
    x = sample(2, 9, dtype=np.int32)
    yield Case([x, np.array(-0.5, np.float32)], np.where(x < 0, 0, x))


@cases("HardMax")
def hard_max(name):
    examples = [(sample(3, 21, dtype=dtype), -1) for dtype in types_of(name)]
    for x, axis in [*examples, (sample(4, 3, 2), 1), (np.ones((2, 2), BFLOAT16), 0)]:
        expected = np.zeros_like(x)
        np.put_along_axis(expected, wide(x).argmax(axis, keepdims=True), 1, axis)
        yield Case([x], expected, {"axis": axis})
    yield Case([sample(2, 0)], sample(2, 0))


def glu(x, dim=-1):
    a, b = np.split(x, 2, dim)
    return a * sigmoid(b)


def swiglu(x, dim=-1):
    a, b = np.split(x, 2, dim)
    return a * sigmoid(a) * b


def geglu(x, dim=-1, approximate=1, activate_left=False):
    linear, gate = np.split(x, 2, dim)[:: -1 if activate_left else 1]
    gate = gelu(gate, "tanh" if approximate else "none")
    return [linear * gate, gate]


def clipped_swiglu(x, dim=-1, alpha=1.702, limit=7, bias=1, interleaved=True):
    a, b = np.split(x, 2, dim)
    if interleaved:
        a, b = (x.take(range(first, x.shape[dim], 2), dim) for first in (0, 1))
    a = np.minimum(a, limit)
    return a * sigmoid(alpha * a) * (b.clip(-limit, limit) + bias)


GATES = {"GLU": glu, "SwiGlu": swiglu, "GeGluV2": geglu, "ClippedSwiglu": clipped_swiglu}


@cases(*GATES)
def gate(name):
    def case(x, **attributes):
        results = GATES[name](wide(x), **attributes)
        results = results if isinstance(results, list) else [results]
        return Case([x], [y.astype(x.dtype) for y in results], attributes, magnitude=1)

    for dtype in types_of(name):
        yield case(sample(3, 10, dtype=dtype))
    yield case(sample(4, 2, 3), dim=0)
    yield case(sample(0, 4))
    if name == "GeGluV2":
        yield case(sample(3, 10), approximate=0, activate_left=True)
    if name == "ClippedSwiglu":
        yield case(sample(3, 10), alpha=0.5, limit=1.5, bias=-2.0, interleaved=False)

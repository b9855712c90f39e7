"""The gradients of elementwise functions, activations and softmax, by finite differences."""

import numpy as np
import scipy.special

from ge_ops import elementwise, formulas
from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, is_float, sample, types_of, wide

FORWARD = elementwise.UNARY | formulas.UNARY


def between_kinks(*shape, dtype=np.float32, seed=0):
    """Odd eighths, which every float type holds. The tests' kinks are at quarters."""
    return np.asarray(sample(*shape, seed=seed) + 0.125).astype(dtype)


def hard_tanh(x, min_val=-1, max_val=1):
    return x.clip(min_val, max_val)


def elu(x, is_result=False, **attributes):
    return elementwise.elu(x, **attributes)


# For each operator, the forward function and any attributes to try.
OF_INPUT = {
    "AbsGrad": [np.abs],
    "ReluGrad": [FORWARD["Relu"]],
    "Relu6Grad": [FORWARD["Relu6"]],
    "LeakyReluGrad": [FORWARD["LeakyRelu"], {"negative_slope": 0.25}],
    "ThresholdGradV2D": [lambda x, threshold: np.where(x > threshold, x, 0)],
    "HardtanhGrad": [hard_tanh, {"min_val": -2.0, "max_val": 0.5}],
    "HardShrinkGrad": [formulas.hard_shrink, {"lambd": 1.5}],
    "SoftShrinkGrad": [formulas.soft_shrink, {"lambd": 1.5}],
    "HardSigmoidGrad": [FORWARD["HardSigmoid"], {"alpha": 0.25, "beta": 0.375}],
    "HardSwishGrad": [FORWARD["HardSwish"]],
    "EluGradV2": [elu, {"alpha": 0.5, "scale": 2.0, "input_scale": 0.25}],
    "LogSigmoidGrad": [FORWARD["LogSigmoid"]],
    "SoftplusGrad": [FORWARD["Softplus"]],
    "SoftplusV2Grad": [formulas.softplus_v2, {"beta": 2.0, "threshold": 3.0}],
    "SiluGrad": [FORWARD["Swish"]],
    "SwishGrad": [FORWARD["Swish"], {"scale": 1.75}],
    "FastGeluGrad": [formulas.fast_gelu],
    "GeluGrad": [elementwise.gelu],
    "GeluGradV2": [elementwise.gelu, {"approximate": "tanh"}],
    "MishGrad": [FORWARD["Mish"]],
}

# What each framework gives exactly at a kink, which differences cannot tell: {x: slope}.
AT_KINKS = {
    "AbsGrad": {0: 0},
    "ReluGrad": {0: 0},
    "Relu6Grad": {0: 0, 6: 0},
    "LeakyReluGrad": {0: 0},
    "ThresholdGradV2D": {1.5: 0},
    "HardtanhGrad": {-1: 0, 1: 0},
    "HardShrinkGrad": {-0.5: 0, 0.5: 0},
    "HardSwishGrad": {-3: 0, 3: 1},
}


@cases(*OF_INPUT)
def from_input(name):
    forward, *variants = OF_INPUT[name]
    required = {"threshold": 1.5} if name == "ThresholdGradV2D" else {}

    def inputs(dy, x, y):
        if name in ("AbsGrad", "HardtanhGrad"):
            return [x, dy]
        return [dy, x, y.astype(x.dtype)] if name in ("SwishGrad", "GeluGrad") else [dy, x]

    def case(x, **attributes):
        attributes |= required
        dy = sample(*x.shape, dtype=x.dtype, seed=1)
        point = x.astype(np.float64)
        (dx,) = vjp(lambda x: forward(x, **attributes), [point], dy.astype(np.float64))
        dx = dx if is_float(x.dtype) else dx.round()
        y = np.asarray(forward(point, **attributes))
        return gradient_case(inputs(dy, x, y), dx.astype(x.dtype), attributes)

    for dtype in types_of(name):
        if is_float(dtype):
            yield case(np.append(between_kinks(21), [-7.5, 7.5, -100, 100]).astype(dtype))
        else:
            yield case(np.array([1, 2, 5, 7, 100] + [-3] * (dtype.kind == "i"), dtype))
    for attributes in variants:
        yield case(between_kinks(3, 7), **attributes)
    if name in ("ReluGrad", "SiluGrad"):
        yield case(between_kinks())
        yield case(between_kinks(0, 2))
    if name in AT_KINKS:
        x, slopes = np.float32(list(AT_KINKS[name].items())).T.copy()
        yield Case(inputs(np.ones_like(x), x, x), slopes, required)
    if name == "MishGrad":
        plain = case(between_kinks(9))
        gate = np.tanh(elementwise.softplus(wide(plain.inputs[1]))).astype(np.float32)
        yield gradient_case([*plain.inputs, gate], plain.expected)
    if name == "GeluGradV2":
        x = np.float32([-1e30, 1e30])
        for approximate in ("none", "tanh"):
            yield Case([np.ones_like(x), x], np.float32([0, 1]), {"approximate": approximate})
    if name == "EluGradV2":
        plain = case(between_kinks(9, dtype=np.float64), **variants[0])
        dy, x = plain.inputs
        attributes = variants[0] | {"is_result": True}
        yield gradient_case([dy, elu(x, **attributes)], plain.expected, attributes)


def inverse_selu(y):
    y = y / 1.0507009873554804934
    return np.where(y > 0, y, np.log1p(y / 1.6732632423543772848))


# For each operator, the inverse of the forward function and some results that it can give.
FRACTIONS = [0.125, 0.25, 0.5, 0.625, 0.875]
OF_RESULT = {
    "ReciprocalGrad": (np.reciprocal, [-2, -0.5, 0.25, 1, 1.5]),
    "SqrtGrad": (np.square, [0.5, 1, 1.5, 3, 7]),
    "RsqrtGrad": (lambda y: y**-2, [0.125, 0.25, 0.5, 1, 1.5]),
    "SigmoidGrad": (lambda y: np.log(y / (1 - y)), FRACTIONS),
    "TanhGrad": (np.arctanh, [-0.75, 0, *FRACTIONS]),
    "EluGrad": (lambda y: np.where(y > 0, y, np.log1p(y)), [-0.875, -0.5, -0.125, 0.5, 3]),
    "SeluGrad": (inverse_selu, [-1.5, -0.5, -0.125, 0.5, 3]),
}


@cases(*OF_RESULT)
def from_result(name):
    forward = FORWARD[name.removesuffix("Grad")]
    inverse, results = OF_RESULT[name]

    def case(y, conjugates=True, **attributes):
        dy = sample(*y.shape, dtype=y.dtype)
        x = inverse(wide(y) * 1.0)
        # These functions are analytic, so a real step finds a complex derivative too.
        real, imaginary = (
            vjp(lambda t, part=part: part(forward(x + t)), [np.zeros(x.shape)], 1)[0]
            for part in (np.real, np.imag)
        )
        slope = real + (-1j if conjugates else 1j) * imaginary if y.dtype.kind == "c" else real
        dx = slope * wide(dy)
        dx = dx if is_float(y.dtype) else np.trunc(dx.round(6))
        inputs = [dy, y] if name in ("EluGrad", "SeluGrad") else [y, dy]
        return gradient_case(inputs, dx.astype(y.dtype), attributes)

    has_switch = name in ("SigmoidGrad", "TanhGrad")
    for dtype in types_of(name):
        if dtype.kind == "c":
            yield case((np.array(results) + 0.25j).astype(dtype), conjugates=not has_switch)
        elif is_float(dtype):
            yield case(np.array(results, dtype))
        elif dtype.kind == "i" or name == "SeluGrad":
            yield case(np.array([1, 2, 1], dtype))
    if has_switch:
        yield case(np.complex64(results) + 0.25j, complex_conj=True)


@cases("MaximumGrad", "MinimumGrad")
def extreme(name):
    forward = np.maximum if name == "MaximumGrad" else np.minimum

    def case(first, second, dtype=np.float32, **attributes):
        # Even against odd, so that there are no ties.
        x1 = np.asarray(2 * sample(*first, dtype=np.uint8), dtype)
        x2 = np.asarray(2 * sample(*second, dtype=np.uint8) + 1, dtype)
        dy = sample(*np.broadcast_shapes(first, second), dtype=dtype, seed=1)
        slopes = vjp(forward, [x1.astype(float), x2.astype(float)], dy.astype(float))
        wanted = [attributes.get(flag, True) for flag in ("grad_x", "grad_y")]
        expected = [
            np.asarray(y.round(6) * on, dtype) for y, on in zip(slopes, wanted, strict=True)
        ]
        return Case([dy, x1, x2], expected, attributes)

    for dtype in types_of(name):
        yield case((2, 1, 3), (4, 1), dtype)
    yield case((5,), (), grad_x=False)
    yield case((0, 3), (1, 3))
    yield case((2, 3), (2, 3), grad_y=False)
    yield Case([np.float32([3]), sample(1), sample(1)], [np.float32([3]), np.float32([0])])


@cases("PReluGrad")
def prelu(name):
    examples = [(dtype, (4, 3), (3,)) for dtype in types_of(name)]
    for dtype, shape, weights in examples + [(np.float32, *s) for s in formulas.PRELU_SHAPES]:
        x, weight = between_kinks(*shape, dtype=dtype), sample(*weights, dtype=dtype)
        dy = sample(*shape, dtype=dtype, seed=1)
        expected = [y.astype(dtype) for y in vjp(formulas.prelu, [x, weight], dy)]
        yield gradient_case([dy, x, weight], expected)


@cases("GLUGrad", "SwiGluGrad")
def gate(name):
    def case(x, **attributes):
        def forward(x):
            return formulas.GATES[name.removesuffix("Grad")](x, **attributes)

        dy = sample(*forward(wide(x)).shape, dtype=x.dtype)
        return gradient_case([dy, x], vjp(forward, [x], dy)[0].astype(x.dtype), attributes)

    for dtype in types_of(name):
        yield case(sample(3, 10, dtype=dtype))
    yield case(sample(4, 2, 3), dim=0)
    yield case(sample(0, 4))


@cases("SoftmaxGrad", "LogSoftmaxGrad")
def softmax(name):
    is_plain = name == "SoftmaxGrad"
    forward = scipy.special.softmax if is_plain else scipy.special.log_softmax

    def case(x, axes=(-1,)):
        dy = sample(*x.shape, dtype=x.dtype, seed=1)
        y = forward(wide(x), axes).astype(x.dtype)
        dx = vjp(lambda x: forward(x, axes), [x], dy)[0].astype(x.dtype)
        attributes = {"axes" if is_plain else "axis": list(axes)}
        # The rounding of y, which is the operator's input, is multiplied by sums of dy.
        return gradient_case([y, dy] if is_plain else [dy, y], dx, attributes, magnitude=4)

    for dtype in types_of(name):
        if is_float(dtype):
            yield case(sample(3, 7, dtype=dtype))
        else:  # Whole probabilities are certain, and no change of the input moves them.
            yield Case([np.eye(3, dtype=dtype), sample(3, 3, dtype=dtype)], np.zeros((3, 3), dtype))
    yield case(sample(2, 3, 4), (0, -1))
    yield case(sample(0, 3))

"""Arithmetic, logic, functions and activations."""

import math

import numpy as np
import scipy.special

from ge_ops.harness import (
    BFLOAT16,
    COMPLEX32,
    Case,
    awkward,
    cases,
    is_complex,
    is_float,
    sample,
    types_of,
    wide,
)

erf = np.vectorize(math.erf, otypes=[np.float64])


def sigmoid(x):
    return 1 / (1 + np.exp(-x)) if is_complex(x.dtype) else np.exp(-np.logaddexp(0, -x))


def softplus(x):
    return np.logaddexp(0, x)


def elu(x, alpha=1, scale=1, input_scale=1):
    return scale * np.where(x > 0, x, alpha * np.expm1(input_scale * x))


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * (1 + erf(x / math.sqrt(2))) / 2


def logarithm(x, **attributes):
    if not attributes:
        return np.log(x)  # Adding 0 would move -1 - 0j across the cut.
    return np.log(attributes["shift"] + attributes["scale"] * x) / math.log(attributes["base"])


def divide(a, b):
    """Integers truncate."""
    return a / b if is_float(a.dtype) or a.dtype.kind == "b" else (a - np.fmod(a, b)) // b


def result_of(function, *arrays, **attributes):
    """Computed in float64 and rounded once."""
    result = np.asarray(function(*map(wide, arrays), **attributes))
    if result.dtype == np.bool_:
        return result
    return result.astype(np.float32 if arrays[0].dtype == np.bool_ else arrays[0].dtype)


EXACT_UNARY = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Rint": np.rint,
    "Round": np.round,
    "Trunc": lambda x: np.trunc(x) if is_float(x.dtype) else x,
    "Square": np.square,
    "IsNan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
    "LogicalNot": np.logical_not,
    "Invert": np.invert,
    "Identity": np.copy,
    "StopGradient": np.copy,
    "ZerosLike": np.zeros_like,
    "OnesLike": np.ones_like,
}

UNARY = EXACT_UNARY | {
    "Sign": np.sign,
    "Reciprocal": lambda x: divide(np.ones_like(x), x),
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Exp": lambda x, base=math.e, scale=1, shift=0: np.exp(math.log(base) * (shift + scale * x)),
    "Log": logarithm,
    "Expm1": np.expm1,
    "Log1p": lambda x: scipy.special.log1p(x) if is_complex(x.dtype) else np.log1p(x),
    "Erf": erf,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "LeakyRelu": lambda x, negative_slope=0: np.where(x < 0, x * negative_slope, x),
    "Elu": elu,
    "Selu": lambda x: elu(x, 1.6732632423543772848, 1.0507009873554804934),
    "Sigmoid": sigmoid,
    "LogSigmoid": lambda x: -softplus(-x),
    "Softplus": softplus,
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Swish": lambda x, scale=1: x * sigmoid(scale * x),
    "Mish": lambda x: x * np.tanh(softplus(x)),
    "HardSigmoid": lambda x, alpha=0.16666666, beta=0.5: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "Gelu": gelu,
    "GeluV2": gelu,
}

ATTRIBUTES = {
    "Round": [{"decimals": 1}, {"decimals": -1}],
    "Exp": [{"base": 2.0, "scale": 0.5, "shift": -1.0}, {"scale": 2.0}],
    "Log": [{"base": 10.0, "scale": 0.5, "shift": 4.0}],
    "LeakyRelu": [{"negative_slope": 0.25}, {"negative_slope": 3.0}],
    "Elu": [{"alpha": 0.5, "scale": 2.0, "input_scale": 0.25}],
    "Swish": [{"scale": 1.75}],
    "HardSigmoid": [{"alpha": 0.25, "beta": 0.375}],
    "GeluV2": [{"approximate": "tanh"}],
}

# These add 1 to something near -1, so their error is absolute. Near the smallest floats, swish and
# mish multiply a number that has few digits left.
MAGNITUDES = {"Gelu": 1, "GeluV2": 1, "HardSigmoid": 1, "Swish": 1e-36, "Mish": 1e-36}


# What an integer gives: this type, or its own, truncated.
THROUGH_FLOATS = {"Log": np.float32, "HardSigmoid": np.float32}
THROUGH_FLOATS |= dict.fromkeys(["Tan", "Asin", "Acos", "Selu"])


@cases(*UNARY)
def unary(name):
    def case(x, **attributes):
        if name in THROUGH_FLOATS and not is_float(x.dtype):
            x = sample(9, dtype=x.dtype) if name not in ("Asin", "Acos") else x[abs(x / 1) <= 1]
            result = UNARY[name](x.astype(np.float64))
            if THROUGH_FLOATS[name] is None:
                result = result.clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
            return Case([x], result.astype(THROUGH_FLOATS[name] or x.dtype), magnitude=1)
        expected = result_of(UNARY[name], x, **attributes)
        if name == "Abs" and is_complex(x.dtype):
            return Case([x], wide(expected).real.astype(f"f{x.itemsize // 2}"))
        exact = name in EXACT_UNARY and not attributes
        exact = exact and not (name == "Square" and is_complex(x.dtype))
        return Case([x], expected, attributes, MAGNITUDES.get(name, 0), exact)

    for dtype in types_of(name):
        x = awkward(dtype)
        yield case(x[x != 0] if name == "Reciprocal" and not is_float(dtype) else x)
    for attributes in ATTRIBUTES.get(name, []):
        yield case(sample(3, 19) * 3, **attributes)
    if name == "Round":
        x = np.float32([1e30, -1.25, np.inf])
        yield Case([x], x, {"decimals": 400}, exact=True)
        yield Case([x[:2]], np.float32([0, -0.0]), {"decimals": -400}, exact=True)
        for x in np.int32([0, 49, 50, 51, 150, -50, -149, -150, -251]), np.int64([2**62 + 46]):
            expected = np.array([round(int(item), -2) for item in x], x.dtype)
            yield Case([x], expected, {"decimals": -2})


EXACT_BINARY = {
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": divide,
    "RealDiv": divide,
    "DivNoNan": lambda a, b: np.where(b == 0, 0, divide(a, b)),
    "Xdivy": lambda a, b: np.where(a == 0, 0, a / b),
    "Mod": np.fmod,
    "FloorMod": lambda a, b: a % b if is_float(a.dtype) else np.where(b == 0, a, a % b),
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "LeftShift": np.left_shift,
    "RightShift": np.right_shift,
}

BINARY = EXACT_BINARY | {
    "FloorDiv": np.floor_divide,
    "Pow": np.power,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "SquaredDifference": lambda a, b: (a - b) * np.conj(a - b),
    "Atan2": np.arctan2,
}

PROMOTIONS = [
    (np.int32, np.float16, np.float16),
    (np.float32, np.int64, np.float32),
    (np.float16, BFLOAT16, np.float32),
    (np.float32, np.float64, np.float64),
    (np.int8, np.uint8, np.int16),
    (np.uint16, np.int64, np.int64),
    (np.int16, np.int32, np.int32),
    (np.complex64, np.float64, np.complex128),
    (np.int64, np.complex64, np.complex64),
    (COMPLEX32, np.float32, np.complex64),
]


def second_operands(name, dtype):
    b = awkward(dtype)
    if is_float(dtype) or dtype.kind == "b":
        return b
    if name in ("Pow", "LeftShift", "RightShift"):
        return np.array([0, 1, 2, 7], dtype)
    return b[b != 0] if name in ("Div", "RealDiv", "FloorDiv", "Mod") else b


@cases(*BINARY)
def binary(name):
    def case(a, b):
        exact = name in EXACT_BINARY and not (is_complex(a.dtype) and name not in ("Add", "Sub"))
        return Case([a, b], result_of(BINARY[name], a, b), exact=exact)

    for dtype in types_of(name):
        yield case(awkward(dtype)[:, None], second_operands(name, dtype))
    if name in ("Add", "Less", "FloorDiv", "Pow"):
        for a, b in [((), ()), ((2, 1, 3), (4, 1)), ((0, 3), (1, 3)), ((5,), ())]:
            yield case(sample(*a), sample(*b, seed=1))
    if name in ("Mul", "Pow"):
        for first, second, result in PROMOTIONS:
            a, b = np.array([-3, 2, 5]).astype(first), np.array([3, 0, 2]).astype(second)
            expected = BINARY[name](wide(a).real.astype(float), wide(b).real.astype(float))
            yield Case([a, b], expected.astype(result))
    if name == "Pow":
        yield Case([np.float32([-1, -1]), np.int64([2**40 + 1, 2**40])], np.float32([-1, 1]))


@cases("Cast")
def cast(name):
    numbers = {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6}
    numbers |= {"uint16": 7, "uint32": 8, "int64": 9, "uint64": 10, "float64": 11, "bool": 12}
    numbers |= {"bfloat16": 27, "complex64": 16, "complex128": 17, "complex32": 33}
    for dtype in types_of(name):
        x = np.float32([0, 0.75, 1, 2.5, 100.25])
        yield Case([x], x.astype(dtype), {"dst_type": numbers[dtype.name]}, exact=True)
        yield Case([awkward(dtype)], wide(awkward(dtype)).real.astype(np.float64), {"dst_type": 11})


@cases("Const", "Constant")
def constant(name):
    for value in [*map(awkward, types_of("Identity")), sample(), sample(2, 0)]:
        yield Case([], value, {"value": value}, exact=True)


@cases("ConstLike")
def constant_like(name):
    value = np.int64([1, 0])
    for dtype in types_of(name):
        yield Case([sample(3, dtype=dtype)], value.astype(dtype), {"value": value})


@cases("Select", "SelectV2")
def select(name):
    for dtype in types_of(name, 1):
        mask, a, b = sample(3, 3, dtype=bool), *(sample(3, 3, dtype=dtype, seed=i) for i in (1, 2))
        yield Case([mask, a, b], np.where(mask, a, b))
    mask, a, b = np.array([True, False, True]), sample(3, 3), sample(3, 3, seed=1)
    yield Case([mask, a, b], np.where(mask[:, None] if name == "Select" else mask, a, b))
    yield Case([np.array(False), a, b], b)


@cases("MaskedFill")
def masked_fill(name):
    for dtype in types_of(name):
        x, mask, value = sample(2, 5, dtype=dtype), sample(5, dtype=bool), np.ones((), dtype)
        yield Case([x, mask, value], np.where(mask, value, x))


@cases("ClipByValue")
def clip(name):
    for dtype in types_of(name):
        x, low, high = awkward(dtype), np.array(2, dtype), np.array([[7], [1]], dtype)
        yield Case([x, low, high], result_of(np.clip, x, low, high))


@cases("AddN")
def add_n(name):
    for dtype in types_of(name):
        parts = [sample(2, 3, dtype=dtype, seed=seed) for seed in range(3)]
        yield Case([parts], result_of(lambda *x: sum(x), *parts))
    yield Case([[sample(4)]], sample(4))
    big = np.float16([6e4])
    yield Case([[big, big, -big]], big)


@cases("BiasAdd")
def bias_add(name):
    for dtype in types_of(name):
        x, bias = sample(2, 3, 3, dtype=dtype), sample(3, dtype=dtype)
        yield Case([x, bias], result_of(np.add, x, bias))
    x, bias = sample(2, 3, 1, 3), sample(3)
    yield Case([x, bias], x + bias[:, None, None], {"data_format": "NCHW"})

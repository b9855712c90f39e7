"""Operators on lists of tensors. A list may mix types, so one case covers several."""

import numpy as np
import scipy.special

from ge_ops import elementwise
from ge_ops.elementwise import divide
from ge_ops.harness import Case, Setting, awkward, cases, is_float, sample, types_of, wide

SHAPES = [(2, 3), (), (0, 2), (19,)]


def tensors(dtypes, seed):
    """One of each type, in turn of each shape, and with no zeros."""
    arrays = [sample(*SHAPES[i % 4], dtype=dtype, seed=seed) for i, dtype in enumerate(dtypes)]
    return [np.where(x == 0, 2, x).astype(x.dtype) for x in arrays]


def type_groups(name, port=0):
    """The floats and any integers, each with a type for the scalars. Every type gets elements."""
    floats = [dtype for dtype in types_of(name, port) if is_float(dtype)]
    integers = [dtype for dtype in types_of(name, port) if not is_float(dtype)]
    groups = [(floats, np.float32), (integers, np.int32)]
    return [([*dtypes, *dtypes[2::4], dtypes[0]], scalar) for dtypes, scalar in groups if dtypes]


FUNCTIONS = {"Log2": np.log2, "Log10": np.log10, "Erfc": scipy.special.erfc}
FUNCTIONS |= {"ASin": np.arcsin, "ACos": np.arccos, "ATan": np.arctan}
FUNCTIONS |= {
    name: elementwise.UNARY[name]
    for name in [
        *("Abs", "Neg", "Reciprocal", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Sigmoid", "Erf"),
        *("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Asin", "Acos", "Atan"),
    ]
}


@cases(*(f"Foreach{name}" for name in FUNCTIONS))
def function(name):
    x = [*map(awkward, types_of(name)), sample(), sample(0, 2)]
    yield Case([x], [elementwise.result_of(FUNCTIONS[name.removeprefix("Foreach")], y) for y in x])
    if name == "ForeachLog2":
        exponents = [np.arange(-126, 128, dtype=np.float32), np.arange(-1022.0, 1024)]
        yield Case([[np.exp2(e) for e in exponents]], exponents, exact=True)


BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.true_divide}
BINARY |= {"Maximum": np.maximum, "Minimum": np.minimum, "Pow": np.power}


def lerp(a, b, weight):
    return a + weight * (b - a)


# For each operator: its formula, its number of lists, and its scalars: none, "one" or "each".
ARITHMETIC = {
    **{f"{name}Scalar": (formula, 1, "one") for name, formula in BINARY.items()},
    **{f"{name}ScalarList": (formula, 1, "each") for name, formula in BINARY.items()},
    **{f"{name}List": (formula, 2, None) for name, formula in BINARY.items()},
    "AddList": (lambda a, b, alpha: a + alpha * b, 2, "one"),
    "SubList": (lambda a, b, alpha: a - alpha * b, 2, "one"),
    "PowScalarAndTensor": (lambda x, base: np.power(base, x), 1, "one"),
    "LerpScalar": (lerp, 2, "one"),
    "LerpList": (lerp, 2, "each"),
}
for form, scalars in {"Scalar": "one", "ScalarList": "each", "List": "each"}.items():
    ARITHMETIC[f"Addcmul{form}"] = (lambda x, a, b, scalar: x + scalar * a * b, 3, scalars)
    ARITHMETIC[f"Addcdiv{form}"] = (lambda x, a, b, scalar: x + divide(scalar * a, b), 3, scalars)


@cases(*(f"Foreach{name}" for name in ARITHMETIC))
def arithmetic(name):
    formula, list_count, kind = ARITHMETIC[name.removeprefix("Foreach")]
    scalar_is_first = name.endswith("AndTensor")

    def case(dtypes, scalar_type):
        lists = [tensors(dtypes, seed) for seed in range(list_count)]
        if "Pow" in name:  # NumPy refuses negative powers of integers.
            lists[-1] = [x if is_float(x.dtype) else np.asarray(abs(x)) for x in lists[-1]]
        numbers = np.arange(3, 3 + len(dtypes)) / (2 if is_float(scalar_type) else 1)
        scalars = numbers[: 1 if kind == "one" else None].astype(scalar_type)
        expected = []
        for i, operands in enumerate(zip(*lists, strict=True)):
            dtype = operands[0].dtype
            if not is_float(dtype) and is_float(scalar_type):
                dtype = np.dtype(np.float32)
            operands = [wide(x.astype(dtype)) for x in operands]
            if kind:
                operands.append(scalars[i % len(scalars)].astype(operands[0].dtype))
            is_quotient = formula is np.true_divide and not is_float(dtype)
            expected.append(np.asarray(formula(*operands)).astype("f4" if is_quotient else dtype))
        inputs = [scalars, *lists] if scalar_is_first else lists + [scalars] * bool(kind)
        return Case(inputs, expected, magnitude=int(list_count == 3))

    for dtypes, scalar_type in type_groups(name, int(scalar_is_first)):
        yield case(dtypes, scalar_type)
    if name in ("ForeachMulScalar", "ForeachAddList"):
        yield case([np.int32, np.int8], np.float32)


@cases("ForeachRoundOffNumber")
def round_off(name):
    x = [*map(awkward, types_of(name)), sample(4, 5)]
    modes = {2: np.floor, 3: np.ceil, 4: np.round, 5: np.trunc, 7: lambda x: x - np.trunc(x)}
    for mode, formula in modes.items():
        yield Case([x, Setting(np.int8([mode]))], [elementwise.result_of(formula, y) for y in x])


@cases("ForeachNorm")
def norm(name):
    x = [sample(3, 5, dtype=dtype) for dtype in types_of(name)] + [sample()]
    for p in (2, 1, 2.5, np.inf):
        expected = [np.linalg.norm(wide(y).ravel(), p).astype(y.dtype) for y in x]
        yield Case([x, Setting(np.float32([p]))], expected)

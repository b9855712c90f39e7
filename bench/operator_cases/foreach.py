"""Operators on lists of tensors, against a NumPy loop and PyTorch's _foreach functions."""

from typing import Any

import numpy as np

from operator_cases.case import Case, Cases, Constant, Peer, Size, scalar, sigmoid, torch, uniform

_COUNT = 4
_SCALAR = 1.7
_SCALARS = [1.7, 0.3, 2.2, 0.9]

_UNARY: dict[str, Peer | None] = {
    "Abs": np.abs,
    "Neg": np.negative,
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Sigmoid": sigmoid,
    "Erf": None,
    "Erfc": None,
    "Log": np.log,
    "Log2": np.log2,
    "Log10": np.log10,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "ASin": np.arcsin,
    "ACos": np.arccos,
    "ATan": np.arctan,
}
_BINARY: dict[str, Peer] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Pow": np.power,
}
_TERNARY: dict[str, Peer] = {
    "Addcmul": lambda x, y, z, value: x + value * y * z,
    "Addcdiv": lambda x, y, z, value: x + value * y / z,
}


def _case(name: str, inputs: list[Any], formula: Peer | None, function: str, *last: Any) -> Case:
    """`last` is what the peers take after the lists of tensors: a number, or a list of them."""
    numbers = [each if isinstance(each, list) else [each] * _COUNT for each in last]
    foreach = getattr(torch, f"_foreach_{function.lower()}")
    return Case(
        f"Foreach{name}",
        inputs,
        (lambda *lists: list(map(formula, *lists, *numbers))) if formula else None,
        lambda *lists: foreach(*lists, *last),
    )


def cases(size: Size) -> Cases:
    rows, columns = size.matrix
    x, y, z = (
        [uniform(rows // _COUNT, columns, low=0.1, high=0.9, seed=first + i) for i in range(_COUNT)]
        for first in range(0, 3 * _COUNT, _COUNT)
    )
    one, each = scalar(_SCALAR), Constant(np.array(_SCALARS, np.float32))
    for name, function in _UNARY.items():
        yield _case(name, [x], function, name)
    for name, formula in _BINARY.items():
        alpha = [scalar(1)] if name in ("Add", "Sub") else []
        yield _case(f"{name}List", [x, y, *alpha], formula, name)
        yield _case(f"{name}Scalar", [x, one], formula, name, _SCALAR)
        yield _case(f"{name}ScalarList", [x, each], formula, name, _SCALARS)
    for name, formula in _TERNARY.items():
        yield _case(f"{name}Scalar", [x, y, z, one], formula, name, _SCALAR)
        yield _case(f"{name}ScalarList", [x, y, z, each], formula, name, _SCALARS)
        yield _case(f"{name}List", [x, y, z, each], formula, name, _SCALARS)

    def lerp(start: Any, end: Any, weight: float) -> Any:
        return start + weight * (end - start)

    yield _case("LerpScalar", [x, y, one], lerp, "lerp", _SCALAR)
    yield _case("LerpList", [x, y, each], lerp, "lerp", _SCALARS)
    yield _case("RoundOffNumber", [x, scalar(4, np.int8)], np.rint, "round")
    yield _case("Norm", [x, scalar(2)], np.linalg.norm, "norm")
    yield Case(
        "ForeachPowScalarAndTensor",
        [one, x],
        lambda x: [_SCALAR**each for each in x],
        lambda x: torch._foreach_pow(_SCALAR, x),
    )

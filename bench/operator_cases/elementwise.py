"""Arithmetic, comparisons and mathematical functions."""

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Size,
    both,
    integers,
    normal,
    scalar,
    torch,
    uniform,
    with_library,
)


def _unary(size: Size) -> Cases:
    x = normal(*size.matrix)
    positive = uniform(*size.matrix)
    unit = uniform(*size.matrix, low=-0.99, high=0.99)
    yield Case("Abs", [x], np.abs, torch.abs)
    yield Case("Neg", [x], np.negative, torch.neg)
    yield Case("Sign", [x], np.sign, torch.sign)
    yield Case("Square", [x], np.square, torch.square)
    yield Case("Floor", [x], np.floor, torch.floor)
    yield Case("Ceil", [x], np.ceil, torch.ceil)
    yield Case("Trunc", [x], np.trunc, torch.trunc)
    yield Case("Round", [x], np.rint, torch.round)
    yield Case("Rint", [x], np.rint, torch.round)
    yield Case("Sqrt", [positive], np.sqrt, torch.sqrt)
    yield Case("Rsqrt", [positive], lambda x: 1 / np.sqrt(x), torch.rsqrt)
    yield Case("Reciprocal", [positive], np.reciprocal, torch.reciprocal)
    yield Case("Inv", [positive], np.reciprocal, torch.reciprocal)
    yield Case("Exp", [x], np.exp, torch.exp)
    yield Case("Expm1", [x], np.expm1, torch.expm1)
    yield Case("Log", [positive], np.log, torch.log)
    yield Case("Log1p", [positive], np.log1p, torch.log1p)
    yield Case("Sin", [x], np.sin, torch.sin)
    yield Case("Cos", [x], np.cos, torch.cos)
    yield Case("Tan", [unit], np.tan, torch.tan)
    yield Case("Asin", [unit], np.arcsin, torch.asin)
    yield Case("Acos", [unit], np.arccos, torch.acos)
    yield Case("Atan", [x], np.arctan, torch.atan)
    yield Case("Sinh", [x], np.sinh, torch.sinh)
    yield Case("Cosh", [x], np.cosh, torch.cosh)
    yield Case("Asinh", [x], np.arcsinh, torch.asinh)
    yield Case("Acosh", [positive + 1], np.arccosh, torch.acosh)
    yield Case("Atanh", [unit], np.arctanh, torch.atanh)
    yield Case("Erf", [x], None, torch.erf)
    yield Case("Erfc", [x], None, torch.erfc)
    yield Case("Erfinv", [unit], None, torch.erfinv)
    yield Case("Lgamma", [positive], None, torch.lgamma)
    yield Case("Digamma", [positive], None, torch.digamma)
    yield Case("Adds", [x], *both(lambda x: x + 1.5), value=1.5)
    yield Case("Muls", [x], *both(lambda x: x * 1.5), value=1.5)
    yield Case("Power", [positive], *both(lambda x: x**1.7), power=1.7)
    for name in ("ClipByValue", "ClipByValueV2"):
        yield Case(name, [x, scalar(-1), scalar(1)], *both(lambda x: x.clip(-1.0, 1.0)))
    to_half = (lambda x: x.astype(np.float16), lambda x: x.half())
    yield Case("Cast", [x], *to_half, dst_type=1)
    yield Case("CastLike", [x, scalar(0, np.float16)], *to_half)


def _binary(size: Size) -> Cases:
    x, y, z = (normal(*size.matrix, seed=seed) for seed in range(3))
    positive = uniform(*size.matrix)
    row = normal(size.matrix[1])
    yield Case("Add", [x, y], np.add, torch.add)
    yield Case("AddV2", [x, y], np.add, torch.add)
    yield Case("BiasAdd", [x, row], np.add, torch.add)
    yield Case("Bias", [x, row], np.add, torch.add)
    yield Case("Scale", [x, row], np.multiply, torch.mul)
    yield Case("Sub", [x, y], np.subtract, torch.sub)
    yield Case("Mul", [x, y], np.multiply, torch.mul)
    yield Case("Div", [x, positive], np.divide, torch.div)
    yield Case("RealDiv", [x, positive], np.divide, torch.div)
    yield Case("FloorDiv", [x, positive], np.floor_divide, torch.floor_divide)
    yield Case(
        "TruncateDiv",
        [x, positive],
        lambda x, y: np.trunc(x / y),
        lambda x, y: torch.div(x, y, rounding_mode="trunc"),
    )
    yield Case("FloorMod", [x, positive], np.mod, torch.remainder)
    yield Case("Mod", [x, positive], np.fmod, torch.fmod)
    yield Case("TruncateMod", [x, positive], np.fmod, torch.fmod)
    yield Case("Pow", [positive, y], np.power, torch.pow)
    yield Case("Atan2", [x, y], np.arctan2, torch.atan2)
    yield Case("Maximum", [x, y], np.maximum, torch.maximum)
    yield Case("Minimum", [x, y], np.minimum, torch.minimum)
    yield Case("LogAddExp", [x, y], np.logaddexp, torch.logaddexp)
    yield Case("SquaredDifference", [x, y], *both(lambda x, y: (x - y) ** 2))
    yield Case(
        "DivNoNan", [x, positive], *with_library(lambda lib, x, y: lib.where(y == 0, 0, x / y))
    )
    yield Case("Xdivy", [x, positive], *with_library(lambda lib, x, y: lib.where(x == 0, 0, x / y)))
    yield Case("MulNoNan", [x, y], *with_library(lambda lib, x, y: lib.where(y == 0, 0, x * y)))
    yield Case("Xlogy", [x, positive], lambda x, y: np.where(x == 0, 0, x * np.log(y)), torch.xlogy)
    yield Case(
        "Xlog1py",
        [x, positive],
        lambda x, y: np.where(x == 0, 0, x * np.log1p(y)),
        torch.special.xlog1py,
    )

    half = scalar(0.5)
    add_half = (lambda x, y: x + 0.5 * y, lambda x, y: x.add(y, alpha=0.5))
    yield Case("Axpy", [x, y], *add_half, alpha=0.5)
    yield Case("AxpyV2", [x, y, half], *add_half)
    yield Case("Sxpy", [x, y, half], lambda x, y: x - 0.5 * y, lambda x, y: x.sub(y, alpha=0.5))
    yield Case(
        "Addcmul",
        [x, y, z, half],
        lambda x, y, z: x + 0.5 * y * z,
        lambda x, y, z: x.addcmul(y, z, value=0.5),
    )
    yield Case(
        "Addcdiv",
        [x, y, positive, half],
        lambda x, y, z: x + 0.5 * y / z,
        lambda x, y, z: x.addcdiv(y, z, value=0.5),
    )
    yield Case("Lerp", [x, y, z], lambda x, y, weight: x + weight * (y - x), torch.lerp)
    for name in ("AddN", "AccumulateNV2", "Eltwise"):
        yield Case(name, [[x, y, z]], *both(lambda terms: terms[0] + terms[1] + terms[2]), N=3)


def _logic(size: Size) -> Cases:
    x, y = (normal(*size.matrix, seed=seed).round(1) for seed in range(2))
    yield Case("Equal", [x, y], np.equal, torch.eq)
    yield Case("NotEqual", [x, y], np.not_equal, torch.ne)
    yield Case("Less", [x, y], np.less, torch.lt)
    yield Case("LessEqual", [x, y], np.less_equal, torch.le)
    yield Case("Greater", [x, y], np.greater, torch.gt)
    yield Case("GreaterEqual", [x, y], np.greater_equal, torch.ge)
    yield Case("IsClose", [x, y], np.isclose, torch.isclose)

    damaged = x.copy()
    damaged[::4, :3] = [np.nan, np.inf, -np.inf]
    yield Case("IsNan", [damaged], np.isnan, torch.isnan)
    yield Case("IsInf", [damaged], np.isinf, torch.isinf)
    yield Case("IsFinite", [damaged], np.isfinite, torch.isfinite)
    yield Case("IsPosInf", [damaged], np.isposinf, torch.isposinf)
    yield Case("IsNegInf", [damaged], np.isneginf, torch.isneginf)
    repair = with_library(lambda lib, x: lib.nan_to_num(x, nan=0.0, posinf=9.0, neginf=-9.0))
    yield Case("NanToNum", [damaged], *repair, nan=0.0, posinf=9.0, neginf=-9.0)
    yield Case("CheckNumerics", [x], np.asarray_chkfinite, None, message="x")

    yield Case("LogicalAnd", [x > 0, y > 0], np.logical_and, torch.logical_and)
    yield Case("LogicalOr", [x > 0, y > 0], np.logical_or, torch.logical_or)
    yield Case("LogicalNot", [x > 0], np.logical_not, torch.logical_not)

    a, b = (integers(*size.matrix, below=10_000, seed=seed, dtype=np.int32) for seed in range(2))
    yield Case("BitwiseAnd", [a, b], np.bitwise_and, torch.bitwise_and)
    yield Case("BitwiseOr", [a, b], np.bitwise_or, torch.bitwise_or)
    yield Case("BitwiseXor", [a, b], np.bitwise_xor, torch.bitwise_xor)
    yield Case("Invert", [a], np.invert, torch.bitwise_not)
    yield Case("LeftShift", [a, b % 16], np.left_shift, torch.bitwise_left_shift)
    yield Case("RightShift", [a, b % 16], np.right_shift, torch.bitwise_right_shift)
    yield Case("Gcd", [a, b], np.gcd, torch.gcd)


def _complex(size: Size) -> Cases:
    real, imaginary = (normal(*size.matrix, seed=seed) for seed in range(2))
    z = real + 1j * imaginary
    yield Case("Complex", [real, imaginary], lambda x, y: x + 1j * y, torch.complex)
    yield Case("Real", [z], np.real, torch.real)
    yield Case("Imag", [z], np.imag, torch.imag)
    yield Case("Conj", [z], np.conj, torch.conj_physical)
    yield Case("Angle", [z], np.angle, torch.angle)
    yield Case("ComplexAbs", [z], np.abs, torch.abs)


def _gradients(size: Size) -> Cases:
    x, y, dy = (normal(*size.matrix, seed=seed) for seed in range(3))
    positive = uniform(*size.matrix)
    yield Case("AbsGrad", [x, dy], *with_library(lambda lib, x, dy: dy * lib.sign(x)))
    yield Case("ReciprocalGrad", [positive, dy], *both(lambda y, dy: -dy * y * y))
    yield Case("SqrtGrad", [positive, dy], *both(lambda y, dy: 0.5 * dy / y))
    yield Case("RsqrtGrad", [positive, dy], *both(lambda y, dy: -0.5 * dy * y * y * y))
    yield Case("MaximumGrad", [dy, x, y], *both(lambda dy, x, y: (dy * (x >= y), dy * (x < y))))
    yield Case("MinimumGrad", [dy, x, y], *both(lambda dy, x, y: (dy * (x <= y), dy * (x > y))))


def cases(size: Size) -> Cases:
    for group in (_unary, _binary, _logic, _complex, _gradients):
        yield from group(size)

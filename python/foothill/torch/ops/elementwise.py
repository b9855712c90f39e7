"""Arithmetic, comparisons, logic, activations and casts, with PyTorch's type promotion."""

import math
from collections.abc import Callable
from typing import Any

import torch

from foothill.torch._builder import Builder, Operand, UnsupportedError, Value, onnx_type, wide
from foothill.torch.ops._table import lowers

Formula = Callable[..., Value]


def _promoted(b: Builder, operand: Operand) -> Value:
    """Tensors round to the result's type first. Numbers keep the precision of the computation."""
    dtype = b.result.dtype
    is_number = not isinstance(operand, Value) or operand.layout is None or operand.rank == 0
    if is_number and dtype.is_floating_point:
        return b.tensor(operand, wide(dtype))
    return b.tensor(operand, dtype).widen()


def _define(names: str, formula: Formula | str, operands: int = 1) -> None:
    """The formula, or operator, takes promoted operands and then the other arguments."""

    def lowering(b: Builder, *arguments: Any) -> Value:
        values = [_promoted(b, operand) for operand in arguments[:operands]]
        if isinstance(formula, str):
            return b.op(formula, *values)
        return formula(*values, *arguments[operands:])

    lowers(*names.split())(lowering)


def _with_numbers(name: str) -> str:
    return f"{name}.Tensor {name}.Scalar"


# ---- Functions of one operand ----

for _name in (
    *("Abs", "Neg", "Sqrt", "Reciprocal", "Exp", "Expm1", "Log", "Log1p", "Erf"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh"),
    *("Asinh", "Acosh", "Atanh", "Relu", "Sigmoid", "Mish"),
):
    _define(_name.lower(), _name)
for _name in ("Rsqrt", "Erfc", "Erfinv", "Lgamma"):
    _define(_name.lower(), f"ge.{_name}")


def _rounding(name: str) -> Formula:
    return lambda x: x.op(name) if x.dtype.is_floating_point else x


_truncate = _rounding("ge.Trunc")
_define("floor", _rounding("Floor"))
_define("ceil", _rounding("Ceil"))
_define("round", _rounding("Round"))
_define("trunc", _truncate)
_define("sign sgn", lambda x: (x > 0).to(x.dtype) - (x < 0).to(x.dtype))
_define("log2", lambda x: x.op("Log") / math.log(2))
_define("log10", lambda x: x.op("Log") / math.log(10))
_define("exp2", lambda x: x.like(2).op("Pow", x))


# ---- Arithmetic ----


def scaled(x: Value, factor: Operand) -> Value:
    return x if factor == 1 else x * factor


def _divide(x: Value, y: Value, rounding: str | None = None) -> Value:
    if rounding == "floor":
        return x.op("ge.FloorDiv", y)
    return _truncate(x / y) if rounding == "trunc" else x / y


def _ignoring_nan(name: str) -> Formula:
    return lambda x, y: x.equals(x).select(x, y).op(name, y.equals(y).select(y, x))


_define(_with_numbers("add"), lambda x, y, alpha: x + scaled(y, alpha), 2)
_define(_with_numbers("sub"), lambda x, y, alpha: x - scaled(y, alpha), 2)
_define(_with_numbers("mul"), "Mul", 2)
_define(f"{_with_numbers('div')} div.Tensor_mode div.Scalar_mode", _divide, 2)
_define(_with_numbers("true_divide"), _divide, 2)
_define("fmax", _ignoring_nan("Max"), 2)
_define("fmin", _ignoring_nan("Min"), 2)
_define("maximum", "Max", 2)
_define("minimum", "Min", 2)
_define("atan2", "ge.Atan2", 2)
_define("pow.Tensor_Tensor pow.Scalar", "Pow", 2)


@lowers("fmod.Tensor", "fmod.Scalar")
def fmod(b: Builder, x: Value, y: Operand, truncates: bool = True) -> Value:
    # A remainder magnifies any difference in the divisor, so a number rounds as a tensor does.
    return b.op("Mod", *(b.tensor(z, b.result.dtype).widen() for z in (x, y)), fmod=truncates)


@lowers("remainder.Tensor", "remainder.Scalar", "remainder.Scalar_Tensor")
def remainder(b: Builder, x: Value, y: Operand) -> Value:
    return fmod(b, x, y, truncates=False)


@lowers("pow.Tensor_Scalar")
def power(b: Builder, base: Value, exponent: Operand) -> Value:
    x = _promoted(b, base)
    if exponent == 2:
        return x * x
    if exponent == 3:
        return x * x * x
    if exponent in (0.5, -0.5):
        return x.op("Sqrt" if exponent == 0.5 else "ge.Rsqrt")
    return x.op("Pow", b.tensor(exponent, b.result.dtype).widen())


@lowers("clamp", "clamp.Tensor", "hardtanh")
def clamp(b: Builder, operand: Value, low: "Operand | None", high: "Operand | None") -> Value:
    x = _promoted(b, operand)
    for name, bound in (("Max", low), ("Min", high)):
        if bound is not None:
            if isinstance(bound, int) and not (x.dtype.is_floating_point or _fits(bound, x.dtype)):
                raise UnsupportedError(f"the bound {bound} is outside the range of {x.dtype}")
            x = x.op(name, _promoted(b, bound))
    return x


def _fits(number: int, dtype: torch.dtype) -> bool:
    return bool(torch.iinfo(dtype).min <= number <= torch.iinfo(dtype).max)


# ---- Activations. The gradients that are not here decompose into few enough operators. ----


def _gelu_gradient(gradient: Value, x: Value, approximate: str) -> Value:
    if approximate == "tanh":
        scale, cubic = math.sqrt(2 / math.pi), 0.044715
        tanh = (scale * (x + cubic * x * x * x)).op("Tanh")
        slope = (1 - tanh * tanh) * (scale * (1 + 3 * cubic * x * x))
        return gradient * (0.5 * (1 + tanh + x * slope))
    density = (x * x * -0.5).op("Exp") * (1 / math.sqrt(2 * math.pi))
    return gradient * (0.5 * (1 + (x * math.sqrt(0.5)).op("Erf")) + x * density)


def _elu(x: Value, alpha: Operand, scale: Operand, input_scale: Operand) -> Value:
    return scaled((x > 0).select(x, scaled(scaled(x, input_scale).op("Expm1"), alpha)), scale)


_define("gelu", lambda x, approximate: x.op("Gelu", approximate=approximate))
_define("gelu_backward", _gelu_gradient, 2)
_define("silu", "Swish")
_define("hardswish", "HardSwish")
_define("elu", _elu)
_define("leaky_relu", lambda x, slope: (x > 0).select(x, x * slope))


# ---- Comparisons and logic ----


def _stand_in(operand: Operand) -> Any:
    """Something that takes the operand's part in promotion."""
    if not isinstance(operand, Value):
        return operand if isinstance(operand, int | float) else 1
    if operand.layout is None:
        return 1.0 if operand.dtype.is_floating_point else True
    return torch.empty([1] * min(operand.rank, 1), dtype=operand.dtype, device="meta")


def _define_comparison(name: str, compare: Callable[[Value, Value], Value]) -> None:
    def lowering(b: Builder, x: Value, y: Operand) -> Value:
        dtype = torch.result_type(_stand_in(x), _stand_in(y))
        return compare(x.to(dtype).widen(), b.tensor(y, dtype).widen())

    lowers(*_with_numbers(name).split())(lowering)


_define_comparison("eq", Value.equals)
_define_comparison("ne", lambda x, y: ~x.equals(y))
_define_comparison("lt", lambda x, y: x < y)
_define_comparison("le", lambda x, y: x <= y)
_define_comparison("gt", lambda x, y: x > y)
_define_comparison("ge", lambda x, y: x >= y)


def _define_logic(name: str) -> None:
    def lowering(b: Builder, *operands: Operand) -> Value:
        dtype = b.result.dtype
        values = (b.tensor(operand, dtype) for operand in operands)
        return b.op(name if dtype == torch.bool else f"Bitwise{name}", *values)

    bitwise = f"bitwise_{name.lower()}"
    overloads = [bitwise] if name == "Not" else _with_numbers(bitwise).split()
    lowers(f"logical_{name.lower()}", *overloads)(lowering)


for _name in ("And", "Or", "Xor", "Not"):
    _define_logic(_name)


def _define_shift(direction: str) -> None:
    side = direction.lower()
    names = (f"bitwise_{side}_shift.Tensor", f"bitwise_{side}_shift.Tensor_Scalar")
    _define(
        " ".join((*names, _with_numbers(f"__{side[0]}shift__"))),
        lambda x, count: x.op("BitShift", count, direction=direction),
        2,
    )


_define_shift("LEFT")
_define_shift("RIGHT")


def _define_float_test(name: str) -> None:
    def lowering(b: Builder, x: Value) -> Value:
        if x.dtype.is_floating_point:
            return x.op(name, dtype=torch.bool)
        return b.full(x.shape, False, torch.bool)

    lowers(name.lower())(lowering)


_define_float_test("IsNaN")
_define_float_test("IsInf")


@lowers("where.self")
def where(b: Builder, condition: Value, x: Value, y: Value) -> Value:
    return condition.to(torch.bool).select(x.to(b.result.dtype), y)


# ---- Casts ----


@lowers("_to_copy", "prims.convert_element_type")
def convert(b: Builder, x: Value, *_placement: object) -> Value:
    # Foothill saturates, where PyTorch wraps a float that is too large for a narrow integer.
    if x.dtype.is_floating_point and b.result.dtype in (torch.uint8, torch.int8, torch.int16):
        x = x.to(torch.int64)
    return x.to(b.result.dtype)


@lowers("copy")
def copy(b: Builder, destination: Value, source: Value, _non_blocking: bool) -> Value:
    return convert(b, source).expand(destination.shape).reshape(destination.shape)


@lowers("view.dtype")
def reinterpret(b: Builder, x: Value, dtype: torch.dtype) -> Value:
    if dtype.itemsize != x.dtype.itemsize:
        raise UnsupportedError("the two types differ in size")
    return x.op("BitCast", to=onnx_type(dtype), dtype=dtype)

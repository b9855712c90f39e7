"""Builds an operator graph from values that know their PyTorch types.

Names without a prefix are ONNX operators, whose conventions are close to PyTorch's. GE's operators
are written "ge.Type".
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy
import torch

from foothill.torch._layout import Layout, Shape, Size, row_major_strides
from ge import _arrays, _native

_OPSET = 29

_ONNX_TYPES = {
    torch.float32: 1,
    torch.uint8: 2,
    torch.int8: 3,
    torch.int16: 5,
    torch.int32: 6,
    torch.int64: 7,
    torch.bool: 9,
    torch.float16: 10,
    torch.float64: 11,
    torch.bfloat16: 16,
}
DTYPES = frozenset(_ONNX_TYPES)

_WIDER = {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.bool: torch.uint8}

_SIZE_OPERATORS = {
    "Add": "Add",
    "Mul": "Mul",
    "Max": "Max",
    "Min": "Min",
    "Mod": "Mod",
    "PythonMod": "Mod",
    "FloorDiv": "ge.FloorDiv",
    "CleanDiv": "Div",
}

Operand: TypeAlias = "Value | Size | float"


class UnsupportedError(Exception):
    """Sends a node to PyTorch. The text says why, after "runs in PyTorch: "."""


def wide(dtype: torch.dtype) -> torch.dtype:
    """The type in which to compute a result of `dtype`."""
    return _WIDER.get(dtype, dtype)


def static(number: Any) -> Any:
    """Requires a number, or a list of them, that is known when compiling."""
    if not all(isinstance(item, int | float) for item in _arrays.as_list(number)):
        raise UnsupportedError("one of its settings varies from call to call")
    return number


def numpy_type(dtype: torch.dtype) -> _arrays.DType:
    return _arrays.dtype_named(str(dtype).removeprefix("torch."))


def onnx_type(dtype: torch.dtype) -> int:
    return _ONNX_TYPES[dtype]


@cache
def _definition(name: str) -> tuple[str, str, _native.Operator]:
    domain, _, op_type = name.rpartition(".")
    definition = _native.find_in_domain(domain or "onnx", op_type, _OPSET)
    assert definition is not None, name
    return domain or "onnx", op_type, definition


def _binary(name: str, dtype: torch.dtype | None = None) -> Callable[["Value", Operand], "Value"]:
    return lambda x, y: x.builder.op(name, x, x.like(y), dtype=dtype)


def _reflected(name: str) -> Callable[["Value", Operand], "Value"]:
    return lambda x, y: x.builder.op(name, x.like(y), x)


class Value:
    """A tensor in the graph. In an expression, the other operand takes its type."""

    __slots__ = ("builder", "dtype", "layout", "name")

    def __init__(
        self, builder: "Builder", name: str, dtype: torch.dtype, layout: Layout | None = None
    ) -> None:
        self.builder, self.name, self.dtype, self.layout = builder, name, dtype, layout

    @property
    def shape(self) -> Shape:
        """Known for the arguments of a lowering, and for casts of them."""
        assert self.layout is not None
        return self.layout.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def op(self, name: str, *others: "Value | None", **attributes: Any) -> "Value":
        return self.builder.op(name, self, *others, **attributes)

    def like(self, other: Operand) -> "Value":
        return self.builder.tensor(other, self.dtype)

    def to(self, dtype: torch.dtype) -> "Value":
        if dtype == self.dtype:
            return self
        result = self.op("Cast", to=onnx_type(dtype), dtype=dtype)
        result.layout = self.layout
        return result

    def widen(self) -> "Value":
        return self.to(wide(self.dtype))

    def reshape(self, shape: Sequence[Size]) -> "Value":
        return self.op("Reshape", self.builder.sizes(shape), allowzero=True)

    def expand(self, shape: Sequence[Size]) -> "Value":
        return self.op("Expand", self.builder.sizes(shape))

    def permute(self, order: Sequence[int]) -> "Value":
        return self if list(order) == sorted(order) else self.op("Transpose", perm=list(order))

    def unpermute(self, order: Sequence[int]) -> "Value":
        return self.permute([order.index(axis) for axis in range(len(order))])

    def unsqueeze(self, *axes: int) -> "Value":
        return self.op("Unsqueeze", self.builder.sizes(axes))

    def slice(self, axis: int, start: Size, end: Size, step: Size = 1) -> "Value":
        return self.op("Slice", *(self.builder.sizes([item]) for item in (start, end, axis, step)))

    def strided(self, shape: Sequence[Size], strides: Sequence[Size], offset: Size = 0) -> "Value":
        """PyTorch's as_strided, of the elements in row-major order."""
        return self.op("ge.AsStrided", *map(self.builder.sizes, (shape, strides, [offset])))

    def reduce(self, kind: str, axes: Sequence[int], keep: bool = True) -> "Value":
        listed = self.builder.sizes(axes)
        return self.op(f"Reduce{kind}", listed, keepdims=keep, noop_with_empty_axes=True)

    def equals(self, other: Operand) -> "Value":
        return self.op("Equal", self.like(other), dtype=torch.bool)

    def select(self, if_true: Operand, if_false: Operand) -> "Value":
        """One of the two must be a Value, and gives the type."""
        model = if_true if isinstance(if_true, Value) else if_false
        assert isinstance(model, Value)
        return self.op("Where", model.like(if_true), model.like(if_false), dtype=model.dtype)

    __add__, __radd__ = _binary("Add"), _reflected("Add")
    __sub__, __rsub__ = _binary("Sub"), _reflected("Sub")
    __mul__, __rmul__ = _binary("Mul"), _reflected("Mul")
    __truediv__, __rtruediv__ = _binary("Div"), _reflected("Div")
    __lt__, __le__ = _binary("Less", torch.bool), _binary("LessOrEqual", torch.bool)
    __gt__, __ge__ = _binary("Greater", torch.bool), _binary("GreaterOrEqual", torch.bool)
    __matmul__ = _binary("MatMul")

    def __neg__(self) -> "Value":
        return self.op("Neg")

    def __invert__(self) -> "Value":
        return self.op("Not" if self.dtype == torch.bool else "BitwiseNot")


class Builder:
    """`is_size` tells the expressions that cannot be negative, and refuses unknown symbols."""

    def __init__(self, is_size: Callable[[sympy.Expr], bool]) -> None:
        self.draft = _native.Draft()
        self.is_size = is_size
        # What each input of the graph stands for: a size, or whatever `input` was given.
        self.sources: list[Any] = []
        # The node that is being lowered, and the layouts of its results.
        self.place = "input"
        self.results: list[Layout | None] = []
        self._serials = itertools.count()
        self._known: dict[object, Value] = {}

    @property
    def result(self) -> Layout:
        return next(layout for layout in self.results if layout is not None)

    def _fresh(self) -> str:
        return f"{self.place}/{next(self._serials)}"

    def ops(
        self, name: str, inputs: Sequence[Value | None], dtypes: Sequence[torch.dtype], **given: Any
    ) -> list[Value]:
        """Adds an operator that has an output for each of `dtypes`."""
        domain, op_type, definition = _definition(name)
        for value in given.values():
            if isinstance(value, list | Value | sympy.Expr):
                static(value)
        node = self._fresh()
        outputs = [Value(self, f"{node}:{i}", dtype) for i, dtype in enumerate(dtypes)]
        self.draft.add_node(
            node,
            op_type,
            [("", "" if value is None else value.name) for value in inputs],
            [value.name for value in outputs],
            definition.convert_attributes(given),
        )
        self.draft.set_domain(domain, _OPSET)
        return outputs

    def op(
        self,
        name: str,
        first: Value,
        *others: Value | None,
        dtype: torch.dtype | None = None,
        **attributes: Any,
    ) -> Value:
        """Adds an operator whose result has `dtype`, by default that of its first input."""
        return self.ops(name, (first, *others), [dtype or first.dtype], **attributes)[0]

    def _declare(self, source: object, dtype: torch.dtype, shape: Sequence[Size]) -> Value:
        value = Value(self, self._fresh(), dtype)
        self.sources.append(source)
        sizes = [size if isinstance(size, int) else -1 for size in shape]
        self.draft.add_input(value.name, numpy_type(dtype), sizes)
        self.draft.name_sizes([str(size) for size in shape])
        return value

    def input(self, source: object, dtype: torch.dtype, shape: Sequence[Size]) -> Value:
        value = self._declare(source, dtype, shape)
        # The engine sees a name, so a size such as s0 * s1 must be spelled out for it.
        plain = all(
            isinstance(size, int) or (size.is_Symbol and self.is_size(size)) for size in shape
        )
        return value if plain else value.reshape(shape)

    def _add_constant(self, constant: _native.Constant, dtype: torch.dtype) -> Value:
        value = Value(self, self._fresh(), dtype)
        self.draft.add_constant(value.name, constant)
        return value

    def constant(self, tensor: torch.Tensor) -> Value:
        """Reads the tensor in place, so the model may run only while that lives unchanged."""
        layout = Layout.of(tensor)
        order = layout.dense_order()
        shape = [layout.span()] if order is None else [layout.shape[axis] for axis in order]
        elements = _native.constant_at(numpy_type(tensor.dtype), shape, tensor.const_data_ptr())
        value = self._add_constant(elements, tensor.dtype)
        return (
            value.strided(layout.shape, layout.strides) if order is None else value.unpermute(order)
        )

    def _numbers(self, numbers: float | tuple[int, ...], dtype: torch.dtype) -> Value:
        key = (repr(numbers), dtype)  # Unlike the numbers, their text tells 0.0 from -0.0.
        if key not in self._known:
            with np.errstate(all="ignore"):
                array = np.array(numbers).astype(numpy_type(dtype))
            self._known[key] = self._add_constant(_native.Constant(array), dtype)
        return self._known[key]

    def tensor(self, operand: Operand, dtype: torch.dtype) -> Value:
        if isinstance(operand, Value):
            return operand.to(dtype)
        if isinstance(operand, int | float):
            return self._numbers(operand, dtype)
        if not isinstance(operand, sympy.Expr):
            raise UnsupportedError(f"it takes a {type(operand).__name__}")
        if operand not in self._known:
            self._known[operand] = self._compute_size(operand)
        return self._known[operand].to(dtype)

    def _compute_size(self, size: sympy.Expr) -> Value:
        if size.is_Integer:
            return self._numbers(int(size), torch.int64)
        kind, operands = type(size).__name__, size.args
        if kind == "Pow" and size.exp.is_Integer and size.exp > 0:
            kind, operands = "Mul", [size.base] * int(size.exp)
        if kind not in _SIZE_OPERATORS:
            return self._receive_size(size)
        name = _SIZE_OPERATORS[kind]
        if kind == "FloorDiv" and all(operand.is_nonnegative for operand in operands):
            name = "Div"
        values = [self.tensor(operand, torch.int64) for operand in operands]
        return reduce(lambda left, right: left.op(name, right), values)

    def _receive_size(self, size: sympy.Expr) -> Value:
        """A symbol, or an expression that Python evaluates before each run."""
        if not self.is_size(size):
            return self.input(size, torch.int64, ())
        # As the length of an empty input, it is the same symbol as in the other inputs' shapes.
        carrier = self._declare(size, torch.uint8, (size, 0))
        return carrier.op("Shape", end=1, dtype=torch.int64).reshape(())

    def sizes(self, sizes: Sequence[Size]) -> Value:
        if all(isinstance(size, int) for size in sizes):
            return self._numbers(tuple(sizes), torch.int64)
        return self.op("Concat", *(self.tensor(s, torch.int64).unsqueeze(0) for s in sizes), axis=0)

    def full(self, shape: Sequence[Size], fill: Operand, dtype: torch.dtype) -> Value:
        return self.tensor(fill, dtype).expand(shape)

    def count(self, shape: Sequence[Size]) -> Value:
        """0, 1, 2, ... in row-major order."""
        total = row_major_strides([1, *shape])[0]
        bounds = (self.tensor(size, torch.int64) for size in (0, total, 1))
        return self.op("Range", *bounds).reshape(shape)

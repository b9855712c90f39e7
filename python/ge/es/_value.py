"""The values that operators take and return while a graph is being built."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, DTypeLike

from ge import _arrays, _native
from ge._errors import error
from ge.es import _nodes
from ge.graph.types import DataType, Format

if TYPE_CHECKING:
    from ge.es._editor import Node

Shape = Sequence[int | None] | None


def sizes_of(shape: Shape) -> list[int]:
    """GE's spelling of a shape in which None is an unknown size, or an unknown rank."""
    if shape is None:
        return _nodes.UNKNOWN_RANK
    try:
        return [-1 if size is None else operator.index(size) for size in shape]
    except TypeError:
        raise error(
            f"{shape!r} is not a shape", "give a list of whole numbers, with -1 where a size varies"
        ) from None


def constant(data: object, name: str | None = None) -> "Value":
    return Value(_nodes.Result(_nodes.Constant(_native.Constant(data), name)))


def constant_like(data: object, other: "Value") -> "Value":
    """A constant that takes the type of `other`, whatever that proves to be."""
    if isinstance(data, Value):
        return data
    return call("ConstLike", other, value=_arrays.as_numbers(data, "the constant"))


def call(op_type: str, *inputs: object, **attributes: object) -> "Value":
    from ge.es import ops  # Its functions make Values, so it imports this module.

    result: Value = getattr(ops, op_type)(*inputs, **attributes)
    return result


def _binary(op_type: str) -> Callable[["Value", "Value | ArrayLike"], "Value"]:
    return lambda self, other: call(op_type, self, constant_like(other, self))


def _reflected(op_type: str) -> Callable[["Value", "Value | ArrayLike"], "Value"]:
    return lambda self, other: call(op_type, constant_like(other, self), self)


class Value:
    """A tensor in a graph under construction. It has no elements until the graph runs."""

    __slots__ = ("result",)
    # Makes `array + value` come here, where NumPy would otherwise loop over the array.
    __array_ufunc__ = None
    # Python would otherwise iterate by indexing, for ever.
    __iter__ = None

    def __init__(self, result: _nodes.Result) -> None:
        self.result = result

    @property
    def dtype(self) -> _arrays.DType | None:
        """The NumPy type that follows from the declared inputs; None if only a run can tell."""
        node = self.result.node
        return node.dtype if isinstance(node, _nodes.Input) else _nodes.infer(self.result).dtype

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """The sizes, with None for one that varies. None itself if the rank is unknown."""
        return _nodes.infer(self.result).shape

    @property
    def producer(self) -> "Node | None":
        """The node that computes it. None for an input, and for an array that became a constant."""
        from ge.es._editor import Node  # A Node gives Values, so it imports this module.

        node = self.result.node
        return Node(node) if isinstance(node, _nodes.Operation) else None

    @property
    def constant(self) -> _arrays.Array | None:
        """Its elements, if it is a constant. A number in an expression comes as it was written."""
        node = self.result.node
        if isinstance(node, _nodes.Constant):
            return _native.constant_array(node.value)
        if isinstance(node, _nodes.Operation) and node.type in ("Const", "Constant", "ConstLike"):
            return _native.attribute_values(node.attributes).get("value")
        return None

    def is_same(self, other: "Value") -> bool:
        """Whether the two are one value. `==` compares their elements, in the graph."""
        return self.result == other.result

    def astype(self, data_type: DataType | DTypeLike) -> "Value":
        """The elements converted to another type, by Cast."""
        return call("Cast", self, dst_type=_arrays.as_dtype(data_type))

    def __getitem__(self, key: object) -> "Value":
        """NumPy's indexing. An index, a mask or the bound of a slice may be a Value too."""
        from ge.es._indexing import subscript  # It calls operators, which import this module.

        return subscript(self, key)

    def _declaration(self) -> _nodes.Input | None:
        node = self.result.node
        if not isinstance(node, _nodes.Operation):
            return node if isinstance(node, _nodes.Input) else None
        if node.origin and node.type == "Variable" and not node.declared:
            spec = node.origin._declared or _nodes.infer(self.result)
            node.declared = _nodes.Input("", _arrays.as_dtype(spec.dtype), sizes_of(spec.shape))
        return node.declared

    def after(self, *earlier: "Value") -> "Value":
        """Adds control edges: the operator that gives this value waits for those of `earlier`."""
        node = self.result.node
        if not isinstance(node, _nodes.Operation):
            raise error("an input or a constant cannot wait", "make an Identity of it wait instead")
        sources = (value.result.node for value in earlier)
        node.control_inputs += [item for item in sources if isinstance(item, _nodes.Operation)]
        return self

    def add_back_edge(self, next_iteration: "Value") -> "Value":
        """Closes a loop: gives the Merge behind this value its input from a NextIteration."""
        node = self.result.node
        if not isinstance(node, _nodes.Operation) or node.type != "Merge":
            raise error(f"{self!r} is not the output of a Merge", "call this on the loop's Merge")
        node.inputs.append(("x", next_iteration.result))
        return self

    def set_shape(self, shape: Shape) -> "Value":
        """Declares the shape of an input, a Variable or a TransData. Other shapes are inferred."""
        sizes = sizes_of(shape)
        node = self.result.node
        if isinstance(node, _nodes.Operation) and node.type == "TransData":
            # Only the sizes are read. They say how much of the blocks is padding.
            node.declared = _nodes.Input("", _arrays.as_dtype("float32"), sizes)
        elif declared := self._declaration():
            declared.sizes = sizes
        return self

    def set_data_type(self, data_type: DataType | DTypeLike) -> "Value":
        """Declares an input's or a Variable's type. To convert another value, use Cast."""
        dtype = _arrays.as_dtype(data_type)
        if declared := self._declaration():
            declared.dtype = dtype
        return self

    def set_format(self, format: Format) -> "Value":
        """Says what the axes mean, to operators such as Conv2D. It moves no elements."""
        node, position = self.result
        if format == Format.FORMAT_ND:
            node.formats.pop(position, None)
        elif format in list(Format):
            node.formats[position] = int(format)
        else:
            raise error(f"{format!r} is not a format", "give one such as Format.FORMAT_NCHW")
        return self

    __add__, __radd__ = _binary("Add"), _reflected("Add")
    __sub__, __rsub__ = _binary("Sub"), _reflected("Sub")
    __mul__, __rmul__ = _binary("Mul"), _reflected("Mul")
    __truediv__, __rtruediv__ = _binary("Div"), _reflected("Div")
    __floordiv__, __rfloordiv__ = _binary("FloorDiv"), _reflected("FloorDiv")
    __mod__, __rmod__ = _binary("FloorMod"), _reflected("FloorMod")
    __pow__, __rpow__ = _binary("Pow"), _reflected("Pow")
    __matmul__, __rmatmul__ = _binary("BatchMatMulV2"), _reflected("BatchMatMulV2")
    __and__, __rand__ = _binary("LogicalAnd"), _reflected("LogicalAnd")
    __or__, __ror__ = _binary("LogicalOr"), _reflected("LogicalOr")
    __lt__, __le__ = _binary("Less"), _binary("LessEqual")
    __gt__, __ge__ = _binary("Greater"), _binary("GreaterEqual")
    __hash__ = object.__hash__

    def __eq__(self, other: Any) -> Any:
        return NotImplemented if other is None else _binary("Equal")(self, other)

    def __ne__(self, other: Any) -> Any:
        return NotImplemented if other is None else _binary("NotEqual")(self, other)

    def __neg__(self) -> "Value":
        return call("Neg", self)

    def __abs__(self) -> "Value":
        return call("Abs", self)

    def __invert__(self) -> "Value":
        return call("LogicalNot", self)

    def __bool__(self) -> bool:
        raise error(
            "a value is neither true nor false until the graph runs",
            "choose with ge.es.if_ or ops.SelectV2, and combine conditions with &, | and ~",
        )

    def __repr__(self) -> str:
        node, position = self.result
        kind = node.type if isinstance(node, _nodes.Operation) else type(node).__name__
        text = f"{kind} {node.name!r}" if node.name else kind
        if isinstance(node, _nodes.Operation) and node.output_count > 1:
            text += f", output {position}"
        try:
            spec = _nodes.infer(self.result)
        except _native.Error:  # Compiling the graph will say why.
            return f"<Value of {text}>"
        known = "" if spec.dtype is None else f": {repr(spec)[3:-1]}"
        return f"<Value of {text}{known}>"

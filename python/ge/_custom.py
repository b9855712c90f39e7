"""Users' operators: a function's signature is the prototype, and its body the compile callback."""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np

from ge import _arrays, _native
from ge._errors import error
from ge.es import GraphBuilder, Value
from ge.es._operator import INPUT_COUNTS, make_function
from ge.graph import DataType

Function = Callable[..., Any]

# Subclasses come before their bases: a bool and a DataType are both ints.
_ATTRIBUTE_TYPES: list[tuple[type | tuple[type, ...], str]] = [
    (bool, "Bool"),
    ((DataType, np.dtype), "Type"),
    (int, "Int"),
    (float, "Float"),
    (str, "String"),
    (np.ndarray, "Tensor"),
]


def _annotation_of(default: object) -> Any:
    if isinstance(default, list | tuple) and default:
        has_float = any(isinstance(item, float) for item in default)
        return types.GenericAlias(list, float if has_float else _annotation_of(default[0]))
    return np.dtype if _arrays.is_dtype(default) else type(default)


def _attribute_type(annotation: Any) -> str | None:
    """GE's name for the type: "Int", "ListFloat", ..."""
    origin = typing.get_origin(annotation) or annotation
    arguments = [item for item in typing.get_args(annotation) if item is not types.NoneType]
    if origin in (typing.Union, types.UnionType):
        return _attribute_type(arguments[0]) if len(arguments) == 1 else None
    if origin in (list, tuple, Sequence):
        item = _attribute_type(arguments[0]) if arguments else None
        is_held = item is not None and (item == "ListInt" or not item.startswith("List"))
        return f"List{item}" if is_held else None
    if not isinstance(origin, type):
        return None
    return next((name for kind, name in _ATTRIBUTE_TYPES if issubclass(origin, kind)), None)


def _attribute(parameter: inspect.Parameter, function: Function) -> _native.Attr:
    required = parameter.default is parameter.empty
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = _annotation_of(parameter.default)
    elif isinstance(annotation, str):  # Postponed. The inputs' annotations need not resolve.
        holder = types.SimpleNamespace(__annotations__={parameter.name: annotation})
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        annotation = typing.get_type_hints(holder, scope)[parameter.name]
    type_name = _attribute_type(annotation)
    if type_name is None:
        raise error(
            f"the type of attribute {parameter.name!r} is missing or not supported",
            "annotate it as int, float, bool, str, DataType, np.ndarray, or a list of one of them",
        )
    return _native.Attr(
        parameter.name, type_name, required, None if required else parameter.default
    )


def _port(parameter: inspect.Parameter) -> _native.Port:
    optional = parameter.default is not parameter.empty
    if parameter.kind is parameter.VAR_KEYWORD or (optional and parameter.default is not None):
        raise error(
            f"the parameter `{parameter}` is neither an input nor an attribute",
            "put attributes after `*`, each by its name; only None can be an input's default",
        )
    return _native.Port(parameter.name, optional, parameter.kind is parameter.VAR_POSITIONAL)


class _CustomOp:
    def __init__(self, function: Function, op_type: str, outputs: Sequence[str]) -> None:
        self.function = function
        self.type = op_type
        self.outputs = [_native.Port(name, False, False) for name in outputs]
        self.inputs: list[_native.Port] = []
        self.attributes: list[_native.Attr] = []
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY:
                self.attributes.append(_attribute(parameter, function))
            else:
                self.inputs.append(_port(parameter))

    def register(self) -> _native.Operator:
        attributes = list(self.attributes)
        if sum(port.optional or port.dynamic for port in self.inputs) > 1:
            attributes.append(_native.Attr(INPUT_COUNTS, "ListInt", True, None))
        doc = inspect.getdoc(self.function) or ""
        return _native.register_op(
            self.type, doc, self.inputs, self.outputs, attributes, self.compile
        )

    def compile(self, specs: list[_native.TensorSpec], given: dict[str, Any]) -> _native.Graph:
        builder = GraphBuilder(self.type)
        # With at most one port that is not required, that port has whatever is left over.
        spare = len(specs) - sum(not (port.optional or port.dynamic) for port in self.inputs)
        counts = given.get(INPUT_COUNTS) or [
            spare if port.optional or port.dynamic else 1 for port in self.inputs
        ]
        values = (
            builder.create_input(data_type=_arrays.as_dtype(spec.dtype), shape=spec.shape)
            for spec in specs
        )
        arguments: list[Value | None] = []
        for port, count in zip(self.inputs, counts, strict=True):
            taken = [next(values) for _ in range(count)]
            arguments += taken if taken or port.dynamic else [None]

        attributes = {attribute.name: given.get(attribute.name) for attribute in self.attributes}
        returned = self.function(*arguments, **attributes)

        results = list(returned) if isinstance(returned, tuple | list) else [returned]
        if len(results) != len(self.outputs) or any(result is None for result in results):
            raise error(
                f"it returned {returned!r} for the outputs {[port.name for port in self.outputs]}",
                "return one value for each output, and name them in custom_op(outputs=...)",
            )
        for result in results:
            builder.set_graph_output(result)
        return builder.build_and_reset()


@overload
def custom_op(function: Function, /) -> Function: ...
@overload
def custom_op(
    *, name: str | None = None, outputs: Sequence[str] = ("y",)
) -> Callable[[Function], Function]: ...
def custom_op(
    function: Function | None = None, /, *, name: str | None = None, outputs: Sequence[str] = ("y",)
) -> Function:
    """Defines an operator, and gives a function that is called like those of `ge.es.ops`.

        @ge.custom_op
        def ScaledAdd(x, y, *, scale: float = 1.0):
            return x + y * scale

    Positional parameters are inputs: optional if their default is None, dynamic if written `*xs`.
    Keyword-only parameters are attributes. The function runs when a graph is compiled, on values
    whose `dtype` and `shape` are known, and returns a value for each of `outputs`.
    """

    def define(callback: Function) -> Function:
        op_type = name or callback.__name__
        try:
            operator = _CustomOp(callback, op_type, _arrays.as_list(outputs))
        except _native.Error as problem:
            raise _native.Error(f"operator {op_type}: {problem}") from None
        return make_function(operator.register(), callback.__module__)

    return define if function is None else define(function)

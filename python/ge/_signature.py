"""The prototype of a user's operator, and the arguments that its callbacks get."""

import inspect
import itertools
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ge import _arrays, _native
from ge._errors import error
from ge.es import _prototype
from ge.es._operator import identifier
from ge.graph import DataType

Function = Callable[..., Any]

# The attribute by which the engine says how many values each input port has.
_INPUT_COUNTS = "_input_counts"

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


def _declare(function: Function, op_type: str, outputs: Sequence[str]) -> _native.Operator:
    inputs, attributes = [], []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY:
            attributes.append(_attribute(parameter, function))
        else:
            inputs.append(_port(parameter))
    ports = [_native.Port(name, False, False) for name in _arrays.as_list(outputs)]
    return _native.declare_op(op_type, inspect.getdoc(function) or "", inputs, ports, attributes)


class Signature:
    """It comes from `prototype`, a function that gen-es wrote, or else from `function` itself."""

    def __init__(
        self,
        function: Function,
        name: str | None,
        outputs: Sequence[str] | None,
        prototype: Function | None,
    ) -> None:
        self._spreads_lists = prototype is None
        if prototype is None:
            op_type = name or function.__name__
            try:
                self.operator = _declare(function, op_type, ("y",) if outputs is None else outputs)
            except _native.Error as problem:
                raise _native.Error(f"operator {op_type}: {problem}") from None
            return
        op_type = getattr(prototype, "__name__", "")
        if op_type not in _prototype.declared or name is not None or outputs is not None:
            raise error(
                f"cannot take the prototype from {prototype!r}",
                "give a function that `foothill gen-es` wrote, and neither name nor outputs",
            )
        self.operator = _prototype.declared[op_type]

    def call(self, function: Function, inputs: Iterable[Any], given: dict[str, Any]) -> Any:
        """`inputs` stand for the node's present inputs, and `given` is from the engine."""
        remaining = iter(inputs)
        arguments: list[Any] = []
        for port, count in zip(self.operator.inputs, given[_INPUT_COUNTS], strict=True):
            taken = tuple(itertools.islice(remaining, count))
            if port.dynamic:
                arguments += taken if self._spreads_lists else [taken]
            else:
                arguments.append(taken[0] if taken else None)
        names = (attribute.name for attribute in self.operator.attributes)
        return function(*arguments, **{identifier(name): given.get(name) for name in names})

    def results(self, returned: object, is_several: bool) -> list[Any]:
        """One item for each output."""
        results = _arrays.as_list(returned) if is_several else [returned]
        ports = self.operator.outputs
        fits = len(results) == len(ports) or any(port.dynamic for port in ports)
        if not fits or any(result is None for result in results):
            raise error(
                f"it returned {returned!r} for the outputs {[port.name for port in ports]}",
                "return one value for each output, and name them with outputs=...",
            )
        return results

    @property
    def has_several_outputs(self) -> bool:
        ports = self.operator.outputs
        return len(ports) != 1 or ports[0].dynamic

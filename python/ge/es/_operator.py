"""Turns an operator's definition into the Python function that adds it to a graph."""

import inspect
import keyword
from collections.abc import Callable
from typing import Any

from ge import _arrays, _native
from ge._errors import error
from ge.es import _nodes, _subgraphs
from ge.es._value import Value, constant, constant_like

# The attributes by which GE's operators say how many values a dynamic output has.
_OUTPUT_COUNT_ATTRIBUTES = ("num_split", "num", "num_partitions", "num_outputs")

_OPERAND = "Value | ArrayLike"
_SUBGRAPH = "Graph | Callable[..., object]"
_HINTS = {
    "Int": "int",
    "Float": "float",
    "Bool": "bool",
    "String": "str",
    "Type": "DataType | DTypeLike",
    "Tensor": "ArrayLike",
}


class _Hint(str):
    """An annotation that prints as it is written."""

    def __repr__(self) -> str:
        return str(self)


def _attribute_hint(name: str, type_name: str) -> str:
    if type_name == "ListListInt":
        return "Sequence[Sequence[int]]"
    if type_name.startswith("List"):  # A single item stands for a list of one.
        item = _attribute_hint(name, type_name.removeprefix("List"))
        return f"{item} | Sequence[{item}]"
    # GE declares many element types as Int.
    is_type = type_name == "Int" and "type" in name
    return "int | DTypeLike" if is_type else _HINTS.get(type_name, "object")


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _declare_variable(
    op_type: str, name: str | None, attributes: dict[str, Any]
) -> _nodes.Input | None:
    needs_name = op_type == "Variable" or (
        op_type == "VarHandleOp" and not attributes.get("shared_name")
    )
    if needs_name and not name:
        raise error("it has no name, by which graphs would find it", "pass name=")
    if op_type != "Variable":
        return None
    if "value" not in attributes:
        return _nodes.Input("", _arrays.as_dtype("float32"), _nodes.UNKNOWN_RANK)
    value = _arrays.as_array(attributes["value"])
    return _nodes.Input("", value.dtype, list(value.shape))


class _Prototype:
    def __init__(self, definition: _native.Operator) -> None:
        self.definition = definition
        self.type = definition.type
        self.inputs = definition.inputs
        self.port_types = [port.types for port in self.inputs]
        self.outputs = definition.outputs
        self.subgraphs = definition.subgraphs
        self.attributes = {attribute.name: attribute for attribute in definition.attributes}
        self.has_dynamic_output = any(port.dynamic for port in self.outputs)
        own_names = {*self.attributes, *(port.name for port in self.inputs)}
        extras = ["name", "output_count"] if self.has_dynamic_output else ["name"]
        self.extras = [extra for extra in extras if extra not in own_names]

    def call(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        extras = {extra: keywords.pop(extra, None) for extra in self.extras}
        name = extras.get("name")
        try:
            given = self._bind_inputs(positional, keywords)
            sources = {port.name: keywords.pop(port.name, None) for port in self.subgraphs}
            attributes = self._bind_attributes(keywords, given)
            converted = self.definition.convert_attributes(attributes)
            inputs = [
                (port.name, self._as_value(item, position, given).result)
                for position, port in enumerate(self.inputs)
                for item in given[position]
            ]
            stated = extras.get("output_count")
            inner = _subgraphs.Subgraphs(self.definition, inputs) if self.subgraphs else None
            if inner:
                found = inner.attach(sources, converted)
                stated = found if stated is None else stated
            count = self._output_count(stated, attributes, given)
            declared = _declare_variable(self.type, name, attributes)
        except _native.Error as problem:
            place = f'node "{name}" ({self.type})' if name else self.type
            raise _native.Error(f"{place}: {problem}") from None
        node = _nodes.Operation(self.definition, name, inputs, count, converted, declared=declared)
        if inner:
            node.captures = [(alias, result) for result, alias in inner.captured.items()]
            node.control_inputs = inner.control_inputs
        if count == 0:
            return Value(_nodes.Result(node, _nodes.NO_OUTPUT))
        values = tuple(Value(_nodes.Result(node, position)) for position in range(count))
        return values[0] if count == 1 and not self.has_dynamic_output else values

    def _bind_inputs(
        self, positional: tuple[Any, ...], keywords: dict[str, Any]
    ) -> list[list[Any]]:
        """What each port was given. Takes the inputs that came by name out of `keywords`."""
        count = len(self.inputs)
        if len(positional) > count:
            if not (count and self.inputs[-1].dynamic):
                names = ", ".join(port.name for port in self.inputs)
                raise error(
                    f"it takes {count} input{'s' * (count != 1)} ({names}), not {len(positional)}",
                    "pass attributes by keyword, and the values of a dynamic input as one list",
                )
            positional = (*positional[: count - 1], positional[count - 1 :])
        given: list[list[Any]] = []
        for position, port in enumerate(self.inputs):
            if position < len(positional):
                item = positional[position]
            else:
                item = keywords.pop(identifier(port.name), None)
            if item is None:
                given.append([])
            else:
                is_list = port.dynamic and isinstance(item, list | tuple)
                given.append(list(item) if is_list else [item])
        return given

    def _bind_attributes(self, keywords: dict[str, Any], given: list[list[Any]]) -> dict[str, Any]:
        attributes = {}
        for key, value in keywords.items():
            name = key if key in self.attributes else key.removesuffix("_")
            if name not in self.attributes:
                known = ", ".join(self.attributes)
                raise error(
                    f"there is no attribute {key!r}",
                    f"use only these: {known}" if known else "give no attributes",
                )
            if value is not None:
                attributes[name] = value
        if "N" in self.attributes and (length := self._dynamic_length(given)):
            attributes.setdefault("N", length)
        return attributes

    def _dynamic_length(self, given: list[list[Any]]) -> int:
        ports = zip(self.inputs, given, strict=True)
        return next((len(items) for port, items in ports if port.dynamic), 0)

    def _as_value(self, item: object, position: int, given: list[list[Any]]) -> Value:
        if isinstance(item, Value):
            return item
        if not _arrays.is_literal(item):
            return constant(item)
        # A bare number takes the type of the nearest input that allows the same types.
        types = self.port_types[position]
        # The values that pass through a branch or a loop have nothing to do with each other.
        ports = range(len(given) - bool(self.subgraphs))
        for other in sorted(ports, key=lambda other: abs(other - position)):
            if self.port_types[other] == types and position in ports:
                for peer in given[other]:
                    if not _arrays.is_literal(peer):
                        return constant_like(item, self._as_value(peer, other, given))
        what = f"input {self.inputs[position].name}"
        array = _arrays.as_numbers(item, what)
        usual = (_arrays.as_array(item).dtype.name, "int64", "int32", "float32")
        name = next((name for name in usual if name in types), types[0])
        return constant(_arrays.convert_values(array, _arrays.dtype_named(name), what))

    def _output_count(
        self, stated: int | None, attributes: dict[str, Any], given: list[list[Any]]
    ) -> int:
        if not self.has_dynamic_output:
            return len(self.outputs)
        if stated is not None:
            return stated
        length = self._dynamic_length(given)
        for name in _OUTPUT_COUNT_ATTRIBUTES:
            if name in self.attributes:
                length = int(attributes.get(name, self.attributes[name].default or 0))
        if length < 1:
            raise error(
                "the number of its outputs is not known",
                "set the attribute that gives it to at least 1, or pass output_count",
            )
        return sum(length if port.dynamic else 1 for port in self.outputs)

    def signature(self) -> inspect.Signature:
        Parameter = inspect.Parameter
        last_needed = max(
            (
                i
                for i, port in enumerate(self.inputs)
                if not (port.optional or (port.dynamic and i))
            ),
            default=-1,
        )
        parameters = {}
        for position, port in enumerate(self.inputs):
            hint = f"Sequence[{_OPERAND}]" if port.dynamic else _OPERAND
            parameters[port.name] = Parameter(
                identifier(port.name),
                Parameter.POSITIONAL_OR_KEYWORD,
                default=None if position > last_needed else Parameter.empty,
                annotation=_Hint(hint + " | None" * (port.optional or position > last_needed)),
            )

        def add(name: str, hint: str, default: object) -> None:
            annotation = _Hint(hint + " | None" * (default is None))
            parameter = Parameter(
                identifier(name), Parameter.KEYWORD_ONLY, default=default, annotation=annotation
            )
            parameters.setdefault(name, parameter)

        for name, attribute in self.attributes.items():
            default = Parameter.empty if attribute.required else attribute.default
            is_filled_in = name == "N" and any(port.dynamic for port in self.inputs)
            add(name, _attribute_hint(name, attribute.type), None if is_filled_in else default)
        for port in self.subgraphs:
            add(port.name, f"Sequence[{_SUBGRAPH}]" if port.dynamic else _SUBGRAPH, Parameter.empty)
        for name in self.extras:
            add(name, "str" if name == "name" else "int", None)

        values = ["Value", "..."] if self.has_dynamic_output else ["Value"] * len(self.outputs)
        returned = f"tuple[{', '.join(values)}]" if len(values) > 1 else "Value"
        return inspect.Signature(list(parameters.values()), return_annotation=_Hint(returned))

    def docstring(self) -> str:
        def describe(port: _native.Port) -> str:
            return port.name + " (optional)" * port.optional + " (a list)" * port.dynamic

        sections = {
            "Inputs": [f"{describe(port)}: {', '.join(port.types)}" for port in self.inputs],
            "Attributes": [
                f"{name}: {attribute.type}"
                + (", required" if attribute.required else f" = {attribute.default!r}")
                for name, attribute in self.attributes.items()
            ],
            "Subgraphs": [describe(port) for port in self.subgraphs],
            "Outputs": [describe(port) for port in self.outputs],
        }
        listed = ["\n    ".join([f"{title}:", *rows]) for title, rows in sections.items() if rows]
        return "\n\n".join([self.definition.doc, *listed]).strip()


def typed_signature(definition: _native.Operator) -> inspect.Signature:
    return _Prototype(definition).signature()


def make_function(definition: _native.Operator, module: str) -> Callable[..., Any]:
    prototype = _Prototype(definition)

    def function(*inputs: Any, **attributes: Any) -> Any:
        return prototype.call(inputs, attributes)

    function.__name__ = function.__qualname__ = prototype.type
    function.__module__ = module
    function.__doc__ = prototype.docstring()
    # The docstring gives the types in GE's terms, and the stubs in Python's.
    untyped = [p.replace(annotation=p.empty) for p in prototype.signature().parameters.values()]
    function.__dict__["__signature__"] = inspect.Signature(untyped)
    return function

"""What produces a value, and the walk that turns producers into a Graph.

Nodes point only at their inputs, so a graph is whatever its outputs and targets reach.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ge import _arrays, _native

UNKNOWN_RANK = [-2]
# The position of the Result that stands for an operation with no outputs.
NO_OUTPUT = -1

_serials = itertools.count()


@dataclass(eq=False, slots=True)
class Input:
    name: str
    dtype: _arrays.DType
    sizes: list[int]  # In GE's spelling.
    formats: dict[int, int] = field(default_factory=dict)  # By the position of the output.


@dataclass(eq=False, slots=True)
class Constant:
    value: _native.Constant
    name: str | None = None
    formats: dict[int, int] = field(default_factory=dict)


@dataclass(eq=False, slots=True, repr=False)
class Operation:
    definition: _native.Operator
    name: str | None
    inputs: list[tuple[str, "Result"]]  # By port.
    output_count: int
    attributes: _native.Attributes
    serial: int = field(default_factory=lambda: next(_serials))
    formats: dict[int, int] = field(default_factory=dict)
    control_inputs: list["Operation"] = field(default_factory=list)
    declared: Input | None = None  # The type and shape of a Variable.

    @property
    def type(self) -> str:
        return self.definition.type


Node = Input | Constant | Operation


class Result(NamedTuple):
    node: Node
    position: int = 0


def reached_from(outputs: Iterable[Result]) -> list[Node]:
    nodes = list(dict.fromkeys(output.node for output in outputs))
    seen = set(nodes)
    for node in nodes:  # The list grows as it is read.
        if isinstance(node, Operation):
            for source in [*(result.node for _, result in node.inputs), *node.control_inputs]:
                if source not in seen:
                    seen.add(source)
                    nodes.append(source)
    return nodes


def _choose_names(nodes: Sequence[Node]) -> dict[Node, str]:
    """A node without a name is called <Type>_<n>, counting through this graph alone."""
    taken = {node.name for node in nodes}
    counters: dict[str, Iterator[int]] = {}

    def fresh(node: Node) -> str:
        stem = node.type if isinstance(node, Operation) else "Const"
        candidates = (f"{stem}_{n}" for n in counters.setdefault(stem, itertools.count()))
        return next(name for name in candidates if name not in taken)

    return {node: node.name or fresh(node) for node in nodes}


def _input_formats(operation: Operation) -> dict[str, int]:
    dynamic = {port.name: itertools.count() for port in operation.definition.inputs if port.dynamic}
    formats = {}
    for port, (source, position) in operation.inputs:
        name = f"{port}{next(dynamic[port])}" if port in dynamic else port
        if position in source.formats:
            formats[name] = source.formats[position]
    return formats


def _output_formats(operation: Operation) -> dict[str, int]:
    ports = operation.definition.outputs
    dynamic = sum(port.dynamic for port in ports)
    length = (operation.output_count - len(ports) + dynamic) // max(dynamic, 1)
    names = [
        f"{port.name}{index}" if port.dynamic else port.name
        for port in ports
        for index in range(length if port.dynamic else 1)
    ]
    return {names[position]: number for position, number in operation.formats.items()}


def assemble(
    name: str, inputs: Sequence[Input], reached: Sequence[Node], outputs: Sequence[Result]
) -> _native.Graph:
    constants = [node for node in reached if isinstance(node, Constant)]
    operations = [node for node in reached if isinstance(node, Operation)]
    operations.sort(key=lambda operation: operation.serial)
    names = _choose_names([*inputs, *constants, *operations])

    def value_name(node: Node, position: int) -> str:
        return f"{names[node]}:{position}" if isinstance(node, Operation) else names[node]

    draft = _native.Draft()
    for declared in inputs:
        draft.add_input(declared.name, declared.dtype, declared.sizes)
    for constant in constants:
        draft.add_constant(names[constant], constant.value)
    for operation in operations:
        draft.add_node(
            names[operation],
            operation.type,
            [(port, value_name(*source)) for port, source in operation.inputs],
            [value_name(operation, position) for position in range(operation.output_count)],
            operation.attributes,
        )
        if operation.formats or any(source.formats for _, (source, _) in operation.inputs):
            draft.set_formats(_input_formats(operation), _output_formats(operation))
        if operation.control_inputs:
            draft.set_control_inputs([names[before] for before in operation.control_inputs])
        if operation.declared:
            draft.declare(operation.declared.dtype, operation.declared.sizes)
    for node, position in outputs:
        draft.add_output(f"{names[node]}:{position}", value_name(node, position))
    return draft.finish(name)


def infer(result: Result) -> _native.TensorSpec:
    """Asks the compiler for the type and shape, given the declared inputs."""
    reached = reached_from([result])
    inputs = [node for node in reached if isinstance(node, Input)]
    return _native.infer_first_output(assemble("", inputs, reached, [result]))

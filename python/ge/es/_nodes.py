"""What produces a value, and the walk that turns producers into a Graph.

Nodes point only at their inputs, so a graph is whatever its outputs and targets reach.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from ge import _arrays, _native
from ge._errors import error

UNKNOWN_RANK = [-2]
# The position of the Result that stands for an operation with no outputs.
NO_OUTPUT = -1

next_serial = itertools.count().__next__

# While a subgraph's function runs: the serial at its start, and the targets that it has added.
traced_subgraph: ContextVar[tuple[int, list["Result"]] | None] = ContextVar(
    "traced_subgraph", default=None
)


@dataclass(eq=False, slots=True)
class Input:
    name: str
    dtype: _arrays.DType
    sizes: list[int]  # In GE's spelling.
    formats: dict[int, int] = field(default_factory=dict)  # By the position of the output.
    origin: tuple[_native.Graph, int] | None = None  # What it is, if an editor read it.


@dataclass(eq=False, slots=True)
class Outer:
    """In an edited subgraph, a value of the graph around it. With no name, an absent input."""

    name: str
    formats: dict[int, int] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Constant:
    value: _native.Constant
    name: str | None = None
    formats: dict[int, int] = field(default_factory=dict)


@dataclass(eq=False, slots=True, repr=False)
class Operation:
    definition: _native.Operator | None  # None for an operator that only a file defines.
    name: str | None
    inputs: list[tuple[str, "Result"]]  # By port.
    output_count: int
    attributes: _native.Attributes
    serial: int = field(default_factory=next_serial)
    formats: dict[int, int] = field(default_factory=dict)
    control_inputs: list["Operation"] = field(default_factory=list)
    declared: Input | None = None  # The type and shape of a Variable; the shape of a TransData.
    # What its subgraphs use from outside, by their name for it.
    captures: list[tuple[str, "Result"]] = field(default_factory=list)
    origin: _native.Node | None = None  # What it is, if an editor read it.
    origin_formats: "PortFormats | None" = None  # What `port_formats` gave when it was read.
    keeps_body: bool = True  # A user's operator has a body only for the original attributes.
    # The finished subgraph that it was a parameter of. It means nothing outside.
    parameter_of: str | None = None

    @property
    def type(self) -> str:
        source = self.origin or self.definition
        assert source is not None
        return source.type

    def sources(self) -> list["Node"]:
        results = itertools.chain(self.inputs, self.captures)
        return [*(result.node for _, result in results), *self.control_inputs]


Node = Input | Constant | Operation | Outer
PortFormats = tuple[dict[str, int], dict[str, int]]  # Of the inputs, and of the outputs.


class Result(NamedTuple):
    node: Node
    position: int = 0


def is_absent(node: Node) -> bool:
    return isinstance(node, Outer) and not node.name


def reached_from(
    outputs: Iterable[Result], stop: Callable[[Node], bool] = lambda _: False
) -> list[Node]:
    """The nodes behind `outputs`, up to but not including those that `stop` accepts."""
    nodes = [node for node in dict.fromkeys(output.node for output in outputs) if not stop(node)]
    seen = set(nodes)
    for node in nodes:  # The list grows as it is read.
        if isinstance(node, Operation):
            for source in node.sources():
                if source not in seen and not stop(source):
                    seen.add(source)
                    nodes.append(source)
    return nodes


def by_age(nodes: Iterable[Node]) -> list[Operation]:
    operations = (node for node in nodes if isinstance(node, Operation))
    return sorted(operations, key=lambda operation: operation.serial)


def producers_first(operations: Collection[Operation]) -> list[Operation]:
    """A loop's back edge is the one exception."""
    ordered: list[Operation] = []
    seen: set[Operation] = set()
    path: list[tuple[Operation | None, Iterator[Node]]] = [(None, iter(by_age(operations)))]
    while path:
        source = next(path[-1][1], None)
        if source is None:
            finished, _ = path.pop()
            ordered += [finished] if finished else []
        elif isinstance(source, Operation) and source in operations and source not in seen:
            seen.add(source)
            path.append((source, iter(source.sources())))
    return ordered


def check_inputs_are_own(name: str, inputs: Iterable[Input], reached: Iterable[Node]) -> None:
    own = set(inputs)
    for node in reached:
        if isinstance(node, Input) and node not in own:
            raise error(
                f'graph "{name}" uses "{node.name}", which is an input of another graph',
                "use only values that come from this builder's inputs and from constants",
            )


def _choose_names(nodes: Sequence[Node]) -> dict[Node, str]:
    """A node without a name is called <Type>_<n>, counting through this graph alone."""
    taken = {node.name for node in nodes}
    for node in nodes:
        if isinstance(node, Operation) and node.origin:
            taken.update(value.partition(":")[0] for value in node.origin.outputs)
    counters: dict[str, Iterator[int]] = {}

    def fresh(node: Node) -> str:
        stem = node.type if isinstance(node, Operation) else "Const"
        candidates = (f"{stem}_{n}" for n in counters.setdefault(stem, itertools.count()))
        return next(name for name in candidates if name not in taken)

    return {node: "" if is_absent(node) else node.name or fresh(node) for node in nodes}


def _input_formats(operation: Operation, ports: list[_native.Port]) -> dict[str, int]:
    dynamic = {port.name: itertools.count() for port in ports if port.dynamic}
    formats = {}
    for port, (source, position) in operation.inputs:
        name = f"{port}{next(dynamic[port])}" if port in dynamic else port
        if position in source.formats:
            formats[name] = source.formats[position]
    return formats


def _output_formats(operation: Operation, ports: list[_native.Port]) -> dict[str, int]:
    dynamic = sum(port.dynamic for port in ports)
    length = (operation.output_count - len(ports) + dynamic) // max(dynamic, 1)
    names = [
        f"{port.name}{index}" if port.dynamic else port.name
        for port in ports
        for index in range(length if port.dynamic else 1)
    ]
    return {names[position]: number for position, number in operation.formats.items()}


def port_formats(operation: Operation) -> PortFormats | None:
    """None if no value that it takes or gives has a format."""
    definition = operation.definition
    if not definition or not (
        operation.formats or any(source.formats for _, (source, _) in operation.inputs)
    ):
        return None
    if operation.origin and operation.origin.domain != "ge":
        return None
    return (
        _input_formats(operation, definition.inputs),
        _output_formats(operation, definition.outputs),
    )


class _Assembly:
    def __init__(self, nodes: Sequence[Node], given: Mapping[Result, str]) -> None:
        self.draft = _native.Draft()
        self.names = _choose_names(nodes)
        self.given = given
        self.used: set[Result] = set()

    def value_name(self, result: Result) -> str:
        if result in self.given:
            return self.given[result]
        node, position = result
        if not isinstance(node, Operation):
            return self.names[node]
        if node.origin and ((kept := node.origin.outputs[position]) or result not in self.used):
            return kept  # Empty for an ONNX output that nothing wants: operators can tell.
        return f"{self.names[node]}:{position}"

    def output_name(self, result: Result) -> str:
        node, position = result
        is_new = result not in self.given and not (isinstance(node, Operation) and node.origin)
        return f"{self.names[node]}:{position}" if is_new else self.value_name(result)

    def add(self, operation: Operation) -> None:
        draft = self.draft
        draft.add_node(
            self.names[operation],
            operation.type,
            [(port, self.value_name(source)) for port, source in operation.inputs],
            [self.value_name(Result(operation, i)) for i in range(operation.output_count)],
            operation.attributes,
        )
        if operation.origin:
            draft.inherit_node(operation.origin, operation.keeps_body)
        if formats := port_formats(operation):
            # A node that was read keeps its own formats, apart from those that an edit changed.
            pairs = zip(formats, operation.origin_formats or ({}, {}), strict=True)
            draft.set_formats(*(dict(now.items() - before.items()) for now, before in pairs))
        if operation.captures:
            draft.rename_captures({old: self.value_name(new) for old, new in operation.captures})
        if operation.control_inputs:
            earlier = (self.names.get(before) for before in operation.control_inputs)
            draft.set_control_inputs([name for name in earlier if name])
        if operation.declared:
            draft.declare(operation.declared.dtype, operation.declared.sizes)


def assemble(
    name: str,
    inputs: Sequence[Input],
    reached: Sequence[Node],
    outputs: Sequence[Result],
    *,
    output_names: Sequence[str] = (),
    given: Mapping[Result, str] | None = None,
) -> _native.Graph:
    """`given` names the values that a subgraph uses but does not compute."""
    leaves = [node for node in reached if isinstance(node, Constant | Outer)]
    operations = by_age(reached)
    for operation in operations:
        if operation.parameter_of:
            raise error(
                f"a value from the function for {operation.parameter_of} is used outside it",
                "return it from that function, and use the result of the node",
            )
    assembly = _Assembly([*inputs, *leaves, *operations], given or {})
    if any(operation.origin for operation in operations):
        edges = (edge for item in operations for edge in [*item.inputs, *item.captures])
        assembly.used = {*outputs, *(source for _, source in edges)}

    draft = assembly.draft
    for declared in inputs:
        draft.add_input(declared.name, declared.dtype, declared.sizes)
        if declared.origin:
            draft.inherit_input(*declared.origin)
    for leaf in leaves:
        if isinstance(leaf, Constant):
            draft.add_constant(assembly.names[leaf], leaf.value)
    for operation in operations:
        assembly.add(operation)
    for output, stated in itertools.zip_longest(outputs, output_names):
        draft.add_output(stated or assembly.output_name(output), assembly.value_name(output))
    return draft.finish(name)


def infer(result: Result) -> _native.TensorSpec:
    """Asks the compiler for the type and shape, given the declared inputs."""
    reached = reached_from([result])
    inputs = [node for node in reached if isinstance(node, Input)]
    return _native.infer_first_output(assemble("", inputs, reached, [result]))

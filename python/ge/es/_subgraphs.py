"""The subgraphs of If, While and the like: each a Graph, or a function that builds one."""

from collections.abc import Callable
from typing import Any

from ge import _arrays, _native
from ge._errors import error
from ge.es import _nodes
from ge.es._nodes import Result
from ge.es._value import Value, call, constant, constant_like


class Subgraphs:
    """Those of one node, and what they use from the graph around it."""

    def __init__(self, definition: _native.Operator, inputs: list[tuple[str, Result]]) -> None:
        self.definition = definition
        passed_port = definition.inputs[-1].name
        self.arguments = [source for port, source in inputs if port == passed_port]
        self.counters = [inputs[0][1]] if definition.type == "For" and inputs else []
        self.first_serial = _nodes.next_serial()
        self.captured: dict[Result, str] = {}
        self.control_inputs: list[_nodes.Operation] = []

    def attach(self, sources: dict[str, Any], attributes: _native.Attributes) -> int:
        """Puts the subgraphs among the attributes, and returns the number of the node's outputs."""
        named = {}
        for port in self.definition.subgraphs:
            source = sources[port.name]
            if not port.dynamic:
                named[port.name] = source
            elif isinstance(source, list | tuple) and source:
                named |= {f"{port.name}{index}": item for index, item in enumerate(source)}
            else:
                raise error(f"{port.name} is {source!r}", "give a list of at least one subgraph")
        for name, source in named.items():
            if not (isinstance(source, _native.Graph) or callable(source)):
                raise error(
                    f"its subgraph {name} is {source!r}", "give a Graph, or a function of values"
                )
            graph = source if isinstance(source, _native.Graph) else self._trace(name, source)
            attributes.set_subgraph(name, graph)
        return graph.output_count

    def _is_outer(self, node: _nodes.Node) -> bool:
        """A subgraph has its own copy of a constant or a Variable."""
        if isinstance(node, _nodes.Operation):
            return node.serial < self.first_serial and node.type != "Variable"
        return not isinstance(node, _nodes.Constant)

    def _trace(self, name: str, function: Callable[..., Any]) -> _native.Graph:
        # As Identity nodes, the parameters can tell their types and shapes.
        parameters = []
        for node, position in [*self.counters, *self.arguments]:
            parameters.append(call("Identity", Value(Result(node, position))))
            if position in node.formats:
                parameters[-1].result.node.formats[0] = node.formats[position]
        targets: list[Result] = []
        outer = _nodes.traced_subgraph.set((_nodes.next_serial(), targets))
        try:
            returned = function(*parameters)
        finally:
            _nodes.traced_subgraph.reset(outer)

        items = list(returned) if isinstance(returned, tuple | list) else [returned]
        carried = parameters[len(self.counters) :] if name == "body" else []
        results = [
            _as_result(item, carried[i] if i < len(carried) else None)
            for i, item in enumerate(items)
            if item is not None
        ]
        outputs = [result for result in results if result.position != _nodes.NO_OUTPUT]
        results += [
            Result(node, _nodes.NO_OUTPUT)
            for node, _ in targets
            if isinstance(node, _nodes.Operation)
        ]
        inputs = [
            _nodes.Input(f"input_{i}", _arrays.as_dtype("float32"), _nodes.UNKNOWN_RANK)
            for i in range(len(parameters))
        ]
        given = {value.result: node.name for value, node in zip(parameters, inputs, strict=True)}
        inner = _nodes.reached_from(
            results, stop=lambda node: Result(node) in given or self._is_outer(node)
        )
        self._capture(_nodes.by_age(inner), results)
        graph = _nodes.assemble(name, inputs, inner, outputs, given=given | self.captured)
        for node, _ in given:
            assert isinstance(node, _nodes.Operation)
            node.parameter_of = name
        return graph

    def _capture(self, operations: list[_nodes.Operation], results: list[Result]) -> None:
        used = list(results)
        for operation in operations:
            used += [source for _, source in [*operation.inputs, *operation.captures]]
            used += [Result(before, _nodes.NO_OUTPUT) for before in operation.control_inputs]
        for result in used:
            if not self._is_outer(result.node):
                continue
            if isinstance(result.node, _nodes.Operation) and result.position == _nodes.NO_OUTPUT:
                self.control_inputs.append(result.node)
            else:
                self.captured.setdefault(result, f"^{len(self.captured)}")


def _as_result(item: object, replaced: Value | None) -> Result:
    if replaced is not None and _arrays.is_literal(item):
        return constant_like(item, replaced).result
    return (item if isinstance(item, Value) else constant(item)).result

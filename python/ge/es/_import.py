"""From a finished Graph back to the nodes that a builder makes. `_nodes.assemble` undoes it."""

from dataclasses import dataclass

from ge import _arrays, _native
from ge.es import _nodes
from ge.es._value import sizes_of
from ge.graph.types import Format


@dataclass
class Imported:
    inputs: list[_nodes.Input]
    operations: list[_nodes.Operation]
    outputs: list[tuple[str, _nodes.Result]]
    values: dict[str, _nodes.Result]


def _operation(node: _native.Node) -> _nodes.Operation:
    definition = _native.find_in_domain(node.domain, node.type, node.version)
    return _nodes.Operation(
        definition, node.name, [], len(node.outputs), node._attributes, origin=node
    )


def import_graph(graph: _native.Graph) -> Imported:
    inputs = [
        _nodes.Input(
            spec.name, _arrays.as_dtype(spec.dtype), sizes_of(spec.shape), origin=(graph, position)
        )
        for position, spec in enumerate(graph.inputs)
    ]
    nodes = graph.nodes
    operations = [_operation(node) for node in nodes]
    values = {name: _nodes.Result(_nodes.Constant(data, name)) for name, data in graph._constants}
    values |= {node.name: _nodes.Result(node) for node in inputs}
    for node, operation in zip(nodes, operations, strict=True):
        values |= {name: _nodes.Result(operation, i) for i, name in enumerate(node.outputs) if name}

    def find(name: str) -> _nodes.Result:
        if name not in values:  # An absent input has the empty name.
            values[name] = _nodes.Result(_nodes.Outer(name))
        return values[name]

    by_name = {operation.name: operation for operation in operations}
    for node, operation in zip(nodes, operations, strict=True):
        operation.inputs = list(zip(node.ports, map(find, node.inputs), strict=True))
        operation.captures = [
            (name, find(name)) for name in _native.captured_values(operation.attributes)
        ]
        operation.control_inputs = [by_name[name] for name in node.control_inputs]
        formats = node._input_formats
        for port, (source, position) in operation.inputs:
            if port in formats:  # For the new nodes that will use the same value.
                source.formats.setdefault(position, Format[f"FORMAT_{formats[port]}"])
    for operation in operations:
        operation.origin_formats = _nodes.port_formats(operation)
    outputs = list(zip(graph.outputs, map(find, graph.output_values), strict=True))
    values.pop("", None)
    return Imported(inputs, operations, outputs, values)

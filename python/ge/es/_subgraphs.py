"""The subgraphs of If, While and the like: each a Graph, or a function that builds one."""

from typing import Any

from ge import _native
from ge._errors import error
from ge.es import _nodes
from ge.es._value import Value
from ge.es.graph_builder import GraphBuilder


def _as_graph(name: str, source: Any, input_count: int) -> _native.Graph:
    if isinstance(source, _native.Graph):
        return source
    if not callable(source):
        raise error(f"its subgraph {name} is {source!r}", "give a Graph, or a function of values")
    builder = GraphBuilder(name)
    results = source(*(builder.create_input() for _ in range(input_count)))
    for result in results if isinstance(results, tuple | list) else [results]:
        if isinstance(result, Value) and result.result.position == _nodes.NO_OUTPUT:
            builder.add_target(result)
        elif result is not None:
            builder.set_graph_output(result)
    return builder.build_and_reset(allow_empty=True)


def attach(
    definition: _native.Operator,
    sources: dict[str, Any],
    argument_count: int,
    attributes: _native.Attributes,
) -> int:
    """Puts the subgraphs among the attributes, and returns the number of the node's outputs."""
    named = {}
    for port in definition.subgraphs:
        source = sources[port.name]
        if not port.dynamic:
            named[port.name] = source
        elif isinstance(source, list | tuple) and source:
            named |= {f"{port.name}{index}": item for index, item in enumerate(source)}
        else:
            raise error(f"{port.name} is {source!r}", "give a list of at least one subgraph")
    counters = 1 if definition.type == "For" else 0
    for name, source in named.items():
        graph = _as_graph(name, source, counters + argument_count)
        attributes.set_subgraph(name, graph)
    return graph.output_count

"""How graphs, nodes and models print."""

from collections.abc import Mapping

import numpy as np

from ge import _native

_MOST_ITEMS = 8


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        elements = f" {value.tolist()}" if value.size <= _MOST_ITEMS else ""
        return f"{value.dtype}{list(value.shape)}{elements}"
    if isinstance(value, list):
        rest = ["..."] if len(value) > _MOST_ITEMS else []
        return f"[{', '.join([*map(_brief, value[:_MOST_ITEMS]), *rest])}]"
    return str(value) if isinstance(value, np.dtype) else repr(value)


def _call(node: _native.Node, attributes: Mapping[str, object]) -> str:
    arguments = [name or "None" for name in node.inputs]
    arguments += [f"{name}={_brief(value)}" for name, value in attributes.items()]
    domain = "" if node.domain == "ge" else f"{node.domain}."
    return f"{domain}{node.type}({', '.join(arguments)})"


def _declarations(specs: list[_native.TensorSpec]) -> str:
    return ", ".join(repr(spec)[1:-1] for spec in specs)


def node_repr(node: _native.Node) -> str:
    return f"<Node {node.name!r}: {_call(node, node.attributes)}>"


def model_repr(model: _native.Model) -> str:
    return f"<Model ({_declarations(model.inputs)}) -> ({_declarations(model.outputs)})>"


def _body(graph: _native.Graph) -> list[str]:
    lines = [f"{name} = {_brief(array)}" for name, array in graph.constants.items()]
    for node in graph.nodes:
        attributes = node.attributes
        subgraphs = {k: v for k, v in attributes.items() if isinstance(v, _native.Graph)}
        call = _call(node, {k: v for k, v in attributes.items() if k not in subgraphs})
        results = ", ".join(name or "_" for name in node.outputs) or node.name
        waits = f" after {', '.join(node.control_inputs)}" if node.control_inputs else ""
        lines.append(f"{results} = {call}{waits}")
        for name, subgraph in subgraphs.items():
            lines.append(f"  {name}({', '.join(spec.name for spec in subgraph.inputs)}):")
            lines += [f"    {line}" for line in _body(subgraph)]
    return [*lines, f"return {', '.join(graph.output_values)}"]


def graph_text(graph: _native.Graph) -> str:
    return "\n  ".join([f"graph {graph.name}({_declarations(graph.inputs)}):", *_body(graph)])

"""Applies the table of lowerings to the nodes of an FX graph."""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from foothill.torch._builder import DTYPES, Builder, UnsupportedError, Value
from foothill.torch._layout import Layout, size_of
from foothill.torch.ops import LOWERINGS


def traced(node: Node) -> Any:
    """What tracing recorded: a fake tensor, a symbolic number, or a sequence of those."""
    return node.meta.get("val")


def is_size(node: Node) -> bool:
    return isinstance(traced(node), torch.SymInt) or type(traced(node)) is int


def scalar_type(node: Node) -> torch.dtype | None:
    """For a number that is not a size. PyTorch computes it, and passes it as a tensor."""
    if isinstance(traced(node), torch.SymBool | bool):
        return torch.bool
    return torch.float64 if isinstance(traced(node), torch.SymFloat | float) else None


def layout_of(tensor: object) -> Layout:
    if not isinstance(tensor, torch.Tensor):
        raise UnsupportedError(f"it works on a {type(tensor).__name__}")
    if tensor.device.type != "cpu":
        raise UnsupportedError(f"a tensor is on the device {tensor.device}")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_neg():
        raise UnsupportedError("a tensor is not an ordinary strided one")
    if tensor.dtype not in DTYPES:
        raise UnsupportedError(f"the type {tensor.dtype} is not supported")
    return Layout.of(tensor)


def _arguments(node: Node) -> list[Any]:
    """All of them, in the order of the operator's schema."""
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(each.name, each.default_value) for each in rest)]


def _described(value: Value, layout: Layout) -> Value:
    return Value(value.builder, value.to(layout.dtype).name, layout.dtype, layout)


def lower(builder: Builder, node: Node, value_of: Callable[[Node], Any]) -> Any:
    """Gives a Value, or a list of them. `value_of` gives those of the node's arguments."""
    if node.target is operator.getitem:
        return value_of(node.args[0])[node.args[1]]
    lowering = LOWERINGS.get(str(node.target))
    if lowering is None:
        raise UnsupportedError("Foothill does not have this operator")
    arguments = map_arg(
        _arguments(node), lambda used: size_of(traced(used)) if is_size(used) else value_of(used)
    )
    several = isinstance(traced(node), tuple | list)
    tensors = traced(node) if several else [traced(node)]
    builder.place = node.name
    builder.results = [None if several and each is None else layout_of(each) for each in tensors]
    lowered = lowering(builder, *arguments)
    values = [
        layout and value and _described(value, layout)
        for value, layout in zip(lowered if several else [lowered], builder.results, strict=True)
    ]
    return values if several else values[0]

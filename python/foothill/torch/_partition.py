"""Decides where each node of a graph runs: in a compiled region, or in PyTorch between them.

Work goes in stages. In each, PyTorch runs its nodes and then one region runs. A node takes the
earliest stage that its arguments allow, so a graph has as few regions as it can.
"""

import enum
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import sympy
import torch
from torch.fx import Graph, Node

from foothill.torch._builder import Builder, UnsupportedError, Value
from foothill.torch._layout import Layout, size_of, symbols_of
from foothill.torch._lowering import is_size, layout_of, lower, scalar_type, traced
from foothill.torch.ops import LOWERINGS

_ALLOCATIONS = {
    "aten.empty.memory_format",
    "aten.empty_strided.default",
    "aten.empty_permuted.default",
}
_ASSERTIONS = ("aten._assert", "aten.sym_constrain_range", "aten._functional_assert")


class Role(enum.Enum):
    COMPILED = enum.auto()
    # Views, sizes and allocations cost nothing, so whichever side needs one makes its own. A view
    # that leaves the graph thereby shares memory with its base, exactly as in eager mode.
    SHARED = enum.auto()
    PYTORCH = enum.auto()


def _is_free(node: Node) -> bool:
    name = str(node.target)
    return (
        getattr(node.target, "is_view", False)
        or name in _ALLOCATIONS
        or name == "aten._unsafe_view.default"
    )


def is_random(target: object) -> bool:
    """Attention has the tag for its dropout, without which it is compiled."""
    tags = getattr(target, "tags", ())
    return torch.Tag.nondeterministic_seeded in tags and str(target) not in LOWERINGS


def _belongs_in_pytorch(node: Node) -> bool:
    """Random numbers come from PyTorch's generator, and assertions raise its errors."""
    return (
        is_random(node.target)
        or str(node.target).startswith(_ASSERTIONS)
        or is_size(node)
        or scalar_type(node) is not None
    )


class Partition:
    def __init__(self, graph: Graph, refused: Mapping[Node, str]) -> None:
        self.nodes: list[Node] = list(graph.nodes)
        self.roles: dict[Node, Role] = {}
        # Why each of the nodes that should have been compiled is not.
        self.fallbacks: dict[Node, str] = dict(refused)
        # Where each symbol gets its value: a number, or an axis of a tensor.
        self.symbols: dict[sympy.Symbol, tuple[Node, int | None]] = {}
        self.needs: dict[Node, list[Node]] = {}
        self._scratch = Builder(self.is_size)
        for node in self.nodes:
            self.needs[node] = list(node.all_input_nodes)
            self.roles[node] = self._choose_role(node)
            if self.roles[node] is Role.PYTORCH:
                self._bind_symbols(node)
        del self._scratch
        self.stages = self._choose_stages()
        self.in_pytorch = self._with_shared(n for n in self.nodes if self.roles[n] is Role.PYTORCH)

    def is_size(self, size: sympy.Expr) -> bool:
        if not size.free_symbols <= self.symbols.keys():
            raise UnsupportedError(f"the size {size} is not known outside PyTorch")
        return bool(size.is_nonnegative or (size.is_Symbol and self.symbols[size][1] is not None))

    def _bind_symbols(self, node: Node) -> None:
        value = traced(node)
        sizes: Iterable[tuple[int | None, Any]] = []
        if isinstance(value, torch.SymInt):
            sizes = [(None, value)]
        elif isinstance(value, torch.Tensor) and not value.is_nested:
            sizes = enumerate(value.shape)
        for axis, size in sizes:
            if isinstance(symbol := size_of(size), sympy.Symbol):
                self.symbols.setdefault(symbol, (node, axis))

    def _choose_role(self, node: Node) -> Role:
        if node.op != "call_function" or node in self.fallbacks:
            return Role.PYTORCH
        if str(node.target) == "aten._assert_tensor_metadata.default":
            return Role.SHARED  # Tracing has checked it, and nothing uses it.
        if is_size(node):
            symbols = symbols_of([size_of(traced(node))])
            if all(symbol in self.symbols for symbol in symbols):
                self.needs[node] = [self.symbols[symbol][0] for symbol in symbols]
                return Role.SHARED
        if node.target is operator.getitem:
            return self.roles[node.args[0]]
        if _belongs_in_pytorch(node):
            return Role.PYTORCH
        try:
            self._try_lowering(node)
        except UnsupportedError as reason:
            self.fallbacks[node] = str(reason)
            return Role.PYTORCH
        return Role.SHARED if _is_free(node) else Role.COMPILED

    def _try_lowering(self, node: Node) -> None:
        builder = self._scratch
        layouts: list[Layout] = []

        def stand_in(used: Node) -> Value:
            if dtype := scalar_type(used):
                return Value(builder, used.name, dtype)
            layouts.append(layout_of(traced(used)))
            return Value(builder, used.name, layouts[-1].dtype, layouts[-1])

        lower(builder, node, stand_in)
        sizes = [size for layout in layouts for size in layout.shape]
        for layout in filter(None, builder.results):
            sizes += layout.shape if _is_free(node) else (*layout.shape, *layout.strides)
        for symbol in symbols_of(sizes):
            self.is_size(symbol)
            self.needs[node].append(self.symbols[symbol][0])

    def _choose_stages(self) -> dict[Node, int]:
        """For a shared node, this is the first stage in which PyTorch can make it."""
        for_regions: dict[Node, int] = {}
        for_pytorch: dict[Node, int] = {}
        stages = {}
        latest = 0  # PyTorch's nodes keep their order, as some have effects.
        for node in self.nodes:
            region = max((for_regions[used] for used in self.needs[node]), default=0)
            pytorch = max((for_pytorch[used] for used in self.needs[node]), default=0)
            if self.roles[node] is Role.COMPILED:
                pytorch = region + 1
            elif self.roles[node] is Role.PYTORCH and node.op != "get_attr":
                region = pytorch = latest = max(pytorch, latest)
            for_regions[node], for_pytorch[node] = region, pytorch
            stages[node] = region if self.roles[node] is Role.COMPILED else pytorch
        return stages

    def _with_shared(self, nodes: Iterable[Node]) -> set[Node]:
        """`nodes`, and the shared nodes that they need."""
        found = list(nodes)
        seen = set(found)
        for node in found:  # The list grows as it is read.
            for used in self.needs[node]:
                if self.roles[used] is Role.SHARED and used not in seen:
                    seen.add(used)
                    found.append(used)
        return seen

    def regions(self) -> dict[int, tuple[list[Node], list[Node]]]:
        """By stage, the nodes to lower, and those of them that are needed outside."""
        compiled: dict[int, list[Node]] = {}
        for node in self.nodes:
            if self.roles[node] is Role.COMPILED:
                compiled.setdefault(self.stages[node], []).append(node)
        members = {stage: self._with_shared(nodes) for stage, nodes in compiled.items()}
        leaving = {
            used
            for group in (self.in_pytorch, *members.values())
            for node in group
            for used in self.needs[node]
            if used not in group
        }
        position = {node: index for index, node in enumerate(self.nodes)}
        return {
            stage: (
                sorted((n for n in members[stage] if not is_size(n)), key=position.__getitem__),
                [node for node in nodes if node in leaving],
            )
            for stage, nodes in compiled.items()
        }

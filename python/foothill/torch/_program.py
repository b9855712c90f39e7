"""Turns a graph into a Python function that calls its regions and its remaining operators."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import sympy
import torch
from torch.fx import Graph, GraphModule, Node

from foothill.torch._builder import Builder
from foothill.torch._layout import Layout, Size, evaluator, size_of, symbols_of
from foothill.torch._lowering import is_size, traced
from foothill.torch._options import Options
from foothill.torch._partition import Partition, Role
from foothill.torch._region import Region, compile_region
from ge import Error

Program = Callable[..., Any]

# The engine's message starts with its node, which the builder names after ours.
_REFUSAL = re.compile(r'node "(\w+)/\d+" \(\w+\): (.*)')


class _RefusedError(Exception):
    def __init__(self, node: Node, reason: str) -> None:
        self.node = node.args[0] if node.target is operator.getitem else node
        self.reason = reason


class _Driver:
    """The graph that PyTorch runs."""

    def __init__(self, partition: Partition) -> None:
        self.partition = partition
        self.graph = Graph()
        self.copies: dict[Node, Any] = {}

    def _argument(self, source: Node | Size) -> Any:
        if isinstance(source, Node):
            return self.copies[source]
        if not isinstance(source, sympy.Symbol):
            symbols = symbols_of([source])
            arguments = tuple(map(self._argument, symbols))
            return self.graph.call_function(evaluator(symbols, source), arguments)
        node, axis = self.partition.symbols[source]
        copy = self.copies[node]
        return copy if axis is None else self.graph.call_method("size", (copy, axis))

    def add_node(self, node: Node) -> None:
        if is_size(node) and self.partition.roles[node] is Role.SHARED:
            # From the symbols, as the tensor whose size it is may never exist.
            self.copies[node] = self._argument(size_of(traced(node)))
        else:
            self.copies[node] = self.graph.node_copy(node, self.copies.__getitem__)

    def add_region(self, region: Region, outputs: list[Node]) -> None:
        call = self.graph.call_function(region.run, tuple(map(self._argument, region.arguments)))
        for position, node in enumerate(outputs):
            self.copies[node] = self.graph.call_function(operator.getitem, (call, position))


class Compiler:
    """Compiles one graph, as often as its weights or the number of threads call for."""

    def __init__(self, module: GraphModule, options: Options) -> None:
        self.module = module
        self.options = options
        self.refused: dict[Node, str] = {}
        self.partition: Partition | None = None

    def compile(self, weights: Mapping[int, torch.Tensor], threads: int) -> Program:
        """`weights` become constants. The result still takes every argument of the graph."""
        graph = self.module.graph
        inputs = graph.find_nodes(op="placeholder")
        constants = {
            inputs[position]: tensor
            for position, tensor in weights.items()
            if not Layout.of(traced(inputs[position])).symbols
        }
        for node in graph.find_nodes(op="get_attr"):
            if isinstance(value := operator.attrgetter(node.target)(self.module), torch.Tensor):
                constants[node] = value
        while True:
            partition = self.partition = self.partition or Partition(graph, self.refused)
            try:
                return self._compile(partition, constants, threads)
            except _RefusedError as refusal:
                self.refused[refusal.node] = refusal.reason
                self.partition = None

    def _compile(
        self, partition: Partition, constants: Mapping[Node, torch.Tensor], threads: int
    ) -> Program:
        for node, reason in partition.fallbacks.items():
            self.options.report_fallback(str(node.target), reason)
        regions = partition.regions()
        for _, outputs in regions.values():
            for node in outputs:
                layout = Layout.of(traced(node))
                if layout.dense_order() is None or layout.offset != 0:
                    raise _RefusedError(node, "its result must have gaps in memory")

        in_pytorch: dict[int, list[Node]] = {}
        for node in partition.nodes[:-1]:
            if node in partition.in_pytorch:
                in_pytorch.setdefault(partition.stages[node], []).append(node)
        driver = _Driver(partition)
        for stage in sorted({*regions, *in_pytorch}):
            for node in in_pytorch.get(stage, ()):
                driver.add_node(node)
            nodes, outputs = regions.get(stage, ([], []))
            if outputs:
                region = self._compile_region(partition, nodes, outputs, constants, threads)
                driver.add_region(region, outputs)
        driver.add_node(partition.nodes[-1])
        program: Program = GraphModule(self.module, driver.graph).forward
        return program

    def _compile_region(
        self,
        partition: Partition,
        nodes: list[Node],
        outputs: list[Node],
        constants: Mapping[Node, torch.Tensor],
        threads: int,
    ) -> Region:
        builder = Builder(partition.is_size)
        try:
            return compile_region(
                builder, nodes, outputs, constants, threads, self.options.precision
            )
        except Error as problem:
            found = _REFUSAL.match(str(problem))
            for node in nodes:
                if found and node.name == found[1]:
                    raise _RefusedError(node, found[2]) from None
            raise

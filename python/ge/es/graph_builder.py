"""Declares a graph's inputs and outputs. The operators between them come from `ge.es.ops`."""

from typing import TypeVar

from numpy.typing import ArrayLike, DTypeLike

from ge import _arrays
from ge._errors import error
from ge.es import _nodes
from ge.es._value import Shape, Value, call, constant, sizes_of
from ge.graph import DataType, Format, Graph

__all__ = ["GraphBuilder"]

_Item = TypeVar("_Item")


class GraphBuilder:
    """Builds one graph at a time. The graph holds its inputs and what its outputs depend on."""

    def __init__(self, name: str = "graph") -> None:
        self.name = name
        self._inputs: dict[int, _nodes.Input] = {}
        self._outputs: dict[int, _nodes.Result] = {}
        self._targets: list[_nodes.Result] = []
        self._serial = _nodes.next_serial()

    def create_input(
        self,
        index: int | None = None,
        name: str | None = None,
        data_type: DataType | DTypeLike = DataType.DT_FLOAT,
        format: Format = Format.FORMAT_ND,
        shape: Shape = None,
    ) -> Value:
        """Adds an input, by default after the others.

        In `shape`, -1 or None is a size that varies. No shape, or [-2], is an unknown rank.
        """
        index = self._free_index(self._inputs, index, "input")
        node = _nodes.Input(name or f"input_{index}", _arrays.as_dtype(data_type), sizes_of(shape))
        self._inputs[index] = node
        return Value(_nodes.Result(node)).set_format(format)

    def create_const(
        self,
        data: ArrayLike,
        data_type: DataType | DTypeLike | None = None,
        name: str | None = None,
        format: Format = Format.FORMAT_ND,
    ) -> Value:
        """A copy of `data` as a constant. Python's floats default to float32, its ints to int64."""
        if data_type is not None:
            array = _arrays.as_numbers(data, "the constant")
            data = _arrays.convert_values(array, _arrays.as_dtype(data_type), "the constant")
        return constant(data, name).set_format(format)

    def create_variable(
        self,
        name: str,
        data_type: DataType | DTypeLike = DataType.DT_FLOAT,
        shape: Shape = None,
    ) -> Value:
        """A tensor that lasts between runs, and that a session's graphs share by its name.

        The result may be used in any number of graphs.
        """
        return call("Variable", name=name).set_data_type(data_type).set_shape(shape)

    def add_target(self, *values: Value) -> None:
        """Makes the operators behind `values` run, without making outputs of them.

        Inside the function of a branch or a loop, they run whenever that subgraph does.
        """
        traced = _nodes.traced_subgraph.get()
        # A builder that the function itself made is building a graph of its own.
        targets = traced[1] if traced and traced[0] > self._serial else self._targets
        for value in values:
            if not isinstance(value, Value):
                raise error(
                    f"the target {value!r} is not a value", "give what an operator returned"
                )
            targets.append(value.result)

    def set_graph_output(self, value: Value | ArrayLike, index: int | None = None) -> None:
        """Makes `value` an output, by default after the others."""
        index = self._free_index(self._outputs, index, "output")
        if isinstance(value, tuple | list) and any(isinstance(item, Value) for item in value):
            raise error(
                f'graph "{self.name}": output {index} was given {len(value)} values',
                "pick one of the operator's results, or make each an output of its own",
            )
        result = (value if isinstance(value, Value) else constant(value)).result
        if result.position == _nodes.NO_OUTPUT:
            raise error(f"{value!r} has no outputs", "make it run with add_target")
        self._outputs[index] = result

    def build_and_reset(self) -> Graph:
        """Returns the graph, and leaves the builder empty. After a failure it is unchanged."""
        inputs = self._in_order(self._inputs, "input")
        outputs = self._in_order(self._outputs, "output")
        outputs = outputs or [
            source
            for node, _ in self._targets
            if isinstance(node, _nodes.Operation) and node.type == "NetOutput"
            for _, source in node.inputs
        ]
        if not (outputs or self._targets):
            raise error(f'graph "{self.name}" has no outputs', "call set_graph_output")
        reached = _nodes.reached_from([*outputs, *self._targets])
        _nodes.check_inputs_are_own(self.name, inputs, reached)
        graph = _nodes.assemble(self.name, inputs, reached, outputs)
        self._inputs, self._outputs, self._targets = {}, {}, []
        return graph

    def __repr__(self) -> str:
        counts = f"{len(self._inputs)} inputs and {len(self._outputs)} outputs"
        return f"<GraphBuilder {self.name!r} with {counts}>"

    def _free_index(self, used: dict[int, _Item], index: int | None, what: str) -> int:
        index = len(used) if index is None else index
        if index in used:
            raise error(
                f'graph "{self.name}" already has an {what} {index}',
                f"give each {what} its own index",
            )
        return index

    def _in_order(self, items: dict[int, _Item], what: str) -> list[_Item]:
        if items.keys() != set(range(len(items))):
            raise error(
                f'graph "{self.name}" has {what}s with the indices {list(items)}',
                "number them 0, 1, 2, ... with no gap",
            )
        return [items[index] for index in range(len(items))]

"""Changes a finished graph, with the same values and operators that build one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from ge import _arrays, _native
from ge._errors import error
from ge.es import _nodes
from ge.es._import import import_graph
from ge.es._nodes import Operation, Result
from ge.es._value import Shape, Value, constant, sizes_of
from ge.graph import DataType, Graph


def _result(value: Value | ArrayLike) -> Result:
    return (value if isinstance(value, Value) else constant(value)).result


class Node:
    """An operator in a graph that is being built or edited. A GraphEditor changes it."""

    __slots__ = ("operation",)

    def __init__(self, operation: Operation) -> None:
        self.operation = operation

    @property
    def name(self) -> str | None:
        """None for a new node that will get its name when the graph is built."""
        return self.operation.name

    @property
    def type(self) -> str:
        """The operator, such as "Relu"."""
        return self.operation.type

    @property
    def domain(self) -> str:
        """Such as "ge" or "onnx"."""
        return self.operation.origin.domain if self.operation.origin else "ge"

    @property
    def inputs(self) -> list[Value]:
        """The values that it takes, in order, without the absent ones."""
        return [Value(source) for _, source in self._present_inputs()]

    @property
    def ports(self) -> list[str]:
        """The port of each of `inputs`."""
        return [port for port, _ in self._present_inputs()]

    @property
    def outputs(self) -> list[Value]:
        """Its results."""
        return [Value(Result(self.operation, i)) for i in range(self.operation.output_count)]

    @property
    def attributes(self) -> dict[str, Any]:
        """A copy of its attributes, with the defaults filled in and subgraphs as Graphs."""
        declared = self.operation.definition.attributes if self.operation.definition else []
        defaults = {item.name: item.default for item in declared if item.default is not None}
        return defaults | _native.attribute_values(self.operation.attributes)

    def _port_at(self, position: int) -> str:
        port = self.operation.inputs[position][0]
        declared = self.operation.definition.inputs if self.operation.definition else []
        return port if port or not declared else declared[min(position, len(declared) - 1)].name

    def _present_positions(self) -> list[int]:
        sources = (source.node for _, source in self.operation.inputs)
        return [i for i, node in enumerate(sources) if not _nodes.is_absent(node)]

    def _present_inputs(self) -> list[tuple[str, Result]]:
        return [(self._port_at(i), self.operation.inputs[i][1]) for i in self._present_positions()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other.operation is self.operation

    def __hash__(self) -> int:
        return hash(self.operation)

    def __repr__(self) -> str:
        return f"<Node {self.name!r}: {self.type}>" if self.name else f"<Node: {self.type}>"


class GraphEditor:
    """Edits a copy of a graph, which shares its weights.

        editor = graph.edit()
        for node in editor.find("Relu"):
            editor.replace(node.outputs[0], ops.Gelu(node.inputs[0]))
        graph = editor.build()

    A node leaves the graph when the last use of its results does. Each edit takes time in
    proportion to what it changes.
    """

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise error(f"cannot edit a {type(graph).__name__}", "give a Graph, as load_graph does")
        imported = import_graph(graph)
        self.name = graph.name
        self._inputs = imported.inputs
        self._outputs = imported.outputs
        self._values = imported.values
        self._by_name: dict[str | None, Operation] = {}
        self._operations: dict[Operation, None] = {}
        # For each node: how often each operation uses it, by an input, a capture or a control edge.
        self._users: defaultdict[_nodes.Node, Counter[Operation]] = defaultdict(Counter)
        self._output_uses = Counter(result.node for _, result in self._outputs)
        self._adopt(Result(operation) for operation in imported.operations)

    @property
    def inputs(self) -> list[Value]:
        """The graph's inputs. `set_shape` and `set_data_type` change their declarations."""
        return [Value(Result(node)) for node in self._inputs]

    @property
    def outputs(self) -> list[Value]:
        """The graph's outputs."""
        return [Value(result) for _, result in self._outputs]

    @property
    def nodes(self) -> list[Node]:
        """The nodes that are now in the graph, producers first."""
        return [Node(operation) for operation in _nodes.producers_first(self._operations)]

    def find(self, op_type: str) -> list[Node]:
        """The nodes of one type, producers first."""
        return [node for node in self.nodes if node.type == op_type]

    def node(self, name: str) -> Node:
        """The node of that name."""
        if self._by_name.get(name) not in self._operations:
            raise error(f'graph "{self.name}" has no node {name!r}', "pick one of editor.nodes")
        return Node(self._by_name[name])

    def value(self, name: str) -> Value:
        """The input, constant or result that had this name in the original graph."""
        if name not in self._values:
            raise error(f'graph "{self.name}" has no value {name!r}', "see print(graph) for names")
        return Value(self._values[name])

    def consumers(self, value: Value) -> list[Node]:
        """The nodes that take `value`, or whose subgraphs use it."""
        return [
            Node(user)
            for user in self._users[value.result.node]
            if any(source == value.result for _, source in [*user.inputs, *user.captures])
        ]

    def is_output(self, value: Value) -> bool:
        """Whether `value` is one of the graph's outputs."""
        return self._output_uses[value.result.node] > 0 and any(
            result == value.result for _, result in self._outputs
        )

    def replace(self, old: Value, new: Value | ArrayLike) -> None:
        """Makes the graph use `new` wherever it used `old`. Outputs keep their names.

        The new nodes behind `new` may use `old`: `replace(x, x + 1)` inserts an Add after x.
        """
        if not isinstance(old, Value):
            raise error(f"cannot replace {old!r}", "give a value, such as node.outputs[0]")
        before, after = old.result, _result(new)
        if before == after:
            return
        for user in list(self._users[before.node]):
            for edges in (user.inputs, user.captures):
                for position, (port, source) in enumerate(edges):
                    if source == before:
                        edges[position] = (port, after)
                        self._count(before.node, user, -1)
                        self._count(after.node, user, 1)
        if self._output_uses[before.node]:
            self._outputs = [(name, after if old == before else old) for name, old in self._outputs]
            self._output_uses = Counter(result.node for _, result in self._outputs)
        if self._is_used(after.node):
            self._adopt([after])
        self._release(before.node)

    def set_input(self, node: Node, which: int | str, value: Value | ArrayLike) -> None:
        """Changes one input, given by its position in `node.inputs` or by its port."""
        operation = self._member(node)
        ports = node.ports
        index = ports.index(which) if isinstance(which, str) and ports.count(which) == 1 else which
        if not isinstance(index, int) or not -len(ports) <= index < len(ports):
            raise error(
                f"{node!r} has the inputs {ports}, so {which!r} does not pick one",
                "give a position, or a port that has one value; to add an input, make a new node",
            )
        position = node._present_positions()[index]
        port, before = operation.inputs[position]
        after = _result(value)
        operation.inputs[position] = (port, after)
        self._count(before.node, operation, -1)
        self._count(after.node, operation, 1)
        self._adopt([after])
        self._release(before.node)

    def set_attribute(self, node: Node, name: str, value: object) -> None:
        """Changes one attribute. A subgraph takes a Graph, such as an edited copy of itself."""
        operation = self._member(node)
        definition = operation.definition
        current = _native.attribute_values(operation.attributes)
        if isinstance(value, Graph) and isinstance(current.get(name), Graph):
            changed = _native.merge_attributes(operation.attributes, operation.attributes)
            changed.set_subgraph(name, value)
        elif definition and any(item.name == name for item in definition.attributes):
            change = definition.convert_attributes({name: value})
            changed = _native.merge_attributes(operation.attributes, change)
        else:
            known = [item.name for item in definition.attributes] if definition else []
            raise error(f"{node!r} has no attribute {name!r}", f"use one of {known}")
        operation.attributes = changed
        operation.keeps_body = False

    def add_input(
        self,
        name: str,
        data_type: DataType | DTypeLike = DataType.DT_FLOAT,
        shape: Shape = None,
    ) -> Value:
        """Adds an input after the others."""
        self._inputs.append(_nodes.Input(name, _arrays.as_dtype(data_type), sizes_of(shape)))
        return Value(Result(self._inputs[-1]))

    def remove_input(self, value: Value) -> None:
        """Removes an input that nothing uses."""
        node = value.result.node
        if not isinstance(node, _nodes.Input) or node not in self._inputs or self._is_used(node):
            raise error(f"{value!r} is not an unused input of the graph", "replace its uses first")
        self._inputs.remove(node)

    def add_output(self, value: Value | ArrayLike, name: str | None = None) -> None:
        """Adds an output after the others. By default it is named after the value."""
        result = _result(value)
        self._outputs.append((name or "", result))
        self._output_uses[result.node] += 1
        self._adopt([result])

    def remove_output(self, which: int | str) -> None:
        """Removes an output, given by its position or name, and the nodes that only it needed."""
        names = [name for name, _ in self._outputs]
        index = names.index(which) if isinstance(which, str) and which in names else which
        if not isinstance(index, int) or not -len(names) <= index < len(names):
            raise error(f'graph "{self.name}" has no output {which!r}', f"use one of {names}")
        _, result = self._outputs.pop(index)
        self._output_uses[result.node] -= 1
        self._release(result.node)

    def remove(self, node: Node) -> None:
        """Removes a node whose results nothing uses, such as an Assign."""
        operation = self._member(node)
        if self._is_used(operation):
            raise error(f"{node!r} is still in use", "replace its outputs, which removes it")
        self._release(operation)

    def build(self) -> Graph:
        """The graph as it is now. The editor stays usable."""
        outputs = [result for _, result in self._outputs]
        reached = _nodes.reached_from([*outputs, *map(Result, self._operations)])
        _nodes.check_inputs_are_own(self.name, self._inputs, reached)
        names = [name for name, _ in self._outputs]
        return _nodes.assemble(self.name, self._inputs, reached, outputs, output_names=names)

    def __repr__(self) -> str:
        return f"<GraphEditor {self.name!r} of {len(self._operations)} nodes>"

    def _member(self, node: Node) -> Operation:
        if not isinstance(node, Node) or node.operation not in self._operations:
            raise error(f'{node!r} is not in graph "{self.name}"', "pick one of editor.nodes")
        return node.operation

    def _is_used(self, node: _nodes.Node) -> bool:
        return bool(self._users[node] or self._output_uses[node])

    def _count(self, node: _nodes.Node, user: Operation, change: int) -> None:
        users = self._users[node]
        users[user] += change
        if users[user] == 0:
            del users[user]

    def _adopt(self, results: Iterable[Result]) -> None:
        reached = _nodes.reached_from(results, stop=self._operations.__contains__)
        for operation in _nodes.by_age(reached):
            self._operations[operation] = None
            self._by_name[operation.name] = operation
            for source in operation.sources():
                self._count(source, operation, 1)

    def _release(self, node: _nodes.Node) -> None:
        pending = [node]
        while pending:
            last = pending.pop()
            if isinstance(last, Operation) and last in self._operations and not self._is_used(last):
                del self._operations[last]
                for source in last.sources():
                    self._count(source, last, -1)
                    pending.append(source)

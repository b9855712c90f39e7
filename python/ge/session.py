"""Sessions: graphs held by number, compiled on their first run."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ge import _native, _options
from ge._errors import error
from ge.graph import Graph, Tensor

__all__ = ["Session"]


def _checked_id(graph_id: int) -> int:
    if not isinstance(graph_id, numbers.Integral) or not 0 <= graph_id < 2**32:
        raise error(f"the graph id is {graph_id!r}", "use a whole number from 0 to 2**32 - 1")
    return int(graph_id)


def _as_tensors(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
    return {name: Tensor.from_numpy(array) for name, array in arrays.items()}


class Session:
    """Create one after `GeApi.ge_initialize`; drop it to release it. Threads may share it."""

    def __init__(self, options: _options.Options | None = None) -> None:
        self._session = _native.Session(_options.as_text(options))
        self._graph_ids: set[int] = set()
        _options.pass_on_warnings()

    def add_graph(
        self, graph_id: int, graph: Graph, options: _options.Options | None = None
    ) -> None:
        """Checks the graph's structure, and keeps it under an id that is not in use."""
        if not isinstance(graph, Graph):
            raise error(
                f"graph {graph_id} is a {type(graph).__name__}, not a Graph",
                "pass the result of GraphBuilder.build_and_reset()",
            )
        self._session.add_graph(_checked_id(graph_id), graph, _options.as_text(options))
        self._graph_ids.add(int(graph_id))
        _options.pass_on_warnings()

    def compile_graph(self, graph_id: int) -> None:
        """Compiles for the declared inputs now, so that the first run need not."""
        self._session.compile_graph(_checked_id(graph_id))

    def run_graph(
        self,
        graph_id: int,
        inputs: Sequence[Tensor | ArrayLike] | Mapping[str, Tensor | ArrayLike],
    ) -> list[Tensor]:
        """Runs a graph. A tensor or array that is fed replaces its input's type and shape."""
        outputs = self._session.run_graph(_checked_id(graph_id), inputs)
        return [Tensor.from_numpy(output) for output in outputs]

    def get_variables(self, names: Sequence[str] | str = ()) -> dict[str, Tensor]:
        """Copies of the named Variables, or of all that have a value."""
        wanted = [names] if isinstance(names, str) else list(names)
        return _as_tensors(self._session.get_variables(wanted))

    def register_save_callback(self, callback: Callable[[int, dict[str, Tensor]], object]) -> None:
        """After a graph with a Save node has run, `callback` gets its id and what it saved."""
        self._session.set_save_callback(
            lambda graph_id, saved: callback(graph_id, _as_tensors(saved))
        )

    def remove_graph(self, graph_id: int) -> None:
        """Frees the graph and its id."""
        self._session.remove_graph(_checked_id(graph_id))
        self._graph_ids.discard(graph_id)

    def __repr__(self) -> str:
        return f"<Session with the graphs {sorted(self._graph_ids)}>"

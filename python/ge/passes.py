"""Your own passes. They run, in the order registered, on each graph that is added, built or loaded.

A pass is known by its function's name, or by `name`. One with the name of another takes its place.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from ge import _arrays, _native
from ge._errors import error
from ge.es import GraphBuilder, GraphEditor
from ge.es._operator import identifier

__all__ = ["edit", "remove", "rewrite"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_CONSTANTS = "constants"


def _parameters(function: Callable[..., Any], keyword_only: bool) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [item.name for item in parameters if (item.kind is item.KEYWORD_ONLY) == keyword_only]


def _trace(
    function: Callable[..., Any], names: list[str], keywords: dict[str, Any]
) -> _native.Graph | None:
    builder = GraphBuilder()
    returned = function(*(builder.create_input(name=name) for name in names), **keywords)
    if returned is None:
        return None
    for result in returned if isinstance(returned, tuple | list) else [returned]:
        builder.set_graph_output(result)
    return builder.build_and_reset()


def rewrite(
    pattern: Callable[..., Any], *, name: str | None = None
) -> Callable[[_Function], _Function]:
    """Puts what the decorated function builds wherever a graph has what `pattern` builds.

        @ge.passes.rewrite(lambda x: x * ops.Sigmoid(x))
        def use_swish(x):
            return ops.Swish(x)

    Both take the same values, which stand for anything. The replacement may return None to leave
    a match alone. A keyword-only parameter frees the attribute of that name, and gets its value.
    One called `constants` gets, for each input, its array if it is a constant and otherwise None.
    """
    inputs = _parameters(pattern, keyword_only=False)
    graph = _trace(pattern, inputs, {})
    if graph is None:
        raise error("the pattern returned None", "return the value that it ends in")

    def register(replacement: _Function) -> _Function:
        wanted = _parameters(replacement, keyword_only=True)
        free = {key: key for key in wanted if key != _CONSTANTS}
        free |= {key: key[:-1] for key in free if identifier(key[:-1]) == key}

        def replace(
            attributes: dict[str, Any], constants: list[_arrays.Array | None]
        ) -> _native.Graph | None:
            keywords = {key: attributes.get(attribute) for key, attribute in free.items()}
            if _CONSTANTS in wanted:
                keywords[_CONSTANTS] = constants
            return _trace(replacement, inputs, keywords)

        _native.register_rewrite(name or replacement.__name__, graph, list(free.values()), replace)
        return replacement

    return register


def edit(function: _Function, *, name: str | None = None) -> _Function:
    """Calls `function` with a GraphEditor of each graph, and compiles what it leaves there."""

    def run(graph: _native.Graph) -> _native.Graph:
        editor = GraphEditor(graph)
        returned = function(editor)
        if returned is not None:
            raise error(f"it returned {returned!r}", "change the editor, and return nothing")
        return editor.build()

    _native.register_pass(name or function.__name__, run)
    return function


def remove(name: str | Callable[..., Any]) -> None:
    """Removes a pass, given by its name or its function. Graphs that it has changed stay so."""
    _native.remove_pass(name if isinstance(name, str) else name.__name__)

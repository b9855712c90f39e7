"""Writes ops.pyi, the types and docstrings of `ge.es.ops`. The build runs it, with the path."""

import inspect
import sys
import textwrap
from pathlib import Path

from ge import _native
from ge.es import ops
from ge.es._operator import typed_signature

_HEADER = """\
# Generated from Foothill's operator definitions. Do not edit.
from collections.abc import Callable, Sequence

from numpy.typing import ArrayLike, DTypeLike

from ge.es import Value
from ge.graph import DataType, Graph
"""


def _docstring(text: str | None) -> str:
    escaped = (text or "").replace("\\", "\\\\").replace('"', '\\"')
    return f'"""{escaped}\n"""'


def _declaration(name: str) -> str:
    function = getattr(ops, name)
    definition = _native.find_built_in(name)
    assert definition is not None
    signature = typed_signature(definition)

    def shown(parameter: inspect.Parameter) -> inspect.Parameter:
        """A default that has no plain spelling, such as a NumPy type or infinity, is `...`."""
        default = parameter.default
        items = default if isinstance(default, list) else [default]
        is_plain = all(
            isinstance(item, int | str | None) or (isinstance(item, float) and item - item == 0)
            for item in items
        )
        return (
            parameter if is_plain or default is parameter.empty else parameter.replace(default=...)
        )

    parameters = [shown(parameter) for parameter in signature.parameters.values()]
    text = str(signature.replace(parameters=parameters)).replace("= Ellipsis", "= ...")
    return f"def {name}{text}:\n{textwrap.indent(_docstring(function.__doc__), '    ')}\n"


def stubs() -> str:
    return "\n".join([_docstring(ops.__doc__), _HEADER, *map(_declaration, dir(ops))])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(stubs(), encoding="utf-8")

"""An operator's ports and attributes, apart from what it computes."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from ge import _native
from ge.es._operator import make_function

_Results = TypeVar("_Results")

# By type. A later declaration takes the place of an earlier one.
declared: dict[str, _native.Operator] = {}


def _port(text: str) -> _native.Port:
    return _native.Port(text.rstrip("?*"), text.endswith("?"), text.endswith("*"))


class Prototype(Generic[_Results]):
    """What REG_OP declares. `foothill gen-es` writes these, and calling one adds a node.

    A port's name ends in "?" if it is optional and in "*" if it is dynamic. An attribute is its
    name, GE's name of its type, and its default, which is `...` if it is required.
    """

    def __init__(
        self,
        op_type: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        attributes: Sequence[tuple[str, str, object]] = (),
    ) -> None:
        attrs = [
            _native.Attr(name, type_name, default is ..., None if default is ... else default)
            for name, type_name, default in attributes
        ]
        ports = [list(map(_port, names)) for names in (inputs, outputs)]
        declared[op_type] = _native.declare_op(op_type, "", ports[0], ports[1], attrs)
        self._function = make_function(declared[op_type], __name__)

    def __call__(self, *inputs: Any, **attributes: Any) -> _Results:
        results: _Results = self._function(*inputs, **attributes)
        return results

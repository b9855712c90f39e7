"""A function for each built-in GE operator, made from its definition on first use.

    y = ops.SoftmaxV2(x, axes=[-1])

Inputs come first: None for an absent one, a list for a dynamic one, an array or a number for a
constant. Attributes go by keyword. An operator with several outputs returns a tuple.
"""

import difflib as _difflib
from typing import Any as _Any

from ge import _native
from ge.es import _operator


class _UnknownOperatorError(_native.Error, AttributeError):
    pass


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return __dir__()
    definition = _native.find_built_in(name)
    if definition is None:
        similar = _difflib.get_close_matches(name, __dir__())
        fix = f"use {' or '.join(similar)}" if similar else "see `foothill ops` for the list"
        raise _UnknownOperatorError(
            f"there is no operator {name!r}\n  fix: {fix}, or define it with ge.custom_op"
        )
    globals()[name] = function = _operator.make_function(definition, __name__)
    return function


def __dir__() -> list[str]:
    return _native.built_in_types()

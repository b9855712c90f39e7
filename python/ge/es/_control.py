"""Conditionals and loops, written with Python functions."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from ge.es import ops
from ge.es._value import Value, constant

Operand = Value | ArrayLike
_Results = TypeVar("_Results", bound=Value | tuple[Value, ...])


def _scalar(condition: Operand) -> Value:
    """If and While take any tensor that is not empty for true, even one of all False."""
    value = condition if isinstance(condition, Value) else constant(condition)
    scalar: Value = ops.Reshape(value, np.zeros(0, np.int64))
    return scalar


@overload
def if_(
    condition: Operand,
    then_branch: Callable[[], _Results],
    else_branch: Callable[[], object],
    *,
    name: str | None = None,
) -> _Results: ...
@overload
def if_(
    condition: Operand,
    then_branch: Callable[[], object],
    else_branch: Callable[[], object],
    *,
    name: str | None = None,
) -> Any: ...
def if_(
    condition: Operand,
    then_branch: Callable[[], object],
    else_branch: Callable[[], object],
    *,
    name: str | None = None,
) -> Any:
    """Runs only the branch that the scalar `condition` chooses.

        y = if_(total > 0, lambda: x / total, lambda: x)

    Each branch is called once, now, and may use any value from outside. Both return a value, or
    tuples of one length, with the same types and ranks.
    """
    returned: list[object] = []

    def first_branch() -> object:
        returned.append(then_branch())
        return returned[0]

    results = ops.If(
        _scalar(condition), [], then_branch=first_branch, else_branch=else_branch, name=name
    )
    is_one = isinstance(results, tuple) and not isinstance(returned[0], tuple | list)
    return results[0] if is_one else results


@overload
def while_(
    condition: Callable[..., Operand],
    body: Callable[..., object],
    initial: Value | float,
    *,
    name: str | None = None,
) -> Value: ...
@overload
def while_(
    condition: Callable[..., Operand],
    body: Callable[..., object],
    initial: Sequence[Operand],
    *,
    name: str | None = None,
) -> tuple[Value, ...]: ...
def while_(
    condition: Callable[..., Operand],
    body: Callable[..., object],
    initial: Operand | Sequence[Operand],
    *,
    name: str | None = None,
) -> Value | tuple[Value, ...]:
    """Replaces the values with `body(*values)` for as long as `condition(*values)` is true.

        count, power = while_(lambda i, p: i < n, lambda i, p: (i + 1, p @ x), (1, x))

    `initial` is one value, or a tuple or list of them, and the result is likewise. Both functions
    are called once, now, and may use any value from outside. Sizes may change from one iteration
    to the next, but not ranks or types; `shape` inside gives those of the first.
    """
    is_one = not isinstance(initial, tuple | list)
    items = initial if isinstance(initial, tuple | list) else [initial]
    values = [item if isinstance(item, Value) else constant(item) for item in items]
    results: tuple[Value, ...] = ops.While(
        values, cond=lambda *carried: _scalar(condition(*carried)), body=body, name=name
    )
    return results[0] if is_one else results

"""NumPy's subscripts: StridedSlice for the basic parts, then IndexByTensor for the arrays."""

import operator
from typing import Any

import numpy as np

from ge import _arrays
from ge._errors import error
from ge.es import ops
from ge.es._value import Value, constant

_ALL = slice(None)
_LIMIT = 2**62  # Beyond any size, and safe in the compiler's arithmetic.


def _integer(item: Any) -> int:
    try:
        return max(-_LIMIT, min(operator.index(item), _LIMIT))
    except TypeError:
        raise error(
            f"a slice has the bound {item!r}", "give a whole number, None or a scalar value"
        ) from None


def _vector(items: list[Any]) -> Value:
    if not any(isinstance(item, Value) for item in items):
        return constant(np.array([_integer(item) for item in items], np.int64))
    for dtype in (item.dtype for item in items if isinstance(item, Value)):
        if dtype is not None and dtype.kind not in "iu":
            raise _refuse(f"{dtype} numbers")
    scalars = [
        item.astype(np.int64) if isinstance(item, Value) else constant(_integer(item))
        for item in items
    ]
    vector: Value = ops.Pack(scalars)
    return vector


def _basic(x: Value, items: list[Any]) -> Value:
    if all(item is Ellipsis for item in items):
        return x
    slices = [item if isinstance(item, slice) else _ALL for item in items]
    if any(not isinstance(part.step, Value) and part.step == 0 for part in slices):
        raise error("a slice has the step 0", "give another step")
    starts = [
        item if isinstance(item, int) else part.start
        for item, part in zip(items, slices, strict=True)
    ]
    stops = [part.stop for part in slices]

    def mask(flags: list[bool]) -> int:
        return sum(flag << position for position, flag in enumerate(flags))

    result: Value = ops.StridedSlice(
        x,
        _vector([0 if start is None else start for start in starts]),
        _vector([0 if stop is None else stop for stop in stops]),
        _vector([1 if part.step is None else part.step for part in slices]),
        begin_mask=mask([start is None for start in starts]),
        end_mask=mask([stop is None for stop in stops]),
        ellipsis_mask=mask([item is Ellipsis for item in items]),
        new_axis_mask=mask([item is None for item in items]),
        shrink_axis_mask=mask([isinstance(item, int) for item in items]),
    )
    return result


def _refuse(what: str) -> Exception:
    return error(
        f"a value cannot be indexed by {what}",
        "use integers, slices, ..., None, and arrays or values of integers or bools",
    )


def _parsed(item: Any) -> Any:
    """None, Ellipsis, a slice, an int, or a Value."""
    if item is None or item is Ellipsis or isinstance(item, slice | Value):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return _integer(item)
    array = _arrays.as_numbers(item, "the index")
    if array.dtype == bool:
        return constant(array)
    if array.dtype.kind not in "iu" and not (array.size == 0 and _arrays.is_literal(item)):
        raise _refuse(f"{array.dtype} numbers")
    return constant(_arrays.convert_values(array, np.dtype(np.int64), "the index"))


def _without_masks(items: list[Any]) -> tuple[list[Any], dict[int, int | None]]:
    """A mask becomes an index for each of its axes. Also gives their sizes, by position."""
    result: list[Any] = []
    sizes = {}
    for item in items:
        dtype = item.dtype if isinstance(item, Value) else None
        if dtype is None or dtype.kind in "iu":
            result.append(item)
        elif dtype.kind != "b":
            raise _refuse(f"{dtype} numbers")
        elif not (shape := item.shape):
            raise _refuse("a single bool, or a mask of unknown rank")
        else:
            coordinates = ops.NonZero(item)
            for axis, size in enumerate(shape):
                sizes[len(result)] = size
                result.append(_basic(coordinates, [_ALL, axis]))
    return result, sizes


def _check_masks(x: Value, sizes: dict[int, int | None]) -> None:
    for axis, actual in enumerate((sizes and x.shape) or ()):
        if None not in (actual, sizes.get(axis)) and actual != sizes[axis]:
            raise error(
                f"a mask has {sizes[axis]} elements along an axis of size {actual}",
                "give it the shape of the axes that it selects from",
            )


def subscript(x: Value, key: object) -> Value:
    items = [_parsed(item) for item in (key if isinstance(key, tuple) else [key])]
    if sum(item is Ellipsis for item in items) > 1:
        raise error("a subscript has more than one ellipsis", "use ... once")
    if not any(isinstance(item, Value) for item in items):
        return _basic(x, items)

    items, sizes = _without_masks(items[:-1] if items[-1] is Ellipsis else items)
    ellipsis = next((i for i, item in enumerate(items) if item is Ellipsis), None)
    separator = None
    if ellipsis is not None:
        if (shape := x.shape) is None:
            raise error(
                "an ellipsis is followed by more subscripts and there is an index array, but the "
                "value's rank is unknown",
                "declare the ranks of the inputs, or write a : for each axis",
            )
        skipped = len(shape) - sum(item is not None for item in items) + 1
        # An ellipsis that stands for no axis still parts the arrays around it, as a new axis does.
        filling = [_ALL] * skipped if skipped > 0 else [None]
        separator = ellipsis if skipped <= 0 else None
        items[ellipsis : ellipsis + 1] = filling
        sizes = {i + (len(filling) - 1) * (i > ellipsis): size for i, size in sizes.items()}

    # Beside an array, an integer is an array too.
    is_array = [isinstance(item, Value | int) for item in items]
    sliced = _basic(x, [_ALL if flag else item for item, flag in zip(items, is_array, strict=True)])
    _check_masks(sliced, sizes)
    indices = [
        item.astype(np.int64) if isinstance(item, Value) else constant(item)
        for item in items
        if isinstance(item, Value | int)
    ]
    result: Value = ops.IndexByTensor(sliced, indices, indices_mask=[*map(int, is_array)])
    if separator is None:
        return result
    later = is_array[separator + 1 :]
    first = is_array.index(True)
    are_adjacent = all(is_array[first : first + len(indices)])
    if are_adjacent and any(later):  # The arrays' axes come after it, so count from the front.
        return _basic(result, [*[_ALL] * separator, 0])
    return _basic(result, [Ellipsis, 0, *[_ALL] * later.count(False)])

"""Turns what users pass into dense NumPy arrays. A run comes here only off its quick path."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ge import _dlpack, _native
from ge._errors import error

Array = NDArray[Any]
DType = np.dtype[Any]


# NumPy has no quantised types. Each is its plain integer, with GE's name in the metadata.
_QUANTISED = ("qint8", "qint16", "qint32", "quint8", "quint16")


def name_of(dtype: DType) -> str:
    return dtype.name if dtype.metadata is None else str(dtype.metadata.get("ge", dtype.name))


def dtype_named(name: str) -> DType:
    if name in _QUANTISED:
        return np.dtype(name.removeprefix("q"), metadata={"ge": name})
    if name not in np.sctypeDict:
        import ml_dtypes  # noqa: F401  Importing it teaches NumPy bfloat16 and the like.
    return np.dtype(name)


def is_dtype(value: object) -> bool:
    return isinstance(value, np.dtype) or (
        isinstance(value, type) and issubclass(value, np.generic)
    )


def as_dtype(value: Any) -> DType:
    """Takes a DataType, its number, a NumPy type or the name of one."""
    if isinstance(value, numbers.Integral):
        return _native.dtype_from_ge(int(value))
    try:
        if value is not None:  # NumPy reads None as float64.
            return dtype_named(value) if isinstance(value, str) else np.dtype(value)
    except TypeError:
        pass
    raise error(f"{value!r} is not an element type", "give a DataType or a NumPy type")


def as_list(value: object) -> list[Any]:
    """The items of a collection; anything else is one item."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def is_literal(value: object) -> bool:
    """True for a Python number or list: data with no element type of its own."""
    return isinstance(value, int | float | complex | list | tuple | range) and not isinstance(
        value, np.generic
    )


class Wrapper:
    """Holds an array whose type may say more than DLPack can."""

    __slots__ = ("_array",)
    _array: Array


def view_of(value: object, what: str) -> Array:
    """An array in the memory of a tensor from any library with DLPack."""
    if isinstance(value, Wrapper):
        return value._array
    if not hasattr(value, "__dlpack__"):
        raise error(f"{what} is a {type(value).__name__}", "give a tensor that has __dlpack__")
    try:
        return _dlpack.view(value, dtype_named)
    except (BufferError, RuntimeError, TypeError, ValueError) as problem:
        raise error(
            f"{what} cannot be shared through DLPack: {problem}",
            "give a plain tensor in host memory, or a NumPy array",
        ) from problem


def as_numbers(value: object, what: str) -> Array:
    """A dense, aligned array in this machine's byte order, of the type that NumPy picks."""
    if not isinstance(value, np.ndarray) and _dlpack.offers_host_memory(value):
        value = view_of(value, what)
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as problem:
        raise error(
            f"{what} is not an array: {problem}", "give an array, or evenly nested lists"
        ) from problem
    if array.dtype.kind in "OSUMm" or array.dtype.names:
        raise error(
            f"{what} is a {type(value).__name__} with elements of type {array.dtype}",
            "give an array, or lists of numbers that fit in 64 bits",
        )
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def as_array(value: object) -> Array:
    """A constant. Python's floats become float32, as everywhere in GE."""
    array = as_numbers(value, "the constant")
    if is_literal(value) and array.dtype == np.float64:
        return array.astype(np.float32)
    if is_literal(value) and array.dtype == np.complex128:
        return array.astype(np.complex64)
    return array


def convert_values(array: Array, dtype: DType, what: str) -> Array:
    """Floats may round. An integer or bool type must hold every value exactly."""
    if array.dtype == dtype:
        return array.view(dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(dtype) if array.dtype.kind != "c" or dtype.kind == "c" else None
    exact = dtype.kind in "biu" or "int" in dtype.name
    if converted is None or (exact and not np.array_equal(converted, array)):
        raise error(
            f"{what} has values that {dtype} cannot hold", "correct the values or the element type"
        )
    return converted


def _loses_nothing(source: DType, target: DType) -> bool:
    # NumPy calls int64 to float64 safe, though it rounds above 2**53.
    part = target.itemsize // 2 if target.kind == "c" else target.itemsize
    rounds = source.kind in "iu" and target.kind in "fc" and source.itemsize >= part
    return not rounds and np.can_cast(source, target, "safe")


def as_input(value: object, declared: DType, keep_type: bool, what: str) -> Array:
    array = as_numbers(value, what)
    if is_literal(value):
        return convert_values(array, declared, what)
    if keep_type or array.dtype == declared:
        return array
    if not _loses_nothing(array.dtype, declared):
        raise error(
            f"{what} takes {declared}, which cannot hold every value of the {array.dtype} given",
            f'convert the array with .astype("{declared}")',
        )
    return array.astype(declared)

"""Shares memory with other libraries through DLPack. NumPy's own support has no bfloat16."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ge import _native

HOST = 1  # DLPack's number for the CPU.

# DLPack's codes: of the kinds whose NumPy name ends in the number of bits, and of the others.
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BYTES = {
    6: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
_CODES_BEYOND_NUMPY = {"bfloat16": 4, "complex32": 5} | {
    name: code for code, name in _BYTES.items() if name != "bool"
}


class _Memory:
    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def offers_host_memory(value: Any) -> bool:
    try:
        return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == HOST
    except ValueError:  # A device that DLPack has no number for.
        return False


def view(value: Any, dtype_named: Callable[[str], np.dtype[Any]]) -> NDArray[Any]:
    """An array in the memory of `value`. Raises BufferError if it cannot be shared."""
    # PyTorch exports such a view without its sign.
    if hasattr(value, "is_neg") and value.is_neg():
        raise BufferError("it is a negated view, which needs resolve_neg()")
    try:
        capsule = value.__dlpack__(max_version=(1, 0))
    except TypeError:  # How a library from before DLPack 1.0 answers.
        capsule = value.__dlpack__()
    owner, address, writable, shape, strides, (code, bits, lanes) = _native.open_dlpack(capsule)
    name = f"{_KINDS[code]}{bits}" if code in _KINDS else _BYTES.get(code)
    if name is None or lanes != 1 or bits % 8:
        raise BufferError(f"its type, DLPack's code {code} of {bits * lanes} bits, is unknown")
    dtype = dtype_named(name)
    if math.prod(shape) == 0:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, not writable),
        "shape": tuple(shape),
        "strides": tuple(stride * dtype.itemsize for stride in strides),
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(_Memory(owner, interface)).view(dtype)


def export(array: NDArray[Any], options: dict[str, Any]) -> Any:
    """What `array.__dlpack__(**options)` would give if NumPy knew every type."""
    code = _CODES_BEYOND_NUMPY.get(array.dtype.name)
    if code is None:
        return array.__dlpack__(**options)
    if options.pop("copy", None):
        array = array.copy()
    bits = array.view(f"u{array.itemsize}")
    return _native.retyped_dlpack(bits, code, bits.flags.writeable).__dlpack__(**options)

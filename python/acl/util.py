"""Addresses of Python objects, and threads for callbacks."""

import contextlib
import ctypes
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Arguments = TypeVar("_Arguments")

_DTYPES = {np.dtype(code).num: np.dtype(code) for code in "?" + np.typecodes["AllInteger"]}
_DTYPES |= {np.dtype(code).num: np.dtype(code) for code in np.typecodes["AllFloat"]}

_STOP_SECONDS = 5


def bytes_to_ptr(data: bytes | bytearray | memoryview) -> int:
    """The address lasts as long as `data`."""
    return numpy_to_ptr(np.frombuffer(data, np.uint8))


def ptr_to_bytes(pointer: int, size: int) -> bytes:
    return bytes(_memory_at(pointer, size))


def numpy_to_ptr(array: NDArray[Any]) -> int:
    """The address lasts as long as `array`."""
    if not array.flags.c_contiguous:
        raise ValueError(
            "the array is not contiguous, so no address holds its elements in order\n"
            "  fix: call numpy_contiguous_to_ptr, and keep the array that it returns"
        )
    return array.ctypes.data


def numpy_contiguous_to_ptr(array: NDArray[Any]) -> tuple[int, NDArray[Any]]:
    """The address, and the array that it points into: a copy, if `array` is not contiguous."""
    contiguous = np.asarray(array, order="C")
    return numpy_to_ptr(contiguous), contiguous


def ptr_to_numpy(pointer: int, shape: Sequence[int], type_number: int) -> NDArray[Any]:
    """A view of the memory. `type_number` is NumPy's `dtype.num`, and not ACL's number."""
    if type_number not in _DTYPES:
        raise ValueError(
            f"{type_number} is not the number of a numeric NumPy type\n"
            "  fix: pass a number such as numpy.dtype('float32').num"
        )
    dtype = _DTYPES[type_number]
    memory = _memory_at(pointer, math.prod(shape) * dtype.itemsize)
    return np.frombuffer(memory, dtype).reshape(shape)


def _memory_at(pointer: int, size: int) -> memoryview:
    if not pointer and size:
        raise ValueError("the address is null\n  fix: check the status of the call that gave it")
    return memoryview((ctypes.c_char * size).from_address(int(pointer)))


class _Thread(threading.Thread):
    stopping = False

    def run(self) -> None:
        with contextlib.suppress(SystemExit):
            super().run()


def start_thread(
    function: Callable[[_Arguments], object], arguments: _Arguments
) -> tuple[int, int]:
    """Runs `function(arguments)`. The id is the one that `acl.rt.subscribe_report` takes."""
    thread = _Thread(target=function, args=(arguments,), daemon=True)
    thread.start()
    return thread.ident or 0, 0


def stop_thread(thread_id: int) -> int:
    """Ends the thread at its next `acl.rt.process_report`, and waits a while for it."""
    for thread in threading.enumerate():
        if isinstance(thread, _Thread) and thread.ident == thread_id:
            thread.stopping = True
            if thread is not threading.current_thread():
                thread.join(_STOP_SECONDS)
    return 0


def _exit_if_stopped() -> None:
    thread = threading.current_thread()
    if isinstance(thread, _Thread) and thread.stopping:
        raise SystemExit

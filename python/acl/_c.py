"""Calls into the C library. Each releases the GIL while it lasts."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_size_t
from functools import cache
from typing import Any, NoReturn

from foothill import PREFIX

_library = ctypes.CDLL(str(PREFIX / "lib64" / "libfoothill.so"))

# Addresses and handles are plain integers, and null is 0.
Address = c_size_t


@cache
def function(name: str, result: Any = c_int, *parameters: Any) -> Callable[..., Any]:
    """Without `parameters`, it takes ctypes values, bytes, and integers as C ints."""
    call = _library[name]
    call.restype = result
    if parameters:
        call.argtypes = parameters
    return call


def address(value: int | None) -> Address:
    return Address(value or 0)


def status(name: str, *arguments: object) -> int:
    return value(c_int, name, *arguments)


def value(result: type, name: str, *arguments: object) -> int:
    returned: int = function(name, result)(*arguments)
    return returned


def text(name: str, *arguments: object) -> str:
    returned: bytes = function(name, c_char_p)(*arguments)
    # A message may quote a damaged file.
    return returned.decode(errors="backslashreplace")


def first_out(kind: type, name: str, *arguments: object) -> tuple[Any, int]:
    """For a call whose first parameter receives its result."""
    out = kind()
    ret = status(name, byref(out), *arguments)
    return out.value, ret


def last_out(kind: type, name: str, *arguments: object) -> tuple[Any, int]:
    """For a call whose last parameter receives its result."""
    out = kind()
    ret = status(name, *arguments, byref(out))
    return out.value, ret


class RefusedError(NotImplementedError, AttributeError):
    """A part of pyACL that Foothill does not have. `hasattr` says False for it."""


def refuse(module: str, name: str, cause: str, fix: str) -> NoReturn:
    raise RefusedError(f"{module}.{name}: {cause}\n  fix: {fix}")

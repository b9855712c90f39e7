"""DVPP, the media hardware. Its memory calls work, and the others are refused."""

from ctypes import c_size_t
from typing import NoReturn

from acl import _c


def dvpp_malloc(size: int) -> tuple[int, int]:
    return _c.first_out(_c.Address, "acldvppMalloc", c_size_t(size))


def dvpp_free(data: int) -> int:
    return _c.status("acldvppFree", _c.address(data))


def __getattr__(name: str) -> NoReturn:
    _c.refuse(
        __name__,
        name,
        "DVPP media processing is not supported",
        "decode, resize and encode on the CPU, with OpenCV or Pillow for example",
    )

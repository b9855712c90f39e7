"""pyACL: the ACL C interface, call for call. See docs/acl.md.

Addresses, handles and enumerations are integers. A call returns its results, then its status.
"""

import os
import sys
from collections.abc import Sequence
from ctypes import c_int, c_int64, c_size_t, c_uint32

from acl import _c, mdl, media, op, rt, util
from acl._c import Address, address

__all__ = [
    "app_log",
    "create_data_buffer",
    "create_tensor_desc",
    "data_type_size",
    "destroy_data_buffer",
    "destroy_tensor_desc",
    "finalize",
    "get_data_buffer_addr",
    "get_data_buffer_size",
    "get_data_buffer_size_v2",
    "get_recent_err_msg",
    "get_soc_name",
    "get_tensor_desc_dim",
    "get_tensor_desc_dim_v2",
    "get_tensor_desc_element_count",
    "get_tensor_desc_format",
    "get_tensor_desc_num_dims",
    "get_tensor_desc_size",
    "get_tensor_desc_type",
    "init",
    "mdl",
    "media",
    "op",
    "rt",
    "update_data_buffer",
    "util",
]


def init(config_path: str | os.PathLike[str] | None = None) -> int:
    return _c.status("aclInit", os.fsencode(config_path or ""))


def finalize() -> int:
    return _c.status("aclFinalize")


def get_recent_err_msg() -> str:
    """Takes the message of this thread's last failure, or ""."""
    return _c.text("aclGetRecentErrMsg")


def get_soc_name() -> str:
    return _c.text("aclrtGetSocName")


def app_log(level: int, message: str) -> None:
    caller = sys._getframe(1)
    place = caller.f_code.co_name.encode(), os.fsencode(caller.f_code.co_filename), caller.f_lineno
    text = message.encode(errors="backslashreplace")
    _c.function("aclAppLog", None)(c_int(level), *place, b"%s", text)


def data_type_size(data_type: int) -> int:
    return _c.value(c_size_t, "aclDataTypeSize", c_int(data_type))


def create_data_buffer(data: int | None, size: int) -> int:
    return _c.value(Address, "aclCreateDataBuffer", address(data), c_size_t(size))


def destroy_data_buffer(buffer: int) -> int:
    return _c.status("aclDestroyDataBuffer", address(buffer))


def update_data_buffer(buffer: int, data: int | None, size: int) -> int:
    return _c.status("aclUpdateDataBuffer", address(buffer), address(data), c_size_t(size))


def get_data_buffer_addr(buffer: int) -> int:
    return _c.value(Address, "aclGetDataBufferAddr", address(buffer))


def get_data_buffer_size(buffer: int) -> int:
    return _c.value(c_uint32, "aclGetDataBufferSize", address(buffer))


def get_data_buffer_size_v2(buffer: int) -> int:
    return _c.value(c_size_t, "aclGetDataBufferSizeV2", address(buffer))


def create_tensor_desc(data_type: int, dims: Sequence[int], format: int) -> int:
    sizes = (c_int64 * len(dims))(*dims)
    return _c.value(
        Address, "aclCreateTensorDesc", c_int(data_type), len(dims), sizes, c_int(format)
    )


def destroy_tensor_desc(desc: int) -> None:
    _c.function("aclDestroyTensorDesc", None)(address(desc))


def get_tensor_desc_type(desc: int) -> int:
    return _c.value(c_int, "aclGetTensorDescType", address(desc))


def get_tensor_desc_format(desc: int) -> int:
    return _c.value(c_int, "aclGetTensorDescFormat", address(desc))


def get_tensor_desc_size(desc: int) -> int:
    return _c.value(c_size_t, "aclGetTensorDescSize", address(desc))


def get_tensor_desc_element_count(desc: int) -> int:
    return _c.value(c_size_t, "aclGetTensorDescElementCount", address(desc))


def get_tensor_desc_num_dims(desc: int) -> int:
    return _c.value(c_size_t, "aclGetTensorDescNumDims", address(desc))


def get_tensor_desc_dim(desc: int, index: int) -> int:
    return _c.value(c_int64, "aclGetTensorDescDim", address(desc), c_size_t(index))


def get_tensor_desc_dim_v2(desc: int, index: int) -> tuple[int, int]:
    return _c.last_out(c_int64, "aclGetTensorDescDimV2", address(desc), c_size_t(index))

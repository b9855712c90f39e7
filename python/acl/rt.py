"""Devices, contexts, streams, events, callbacks and memory."""

import itertools
from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_float, c_int, c_size_t, c_uint32, c_uint64
from functools import partial
from typing import TypeVar

from acl import _c, util
from acl._c import Address, address

_Arguments = TypeVar("_Arguments")


def get_run_mode() -> tuple[int, int]:
    return _c.first_out(c_int, "aclrtGetRunMode")


def get_device_count() -> tuple[int, int]:
    return _c.first_out(c_uint32, "aclrtGetDeviceCount")


def set_device(device_id: int) -> int:
    return _c.status("aclrtSetDevice", c_int(device_id))


def reset_device(device_id: int) -> int:
    return _c.status("aclrtResetDevice", c_int(device_id))


def get_device() -> tuple[int, int]:
    return _c.first_out(c_int, "aclrtGetDevice")


def synchronize_device() -> int:
    return _c.status("aclrtSynchronizeDevice")


def create_context(device_id: int) -> tuple[int, int]:
    return _c.first_out(Address, "aclrtCreateContext", c_int(device_id))


def destroy_context(context: int) -> int:
    return _c.status("aclrtDestroyContext", address(context))


def set_context(context: int) -> int:
    return _c.status("aclrtSetCurrentContext", address(context))


def get_context(device_id: int = 0) -> tuple[int, int]:
    """This thread's context. Some programs pass the device, which changes nothing."""
    return _c.first_out(Address, "aclrtGetCurrentContext")


def create_stream() -> tuple[int, int]:
    return _c.first_out(Address, "aclrtCreateStream")


def destroy_stream(stream: int) -> int:
    return _c.status("aclrtDestroyStream", address(stream))


def synchronize_stream(stream: int | None) -> int:
    return _c.status("aclrtSynchronizeStream", address(stream))


def synchronize_stream_with_timeout(stream: int | None, timeout: int) -> int:
    return _c.status("aclrtSynchronizeStreamWithTimeout", address(stream), c_int(timeout))


def create_event() -> tuple[int, int]:
    return _c.first_out(Address, "aclrtCreateEvent")


def create_event_with_flag(flag: int) -> tuple[int, int]:
    return _c.first_out(Address, "aclrtCreateEventWithFlag", c_uint32(flag))


def destroy_event(event: int) -> int:
    return _c.status("aclrtDestroyEvent", address(event))


def record_event(event: int, stream: int | None) -> int:
    return _c.status("aclrtRecordEvent", address(event), address(stream))


def reset_event(event: int, stream: int | None) -> int:
    return _c.status("aclrtResetEvent", address(event), address(stream))


def query_event(event: int) -> tuple[int, int]:
    return _c.last_out(c_int, "aclrtQueryEvent", address(event))


def query_event_status(event: int) -> tuple[int, int]:
    return _c.last_out(c_int, "aclrtQueryEventStatus", address(event))


def synchronize_event(event: int) -> int:
    return _c.status("aclrtSynchronizeEvent", address(event))


def stream_wait_event(stream: int | None, event: int) -> int:
    return _c.status("aclrtStreamWaitEvent", address(stream), address(event))


def event_elapsed_time(start: int, end: int) -> tuple[float, int]:
    return _c.first_out(c_float, "aclrtEventElapsedTime", address(start), address(end))


def subscribe_report(thread_id: int, stream: int | None) -> int:
    return _c.status("aclrtSubscribeReport", c_uint64(thread_id), address(stream))


def unsubscribe_report(thread_id: int, stream: int | None) -> int:
    return _c.status("aclrtUnSubscribeReport", c_uint64(thread_id), address(stream))


# The C side holds a callback's number.
_launched: dict[int, Callable[[], object]] = {}
_numbers = itertools.count()
_run_launched = CFUNCTYPE(None, Address)(lambda number: _launched.pop(number)())


def launch_callback(
    function: Callable[[_Arguments], object],
    arguments: _Arguments,
    block_type: int,
    stream: int | None,
) -> int:
    """The subscribed thread will run `function(arguments)`. An exception in it is printed."""
    number = next(_numbers)
    _launched[number] = partial(function, arguments)
    ret = _c.status(
        "aclrtLaunchCallback", _run_launched, Address(number), c_int(block_type), address(stream)
    )
    if ret != 0:
        del _launched[number]
    return ret


def process_report(timeout: int) -> int:
    util._exit_if_stopped()
    return _c.status("aclrtProcessReport", c_int(timeout))


def malloc(size: int, policy: int) -> tuple[int, int]:
    return _c.first_out(Address, "aclrtMalloc", c_size_t(size), c_int(policy))


def malloc_host(size: int) -> tuple[int, int]:
    return _c.first_out(Address, "aclrtMallocHost", c_size_t(size))


def free(data: int) -> int:
    return _c.status("aclrtFree", address(data))


def free_host(data: int) -> int:
    return _c.status("aclrtFreeHost", address(data))


def get_mem_info(attribute: int) -> tuple[int, int, int]:
    """The free and the total bytes."""
    available, total = c_size_t(), c_size_t()
    ret = _c.status("aclrtGetMemInfo", c_int(attribute), byref(available), byref(total))
    return available.value, total.value, ret


def memcpy(dst: int, dst_max: int, src: int, count: int, kind: int) -> int:
    memory = address(dst), c_size_t(dst_max), address(src), c_size_t(count)
    return _c.status("aclrtMemcpy", *memory, c_int(kind))


def memcpy_async(
    dst: int, dst_max: int, src: int, count: int, kind: int, stream: int | None
) -> int:
    memory = address(dst), c_size_t(dst_max), address(src), c_size_t(count)
    return _c.status("aclrtMemcpyAsync", *memory, c_int(kind), address(stream))


def memset(dst: int, dst_max: int, value: int, count: int) -> int:
    return _c.status("aclrtMemset", address(dst), c_size_t(dst_max), c_int(value), c_size_t(count))


def memset_async(dst: int, dst_max: int, value: int, count: int, stream: int | None) -> int:
    filling = address(dst), c_size_t(dst_max), c_int(value), c_size_t(count)
    return _c.status("aclrtMemsetAsync", *filling, address(stream))

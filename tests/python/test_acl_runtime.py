"""pyACL apart from models: devices, memory, events, helpers and refusals."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
from acl_support import FLOAT, HOST_TO_DEVICE, NCHW, fails, ok

import acl
import foothill
from acl import rt, util


def test_start_and_end(tmp_path):
    (tmp_path / "acl.json").write_text("{}")
    program = """
import acl, sys
print(acl.rt.get_context()[1], acl.rt.set_device(0), acl.rt.get_context()[1])
print(acl.init("missing.json"), acl.init(sys.argv[1]), acl.init())
print(acl.finalize(), acl.finalize(), acl.init(""))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path / "acl.json"], text=True
    )
    assert printed == "107002 0 0\n100003 0 100002\n0 100037 0\n"


def test_the_one_device():
    assert (ok(rt.get_device_count()), ok(rt.get_run_mode())) == (1, 1)
    assert acl.get_soc_name().startswith("Ascend")
    fails(rt.set_device(1), 107001, "no device 1")
    context = ok(rt.create_context(0))
    assert (ok(rt.get_context()), ok(rt.get_device())) == (context, 0)
    ok(rt.destroy_context(context))
    fails(rt.get_context(), 107002)
    fails(rt.set_context(context), 200005, "context")
    available, total = ok(rt.get_mem_info(0))
    assert 0 < available <= total


def test_memory():
    for allocate, free in (
        (lambda size: rt.malloc(size, 2), rt.free),
        (rt.malloc_host, rt.free_host),
        (acl.media.dvpp_malloc, acl.media.dvpp_free),
    ):
        memory = ok(allocate(np.int64(8)))
        assert memory % 64 == 0
        ok(rt.memset(memory, 8, 7, 8))
        ok(rt.memcpy(memory + 2, 6, util.bytes_to_ptr(b"abc"), 3, HOST_TO_DEVICE))
        fails(rt.memcpy(memory, 2, util.bytes_to_ptr(b"xyz"), 3, 1), 100000, "3 bytes", "of 2")
        fails(rt.memset(memory, 4096, 0, 4096), 100000, "past the end")
        fails(rt.memcpy(memory, 8, 0, 8, HOST_TO_DEVICE), 100000, "null")
        assert util.ptr_to_bytes(memory, 8) == b"\7\7abc\7\7\7"
        ok(free(memory))
        fails(free(memory), 100000, "freed already")
    fails(rt.malloc(-1, 0), 200000)


def test_events_time_a_stream():
    stream, start, end = ok(rt.create_stream()), ok(rt.create_event()), ok(rt.create_event())
    fails(rt.event_elapsed_time(start, end), 107006, "not recorded")
    array = np.zeros(1 << 20, np.uint8)
    ok(rt.record_event(start, stream))
    ok(rt.memset_async(util.numpy_to_ptr(array), array.size, 3, array.size, stream))
    ok(rt.record_event(end, stream))
    ok(rt.synchronize_event(end))
    assert (array == 3).all()
    assert (ok(rt.query_event(end)), ok(rt.query_event_status(end))) == (0, 1)
    assert ok(rt.event_elapsed_time(start, end)) > 0
    ok(rt.destroy_event(end))
    fails(rt.record_event(end, stream), 200005, "event")


def test_tensor_descriptions():
    desc = acl.create_tensor_desc(FLOAT, [2, 3], NCHW)
    assert (acl.get_tensor_desc_type(desc), acl.get_tensor_desc_format(desc)) == (FLOAT, NCHW)
    assert (acl.get_tensor_desc_element_count(desc), acl.get_tensor_desc_size(desc)) == (6, 24)
    assert acl.get_tensor_desc_size(acl.create_tensor_desc(FLOAT, [], NCHW)) == 4
    assert acl.get_tensor_desc_size(acl.create_tensor_desc(FLOAT, [-1, 3], NCHW)) == 0
    assert acl.get_tensor_desc_num_dims(acl.create_tensor_desc(FLOAT, [-2], NCHW)) == 2**64 - 2
    assert acl.create_tensor_desc(FLOAT, [1 << 40, 1 << 40], NCHW) == 0
    assert "limit" in acl.get_recent_err_msg()
    assert acl.get_recent_err_msg() == ""
    types = {0: 4, 1: 2, 9: 8, 12: 1, 17: 16, 27: 2, 13: 0, -1: 0, 99: 0}
    assert {number: acl.data_type_size(number) for number in types} == types


def test_addresses_of_arrays():
    array = np.arange(6, dtype=np.int32).reshape(2, 3)
    with pytest.raises(ValueError, match="not contiguous"):
        util.numpy_to_ptr(array.T)
    address, copy = util.numpy_contiguous_to_ptr(array.T)
    assert util.ptr_to_numpy(address, (3, 2), 5).tolist() == copy.tolist() == array.T.tolist()
    with pytest.raises(ValueError, match="null"):
        util.ptr_to_bytes(0, 4)


@pytest.mark.parametrize(
    ("module", "name", "cause"),
    [
        (acl.media, "dvpp_create_channel_desc", "DVPP"),
        (acl.mdl, "create_aipp", "dynamic AIPP"),
        (acl.op, "execute_v2", "single operators"),
    ],
)
def test_refusals_name_the_call(module, name, cause):
    assert not hasattr(module, name)
    with pytest.raises(NotImplementedError, match=f"{name}: .*{cause}"):
        getattr(module, name)


def test_the_library_names_lead_to_the_library_that_is_loaded():
    stream = ok(rt.create_stream())
    library = ctypes.CDLL(str(foothill.PREFIX / "lib64" / "libascendcl.so"))
    ok(library.aclrtDestroyStream(ctypes.c_void_p(stream)))
    fails(rt.destroy_stream(stream), 200005)

"""Sharing memory with other libraries."""

import gc

import ml_dtypes
import numpy as np
import pytest
from api_support import assert_same, build

import ge
from ge.graph import Tensor


class Foreign:
    """Another library's tensor: it speaks DLPack and nothing else."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


class Old(Foreign):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


@pytest.mark.parametrize("library", [Foreign, Old])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.uint8, np.int64, bool, np.complex64])
def test_tensors_share_memory_in_both_directions(library, dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    tensor = Tensor.from_dlpack(library(array))
    for shared in (tensor.numpy(), np.from_dlpack(tensor), np.asarray(tensor)):
        assert_same(shared, array)
        assert shared.ctypes.data == array.ctypes.data


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_a_round_trip_keeps_the_type_the_protection_and_the_owner(dtype, writable):
    array = np.arange(1000).astype(dtype)
    array.flags.writeable = writable
    address = array.ctypes.data
    shared = Tensor.from_dlpack(Foreign(Tensor.from_numpy(array))).numpy()
    del array
    gc.collect()
    assert (shared.ctypes.data, shared.flags.writeable) == (address, writable)
    assert_same(shared, np.arange(1000).astype(dtype))


def test_a_model_reads_and_writes_foreign_memory_in_place():
    model = ge.load(build(lambda x: x + 1, [-1, -1]))
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    for given in (array, array.T, array[::-1, ::2], array[:0]):
        assert_same(model.run([Foreign(given)])[0], given + 1)
    target = Foreign(np.empty_like(array))
    assert model.run([Foreign(array)], out=[target]) == [target]
    assert_same(target.source, array + 1)
    # The engine sees the very memory of both.
    with pytest.raises(ge.Error, match="overlap"):
        model.run([Foreign(array)], out=[Foreign(array)])


def test_what_cannot_be_shared_or_converted_is_named():
    model = ge.load(build(lambda x: x + 1, [2]))
    with pytest.raises(ge.Error, match=r'input "x0" takes float32.*float64'):
        model.run([Foreign(np.zeros(2))])
    with pytest.raises(ge.Error, match='input "x0" cannot be shared through DLPack'):
        model.run([Foreign(np.zeros(2, ">f4"))])
    negated = Foreign(np.ones(2, np.float32))
    negated.is_neg = lambda: True
    with pytest.raises(ge.Error, match="resolve_neg"):
        model.run([negated])
    with pytest.raises(ge.Error, match="read-only"):
        model.run([[1, 2]], out=[Foreign(np.broadcast_to(np.zeros(2, np.float32), 2))])

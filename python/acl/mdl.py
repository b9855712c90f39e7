"""Loading, describing and running models."""

import os
from collections.abc import Callable, Mapping
from ctypes import Structure, byref, c_char, c_int, c_int64, c_size_t, c_uint32, c_uint64
from typing import Any, TypedDict

from acl import _c
from acl._c import Address, address

_Path = str | os.PathLike[str]

_MOST = 128  # The length of each array in the C structures.


class Dims(TypedDict):
    name: str
    dimCount: int
    dims: list[int]


class Batches(TypedDict):
    batchCount: int
    batch: list[int]


class ImageSizes(TypedDict):
    hwCount: int
    hw: list[list[int]]


class _Dims(Structure):
    _fields_ = (("name", c_char * _MOST), ("count", c_size_t), ("dims", c_int64 * _MOST))

    def to_dict(self) -> Dims:
        # A long name may be cut inside a character.
        name = self.name.decode(errors="ignore")
        return {"name": name, "dimCount": self.count, "dims": self.dims[: self.count]}


class _Batches(Structure):
    _fields_ = (("count", c_size_t), ("sizes", c_uint64 * _MOST))


class _ImageSizes(Structure):
    _fields_ = (("count", c_size_t), ("sizes", c_uint64 * 2 * _MOST))


def load_from_file(path: _Path) -> tuple[int, int]:
    return _c.last_out(c_uint32, "aclmdlLoadFromFile", os.fsencode(path))


def load_from_mem(model: int, size: int) -> tuple[int, int]:
    return _c.last_out(c_uint32, "aclmdlLoadFromMem", address(model), c_size_t(size))


def _load_with_mem(name: str, source: tuple[object, ...], *memory: int) -> tuple[int, int]:
    model_id = c_uint32()
    ret = _c.status(name, *source, byref(model_id), *map(address, memory))
    return model_id.value, ret


def load_from_file_with_mem(
    path: _Path, work: int, work_size: int, weights: int, weight_size: int
) -> tuple[int, int]:
    source = (os.fsencode(path),)
    return _load_with_mem(
        "aclmdlLoadFromFileWithMem", source, work, work_size, weights, weight_size
    )


def load_from_mem_with_mem(
    model: int, size: int, work: int, work_size: int, weights: int, weight_size: int
) -> tuple[int, int]:
    source = address(model), c_size_t(size)
    return _load_with_mem("aclmdlLoadFromMemWithMem", source, work, work_size, weights, weight_size)


def _query_size(name: str, *source: object) -> tuple[int, int, int]:
    work, weights = c_size_t(), c_size_t()
    ret = _c.status(name, *source, byref(work), byref(weights))
    return work.value, weights.value, ret


def query_size(path: _Path) -> tuple[int, int, int]:
    return _query_size("aclmdlQuerySize", os.fsencode(path))


def query_size_from_mem(model: int, size: int) -> tuple[int, int, int]:
    return _query_size("aclmdlQuerySizeFromMem", address(model), c_size_t(size))


def unload(model_id: int) -> int:
    return _c.status("aclmdlUnload", c_uint32(model_id))


# The C function itself, as this is the call whose overhead counts.
execute: Callable[[int, int, int], int] = _c.function(
    "aclmdlExecute", c_int, c_uint32, Address, Address
)


def execute_async(model_id: int, inputs: int, outputs: int, stream: int | None) -> int:
    return _c.status(
        "aclmdlExecuteAsync", c_uint32(model_id), address(inputs), address(outputs), address(stream)
    )


def create_dataset() -> int:
    return _c.value(Address, "aclmdlCreateDataset")


def destroy_dataset(dataset: int) -> int:
    return _c.status("aclmdlDestroyDataset", address(dataset))


def add_dataset_buffer(dataset: int, buffer: int) -> tuple[int, int]:
    return dataset, _c.status("aclmdlAddDatasetBuffer", address(dataset), address(buffer))


def get_dataset_num_buffers(dataset: int) -> int:
    return _c.value(c_size_t, "aclmdlGetDatasetNumBuffers", address(dataset))


def get_dataset_buffer(dataset: int, index: int) -> int:
    return _c.value(Address, "aclmdlGetDatasetBuffer", address(dataset), c_size_t(index))


def set_dataset_tensor_desc(dataset: int, desc: int, index: int) -> tuple[int, int]:
    ret = _c.status("aclmdlSetDatasetTensorDesc", address(dataset), address(desc), c_size_t(index))
    return dataset, ret


def get_dataset_tensor_desc(dataset: int, index: int) -> int:
    return _c.value(Address, "aclmdlGetDatasetTensorDesc", address(dataset), c_size_t(index))


def create_desc() -> int:
    return _c.value(Address, "aclmdlCreateDesc")


def destroy_desc(desc: int) -> int:
    return _c.status("aclmdlDestroyDesc", address(desc))


def get_desc(desc: int, model_id: int) -> int:
    return _c.status("aclmdlGetDesc", address(desc), c_uint32(model_id))


def get_num_inputs(desc: int) -> int:
    return _c.value(c_size_t, "aclmdlGetNumInputs", address(desc))


def get_num_outputs(desc: int) -> int:
    return _c.value(c_size_t, "aclmdlGetNumOutputs", address(desc))


def get_input_size_by_index(desc: int, index: int) -> int:
    return _c.value(c_size_t, "aclmdlGetInputSizeByIndex", address(desc), c_size_t(index))


def get_output_size_by_index(desc: int, index: int) -> int:
    return _c.value(c_size_t, "aclmdlGetOutputSizeByIndex", address(desc), c_size_t(index))


def get_input_data_type(desc: int, index: int) -> int:
    return _c.value(c_int, "aclmdlGetInputDataType", address(desc), c_size_t(index))


def get_output_data_type(desc: int, index: int) -> int:
    return _c.value(c_int, "aclmdlGetOutputDataType", address(desc), c_size_t(index))


def get_input_format(desc: int, index: int) -> int:
    return _c.value(c_int, "aclmdlGetInputFormat", address(desc), c_size_t(index))


def get_output_format(desc: int, index: int) -> int:
    return _c.value(c_int, "aclmdlGetOutputFormat", address(desc), c_size_t(index))


def get_input_name_by_index(desc: int, index: int) -> str:
    return _c.text("aclmdlGetInputNameByIndex", address(desc), c_size_t(index))


def get_output_name_by_index(desc: int, index: int) -> str:
    return _c.text("aclmdlGetOutputNameByIndex", address(desc), c_size_t(index))


def get_input_index_by_name(desc: int, name: str) -> tuple[int, int]:
    return _c.last_out(c_size_t, "aclmdlGetInputIndexByName", address(desc), name.encode())


def get_output_index_by_name(desc: int, name: str) -> tuple[int, int]:
    return _c.last_out(c_size_t, "aclmdlGetOutputIndexByName", address(desc), name.encode())


def _get_dims(name: str, desc: int, index: int) -> tuple[Dims, int]:
    dims = _Dims()
    ret = _c.status(name, address(desc), c_size_t(index), byref(dims))
    return dims.to_dict(), ret


def get_input_dims(desc: int, index: int) -> tuple[Dims, int]:
    return _get_dims("aclmdlGetInputDims", desc, index)


def get_input_dims_v2(desc: int, index: int) -> tuple[Dims, int]:
    return _get_dims("aclmdlGetInputDimsV2", desc, index)


def get_output_dims(desc: int, index: int) -> tuple[Dims, int]:
    return _get_dims("aclmdlGetOutputDims", desc, index)


def get_cur_output_dims(desc: int, index: int) -> tuple[Dims, int]:
    return _get_dims("aclmdlGetCurOutputDims", desc, index)


def get_dynamic_batch(desc: int) -> tuple[Batches, int]:
    gears = _Batches()
    ret = _c.status("aclmdlGetDynamicBatch", address(desc), byref(gears))
    return {"batchCount": gears.count, "batch": gears.sizes[: gears.count]}, ret


def get_dynamic_hw(desc: int, index: int) -> tuple[ImageSizes, int]:
    gears = _ImageSizes()
    ret = _c.status("aclmdlGetDynamicHW", address(desc), c_size_t(index), byref(gears))
    return {"hwCount": gears.count, "hw": [list(hw) for hw in gears.sizes[: gears.count]]}, ret


def get_input_dynamic_gear_count(desc: int, index: int) -> tuple[int, int]:
    return _c.last_out(c_size_t, "aclmdlGetInputDynamicGearCount", address(desc), c_size_t(index))


def get_input_dynamic_dims(desc: int, index: int, count: int) -> tuple[list[Dims], int]:
    gears = (_Dims * count)()
    ret = _c.status(
        "aclmdlGetInputDynamicDims", address(desc), c_size_t(index), gears, c_size_t(count)
    )
    return [gear.to_dict() for gear in gears], ret


def _set_gear(name: str, model_id: int, dataset: int, index: int, *gear: object) -> int:
    return _c.status(name, c_uint32(model_id), address(dataset), c_size_t(index), *gear)


def set_dynamic_batch_size(model_id: int, dataset: int, index: int, batch_size: int) -> int:
    return _set_gear("aclmdlSetDynamicBatchSize", model_id, dataset, index, c_uint64(batch_size))


def set_dynamic_hw_size(model_id: int, dataset: int, index: int, height: int, width: int) -> int:
    size = c_uint64(height), c_uint64(width)
    return _set_gear("aclmdlSetDynamicHWSize", model_id, dataset, index, *size)


def set_input_dynamic_dims(model_id: int, dataset: int, index: int, dims: Mapping[str, Any]) -> int:
    """`dims` is like an item from `get_input_dynamic_dims`. Only its key "dims" is read."""
    gear = _Dims(count=len(dims["dims"]), dims=tuple(dims["dims"][:_MOST]))
    return _set_gear("aclmdlSetInputDynamicDims", model_id, dataset, index, byref(gear))


def __getattr__(name: str) -> object:
    if "aipp" in name:
        fix = "preprocess the image before the run, or inside the model"
        _c.refuse(__name__, name, "dynamic AIPP is not supported", fix)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

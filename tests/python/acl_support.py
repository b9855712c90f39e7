"""What the tests of pyACL share: a model with its buffers, driven as the usual clients do it."""

import numpy as np
from command_support import call, save

import acl

FLOAT, INT64 = 0, 9
NCHW, ND = 0, 2
HOST_TO_DEVICE = 1
GEAR_INPUT = "ascend_mbatch_shape_data"


def ok(result):
    """The results of a call that must succeed."""
    *values, status = result if isinstance(result, tuple) else (result,)
    assert status == 0, acl.get_recent_err_msg()
    return values[0] if len(values) == 1 else tuple(values)


def fails(result, code, *parts):
    status = result[-1] if isinstance(result, tuple) else result
    message = acl.get_recent_err_msg()
    assert status == code, message
    for part in (*parts, "\n  fix: "):
        assert part in message


def convert(text, *flags, **constants):
    """Writes m.om in the current folder."""
    save(text, **constants)
    call("atc", "--model=m.onnx", "--framework=5", "--output=m", *flags)


def dataset_of(*buffers):
    """Takes arrays, which the caller keeps alive, and (address, size) pairs."""
    dataset = acl.mdl.create_dataset()
    for buffer in buffers:
        if isinstance(buffer, np.ndarray):
            buffer = acl.util.numpy_to_ptr(buffer), buffer.nbytes
        ok(acl.mdl.add_dataset_buffer(dataset, acl.create_data_buffer(*buffer)))
    return dataset


def set_shape(dataset, index, shape):
    desc = acl.create_tensor_desc(FLOAT, shape, ND)
    ok(acl.mdl.set_dataset_tensor_desc(dataset, desc, index))
    acl.destroy_tensor_desc(desc)


def shape_of(dataset, index):
    desc = acl.mdl.get_dataset_tensor_desc(dataset, index)
    rank = acl.get_tensor_desc_num_dims(desc)
    return [ok(acl.get_tensor_desc_dim_v2(desc, axis)) for axis in range(rank)]


def load(text, *flags, **constants):
    """The model's id and its description."""
    convert(text, *flags, **constants)
    model = ok(acl.mdl.load_from_file("m.om"))
    desc = acl.mdl.create_desc()
    ok(acl.mdl.get_desc(desc, model))
    return model, desc

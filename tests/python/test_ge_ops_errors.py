"""A GE operator that is misused names the node, the cause and the fix, whenever it finds out."""

import numpy as np
import pytest
from ge_ops.harness import INT64_MAX, MODES, Setting, ints, run, sample

import ge

X = sample(2, 3)
HALF = sample(2, 3, dtype=np.float16)
IMAGE = sample(1, 3, 3, 3)
ZERO = np.zeros((), np.float32)

MISTAKES = [
    ("Const", [], {}, "has no value"),
    ("Cast", [X], {"dst_type": 13}, "number 13 is not supported"),
    ("Mul", [np.uint64([1]), np.int8([1])], {}, "no integer type holds both"),
    ("FloorDiv", [X, HALF], {}, "different types"),
    ("SquaredDifference", [X, HALF], {}, "different types"),
    ("AddN", [[X, HALF]], {}, "different types"),
    ("AddN", [[X, X]], {"N": 3}, "N is 3"),
    ("BiasAdd", [X, sample(2)], {}, "does not match axis 1"),
    ("BiasAdd", [X, sample(3)], {"data_format": "HWCN"}, "data_format"),
    ("Exp", [X], {"base": 0.0}, "the base is 0"),
    ("Round", [np.int32([15])], {"decimals": -19}, "decimals is -19"),
    ("GeluV2", [X], {"approximate": "fast"}, "none or tanh"),
    ("ReduceSum", [X, ints([2])], {}, "axis"),
    ("ArgMaxV2", [sample(2, 0), ints(1)], {}, "is empty"),
    ("ArgMaxV2", [X, ints([0, 1])], {}, "exactly one axis"),
    ("ArgMaxV2", [X, ints(1)], {"dtype": np.float32}, "int32 or int64"),
    ("LayerNorm", [X, X, X], {"begin_params_axis": 1}, "begin_params_axis"),
    ("LayerNorm", [X, sample(2), sample(3)], {}, "broadcast"),
    ("RmsNorm", [X, ZERO], {}, "gamma"),
    ("MatMul", [IMAGE, IMAGE], {}, "BatchMatMulV2"),
    ("MatMul", [X, X], {}, "columns"),
    ("MatMul", [X, HALF], {"transpose_x2": True}, "different types"),
    ("MatMulV2", [X, X], {"transpose_x2": True, "offset_x": 1}, "offset_x"),
    ("Trace", [IMAGE], {}, "not a matrix"),
    ("Tril", [sample(3)], {}, "rank 2 or more"),
    ("Shape", [X], {"dtype": 0}, "int32 or int64"),
    ("Reshape", [X, ints([4, -1])], {}, "elements"),
    ("Reshape", [X, ints([4, 2])], {}, "elements"),
    ("Reshape", [X, ints([-1, -1])], {}, "more than one -1"),
    ("Reshape", [X, ints([-2, -3])], {}, "below -1"),
    ("Reshape", [X, ints([6])], {"num_axes": 3}, "num_axes"),
    ("FlattenV2", [X], {"axis": 1, "end_axis": 0}, "comes after"),
    ("DepthToSpace", [IMAGE], {"block_size": 2}, "not a multiple of 4"),
    ("SpaceToDepth", [IMAGE], {"block_size": 0}, "block size"),
    ("SpaceToDepth", [X], {"block_size": 1}, "rank 4"),
    ("BroadcastTo", [X, ints([2, 4])], {}, "broadcast"),
    ("Tile", [X, ints([1, -1])], {}, "negative"),
    ("Fill", [ints([-2]), ZERO], {}, "negative"),
    ("Fill", [ints([2]), X], {}, "one element"),
    ("Range", [ints(0), ints(5), ints(0)], {}, "delta that is not 0"),
    ("Range", [ints(-2), ints(INT64_MAX), ints(1)], {}, "too long"),
    ("Range", [Setting(ZERO), Setting(np.array(np.inf, "f")), Setting(ZERO)], {}, "finite"),
    ("Range", [ints(0), ints(5, np.int32), ints(1)], {}, "one type"),
    ("ConcatD", [[X, X]], {"concat_dim": 0, "N": 3}, "N is 3"),
    ("Split", [ints(1), X], {"num_split": 2}, "equal parts"),
    ("SplitV", [X, ints([1, 1]), ints(1)], {"num_split": 2}, "add up"),
    ("SplitV", [X, ints([-1, -1]), ints(1)], {"num_split": 2}, "more than one -1"),
    ("SplitV", [X, ints([4, -1]), ints(1)], {"num_split": 2}, "negative"),
    ("SplitV", [X, ints([1, 2]), ints(1)], {"num_split": 3}, "num_split is 3"),
    ("Unpack", [X], {"num": 3}, "num is 3"),
    ("Slice", [X, ints([0, 2]), ints([1, 2])], {}, "do not fit"),
    ("Slice", [X, ints([0, -1]), ints([1, 1])], {}, "do not fit"),
    ("Slice", [X, ints([0]), ints([1])], {}, "every axis"),
    ("StridedSlice", [X, ints([0]), ints([1]), ints([0])], {}, "step"),
    ("StridedSlice", [X, ints([0]), ints([1, 1]), ints([1])], {}, "same length"),
    ("StridedSlice", [X, *[ints([1, 1, 1])] * 3], {}, "along 3 axes"),
    ("StridedSlice", [X, *[ints([1, 1])] * 3], {"ellipsis_mask": 3}, "several bits"),
    ("StridedSlice", [X, *[ints([2])] * 3], {"shrink_axis_mask": 1}, "outside"),
    ("StridedSliceV2", [X, *[ints([1])] * 3], {"new_axis_mask": 1}, "combined with axes"),
    ("GatherV2", [X, np.int64([0, 3]), ints(1)], {}, "index"),
    ("GatherV2", [X, np.int64([0, -1]), ints(1)], {}, "index"),
    ("GatherV2", [X, ints(3), ints(1)], {}, "index"),
    ("GatherV2", [X, np.int64([0, -4]), ints(1)], {"negative_index_support": True}, "index"),
    ("GatherV2", [X, np.int64([[0]]), ints(1)], {"batch_dims": 1}, "batch axis 0"),
    ("GatherV2", [X, np.int64([0]), ints(0)], {"batch_dims": 1}, "batch_dims"),
    ("Gather", [X, np.int64([0])], {"is_preprocessed": True}, "is_preprocessed"),
    ("GatherElements", [X, np.zeros((1, 4), np.int64)], {}, "longer"),
    ("GatherNd", [X, np.int64([0, 0, 0])], {}, "too many"),
    ("PadV3", [X, ints([1, 1])], {}, "4 pad sizes"),
    ("PadV3", [X, ints([0, 0, -2, -2])], {}, "negative"),
    ("PadV3", [X, ints([0, 0, 0, 1]), np.zeros((), np.int32)], {}, "type"),
    ("PadV3", [sample(0), ints([1, 0])], {"mode": "edge"}, "no elements"),
    ("PadV3", [X, ints([0] * 4)], {"mode": "mean"}, "constant, reflect or edge"),
]


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "cause"), MISTAKES, ids=[f"{m[0]}-{m[3]}" for m in MISTAKES]
)
def test_mistake_is_explained(name, inputs, attributes, cause):
    for mode in MODES:
        with pytest.raises(ge.Error) as raised:
            run(name, inputs, attributes, mode)
        for part in (f'node "subject" ({name})', cause, "fix: "):
            assert part in str(raised.value), mode

"""Operators that move, choose or make elements, and compute nothing from them."""

import numpy as np

from ge_ops.harness import (
    INT64_MAX,
    INT64_MIN,
    Case,
    Setting,
    cases,
    ints,
    is_complex,
    sample,
    types_of,
)

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
EMPTY = np.zeros((2, 0, 4), np.float32)


def of_each_type(name, port=0):
    """Like X, for one type of each size: moving an element does not look at it."""
    real = [dtype for dtype in types_of(name, port) if not is_complex(dtype)]
    by_size = {dtype.itemsize: dtype for dtype in real if dtype.itemsize != 4}
    both_parts = (X - 1j * X[::-1]).astype(np.complex64)
    return [X, *(X.astype(dtype) for dtype in by_size.values()), X > 7, both_parts]


def with_settings(name, x, expected, **settings):
    """A case whose settings are inputs, or attributes for the operator's D form."""
    if name.endswith("D"):
        return Case([x], expected, settings)
    return Case([x, *map(ints, settings.values())], expected)


@cases("Shape", "Size", "Rank")
def query(name):
    function = {"Shape": np.shape, "Size": np.size, "Rank": np.ndim}[name]
    for x in [*of_each_type(name), EMPTY, sample()]:
        yield Case([x], np.array(function(x), np.int32))
    if name != "Rank":
        yield Case([X], np.array(function(X), np.int64), {"dtype": 9})


@cases("Reshape")
def reshape(name):
    for x in of_each_type(name):
        yield Case([x, ints([4, -1], np.int32)], x.reshape(4, 6))
    yield Case([X, ints([0, -1, 2])], X.reshape(2, 6, 2))
    yield Case([X, ints([0, 0, 2, 2])], X.reshape(2, 3, 2, 2))
    yield Case([X, ints([2, 2])], X.reshape(2, 3, 2, 2), {"axis": 2})
    yield Case([X, ints([-1])], X.reshape(6, 4), {"num_axes": 2})
    yield Case([X, ints([1])], X[..., None], {"axis": -1, "num_axes": 0})
    yield Case([sample(1, 1), ints([])], sample(1, 1).reshape(()))
    yield Case([EMPTY, ints([-1, 4])], EMPTY.reshape(0, 4))
    yield Case([EMPTY, ints([0, 0, 2, 2])], EMPTY.reshape(2, 0, 2, 2))
    yield Case([EMPTY, ints([0, 7])], EMPTY.reshape(0, 7))


@cases("Squeeze")
def squeeze(name):
    for x in of_each_type(name):
        yield Case([x[None, :, None]], x)
    yield Case([X[None, :, :, :, None]], X[None], {"axis": [-1]})


@cases("Unsqueeze", "ExpandDims")
def unsqueeze(name):
    for x in of_each_type(name):
        if name == "Unsqueeze":
            yield Case([x], x[None, ..., None], {"axes": [-1, 0]})
        else:
            yield Case([x, ints(-2)], x[:, :, None])


@cases("Flatten", "FlattenV2")
def flatten(name):
    for x in of_each_type(name):
        yield Case([x], x.reshape(2, 12))
    yield Case([EMPTY], EMPTY.reshape(2, 0))
    if name == "Flatten":
        for axis, rows in [(0, 1), (-1, 6), (3, 24)]:
            yield Case([X], X.reshape(rows, -1), {"axis": axis})
    else:
        yield Case([X], X.reshape(6, 4), {"axis": 0, "end_axis": -2})


@cases("Transpose", "TransposeD")
def transpose(name):
    for x in [*of_each_type(name), EMPTY]:
        yield with_settings(name, x, x.transpose(2, 0, 1), perm=[2, 0, 1])


@cases("Permute")
def permute(name):
    for x in of_each_type(name):
        yield Case([x], x.transpose(1, 2, 0), {"order": [1, 2, 0]})
    yield Case([X], X.transpose(2, 0, 1), {"order": [2]})
    yield Case([X], X)


@cases("ReverseV2")
def reverse(name):
    for x in [*of_each_type(name), EMPTY]:
        yield Case([x, ints([-1, 1])], x[:, ::-1, ::-1])


@cases("DepthToSpace", "SpaceToDepth")
def blocks(name):
    deep = np.arange(2 * 12 * 2 * 3, dtype=np.float32).reshape(2, 12, 2, 3)
    spread = deep.reshape(2, 2, 2, 3, 2, 3).transpose(0, 3, 4, 1, 5, 2).reshape(2, 3, 4, 6)
    x, y = (deep, spread) if name == "DepthToSpace" else (spread, deep)
    yield Case([x], y, {"block_size": 2, "data_format": "NCHW"})
    yield Case([x.transpose(0, 2, 3, 1)], y.transpose(0, 2, 3, 1), {"block_size": 2})
    if name == "DepthToSpace":
        y = deep.reshape(2, 3, 2, 2, 2, 3).transpose(0, 1, 4, 2, 5, 3).reshape(2, 3, 4, 6)
        yield Case([x], y, {"block_size": 2, "data_format": "NCHW", "mode": "CRD"})


@cases("BroadcastTo", "BroadcastToD", "Expand", "ExpandD")
def broadcast(name):
    for x in of_each_type(name):
        expected = np.broadcast_to(x[:, :1], (3, 2, 5, 4))
        yield with_settings(name, x[:, :1], expected, shape=[3, 2, 5, 4])
    yield with_settings(name, X[:, :1], EMPTY, shape=[2, 0, 4])
    if name.startswith("Expand"):
        yield with_settings(name, X[:, :1], np.broadcast_to(X[:, :1], (2, 5, 4)), shape=[5, 1])


@cases("Tile", "TileD")
def tile(name):
    examples = [(x, [2, 1, 3]) for x in of_each_type(name)]
    for x, repeats in [*examples, (X, [2]), (X, [2, 1, 2, 1]), (X, [1, 0, 1]), (EMPTY, [2, 2, 2])]:
        yield with_settings(name, x, np.tile(x, repeats), multiples=repeats)


@cases("Fill", "FillD")
def fill(name):
    examples = [(x, [2, 3]) for x in of_each_type("Identity")]
    for x, dims in [*examples, (X, []), (X, [4, 0])]:
        value = x[1, 1, 1, ...]
        if name == "Fill":
            yield Case([ints(dims), value], np.full(dims, value))
        else:
            yield Case([value], np.full(dims, value), {"dims": dims})


@cases("Range")
def arange(name):
    def case(dtype, *bounds):
        expected = np.array(range(*bounds), dtype=object).astype(dtype)
        return Case([Setting(np.array(bound, dtype)) for bound in bounds], expected)

    for dtype in types_of(name):
        yield case(dtype, 2, 12, 3)
    for dtype in (np.int32, np.float32):
        yield from (case(dtype, *bounds) for bounds in [(5, -4, -3), (3, 3, 1), (4, 1, 2)])
    yield case(np.int8, -128, 127, 100)
    yield case(np.int64, 2**62, 2**62 + 3, 1)
    yield case(np.int64, INT64_MIN, INT64_MAX, 2**62)
    yield case(np.int64, 1, INT64_MIN, 1)
    yield case(np.uint64, 2**64 - 4, 2**64 - 1, 2)
    yield Case([Setting(np.array(x, np.float32)) for x in (0, 0.3, 0.1)], np.float32([0, 0.1, 0.2]))


@cases("Concat", "ConcatV2", "ConcatD", "ConcatV2D")
def concat(name):
    examples = [([x, x[:, :1], x], 1) for x in of_each_type("Identity")]
    for parts, axis in [*examples, ([X, X], -1), ([EMPTY, X], 1), ([X], 0)]:
        expected = np.concatenate(parts, axis)
        if name.endswith("D"):
            yield Case([parts], expected, {"concat_dim": axis})
        else:
            yield Case([ints(axis), parts] if name == "Concat" else [parts, ints(axis)], expected)


@cases("Pack")
def pack(name):
    for x in of_each_type(name):
        yield Case([[x, x[::-1]]], np.stack([x, x[::-1]]))
    yield Case([[X, -X, X]], np.stack([X, -X, X], -1), {"axis": -1})
    yield Case([[sample(), sample(seed=1)]], np.stack([sample(), sample(seed=1)]))


@cases("Unpack")
def unpack(name):
    for x in of_each_type(name):
        yield Case([x], list(x), {"num": 2})
    yield Case([X], list(X.swapaxes(0, 1)), {"num": 3, "axis": -2})


@cases("Split", "SplitD")
def split(name):
    examples = [(x, -1, 2) for x in of_each_type("Identity")]
    for x, axis, count in [*examples, (X, 1, 1), (EMPTY, 1, 3)]:
        if name == "Split":
            yield Case([ints(axis), x], np.split(x, count, axis), {"num_split": count})
        else:
            yield Case([x], np.split(x, count, axis), {"num_split": count, "split_dim": axis})


@cases("SplitV", "SplitVD")
def split_by_sizes(name):
    examples = [(x, [1, 3], [1]) for x in of_each_type(name)]
    for x, sizes, cuts in [*examples, (X, [1, -1, 1], [1, 3]), (X, [0, 4, -1], [0, 4])]:
        case = with_settings(name, x, np.split(x, cuts, -1), size_splits=sizes, split_dim=-1)
        case.attributes["num_split"] = len(sizes)
        yield case


@cases("Slice", "SliceD")
def slice_box(name):
    for x in of_each_type(name):
        yield with_settings(name, x, x[1:, :2, 1:], offsets=[1, 0, 1], size=[1, 2, -1])
    yield with_settings(name, X, X[2:, :0], offsets=[2, 0, 0], size=[-1, 0, 4])


@cases("StridedSlice", "StridedSliceV2")
def strided_slice(name):
    def case(x, expected, begin, end, strides, **masks):
        axes = [None] if name == "StridedSliceV2" else []
        return Case([x, ints(begin), ints(end), *axes, ints(strides)], expected, masks)

    for x in of_each_type(name):
        yield case(x, x[1:9, -1:0:-1, ::3], [1, -1, 0], [9, 0, 4], [1, -1, 3])
    yield case(X, X[::-1, 1:], [INT64_MAX, 1], [INT64_MIN, INT64_MAX], [-1, 1])
    yield case(X, X[:1, 2:], [0, -1], [2, INT64_MIN], [INT64_MAX, INT64_MIN])
    yield case(X, X[:1, 1::-1], [1, 1], [1, 1], [1, -1], begin_mask=1, end_mask=2)
    yield case(X, X[..., 1:3], [0, 1], [0, 3], [1, 1], ellipsis_mask=1)
    yield case(EMPTY, EMPTY[:, ::-1], [0, -1], [2, -9], [1, -1])
    masks = {"new_axis_mask": 0b10001, "shrink_axis_mask": 0b1010, "ellipsis_mask": 0b100}
    yield case(X, X[None, -1, ..., 2, None], [0, -1, 0, 2, 0], [0] * 5, [1] * 5, **masks)
    if name == "StridedSliceV2":
        yield Case([X, *(ints(x, np.int32) for x in (1, 2**31 - 1, -1))], X[..., 1:])
        yield Case([X, *map(ints, ([3, 0], [0, 1], [2, 0], [-2, 1]))], X[:1, :, 3:0:-2])
        yield Case([X, ints([1]), ints([2])], X[1:2])
        yield Case([X, ints([1]), ints([2]), ints([2])], X[..., 1], {"shrink_axis_mask": 1})


@cases("Gather", "GatherV2", "GatherV2D")
def gather(name):
    def case(x, indices, axis, expected=None, **attributes):
        expected = (
            np.take(x, getattr(indices, "array", indices), axis) if expected is None else expected
        )
        if name == "GatherV2D":
            return Case([x, indices], expected, {"axis": axis})
        return Case([x, indices] + [ints(axis)] * (name == "GatherV2"), expected, attributes)

    for x in of_each_type(name):
        yield case(x, np.int32([[1, 0, 1], [0, 0, 1]]), 0)
    yield case(X, ints(1), 0)
    yield case(X, ints([[1]]), 0)
    yield case(X, np.int64([]), 0)
    if name != "Gather":
        yield case(X, np.int64([[2, 0]]), 1)
        yield case(X, np.int64([3, 3, 0]), -1)
    if name != "GatherV2D":
        yield case(X, np.int64([-1, -2, 1]), 0, negative_index_support=True)
        yield case(X, ints(-1), 0, negative_index_support=True)
        rows = np.int64([[2, 0], [1, 1]])
        yield case(X, rows, 1, np.stack([X[i, rows[i]] for i in range(2)]), batch_dims=1)
    if name == "GatherV2":
        yield case(X, rows, 2, np.stack([X[i][:, rows[i]] for i in range(2)]), batch_dims=-1)


@cases("GatherElements")
def gather_elements(name):
    index = np.random.default_rng(0).integers(0, 3, (2, 5, 3))
    for x in of_each_type(name):
        yield Case([x, index], np.take_along_axis(x[..., :3], index, 1), {"dim": -2})


@cases("GatherNd")
def gather_nd(name):
    index = np.int64([[[1, 2]], [[0, 1]], [[1, 0]]])
    for x in of_each_type(name):
        yield Case([x, index], x[index[..., 0], index[..., 1]])
    yield Case([X, np.int32([-1, 0, -2])], X[-1, 0, -2], {"negative_index_support": True})
    yield Case([X, np.zeros((2, 0), np.int64)], np.stack([X, X]))


@cases("OneHot")
def one_hot(name):
    on, off = np.array(5, np.float32), np.array(-1, np.float32)
    for dtype in types_of(name):
        x = np.array([[0, 2], [3, -1]]).astype(dtype)
        expected = np.where(x[..., None] == np.arange(3), on, off)
        yield Case([x, ints(3), on, off], expected)
    yield Case([x, ints(3), on, off], np.moveaxis(expected, -1, 1), {"axis": 1})


@cases("Tril", "Triu")
def triangle(name):
    function = np.tril if name == "Tril" else np.triu
    for x in of_each_type(name):
        yield Case([x], function(x))
    for offset in (-1, 2):
        yield Case([X], function(X, offset), {"diagonal": offset})
    yield Case([X], function(X, -9), {"diagonal": INT64_MIN})


WIDTHS = [[0, 1], [2, 0], [1, 3]]


@cases("Pad", "PadV2", "PadV3")
def pad(name):
    for x in [*of_each_type(name), EMPTY]:
        if name != "PadV2":
            yield Case([x, ints(WIDTHS)], np.pad(x, WIDTHS))
        if name != "Pad":
            yield Case(
                [x, ints(WIDTHS), np.ones((), x.dtype)], np.pad(x, WIDTHS, constant_values=1)
            )
    if name == "PadV3":
        grouped = ints(np.transpose(WIDTHS).ravel())
        yield Case([X, grouped], np.pad(X, WIDTHS), {"paddings_contiguous": False})
        for mode in ("constant", "reflect", "edge"):
            yield Case([X, ints(np.ravel(WIDTHS))], np.pad(X, WIDTHS, mode), {"mode": mode})
            expected = np.pad(X[:, 1:, :-1], [[0, 0], [0, 1], [2, 0]], mode)
            yield Case([X, ints([0, 0, -1, 1, 2, -1])], expected, {"mode": mode})


@cases("MirrorPad")
def mirror_pad(name):
    for mode in ("reflect", "symmetric"):
        examples = [(x, WIDTHS) for x in of_each_type(name)]
        for x, widths in [*examples, (X[:1], [[2, 2], [7, 0], [0, 9]])]:
            yield Case([x, ints(widths)], np.pad(x, widths, mode), {"mode": mode.upper()})

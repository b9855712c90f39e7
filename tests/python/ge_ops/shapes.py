"""Operators that make tensors from sizes, and the less common ways to move elements."""

import numpy as np

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, ints, sample, types_of
from ge_ops.movement import EMPTY, X, of_each_type

GE_FLOAT16, GE_INT64, GE_BOOL = 1, 9, 12


@cases("SqueezeV2", "SqueezeV3", "UnsqueezeV2", "UnsqueezeV3")
def unit_axes(name):
    def case(x, axes, expected):
        if name.endswith("V2"):
            return Case([x], expected, {"axis": axes} if axes else {})
        return Case([x, ints(axes) if axes else None], expected)

    for x in of_each_type(name):
        padded = x[None, :, :, None]
        yield case(padded, [-2], x[None]) if name[0] == "S" else case(x, [0, -2], padded)
    if name[0] == "S":
        yield case(EMPTY[:1, None], [], EMPTY[0])


@cases("ShapeN")
def shape_n(name):
    inputs = [X, EMPTY, np.array(True)]
    yield Case([inputs], [np.int32(x.shape) for x in inputs])
    yield Case([[X]], [np.int64(X.shape)], {"dtype": GE_INT64})


@cases("Empty")
def empty(name):
    yield Case([ints([2, 3], np.int32)], np.zeros((2, 3), np.int32))
    yield Case([ints([], np.int32)], np.float16(0), {"dtype": GE_FLOAT16, "init": True})


@cases("FillV2")
def fill(name):
    yield Case([ints([2, 3], np.int16)], np.full((2, 3), 1.5, np.float32), {"value": 1.5})
    yield Case([ints([0, 2])], np.zeros((0, 2), np.float32))


@cases("Fills")
def fills(name):
    for dtype in types_of(name):
        yield Case([sample(2, 3, dtype=dtype)], np.full((2, 3), 2.5).astype(dtype), {"value": 2.5})
    yield Case([EMPTY], EMPTY, {"value": 1.0})


@cases("LinSpace")
def linspace(name):
    def case(dtype, count):
        bounds = [np.array(bound, dtype) for bound in (3, -0.5)]
        return Case([*bounds, ints(count)], np.linspace(3, -0.5, count).astype(dtype), magnitude=1)

    yield from (case(dtype, 12) for dtype in types_of(name))
    yield from (case(np.float32, count) for count in (0, 1, 2))


@cases("Eye")
def eye(name):
    yield Case([], np.eye(3, dtype=np.float32), {"num_rows": 3})
    yield Case([], np.eye(0, dtype=np.int64), {"num_rows": 0, "dtype": GE_INT64})
    attributes = {"num_rows": 2, "num_columns": 3, "batch_shape": [4, 1], "dtype": GE_BOOL}
    yield Case([], np.tile(np.eye(2, 3, dtype=bool), (4, 1, 1, 1)), attributes)


@cases("BroadcastArgs")
def broadcast_args(name):
    for a, b, dtype in ([2, 1, 0], [3, 1], np.int32), ([], [4], np.int64):
        yield Case([ints(a, dtype), ints(b, dtype)], np.array(np.broadcast_shapes(a, b), dtype))


@cases("BroadcastGradientArgs")
def broadcast_gradient_args(name):
    for a, b, *axes in [
        ([2, 3, 5], [1], [], [0, 1, 2]),
        ([2, 1, 1], [3, 1], [1, 2], [0, 2]),
        ([2, 1], [2, 1], [], []),
    ]:
        yield Case([ints(a, np.int32), ints(b, np.int32)], [np.int32(listed) for listed in axes])


@cases("ConcatOffset")
def concat_offset(name):
    shapes = [np.int32([2, size, 7]) for size in (2, 0, 3, 5)]
    yield Case([ints(-2, np.int32), shapes], [np.int32([0, start, 0]) for start in (0, 2, 2, 5)])


@cases("Diag", "DiagPart", "MatrixDiag", "MatrixDiagPart")
def diagonal(name):
    for x in *of_each_type(name), np.float32([[[np.inf, np.nan]]]), EMPTY:
        if name.startswith("Matrix"):
            spread = np.zeros(x.shape + x.shape[-1:], x.dtype)
            spread[..., range(x.shape[-1]), range(x.shape[-1])] = x
        else:
            spread = np.diag(x.ravel()).reshape(x.shape * 2)
        yield Case([spread], x) if name.endswith("Part") else Case([x], spread)
    if name == "MatrixDiagPart":
        yield Case([X], X.diagonal(0, 1, 2))


@cases("MatrixSetDiag")
def set_diagonal(name):
    for x in *of_each_type(name), X.swapaxes(1, 2), EMPTY:
        along = range(min(x.shape[1:]))
        values, expected = sample(2, len(along), dtype=x.dtype), x.copy()
        expected[:, along, along] = values
        yield Case([x, values], expected)


@cases("MatrixBandPart")
def band_part(name):
    for x in of_each_type(name):
        yield Case([x, ints(1), ints(0)], np.triu(np.tril(x), -1))
    yield Case([X, ints(-1, np.int32), ints(1, np.int32)], np.tril(X, 1))
    yield Case([X, ints(0), ints(-1)], np.triu(X))


@cases("Roll", "RollV2")
def roll(name):
    def case(x, shifts, axes):
        expected = np.roll(x, shifts, axes or None)
        if name == "Roll":
            return Case([x], expected, {"shifts": shifts} | ({"dims": axes} if axes else {}))
        return Case([x, ints(shifts), ints(axes)], expected)

    yield from (case(x, [-7, 1], [1, -1]) for x in of_each_type(name))
    yield case(X, [5], [])
    yield case(X, [2, 1, 1], [0, 2, 2])
    yield case(EMPTY, [1], [1])


@cases("ShuffleChannel")
def shuffle_channel(name):
    for x in of_each_type(name):
        x = x.reshape(2, 6, 1, 2)
        yield Case([x], x[:, [0, 3, 1, 4, 2, 5]], {"group": 2})
    yield Case([X], X)


@cases("RepeatInterleave")
def repeat(name):
    counts = np.int32([2, 0, 11])
    for x in of_each_type(name):
        yield Case([x, counts], np.repeat(x, counts, 1), {"axis": -2})
    yield Case([X, ints(2)], np.repeat(X, 2))
    yield Case([X, np.int64([3])], np.repeat(X, 3, 0), {"axis": 0})
    yield Case([X, np.int64([0, 0])], X[:0], {"axis": 0})


@cases("ReverseSequence")
def reverse_sequence(name):
    lengths = np.int32([4, 0, 3])
    for x in of_each_type(name):
        expected = x.copy()
        for i, length in enumerate(lengths):
            expected[:, i, :length] = x[:, i, :length][:, ::-1]
        yield Case([x, lengths], expected, {"seq_dim": -1, "batch_dim": 1})


@cases("SpaceToBatchND", "BatchToSpaceND")
def space_and_batch(name):
    def case(x, block, margins):
        padded = np.pad(x, [(0, 0), *margins] + [(0, 0)] * (x.ndim - 1 - len(block)))
        cells = [(slice(None), *map(slice, at, [None] * 2, block)) for at in np.ndindex(*block)]
        batches = np.concatenate([padded[cell] for cell in cells])
        source, expected = (x, batches) if name == "SpaceToBatchND" else (batches, x)
        return Case([source, ints(block), ints(margins)], expected)

    yield from (case(x[..., None], [2, 3], [(1, 0), (0, 2)]) for x in of_each_type(name))
    yield case(X, [3], [(0, 0)])
    yield case(X[:0], [2], [(1, 0)])


@cases("Bitcast")
def bitcast(name):
    for dtype in types_of(name):
        x = sample(2, 4, dtype=dtype)
        as_bytes = x.view(np.uint8)
        grouped = as_bytes.reshape(2, 4, -1) if dtype.itemsize > 1 else as_bytes
        yield Case([x], grouped, {"type": np.uint8})
        yield Case([grouped], x, {"type": dtype}, exact=True)
    for dtype in np.int32, np.int16, np.int64:
        yield Case([X], X.view(dtype), {"type": dtype, "keep_dim": True})
    yield Case([X[0, 0, 1, ...]], X[0, 0, 1:2].view(np.uint16), {"type": np.uint16})


SLICES = [
    (np.s_[1:9, -1:0:-1, ::3], [1, -1, 0], [9, 0, 4], [1, -1, 3], {}),
    (np.s_[:, 2:1], [0, 2], [0, 1], [1, 1], {"end_mask": 1}),
    (
        np.s_[None, -1, ..., ::-2],
        [0, -1, 0, 0],
        [0] * 4,
        [1, 1, 1, -2],
        {
            "new_axis_mask": 1,
            "shrink_axis_mask": 2,
            "ellipsis_mask": 4,
            "begin_mask": 8,
            "end_mask": 8,
        },
    ),
]


@cases("StridedSliceD", "StridedSliceAssign", "StridedSliceGrad")
def strided_slice(name):
    def case(x, subscript, begin, end, strides, masks):
        if name == "StridedSliceD":
            return Case([x], x[subscript], {"begin": begin, "end": end, "strides": strides} | masks)
        bounds = [ints(begin), ints(end), ints(strides)]
        values = sample(*x[subscript].shape, dtype=x.dtype)
        expected = x.copy() if name == "StridedSliceAssign" else np.zeros_like(x)
        expected[subscript] = values
        if name == "StridedSliceAssign":
            return Case([x, *bounds, values], expected, masks)
        if x.dtype == np.float32:
            expected = np.float32(vjp(lambda x: x[subscript], [x], values)[0])
        return gradient_case([ints(x.shape), *bounds, values], expected, masks)

    port = 4 if name == "StridedSliceGrad" else 0
    yield from (case(x, *SLICES[0]) for x in of_each_type(name, port))
    yield from (case(X, *listed) for listed in SLICES[1:])
    # Short steps that divide the last axis.
    for start, stop, step in [(0, 12, 2), (5, 10, 2), (4, 12, 3), (11, 12, 4), (6, 6, 2)]:
        subscript = np.s_[1:, start:stop:step]
        yield case(sample(3, 12), subscript, [1, start], [3, stop], [1, step], {})


@cases("StridedSliceV3")
def strided_slice_v3(name):
    for x in of_each_type(name):
        yield Case([x, *map(ints, ([3, 0], [0, 1], [-1, 0], [-2, 1]))], x[:1, :, 3:0:-2])
    yield Case([X, ints([1]), ints([2**31 - 1])], X[1:])


@cases("PadD")
def pad(name):
    paddings = [[0, 1], [2, 0], [1, 1]]
    for x in *of_each_type(name), EMPTY:
        yield Case([x], np.pad(x, paddings), {"paddings": paddings})


@cases("PadV3Grad", "MirrorPadGrad")
def pad_gradient(name):
    def case(dtype, widths, mode, contiguous=True):
        def forward(x):
            x = x[tuple(slice(max(-a, 0), b if b < 0 else None) for a, b in widths)]
            return np.pad(x, np.maximum(widths, 0), mode)

        x = np.zeros((3, 4))
        dy = sample(*forward(x).shape, dtype=dtype)
        exact = dy.astype(np.complex128)
        real, imaginary = (vjp(forward, [x], part)[0] for part in (exact.real, exact.imag))
        dx = np.round(real + 1j * imaginary if imaginary.any() else real, 6).astype(dtype)
        if name == "MirrorPadGrad":
            return Case([dy, ints(widths)], dx, {"mode": mode.upper()})
        listed = np.ravel(widths, "C" if contiguous else "F")
        return Case([dy, ints(listed)], dx, {"mode": mode, "paddings_contiguous": contiguous})

    yield from (case(dtype, [(2, 1), (0, 3)], "reflect") for dtype in types_of(name))
    if name == "MirrorPadGrad":
        yield case(np.float32, [(3, 1), (2, 4)], "symmetric")
    else:
        yield case(np.float32, [(4, 1), (-1, 5)], "edge", contiguous=False)

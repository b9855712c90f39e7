"""Operators that move, repeat or make elements without computing with them."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Size,
    aten,
    both,
    channels_last,
    functional,
    integers,
    normal,
    scalar,
    torch,
    with_library,
)
from workloads.workload import Array


def _copies(size: Size) -> Cases:
    rows, columns = size.matrix
    x = normal(rows, columns)
    copy = (np.ndarray.copy, torch.clone)
    for name in (
        "Identity",
        "TensorMove",
        "Snapshot",
        "StopGradient",
        "PreventGradient",
        "Dropout",
    ):
        yield Case(name, [x], *copy)
    yield Case("PlaceholderWithDefault", [x], *copy, shape=[rows, columns])
    yield Case("IdentityN", [[x]], *both(lambda x: x))
    yield Case("Bitcast", [x], *with_library(lambda lib, x: x.view(lib.int32)), type=np.int32)
    yield Case("Reshape", [x, [columns, rows]], *both(lambda x: x.reshape(columns, rows)))
    flatten = both(lambda x: x.reshape(len(x), -1))
    yield Case("Flatten", [normal(*size.image)], *flatten)
    yield Case("FlattenV2", [normal(*size.image)], *flatten)
    unsqueeze, squeeze = both(lambda x: x[None]), both(lambda x: x.squeeze(0))
    yield Case("ExpandDims", [x, 0], *unsqueeze)
    yield Case("Unsqueeze", [x], *unsqueeze, axes=[0])
    yield Case("UnsqueezeV2", [x], *unsqueeze, axis=[0])
    yield Case("UnsqueezeV3", [x, [0]], *unsqueeze)
    yield Case("Squeeze", [x[None]], *squeeze, axis=[0])
    yield Case("SqueezeV2", [x[None]], *squeeze, axis=[0])
    yield Case("SqueezeV3", [x[None], [0]], *squeeze)


def _new_tensors(size: Size) -> Cases:
    shape = list(size.matrix)
    x, count = normal(*shape), shape[0] * shape[1]
    value = np.array(1.5, np.float32)
    full = with_library(lambda lib, *_: lib.full(shape, 1.5, dtype=lib.float32))
    yield Case("Fill", [shape, value], *full)
    yield Case("FillD", [value], *full, dims=shape)
    yield Case("FillV2", [shape], *full, value=1.5)
    yield Case("Fills", [x], *full, value=1.5)
    yield Case("ZerosLike", [x], np.zeros_like, torch.zeros_like)
    yield Case("OnesLike", [x], np.ones_like, torch.ones_like)
    yield Case("Range", [0, count, 1], *with_library(lambda lib: lib.arange(count)))
    yield Case(
        "LinSpace",
        [scalar(0), scalar(1), count],
        *with_library(lambda lib: lib.linspace(0, 1, count, dtype=lib.float32)),
    )
    yield Case(
        "Eye",
        [],
        *with_library(lambda lib: lib.eye(*shape, dtype=lib.float32)),
        num_rows=shape[0],
        num_columns=shape[1],
    )
    broadcast = with_library(lambda lib, x: lib.broadcast_to(x, shape))
    for name in ("BroadcastTo", "Expand"):
        yield Case(name, [x[0], shape], *broadcast)
        yield Case(f"{name}D", [x[0]], *broadcast, shape=shape)
    quarter = normal(shape[0] // 2, shape[1] // 2)
    tile = with_library(lambda lib, x: lib.tile(x, (2, 2)))
    yield Case("Tile", [quarter, [2, 2]], *tile)
    yield Case("TileD", [quarter], *tile, multiples=[2, 2])
    repeats = integers(shape[0], below=3)
    yield Case(
        "RepeatInterleave",
        [x, repeats],
        lambda x, repeats: x.repeat(repeats, 0),
        lambda x, repeats: x.repeat_interleave(repeats, 0),
        axis=0,
    )


def _joins(size: Size) -> Cases:
    rows, columns = size.matrix
    x = normal(rows, columns)
    parts = [normal(rows, columns // 4, seed=seed) for seed in range(4)]
    concat = with_library(lambda lib, parts: lib.concatenate(parts, 1))
    yield Case("Concat", [1, parts], *concat, N=4)
    yield Case("ConcatV2", [parts, 1], *concat, N=4)
    yield Case("ConcatD", [parts], *concat, concat_dim=1, N=4)
    yield Case("ConcatV2D", [parts], *concat, concat_dim=1, N=4)
    yield Case("Pack", [parts], np.stack, torch.stack, N=4)
    yield Case("Unpack", [np.stack(parts)], tuple, torch.unbind, num=4)
    split = (lambda x: np.split(x, 4, 1), lambda x: x.chunk(4, 1))
    yield Case("Split", [1, x], *split, num_split=4)
    yield Case("SplitD", [x], *split, split_dim=1, num_split=4)
    sizes = [columns // 4, columns - columns // 4]
    uneven = (lambda x: (x[:, : sizes[0]], x[:, sizes[0] :]), lambda x: x.split(sizes, 1))
    yield Case("SplitV", [x, sizes, 1], *uneven, num_split=2)
    yield Case("SplitVD", [x], *uneven, size_splits=sizes, split_dim=1, num_split=2)


def _permutations(size: Size) -> Cases:
    rows, columns = size.matrix
    n, c, h, w = size.image
    x, image = normal(rows, columns), normal(n, c, h, w)
    yield Case("Transpose", [x, [1, 0]], *both(lambda x: x.T))
    yield Case("TransposeD", [image], *both(lambda x: x.swapaxes(1, 2)), perm=[0, 2, 1, 3])
    to_last = with_library(lambda lib, x: lib.moveaxis(x, 1, 3))
    yield Case("Permute", [image], *to_last, order=[0, 2, 3, 1])
    to_first = with_library(lambda lib, x: lib.moveaxis(x, 3, 1))
    yield Case("TransData", [channels_last(image)], *to_first, src_format="NHWC", dst_format="NCHW")
    yield Case("ReverseV2", [x, [1]], *with_library(lambda lib, x: lib.flip(x, (1,))))
    roll = with_library(lambda lib, x: lib.roll(x, 5, 1))
    yield Case("Roll", [x], *roll, shifts=[5], dims=[1])
    yield Case("RollV2", [x, [5], [1]], *roll)

    def reverse_sequences(lib: Any, x: Any, lengths: Any) -> Any:
        step, length = lib.arange(x.shape[1]), lengths[:, None]
        return x[lib.arange(n)[:, None], lib.where(step < length, length - 1 - step, step)]

    yield Case(
        "ReverseSequence",
        [image, integers(n, below=c)],
        *with_library(reverse_sequences),
        seq_dim=1,
    )
    yield Case(
        "ShuffleChannel",
        [image],
        lambda x: x.reshape(n, 4, -1, h, w).swapaxes(1, 2).reshape(x.shape),
        lambda x: torch.channel_shuffle(x, 4),
        group=4,
    )
    yield Case(
        "DepthToSpace",
        [image],
        None,
        lambda x: torch.pixel_shuffle(x, 2),
        block_size=2,
        mode="CRD",
        data_format="NCHW",
    )
    nhwc, no_margins = channels_last(image), [[0, 0], [0, 0]]
    blocks = (n, h // 2, 2, w // 2, 2, c)
    yield Case(
        "SpaceToDepth",
        [nhwc],
        *both(lambda x: x.reshape(blocks).swapaxes(2, 3).reshape(n, h // 2, w // 2, -1)),
        block_size=2,
    )

    def to_batch(lib: Any, x: Any) -> Any:
        return lib.moveaxis(x.reshape(blocks), (2, 4), (0, 1)).reshape(-1, h // 2, w // 2, c)

    def to_space(lib: Any, x: Any) -> Any:
        x = x.reshape(2, 2, n, h // 2, w // 2, c)
        return lib.moveaxis(x, (0, 1), (2, 4)).reshape(n, h, w, c)

    yield Case("SpaceToBatchND", [nhwc, [2, 2], no_margins], *with_library(to_batch))
    yield Case("BatchToSpaceND", [to_batch(np, nhwc), [2, 2], no_margins], *with_library(to_space))


def _margins(size: Size) -> Cases:
    n, c, h, w = size.image
    image, padded = normal(n, c, h, w), normal(n, c, h + 2, w + 2)
    pairs, ends = [[0, 0], [0, 0], [1, 1], [1, 1]], [1, 1, 1, 1]
    flat = [end for pair in pairs for end in pair]
    zeros = (lambda x: np.pad(x, pairs), lambda x: functional.pad(x, ends))
    yield Case("Pad", [image, pairs], *zeros)
    yield Case("PadD", [image], *zeros, paddings=pairs)
    yield Case("PadV2", [image, pairs, scalar(0)], *zeros)
    yield Case(
        "PadV3",
        [image, flat],
        lambda x: np.pad(x, pairs, "edge"),
        lambda x: functional.pad(x, ends, "replicate"),
        mode="edge",
    )
    yield Case(
        "MirrorPad",
        [image, pairs],
        lambda x: np.pad(x, pairs, "reflect"),
        lambda x: functional.pad(x, ends, "reflect"),
        mode="REFLECT",
    )

    def reflection_gradient(dy: Any) -> Any:
        return aten.reflection_pad2d_backward(dy, dy.new_empty(n, c, h, w), ends)

    yield Case("PadV3Grad", [padded, flat], None, reflection_gradient)
    yield Case("MirrorPadGrad", [padded, pairs], None, reflection_gradient, mode="REFLECT")

    def windows(x: Array, axes: tuple[int, int]) -> Array:
        return np.lib.stride_tricks.sliding_window_view(x, (3, 3), axes)

    one = image[:1]
    yield Case(
        "Im2col",
        [one],
        lambda x: windows(x, (2, 3)).transpose(0, 1, 4, 5, 2, 3).reshape(-1, h - 2, w - 2),
        lambda x: functional.unfold(x, 3).view(-1, h - 2, w - 2),
        ksizes=[3, 3],
    )
    yield Case(
        "ExtractImagePatches",
        [channels_last(one)],
        lambda x: np.moveaxis(windows(x, (1, 2)), 3, 5).reshape(h - 2, w - 2, -1),
        None,
        ksizes=[1, 3, 3, 1],
        strides=ends,
        rates=ends,
        padding="VALID",
    )
    yield Case(
        "Col2im",
        [normal(1, c, 9, h * w), [h, w]],
        None,
        lambda x: functional.fold(x.view(1, c * 9, -1), (h, w), 3, padding=1),
        kernel_size=[3, 3],
        dilation=[1, 1],
        padding=[1, 1],
        stride=[1, 1],
    )


def _diagonals(size: Size) -> Cases:
    side = size.pick(32, 1024)
    x, vector = normal(side, side), normal(side)
    yield Case("Tril", [x], np.tril, torch.tril)
    yield Case("Triu", [x], np.triu, torch.triu)
    yield Case(
        "MatrixBandPart", [x, 8, 8], *with_library(lambda lib, x: lib.triu(lib.tril(x, 8), -8))
    )
    yield Case("Diag", [vector], np.diag, torch.diag)
    yield Case("MatrixDiag", [vector], np.diag, torch.diag_embed)
    yield Case("DiagPart", [x], np.diagonal, torch.diagonal)
    yield Case("MatrixDiagPart", [x], np.diagonal, torch.diagonal)
    yield Case("MatrixSetDiag", [x, vector], None, torch.diagonal_scatter)


def cases(size: Size) -> Cases:
    for group in (_copies, _new_tensors, _joins, _permutations, _margins, _diagonals):
        yield from group(size)

"""Slices, gathers, scatters, sorts and searches.

Foothill returns a scatter's result as a new array, so the peers update a copy too.
"""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Peer,
    Size,
    Unused,
    aten,
    both,
    distinct,
    functional,
    integers,
    normal,
    scalar,
    torch,
    uniform,
    with_library,
)
from workloads.workload import Array


def _table_shape(size: Size) -> tuple[int, int]:
    """That of a table of embeddings."""
    return size.pick((64, 16), (8192, 128))


def _assigned(x: Any, where: Any, values: Any) -> Any:
    y = x.copy() if isinstance(x, np.ndarray) else x.clone()
    y[where] = values
    return y


def _slices(size: Size) -> Cases:
    rows, columns = size.matrix
    x = normal(rows, columns)
    inner = both(lambda x: x[1:-1, 2:-2])
    yield Case("Slice", [x, [1, 2], [rows - 2, columns - 4]], *inner)
    yield Case("SliceD", [x], *inner, offsets=[1, 2], size=[rows - 2, columns - 4])
    yield Case("Crop", [x, Unused(x[1:-1, 2:-2])], *inner, axis=0, offsets=[1, 2])
    begin, end, strides = [0, 0], [rows, columns], [1, 2]
    even_columns = np.s_[:, ::2]
    strided = both(lambda x: x[even_columns])
    yield Case("StridedSlice", [x, begin, end, strides], *strided)
    yield Case("StridedSliceD", [x], *strided, begin=begin, end=end, strides=strides)
    yield Case("StridedSliceV2", [x, begin, end, [0, 1], strides], *strided)
    yield Case("StridedSliceV3", [x, begin, end, [0, 1], strides], *strided)
    half = normal(rows, columns // 2)
    view = [list(half.shape), [columns, 2], 0]
    yield Case("AsStrided", [x, *view], None, lambda x: x.as_strided(*view))
    assign = both(lambda x, values: _assigned(x, even_columns, values))
    yield Case("StridedSliceAssign", [x, begin, end, strides, half], *assign)
    yield Case("ViewCopy", [x, *view, half, list(half.shape), [columns // 2, 1], 0], *assign)
    yield Case(
        "StridedSliceGrad",
        [end, begin, end, strides, half],
        None,
        lambda dy: aten.slice_backward(dy, end, 1, 0, columns, 2),
    )


def _gathers(size: Size) -> Cases:
    rows, width = _table_shape(size)
    table, picks = normal(rows, width), integers(rows, below=rows)
    take = (lambda x, picks: x.take(picks, 0), lambda x, picks: x.index_select(0, picks))
    yield Case("Gather", [table, picks], *take)
    yield Case("GatherV2", [table, picks, 0], *take)
    x = normal(*size.matrix)
    columns = integers(x.shape[1], below=x.shape[1])
    yield Case(
        "GatherV2D",
        [x, columns],
        lambda x, picks: x.take(picks, 1),
        lambda x, picks: x.index_select(1, picks),
        axis=1,
    )
    along_rows = (lambda x, at: np.take_along_axis(x, at, 1), lambda x, at: x.gather(1, at))
    positions = integers(*x.shape, below=x.shape[1])
    yield Case("GatherElements", [x, positions], *along_rows, dim=1)
    yield Case("GatherD", [x, 1, positions], *along_rows, dim=1)
    points = [integers(x.size // 4, below=extent, seed=axis) for axis, extent in enumerate(x.shape)]
    yield Case("GatherNd", [x, np.stack(points, 1)], *both(lambda x, at: x[at[:, 0], at[:, 1]]))
    yield Case("IndexByTensor", [x, points], *both(lambda x, at: x[at[0], at[1]]))
    yield Case("Index", [table, [1, 0], [width, 1], [picks]], *both(lambda x, at: x[at[0]]))

    offsets = np.arange(0, rows, 16)
    yield Case(
        "EmbeddingBag",
        [table, picks, offsets],
        None,
        lambda table, picks, offsets: functional.embedding_bag(picks, table, offsets, mode="sum"),
        mode="sum",
    )
    yield Case(
        "EmbeddingDenseGrad",
        [table, picks],
        None,
        lambda dy, picks: aten.embedding_dense_backward(dy, picks, rows, -1, False),
        num_weights=rows,
    )
    count, depth = size.matrix
    labels = integers(count, below=depth)
    one_hot = (
        lambda labels: (labels[:, None] == np.arange(depth)).astype(np.float32),
        lambda labels: torch.zeros(count, depth).scatter_(1, labels[:, None], 1.0),
    )
    yield Case("OneHot", [labels, depth, scalar(1), scalar(0)], *one_hot)
    yield Case("OneHotD", [labels, scalar(1), scalar(0)], *one_hot, depth=depth)


def _masks(size: Size) -> Cases:
    x, y = normal(*size.matrix), normal(*size.matrix, seed=1)
    mask = normal(*size.matrix, seed=2) > 0
    yield Case("Select", [mask, x, y], np.where, torch.where)
    yield Case("SelectV2", [mask, x, y], np.where, torch.where)
    yield Case(
        "MaskedFill",
        [x, mask, scalar(0)],
        lambda x, mask: np.where(mask, 0, x),
        lambda x, mask: x.masked_fill(mask, 0),
    )
    yield Case("MaskedSelect", [x, mask], lambda x, mask: x[mask], torch.masked_select)
    yield Case("MaskedScatter", [x, mask, y[mask]], _assigned, torch.masked_scatter)
    yield Case("NonZero", [mask], np.argwhere, torch.nonzero)
    yield Case("Where", [mask], np.argwhere, torch.nonzero)

    rows, width = _table_shape(size)
    table, parts = normal(rows, width), integers(rows, below=2, dtype=np.int32)
    yield Case(
        "DynamicPartition",
        [table, parts],
        *both(lambda x, parts: (x[parts == 0], x[parts == 1])),
        num_partitions=2,
    )

    def stitch(lib: Any, places: Any, pieces: Any) -> Any:
        y = lib.empty((rows, width), dtype=lib.float32)
        y[places[0]], y[places[1]] = pieces
        return y

    places = [np.flatnonzero(parts == part).astype(np.int32) for part in range(2)]
    yield Case("DynamicStitch", [places, [table[at] for at in places]], *with_library(stitch), N=2)


def _row_scatters(size: Size) -> Cases:
    rows, width = _table_shape(size)
    table, updates = normal(rows, width), uniform(rows // 2, width)
    once, repeated = distinct(rows // 2, rows), integers(rows // 2, below=rows)
    yield Case(
        "ScatterUpdate",
        [table, once, updates],
        _assigned,
        lambda x, at, updates: x.index_copy(0, at, updates),
    )
    assign = (
        lambda x, at, updates: _assigned(x, at[:, 0], updates),
        lambda x, at, updates: x.index_copy(0, at[:, 0], updates),
    )
    yield Case("ScatterNdUpdate", [table, once[:, None], updates], *assign)
    yield Case("TensorScatterUpdate", [table, once[:, None], updates], *assign)
    yield Case(
        "IndexPutV2",
        [table, updates, [1, 0], [width, 1], [once]],
        lambda x, updates, at: _assigned(x, at[0], updates),
        lambda x, updates, at: x.index_put(at, updates),
    )
    yield Case(
        "IndexPut",
        [table, updates],
        lambda x, updates: _assigned(x, once, updates),
        lambda x, updates: x.index_copy(0, torch.from_numpy(once), updates),
        indices=once.tolist(),
    )

    def add(sign: int) -> Peer:
        return lambda x, at, updates: x.index_add(0, at.view(-1), updates, alpha=sign)

    def combine(reduction: str) -> Peer:
        return lambda x, at, updates: x.scatter_reduce(
            0, at[:, None].expand_as(updates), updates, reduction
        )

    by_row, by_coordinate = [table, repeated, updates], [table, repeated[:, None], updates]
    yield Case("ScatterAdd", by_row, None, add(1))
    yield Case("ScatterSub", by_row, None, add(-1))
    yield Case("ScatterMul", by_row, None, combine("prod"))
    yield Case("ScatterMax", by_row, None, combine("amax"))
    yield Case("ScatterMin", by_row, None, combine("amin"))
    yield Case("IndexAdd", by_row, None, add(1))
    yield Case("InplaceIndexAdd", by_row, None, add(1), axis=0)
    yield Case("ScatterNdAdd", by_coordinate, None, add(1))
    yield Case("ScatterNdSub", by_coordinate, None, add(-1))
    yield Case("TensorScatterAdd", by_coordinate, None, add(1))
    yield Case(
        "ScatterNd",
        [repeated[:, None], updates, [rows, width]],
        None,
        lambda at, updates: torch.zeros(rows, width).index_add_(0, at[:, 0], updates),
    )


def _other_scatters(size: Size) -> Cases:
    x, y = normal(*size.matrix), normal(*size.matrix, seed=1)
    yield Case(
        "ScatterElements",
        [x, integers(*x.shape, below=x.shape[1]), y],
        None,
        lambda x, at, y: x.scatter_add(1, at, y),
        axis=1,
        reduction="add",
    )

    def invert(lib: Any, order: Any) -> Any:
        inverse = lib.empty_like(order)
        inverse[order] = lib.arange(len(order))
        return inverse

    yield Case("InvertPermutation", [distinct(x.size, x.size)], *with_library(invert))

    def to_dense(lib: Any, at: Any, values: Any) -> Any:
        dense = lib.zeros(x.shape, dtype=lib.float32)
        dense[at[:, 0], at[:, 1]] = values
        return dense

    yield Case(
        "SparseToDense",
        [np.argwhere(x > 1), list(x.shape), x[x > 1], scalar(0)],
        *with_library(to_dense),
    )

    # A step of decoding writes one position of each sequence's cache.
    batch, heads, length, width = size.pick((4, 2, 8, 16), (4, 8, 256, 128))
    cache, new = normal(batch, heads, length, width), normal(batch, heads, 1, width)
    steps = integers(batch, below=length)

    def write(lib: Any, cache: Any, steps: Any, new: Any) -> Any:
        return _assigned(cache, (lib.arange(batch), slice(None), steps), new[:, :, 0])

    def write_each(caches: Any, steps: Any, new: Any) -> Any:
        places = [np.s_[:, step : step + 1] for step in steps.tolist()]
        return list(map(_assigned, caches, places, new))

    yield Case("Scatter", [cache, steps, new], *with_library(write), reduce="update", axis=-2)
    yield Case("ScatterList", [list(cache), steps, new], *both(write_each))


def _in_any_order(x: Array) -> Array:
    """The distinct values and their counts, however they are ordered or numbered."""
    values, counts = np.unique(x, return_counts=True)
    return np.concatenate([values, np.sort(counts)])


def _orders(size: Size) -> Cases:
    rows, columns = size.matrix
    # With no ties, there is one right order.
    x = distinct(rows * columns, rows * columns).reshape(rows, columns).astype(np.float32)

    def sort(x: Array) -> Any:
        order = x.argsort()
        return np.take_along_axis(x, order, 1), order

    yield Case("Sort", [x], sort, torch.sort)
    yield Case("TopK", [x, np.int32(5)], None, lambda x: x.topk(5))
    yield Case("TopKV2", [x, np.int32(50)], None, lambda x: x.topk(50))
    yield Case(
        "InTopKV2",
        [x, integers(rows, below=columns), 5],
        *with_library(lambda lib, x, labels: (x > x[lib.arange(rows), labels][:, None]).sum(1) < 5),
    )
    values, edges = normal(rows * columns), np.sort(normal(columns))
    yield Case("SearchSorted", [edges, values], np.searchsorted, torch.searchsorted)
    few = np.ascontiguousarray(edges[:: columns // 16])
    yield Case(
        "Bucketize",
        [values],
        lambda x: few.searchsorted(x, "right"),
        lambda x: torch.bucketize(x, torch.from_numpy(few), right=True),
        boundaries=few.tolist(),
    )

    ids = integers(rows * columns, below=rows * columns // 16)
    yield Case(
        "Unique",
        [ids],
        *with_library(lambda lib, x: lib.unique(x, return_inverse=True)),
        compared=_in_any_order,
    )
    yield Case(
        "UniqueWithCounts",
        [ids],
        *with_library(lambda lib, x: lib.unique(x, return_inverse=True, return_counts=True)),
        compared=_in_any_order,
        out_idx=np.int32,
    )
    yield Case(
        "UniqueConsecutive",
        [np.sort(ids)],
        lambda x: x[np.append(True, x[1:] != x[:-1])],
        torch.unique_consecutive,
    )


def cases(size: Size) -> Cases:
    for group in (_slices, _gathers, _masks, _row_scatters, _other_scatters, _orders):
        yield from group(size)

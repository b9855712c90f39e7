"""Operators that read or update elements at tensors of indices."""

import numpy as np

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, ints, sample, types_of, wide
from ge_ops.movement import X, of_each_type

COMBINERS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
}


def updated(x, index, updates, combiner=None):
    result = np.array(wide(x))
    if combiner is None:
        result[index] = wide(updates)
    else:
        combiner.at(result, index, wide(updates))
    return result.astype(x.dtype)


@cases("ScatterUpdate", *(f"Scatter{kind}" for kind in COMBINERS))
def scatter_rows(name):
    def case(x, indices, updates):
        return Case([x, indices, updates], updated(x, indices, updates, COMBINERS.get(name[-3:])))

    for dtype in types_of(name):
        updates = sample(2, 2, 3, dtype=dtype)
        yield case(sample(4, 3, dtype=dtype), np.int32([[3, 0], [3, 1]]), updates)
    yield case(X[0, 0], np.int64([1, 1, 2]), np.float32([np.nan, 1, -4]))
    yield case(X, np.array(1), X[0])
    yield case(X, np.int64([1]), np.array(2, np.float32))
    yield case(X, np.int64([]), X[:0])


@cases(
    "ScatterNdUpdate",
    "ScatterNdAdd",
    "ScatterNdSub",
    "ScatterNd",
    "TensorScatterUpdate",
    "TensorScatterAdd",
)
def scatter_nd(name):
    def case(x, indices, updates):
        index = tuple(np.moveaxis(indices, -1, 0))
        if name == "ScatterNd":
            expected = updated(np.zeros_like(x), index, updates, np.add)
            return Case([indices, updates, ints(x.shape)], expected)
        return Case([x, indices, updates], updated(x, index, updates, COMBINERS.get(name[-3:])))

    for dtype in types_of(name, int(name == "ScatterNd")):
        indices = np.int32([[1, 2], [0, 0], [1, 2]])
        yield case(sample(2, 3, 4, dtype=dtype), indices, sample(3, 4, dtype=dtype))
    yield case(X, np.int64([[[1, 2, 3]], [[0, 1, 0]]]), sample(2, 1))
    yield case(X, np.zeros((0, 1), np.int64), X[:0])


@cases("ScatterElements")
def scatter_elements(name):
    def case(x, indices, updates, axis, reduction):
        index = list(np.indices(indices.shape))
        used = updates[tuple(index)]
        index[axis] = indices
        expected = updated(x, tuple(index), used, COMBINERS.get(reduction.title()))
        return Case([x, indices, updates], expected, {"axis": axis, "reduction": reduction})

    indices = np.int32([[[2, 0], [-1, 1]]])
    for dtype in types_of(name):
        yield case(sample(2, 3, 4, dtype=dtype), indices, sample(1, 2, 2, dtype=dtype), 1, "add")
    for reduction in "none", "mul", "max", "min":
        yield case(X, np.int64(indices), sample(2, 3, 3), -1, reduction)
    yield case(X, indices[:0], X, 0, "none")


@cases("IndexAdd", "InplaceIndexAdd")
def index_add(name):
    indices = np.int32([2, 0, 2])
    for dtype in types_of(name):
        x, updates = sample(2, 3, 4, dtype=dtype), sample(2, 3, 4, dtype=dtype, seed=1)
        yield Case(
            [x, indices, updates], updated(x, np.s_[:, indices], updates, np.add), {"axis": 1}
        )
        if name == "InplaceIndexAdd":
            alpha = np.array(2).astype(dtype)
            expected = updated(x, np.s_[..., indices], updates[..., :3] * alpha, np.add)
            yield Case([x, indices, updates[..., :3], alpha], expected, {"axis": -1})
    yield Case([X, indices[:0], X[:0]], X, {"axis": 0})


def with_rows_written(cache, places, updates, axis):
    result = cache.copy()
    for (row, start), update in zip(places, updates, strict=True):
        np.moveaxis(result, axis, 1)[row, start : start + updates.shape[axis]] = np.moveaxis(
            update[None], axis, 1
        )[0]
    return result


@cases("Scatter")
def scatter_cache(name):
    def case(cache, indices, updates, axis):
        places = enumerate(indices) if indices.ndim == 1 else indices
        expected = with_rows_written(cache, places, updates, axis)
        return Case([cache, indices, updates], expected, {"reduce": "update", "axis": axis})

    for dtype in {dtype.itemsize: dtype for dtype in types_of(name)}.values():
        yield case(
            sample(2, 2, 5, 3, dtype=dtype), np.int32([3, 0]), sample(2, 2, 2, 3, dtype=dtype), -2
        )
    yield case(X, np.int64([2]), sample(1, 1, 4), 1)
    yield case(X, np.int64([[1, 2], [1, 0]]), sample(2, 3, 2), -1)


@cases("ScatterList")
def scatter_list(name):
    starts = np.int32([1, 0])
    for x in of_each_type(name):
        updates = x[::-1, :2]
        expected = with_rows_written(x, enumerate(starts), updates, -2)
        yield Case([list(x), starts, updates], list(expected))
    updates = sample(2, 3, 1)
    expected = [X[0], updated(X[1], np.s_[:, 3:], updates[1])]
    yield Case([list(X), np.int64([99, 3]), updates, np.uint8([0, 1])], expected, {"axis": 2})


@cases("MaskedScatter")
def masked_scatter(name):
    mask = sample(3, 4, dtype=bool)
    for x in of_each_type(name):
        everywhere = np.broadcast_to(mask, x.shape)
        yield Case([x, mask, x[::-1]], updated(x, everywhere, x[::-1].ravel()[: everywhere.sum()]))
    yield Case([X, np.array(False), np.float32([])], X)


@cases("DynamicPartition")
def partition(name):
    partitions = np.int32([[2, 0, 0], [2, 2, 0]])
    for x in of_each_type(name):
        yield Case([x, partitions], [x[partitions == i] for i in range(3)], {"num_partitions": 3})
    yield Case([X, np.array(1, np.int32)], [X[None][:0], X[None]], {"num_partitions": 2})


@cases("DynamicStitch")
def stitch(name):
    indices = [np.int32([[5, 0, 1], [2, 4, 7]]), np.array(0, np.int32), np.int32([3])]
    for x in of_each_type(name, 1):
        parts = [x, x[1, 2], x[0, :1]]
        expected = np.zeros((8, 4), x.dtype)
        for index, part in zip(indices, parts, strict=True):
            expected[index] = part
        yield Case([indices, parts], expected)
    yield Case([[np.int32([])], [X[:0]]], X[:0])


@cases("SparseToDense")
def sparse_to_dense(name):
    indices = np.int32([[0, 2], [1, 0], [1, 1]])
    for x in of_each_type(name, 2):
        values, fill = x[1, 0, :3], x[0, 0, 1, ...]
        expected = updated(np.full((2, 3), fill), tuple(indices.T), values)
        yield Case([indices, ints([2, 3]), values, fill], expected)
    one, zero = np.array(1, np.float32), np.array(0, np.float32)
    unsorted = {"validate_indices": False}
    yield Case([np.int64([2, 0]), ints([4]), one, zero], np.float32([1, 0, 1, 0]), unsorted)
    yield Case([np.array(1), ints([2]), one, zero], np.float32([0, 1]))
    yield Case([np.int64([]), ints([2]), one, zero], np.float32([0, 0]))


def subscripts(name):
    """A tensor, the mask of its indexed axes, their indices, and the same for NumPy."""
    i, j = np.int64([[1], [-2]]), np.int64([0, -1, 2])
    for x in of_each_type(name):
        yield x, [0, 1, 1], [i, j], np.s_[:, i, j]
    yield sample(3, 2, 3, 4), [0, 1, 0, 1], [i, j], np.s_[:, i, :, j]
    yield X, [1], [np.int64([1, 1, 0])], np.s_[[1, 1, 0]]
    yield X, [0, 1], [j[:0]], np.s_[:, :0]


@cases("Index", "IndexByTensor")
def index(name):
    for x, mask, indices, subscript in subscripts(name):
        if name == "Index":
            yield Case([x, ints(mask), ints(x[subscript].shape), indices], x[subscript])
        else:
            yield Case([x, indices], x[subscript], {"indices_mask": mask} if mask != [1] else {})


@cases("IndexPutV2")
def index_put(name):
    for x, mask, indices, subscript in subscripts(name):
        for accumulate in False, True:
            value = sample(*x[subscript].shape[accumulate:], dtype=x.dtype)
            expected = updated(x, subscript, value, np.add if accumulate else None)
            yield Case(
                [x, value, ints(mask), ints([1]), indices], expected, {"accumulate": accumulate}
            )


@cases("IndexPut")
def index_put_by_attribute(name):
    for x in of_each_type(name):
        yield Case([x, x[:1]], updated(x, [-1], x[:1]), {"indices": [-1]})
    yield Case([X, X], updated(X, [1, 1], X, np.add), {"indices": [1, 1], "accumulate": 1})


@cases("GatherD")
def gather_d(name):
    index = np.int32([[[2], [0], [3]], [[1], [1], [0]]])
    for x in of_each_type(name):
        yield Case([x, ints(-1), index], np.take_along_axis(x, index, 2))
    yield Case([X, ints(2), index[:, :, :0]], X[:, :, :0], {"dim": 2})


@cases("OneHotD")
def one_hot(name):
    indices = np.int32([[2, -1], [0, 3]])
    for x in of_each_type(name, 1):
        on, off = x[1, 1, 1, ...], x[0, 0, 1, ...]
        expected = np.where(indices[:, None] == np.arange(3)[:, None], on, off)
        yield Case([indices, on, off], expected, {"depth": 3, "axis": 1})


VIEWS = [
    ([3, 2], [1, 8], 2),
    ([2, 4], [12, 1], 4),
    ([2, 3], [5, 1], 1),
    ([], [], 23),
    ([0], [9], 50),
]


def strided(x, size, stride, offset):
    steps = [step * x.itemsize for step in stride]
    return np.lib.stride_tricks.as_strided(x.reshape(-1)[offset:], size, steps)


@cases("AsStrided")
def as_strided(name):
    for x in of_each_type(name):
        yield Case([x, *map(ints, ([2, 3, 2], [0, 1, 1], 5))], strided(x, [2, 3, 2], [0, 1, 1], 5))
    for view in VIEWS:
        yield Case([X, *map(ints, view)], strided(X, *view))


@cases("ViewCopy")
def view_copy(name):
    def case(x, view):
        source = (view[0], [2] * len(view[0]), 3)
        src, expected = x[::-1].copy(), x.copy()
        strided(expected, *view)[...] = strided(src, *source)
        return Case([x, *map(ints, view), src, *map(ints, source)], expected)

    yield from (case(x, VIEWS[1]) for x in of_each_type(name)[1:])
    yield from (case(X, view) for view in VIEWS)


@cases("EmbeddingBag")
def embedding_bag(name):
    indices, starts = np.int32([4, 1, 1, 0, 2, 4]), np.int32([0, 3, 3, 4])

    def case(table, indices, offsets, weights=None, **attributes):
        mode, flat = attributes.get("mode", "mean"), indices.ravel()
        bounds = [*(range(0, flat.size, indices.shape[1]) if offsets is None else offsets)]
        bounds += [] if attributes.get("include_last_offset") else [flat.size]
        scales = np.ones(flat.size) if weights is None else wide(weights).ravel()
        y, rows = np.zeros((2, len(bounds) - 1, table.shape[1]))
        sizes = np.zeros(len(y))
        for bag in range(len(y)):
            members = range(bounds[bag], bounds[bag + 1])
            if kept := [i for i in members if flat[i] != attributes.get("padding_idx")]:
                terms = wide(table)[flat[kept]] * scales[kept, None]
                y[bag] = getattr(terms, mode)(axis=0)
                rows[bag], sizes[bag] = flat[kept][terms.argmax(axis=0)], len(kept)
        bags = np.repeat(np.arange(len(y)), np.diff(bounds))
        extras = [bags, sizes, rows if mode == "max" else 0 * sizes]
        expected = [y.astype(table.dtype), *(extra.astype(indices.dtype) for extra in extras)]
        return Case([table, indices, offsets, weights], expected, attributes)

    for dtype in types_of(name):
        yield case(sample(5, 3, dtype=dtype), indices, starts)
    table = sample(5, 19)
    yield case(table, np.int64(indices), np.int64(starts), mode="max", padding_idx=0)
    yield case(table, indices.reshape(2, 3), None, sample(2, 3), mode="sum", padding_idx=1)
    yield case(table, indices, np.int32([0, 2, 6]), include_last_offset=True, padding_idx=4)
    yield case(table, indices[:0], np.int32([0, 0]))


@cases("EmbeddingDenseGrad")
def embedding_gradient(name):
    indices = np.int32([[3, 1], [3, 0]])
    for dtype in types_of(name):
        dy = sample(2, 2, 3, dtype=dtype)
        dx = vjp(lambda table: table[indices], [np.zeros((5, 3))], dy)[0]
        yield gradient_case([dy, indices], dx.astype(dtype), {"num_weights": 5})
        dx[1], dx[3] = 0, dx[3] / 2
        attributes = {"num_weights": 5, "padding_idx": 1, "scale_grad_by_freq": True}
        yield gradient_case([dy, np.int64(indices)], dx.astype(dtype), attributes)
    yield Case([X[0, :0], np.int32([])], np.zeros((2, 4), np.float32), {"num_weights": 2})

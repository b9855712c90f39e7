"""Operators that order, search for or choose elements by their values."""

import itertools

import numpy as np

from ge_ops.harness import Case, awkward, cases, ints, is_float, sample, types_of, wide
from ge_ops.movement import EMPTY, X, of_each_type


def stable_order(x, axis, descending):
    if not descending:
        return np.argsort(wide(x), axis, kind="stable")
    return (
        x.shape[axis] - 1 - np.flip(np.argsort(np.flip(wide(x), axis), axis, kind="stable"), axis)
    )


def first_k(x, k, axis, descending):
    order = np.take(stable_order(x, axis, descending), range(k), axis)
    return [np.take_along_axis(x, order, axis), order.astype(np.int32)]


def shuffled(dtype):
    """The awkward values, twice each."""
    return np.random.default_rng(0).permutation(np.tile(awkward(dtype), 2))


@cases("Sort")
def sort(name):
    for i, dtype in enumerate(types_of(name)):
        x, descending = shuffled(dtype), i % 2 == 0
        yield Case([x], first_k(x, x.size, 0, descending), {"descending": descending}, exact=True)
    x = sample(5, 3, 4)
    yield Case([x], first_k(x, 5, 0, True), {"axis": -3, "descending": True, "stable": True})
    yield Case([EMPTY], first_k(EMPTY, 0, 1, False), {"axis": 1})
    yield Case([np.array(2, np.float32)], [np.float32(2), np.int32(0)])


@cases("TopK", "TopKV2")
def top_k(name):
    for dtype in types_of(name):
        x = shuffled(dtype)
        yield Case([x, ints(5, np.int32)], first_k(x, 5, 0, True), exact=True)
    x = sample(70, 3)
    yield Case([x, ints([2], np.int32)], first_k(x, 2, 0, False), {"dim": 0, "largest": False})
    yield Case([x, ints(0, np.int32)], first_k(x, 0, 1, True), {"sorted": False})


@cases("InTopKV2")
def in_top_k(name):
    predictions = np.float32([[1, 3, 2], [2, 2, 2], [1, 3, 2], [9, np.nan, 0], [np.inf, 0, 0]])
    targets = np.int32([2, 1, 0, 0, 0])
    yield Case([predictions, targets, ints(2)], np.array([True, True, False, False, False]))
    yield Case([predictions[:3], targets[:3], ints(1)], np.array([False, True, False]))
    yield Case([predictions[:0], targets[:0], ints(1)], np.zeros(0, bool))


@cases("InvertPermutation")
def invert_permutation(name):
    for x in np.int32([3, 4, 0, 2, 1]), np.int64([1, 2, 0]), np.int32([]):
        yield Case([x], np.argsort(x).astype(x.dtype))


@cases("SearchSorted")
def search_sorted(name):
    for i, dtype in enumerate(types_of(name)):
        values, side = awkward(dtype), ("left", "right")[i % 2]
        x = shuffled(dtype)[:-3]
        x = x[np.argsort(wide(x))]
        expected = np.searchsorted(wide(x), wide(values), side)
        yield Case([x, values], expected, {"right": side == "right"})
    x, values = sample(2, 7), sample(2, 19)
    expected = np.int32([np.searchsorted(np.sort(a), b) for a, b in zip(x, values, strict=True)])
    yield Case([x, values, np.argsort(x)], expected, {"dtype": np.int32})
    yield Case([np.float32([]), X], np.zeros(X.shape, np.int64))
    yield Case([X[0, 0], np.array(1.5, np.float32)], np.int64(2))


@cases("Bucketize")
def bucketize(name):
    few, many = [-2.0, 0.0, 1.0, 1.0, 2.5], [i / 2 for i in range(-20, 20)]
    for dtype in types_of(name):
        x = awkward(dtype)
        yield Case([x], np.int32(np.searchsorted(few, wide(x), "right")), {"boundaries": few})
    x = awkward(X.dtype)
    for boundaries, side in (few, "left"), (many, "left"), (many, "right"):
        attributes = {"boundaries": boundaries, "right": side == "right", "dtype": np.int64}
        yield Case([x], np.searchsorted(boundaries, x, side), attributes)


@cases("NonZero", "Where")
def nonzero(name):
    for dtype in types_of(name):
        x = sample(3, 5, 7, dtype=dtype) * sample(3, 5, 7, dtype=bool, seed=1).astype(dtype)
        yield Case([x], np.argwhere(x != 0))
    for x in awkward(X.dtype), EMPTY, np.array(1, np.float32), np.array(False):
        yield Case([x], np.argwhere(x))
    if name == "NonZero":
        yield Case([X], np.int32(np.nonzero(X)), {"transpose": True, "dtype": np.int32})


@cases("MaskedSelect")
def masked_select(name):
    mask = sample(3, 4, dtype=bool)
    for x in of_each_type(name):
        yield Case([x, mask], x[:, mask].ravel())
    yield Case([X[0, 0], mask], np.broadcast_to(X[0, 0], mask.shape)[mask])
    yield Case([X, np.array(False)], np.float32([]))


@cases("Unique", "UniqueWithCounts")
def unique(name):
    def case(x, index_type):
        # A NaN is equal to nothing, so each is a key of its own.
        keys = [object() if value != value else value for value in wide(x).tolist()]
        distinct = list(dict.fromkeys(keys))
        expected = [
            x[[keys.index(key) for key in distinct]],
            np.array([distinct.index(key) for key in keys], index_type),
            np.array([keys.count(key) for key in distinct], index_type),
        ]
        return Case(
            [x], expected[: 2 if name == "Unique" else 3], {"out_idx": index_type}, exact=True
        )

    for dtype in types_of(name):
        yield case(shuffled(dtype), np.int32 if is_float(dtype) else np.int64)
    yield case(np.float32([]), np.int32)


@cases("UniqueConsecutive")
def unique_consecutive(name):
    def runs(slices):
        lengths = [len(list(run)) for _, run in itertools.groupby(slices.tolist())]
        inverse = np.repeat(np.arange(len(lengths)), lengths)
        return slices[np.int64(np.cumsum([0, *lengths])[:-1])], inverse, np.int64(lengths)

    both = {"return_idx": True, "return_counts": True}
    for x in of_each_type(name):
        x = x.ravel()[[0, 0, 9, 9, 9, 1, 0, 0]]
        values, inverse, counts = runs(x)
        yield Case([x.reshape(2, 4)], [values, inverse.reshape(2, 4), counts], both)
    x = X[:, [0, 0, 1, 2, 2, 0]]
    values, inverse, counts = runs(x.swapaxes(0, 1))
    yield Case([x], [values.swapaxes(0, 1), inverse, counts], both | {"axis": -2})
    nothing, nans = np.int64([]), np.float32([np.nan, np.nan])
    yield Case([nans], [nans, nothing, nothing])
    yield Case([nans[:0]], [nans[:0], nothing, nothing], both)

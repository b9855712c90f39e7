"""Norms, deviations, running totals, segments and bins."""

import ml_dtypes
import numpy as np

from ge_ops.harness import Case, cases, ints, is_float, sample, types_of, wide


def as_type(array, dtype):
    return np.asarray(array).astype(dtype)


def or_all(axes):
    return tuple(axes) or None


OVER_AXES = {
    "ReduceLogSum": lambda x, axes, keep: np.log(np.sum(x, or_all(axes), keepdims=keep) * 1.0),
    "ReduceNansum": lambda x, axes, keep: np.nansum(x, or_all(axes), keepdims=keep),
    "EuclideanNorm": lambda x, axes, keep: np.sum(abs(x * 1.0) ** 2, axes, keepdims=keep) ** 0.5,
    "ReduceMeanWithCast": lambda x, axes, keep: np.mean(x, axes, keepdims=keep),
}


@cases(*OVER_AXES)
def over_axes(name):
    def case(x, axes, **attributes):
        expected = OVER_AXES[name](wide(x), tuple(axes), attributes.get("keep_dims", False))
        return Case([x, ints(axes)], as_type(expected, x.dtype), attributes, magnitude=1)

    for dtype in types_of(name):
        x = sample(3, 4, dtype=dtype)
        yield case(abs(x) if name == "ReduceLogSum" and not is_float(dtype) else x, [1])
    x = sample(2, 3, 4) + 2
    yield case(x, [-1, 0], keep_dims=True)
    yield case(x, [])
    yield case(np.float32([[1, np.nan], [np.inf, 2], [np.nan, np.nan]]), [1])
    if name == "ReduceMeanWithCast":
        whole = sample(3, 4, dtype=np.int8)
        yield Case([whole, ints([1])], whole.mean(1, np.float32), {"dtype": np.float32})
        yield Case([x, ints([])], x.mean(), {"noop_with_empty_axes": False})
    else:
        yield case(sample(2, 0), [1])


@cases("LpNorm", "LpNormV2")
def norm(name):
    def case(x, order, **attributes):
        axes, keep = or_all(attributes.get("axes", [])), attributes.get("keepdim", False)
        expected = np.linalg.vector_norm(wide(x), axis=axes, keepdims=keep, ord=order)
        expected = np.maximum(expected, attributes.get("epsilon", 1e-12))
        return Case([x], as_type(expected, x.dtype), attributes)

    for dtype in types_of(name):
        yield case(sample(3, 4, dtype=dtype), 2)
    x = sample(2, 3, 4)
    orders = {0: 0, 1: 1, 3: 3, -2: -2, 2**31 - 1: np.inf, -(2**31): -np.inf}
    for p, order in (orders if name == "LpNorm" else {0.5: 0.5, np.inf: np.inf}).items():
        yield case(x, order, p=p, axes=[-1, 0], keepdim=p > 1)
    yield case(np.float32([[0, 0], [3, 4]]), 2, axes=[1], epsilon=0.5)
    yield case(np.full(9, 300, np.float16), 2)
    yield case(sample(2, 0), 2, axes=[1])


@cases("ReduceStd", "ReduceStdV2", "ReduceStdWithMean", "ReduceStdV2Update")
def deviation(name):
    def case(x, dim, **attributes):
        axes, keep = or_all(dim), attributes.get("keepdim", False)
        correction = attributes.get("correction", 1) * attributes.get("unbiased", True)
        mean = wide(x).mean(axes, keepdims=True)
        attributes["dim"] = dim
        if name in ("ReduceStd", "ReduceStdV2"):
            std = wide(x).std(axes, ddof=correction, keepdims=keep)
            expected = [as_type(std, x.dtype), as_type(mean.reshape(np.shape(std)), x.dtype)]
            return Case([x], expected, attributes)
        # Not quite the true mean, to show that the given one is used.
        mean = np.broadcast_to(mean + 0.5, x.shape).astype(x.dtype)
        result = np.var(wide(x), axes, ddof=correction, keepdims=keep, mean=wide(mean))
        if attributes.get("invert"):
            result = (result + attributes["epsilon"]) ** -0.5
        elif attributes.get("if_std", name == "ReduceStdWithMean"):
            result = np.sqrt(result)
        return Case([x, mean], as_type(result, x.dtype), attributes)

    for dtype in types_of(name):
        yield case(sample(3, 8, dtype=dtype), [1])
    x = sample(2, 3, 4)
    yield case(x + 10000, [-1, 0], keepdim=True)
    yield case(x, [], **({"correction": 0} if name == "ReduceStdV2" else {"unbiased": False}))
    if name == "ReduceStd":
        yield Case([sample(2, 1)], [np.float32([np.nan] * 2), sample(2, 1)[:, 0]], {"dim": [1]})
    else:
        yield case(x, [2], correction=2)
    if name == "ReduceStdWithMean":
        yield case(x, [1], invert=True, epsilon=0.5)
    if name == "ReduceStdV2Update":
        yield case(x, [1], if_std=True)


@cases("ArgMaxD", "ArgMinD")
def position(name):
    locate = np.argmax if name == "ArgMaxD" else np.argmin
    for dtype in types_of(name):
        x = sample(3, 21, dtype=dtype)
        yield Case([x], locate(wide(x), 1), {"dimension": 1})
    x = np.float32([[1, 2, 5], [1, np.nan, 5]])
    yield Case([x], locate(x, 0).astype(np.int32), {"dimension": -2, "dtype": np.int32})


@cases("BiasAddGrad")
def bias_gradient(name):
    # BiasAdd is linear, so the slope by each element of the bias is exactly a sum.
    for dtype in types_of(name):
        x = sample(2, 3, 4, dtype=dtype)
        yield Case([x], wide(x).sum((0, 1)).astype(dtype))
    for x in (sample(2, 3, 4, 5), sample(2, 3), sample(0, 3, 2)):
        yield Case([x], x.sum((0, *range(2, x.ndim))), {"data_format": "NCHW"})


@cases("TensorEqual")
def tensor_equal(name):
    pairs = [(sample(2, 3, dtype=dtype),) * 2 for dtype in types_of(name)]
    x, ones, nan = sample(2, 3), np.ones((2, 3), np.float32), np.float32([np.nan])
    pairs += [(x, np.where(x == x.max(), 9, x)), (ones, ones[:1]), (ones, ones[0]), (nan, nan)]
    pairs += [(sample(0, 2), sample(0, 2)), (sample(0, 2), sample(0, 3)), (sample(), sample())]
    for a, b in pairs:
        yield Case([a, b], np.array_equal(a, b))


RUNNING = {"Cumsum": np.add, "CumsumD": np.add, "Cumprod": np.multiply}
RUNNING |= {"CumulativeLogsumexp": np.logaddexp}


@cases(*RUNNING)
def running_total(name):
    def case(x, axis, **attributes):
        function, step = RUNNING[name], -1 if attributes.get("reverse") else 1
        totals = function.accumulate(np.moveaxis(wide(x), axis, 0)[::step])
        if attributes.get("exclusive"):
            totals = np.concatenate([np.full_like(totals[:1], function.identity), totals[:-1]])
        expected = np.moveaxis(totals[::step], 0, axis).astype(x.dtype)
        if name == "CumsumD":
            return Case([x], expected, attributes | {"axis": axis})
        return Case([x, ints(axis, np.int32)], expected, attributes, int(function is np.logaddexp))

    for dtype in types_of(name):
        yield case(sample(3, 5, dtype=dtype), 1)
    yield case(sample(4, 3), 0, exclusive=True)
    yield case(sample(2, 4, 3), -2, exclusive=True, reverse=True)
    yield case(np.float32([[1, np.nan, 2], [-np.inf, -np.inf, 3], [999, 1000, 0]]), 1, reverse=True)
    yield case(sample(2, 0), 1)


@cases("Cummax", "Cummin")
def running_extreme(name):
    def case(x, axis):
        rows = np.moveaxis(np.atleast_1d(wide(x)), axis, -1)
        locate = np.argmax if name == "Cummax" else np.argmin
        where = np.zeros(rows.shape, np.int64 if name == "Cummax" else np.int32)
        for end in range(rows.shape[-1]):
            where[..., end] = end - locate(rows[..., end::-1], -1)
        results = [np.take_along_axis(rows, where, -1).astype(x.dtype), where]
        expected = [np.moveaxis(y, -1, axis).reshape(x.shape) for y in results]
        return Case([x], expected, {"dim" if name == "Cummax" else "axis": axis})

    for dtype in types_of(name):
        yield case(sample(3, 21, dtype=dtype), 1)
    yield case(
        np.float32([[1, 1, np.nan, 5, np.nan], [-np.inf, -np.inf, 0, np.inf, 0]]).T.copy(), 0
    )
    yield case(sample(), -1)
    yield case(sample(2, 0), 1)


SEGMENTS = {"Sum": np.add, "Prod": np.multiply, "Max": np.maximum, "Min": np.minimum}


@cases(*(f"UnsortedSegment{name}" for name in SEGMENTS), "SegmentSum", "SegmentMax")
def segments(name):
    kind, is_sorted = name.partition("Segment")[2], name.startswith("Segment")

    def case(x, ids, count):
        ids = np.asarray(ids, np.int32)
        empty = 1 if kind == "Prod" else 0
        if kind in ("Max", "Min") and not is_sorted:
            limits = (ml_dtypes.finfo if is_float(x.dtype) else np.iinfo)(x.dtype)
            empty = limits.min if kind == "Max" else limits.max
        expected = np.full((count, *x.shape[ids.ndim :]), empty, x.dtype)
        for segment in set(ids[ids >= 0]):
            expected[segment] = as_type(SEGMENTS[kind].reduce(wide(x)[ids == segment]), x.dtype)
        return Case([x, ids] if is_sorted else [x, ids, ints(count, np.int32)], expected)

    for dtype in types_of(name):
        ids = [0, 0, 2, 3, 3] if is_sorted else [3, 0, -1, 3, 2]
        yield case(sample(5, 3, dtype=dtype), ids, 4)
    yield case(np.float32([1, np.nan, -2]), [1, 1, 2], 3)
    yield case(sample(0, 2), [], 0)
    if not is_sorted:
        yield case(sample(2, 2, 3), [[1, 0], [1, 1]], 3)
        yield case(sample(3), 1, 2)


@cases("Bincount")
def bincount(name):
    array = np.int32([[1, 1, 4], [0, 9, 1]])
    for dtype in types_of(name, 2):
        weights = sample(2, 3, dtype=dtype)
        expected = np.bincount(array.ravel(), weights.ravel().astype(float))[:6].astype(dtype)
        yield Case([array, ints(6, np.int32), weights], expected)
    yield Case([array, ints(5, np.int32), sample(0)], np.float32([1, 3, 0, 0, 1]))
    yield Case([array[:0], ints(2, np.int32), sample(0)], np.float32([0, 0]))


@cases("Histogram")
def histogram(name):
    def case(x, bounds, **attributes):
        counts, _ = np.histogram(x.astype(np.float64), attributes.get("bins", 100), bounds)
        return Case([x], counts.astype(np.float32 if is_float(x.dtype) else np.int32), attributes)

    for dtype in types_of(name):
        yield case(sample(5, 9, dtype=dtype), None, bins=8)
    yield case(np.append(sample(40), np.float32(np.nan)), (-1, 2), bins=4, min=-1.0, max=2.0)
    yield case(np.full(3, 5, np.float32), (4, 6), bins=4)
    yield case(sample(0), (0, 1))
    yield Case([np.float32([0.1])], np.float32([0, 1]), {"bins": 2, "max": 0.1})

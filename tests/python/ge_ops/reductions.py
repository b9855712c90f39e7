"""Reductions, normalisation and matrix products."""

import numpy as np

from ge_ops.harness import Case, cases, ints, is_complex, is_float, sample, types_of, wide


def mean(x, axis, keepdims):
    count = np.prod([x.shape[each] for each in axis])
    quotient = (wide(x) / 1).sum(axis, keepdims=keepdims) / count
    return quotient if is_float(x.dtype) else np.trunc(quotient)


def log_sum_exp(x, axis, keepdims):
    if is_complex(x.dtype):
        return np.log(np.exp(x).sum(axis, keepdims=keepdims))
    return np.logaddexp.reduce(x / 1, axis, keepdims=keepdims)


REDUCTIONS = {
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceAll": np.all,
    "ReduceAny": np.any,
    "ReduceMean": mean,
}
OF_NOTHING = {"Sum": 0, "Prod": 1, "Max": -np.inf, "Min": np.inf, "All": True, "Any": False}
OF_NOTHING |= {"Mean": np.nan, "LogSumExp": -np.inf}


@cases(*REDUCTIONS, *(f"{name}D" for name in REDUCTIONS), "ReduceLogSumExp")
def reduction(name):
    plain = name.removesuffix("D")
    function = REDUCTIONS.get(plain, log_sum_exp)

    def case(x, axes, expected=None, **attributes):
        if expected is None:
            expected = function(wide(x), tuple(axes), keepdims=attributes.get("keep_dims", False))
        expected = np.asarray(expected).astype(x.dtype)
        if name == plain:
            return Case([x, ints(axes, np.int32)], expected, attributes, magnitude=1)
        return Case([x], expected, attributes | {"axes": axes}, magnitude=1)

    for dtype in types_of(name):
        yield case(sample(3, 4, dtype=dtype), [1])
    dtype = np.float32 if np.float32 in types_of(name) else bool
    x = sample(2, 3, 4, dtype=dtype)
    yield case(x, [-1, 0], keep_dims=True)
    yield case(x, [0, 1, 2])
    yield case(sample(2, 0, dtype=dtype), [1], [OF_NOTHING[plain.removeprefix("Reduce")]] * 2)
    if plain == "ReduceMean":
        yield case(x, [], x.mean() if name == "ReduceMeanD" else x)
        yield case(x, [], x, noop_with_empty_axes=True)
        yield case(x, [], x.mean(), noop_with_empty_axes=False)
        yield case(np.full(70000, 3, np.float16), [0])
        yield case(np.full(3, 100, np.int8), [0])
    else:
        yield case(x, [], x)
    if dtype is np.float32:
        extremes = [[1, np.nan], [np.inf, 2], [-np.inf, -np.inf], [1000, 999], [-1000, -999]]
        yield case(np.float32(extremes), [1])


@cases("ArgMaxV2", "ArgMin", "ArgMaxWithValue", "ArgMinWithValue")
def position(name):
    locate, extreme = (np.argmax, np.max) if "Max" in name else (np.argmin, np.min)
    ties = np.float32([[1, 5, 5, 1], [2, np.nan, 9, np.nan], [-np.inf] * 4, [np.inf] * 4])
    examples = [(sample(3, 21, dtype=dtype), 1) for dtype in types_of(name)]
    for x, axis in [*examples, (ties, -1), (sample(4, 2, 3), 0), (sample(0, 3), 1)]:
        if name.endswith("WithValue"):
            keep = axis < 1
            index, value = (f(wide(x), axis, keepdims=keep) for f in (locate, extreme))
            expected = [index.astype(np.int32), value.astype(x.dtype)]
            yield Case([x], expected, {"dimension": axis, "keep_dims": keep})
        elif axis == 0:
            yield Case([x, ints(axis)], locate(x, axis).astype(np.int32), {"dtype": np.int32})
        else:
            yield Case([x, ints(axis)], locate(wide(x), axis))


@cases("SoftmaxV2", "LogSoftmaxV2")
def softmax(name):
    def case(x, dtype=None, **attributes):
        axes = tuple(attributes.get("axes", [-1]))
        logarithm = wide(x) - np.logaddexp.reduce(wide(x), axes, keepdims=True)
        expected = np.exp(logarithm) if name == "SoftmaxV2" else logarithm
        return Case([x], expected.astype(dtype or x.dtype), attributes, magnitude=0.1)

    for dtype in types_of(name):
        yield case(sample(3, 21, dtype=dtype))
    yield case(sample(2, 3, 4), axes=[1])
    yield case(sample(2, 3, 4), axes=[0, -1])
    yield case(sample(2, 0))
    yield case(np.float32([[1e4, 9999, -1e4], [-1e4, -np.inf, -1e4], [-np.inf] * 3]))
    if name == "SoftmaxV2":
        yield case(np.zeros((1, 70000), np.float16))
        yield case(sample(2, 5, dtype=np.float16), np.float32, half_to_float=True)


@cases("LayerNorm", "LayerNormV3")
def layer_norm(name):
    def case(x, first, first_parameter, **attributes):
        gamma, beta = (sample(*x.shape[first_parameter:], dtype=x.dtype, seed=i) for i in (1, 2))
        axes = tuple(range(first % x.ndim, x.ndim))
        centre, variance = wide(x).mean(axes, keepdims=True), wide(x).var(axes, keepdims=True)
        epsilon = attributes.get("epsilon", 1e-7 if name == "LayerNorm" else 1e-5)
        rstd = 1 / np.sqrt(variance + epsilon)
        y = (wide(x) - centre) * rstd * wide(gamma) + wide(beta)
        expected = [y, centre, variance if name == "LayerNorm" else rstd]
        attributes |= {"begin_norm_axis": first, "begin_params_axis": first_parameter}
        return Case([x, gamma, beta], [z.astype(x.dtype) for z in expected], attributes, 1)

    for dtype in types_of(name):
        yield case(sample(3, 21, dtype=dtype), -1, -1)
    yield case(sample(2, 3, 4), 1, 2, epsilon=0.5)
    yield case(sample(2, 3), 0, 0)
    yield case(sample(0, 4), 1, 1)
    yield case(sample(2, 8) + 10000, 1, 1)
    yield case(np.ones((2, 4), np.float32), 1, 1)


@cases("RmsNorm")
def rms_norm(name):
    def case(x, gamma, axes, **attributes):
        square = np.square(wide(x)).mean(axes, keepdims=True)
        rstd = 1 / np.sqrt(square + attributes.get("epsilon", 1e-6))
        y = (wide(x) * rstd * wide(gamma)).astype(x.dtype)
        return Case([x, gamma], [y, rstd.astype(np.result_type(x, np.float32))], attributes)

    for dtype in types_of(name):
        yield case(sample(3, 21, dtype=dtype), sample(21, dtype=dtype), -1)
    yield case(sample(2, 3, 4), sample(3, 4), (1, 2), epsilon=0.5)
    yield case(sample(2, 3, 4), sample(1, 1, 4), -1)
    yield case(sample(2, 8, dtype=np.float16) * 1000, sample(8), -1)


@cases("MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2")
def product(name):
    batched = name.startswith("Batch")
    flags = ("adj_x1", "adj_x2") if batched else ("transpose_x1", "transpose_x2")

    def case(a, b, bias=None, swaps=(False, False)):
        expected = wide(a).astype(np.float64) @ wide(b) + (0 if bias is None else wide(bias))
        if not is_float(a.dtype):
            expected = expected.astype(np.int64)
        stored = [x.swapaxes(-1, -2) if swap else x for x, swap in zip((a, b), swaps, strict=True)]
        return Case(
            stored + ([] if bias is None else [bias]),
            np.asarray(expected).astype(np.int32 if a.dtype == np.int8 else a.dtype),
            dict(zip(flags, swaps, strict=True)),
        )

    for dtype in types_of(name):
        yield case(sample(3, 9, dtype=dtype), sample(9, 5, dtype=dtype))
    for swaps in [(True, False), (False, True), (True, True)]:
        yield case(sample(3, 4), sample(4, 5), swaps=swaps)
    yield case(sample(2, 0), sample(0, 3))
    yield case(sample(0, 2), sample(2, 3))
    if name.endswith("V2"):
        a, b = np.int8([[-128, 0, 127], [1, 2, 3]]), sample(3, 5, dtype=np.int8)
        yield Case([a, b], (np.int32(a) - 100) @ np.int32(b), {"offset_x": 100})
    if name == "MatMulV2":
        images, weights = sample(2, 3, 2, 2), sample(12, 5)
        yield Case([images, weights], images.reshape(2, 12) @ weights)
    if name != "BatchMatMul":
        yield case(sample(3, 4), sample(4, 5), sample(5))
        yield case(sample(3, 4, dtype=np.float16), sample(4, 5, dtype=np.float16), sample(5))
    if batched:
        yield case(sample(2, 1, 3, 4), sample(5, 4, 2), swaps=(False, True))
        yield case(sample(4), sample(2, 4, 3))
        yield case(sample(4), sample(4))


@cases("Trace")
def trace(name):
    for dtype in types_of(name):
        x = sample(4, 6, dtype=dtype)
        yield Case([x], np.trace(wide(x)).astype(dtype) if is_float(dtype) else np.trace(x))
    for x in [sample(5, 2), sample(0, 3), np.full((3, 3), 100, np.int8)]:
        yield Case([x], np.trace(x))

"""Sorting, searching and scattering at sizes that reach every method, and their errors."""

import numpy as np
import pytest
from ge_ops.harness import BFLOAT16, assert_close, ints, run, sample
from ge_ops.layouts import in_channel_blocks, in_fractals
from ge_ops.scatters import updated
from ge_ops.sorting import first_k

import ge
from ge.es import GraphBuilder, ops

X = sample(3, 4)


def on_threads(function, *inputs):
    """Runs `function` on arrays like `inputs`, with one thread and with three, which must agree."""
    builder = GraphBuilder("large")
    values = [builder.create_input(data_type=x.dtype, shape=[-1] * x.ndim) for x in inputs]
    results = function(*values)
    for result in results if isinstance(results, tuple) else [results]:
        builder.set_graph_output(result)
    graph = builder.build_and_reset()
    models = [ge.load(graph, threads=threads) for threads in (1, 3)]

    def check(arrays, expected):
        for model in models:
            for actual, wanted in zip(model.run(arrays), expected, strict=True):
                assert_close(actual, wanted, exact=True)

    return check


def distributions(dtype, *shape):
    rng = np.random.default_rng(shape)
    if np.dtype(dtype).kind == "i":
        limits = np.iinfo(dtype)
        spread = rng.integers(limits.min, limits.max, shape, dtype)
    else:
        spread = rng.normal(size=shape).astype(dtype)
        spread.flat[::97] = np.nan
    yield spread
    yield rng.integers(-3, 4, shape).astype(dtype)
    yield np.arange(spread.size).reshape(shape).clip(0, 30000).astype(dtype)
    if spread.itemsize == 8:
        # Keys that agree in their highest bits.
        yield (rng.integers(-2, 2, shape) * 2**50 + rng.integers(0, 5000, shape)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.int16, BFLOAT16])
def test_top_k_of_any_size(dtype):
    sizes = [(9, 61, 61), (9, 64, 3), (40, 1001, 17), (3, 1001, 1001), (1, 70001, 70001)]
    sizes += [(2, 70001, 5), (1, 70001, 900), (3, 256, 256), (3, 257, 257), (9, 2, 2)]
    model = on_threads(ops.TopKV2, np.zeros((1, 1), dtype), np.array(1, np.int32))
    for rows, length, k in sizes:
        for x in distributions(dtype, rows, length):
            model([x, np.array(k, np.int32)], first_k(x, k, 1, True))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_unique_of_many(dtype):
    model = on_threads(lambda x: ops.UniqueWithCounts(x, out_idx=np.int64), np.zeros(1, dtype))
    for x in distributions(dtype, 70001):
        _, firsts, inverse, counts = np.unique(x, True, True, True)
        order = np.argsort(firsts)
        model([x], [x[firsts[order]], np.argsort(order)[inverse], counts[order]])


def test_search_of_many():
    model = on_threads(ops.SearchSorted, X, X)
    x, values = np.sort(sample(3, 1000)), sample(3, 5001)
    model([x, values], [np.stack([np.searchsorted(*pair) for pair in zip(x, values, strict=True)])])


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_nonzero_of_many(share):
    mask = np.random.default_rng(0).random((37, 41, 67)) < share
    on_threads(ops.Where, mask)([mask], [np.argwhere(mask)])


@pytest.mark.parametrize(("shape", "axis"), [((50, 40), 0), ((30, 20, 3), 1), ((2, 9, 17), 1)])
def test_many_updates_apply_in_order(shape, axis):
    rng = np.random.default_rng(shape)
    x = rng.normal(size=shape)
    indices = rng.integers(0, shape[axis], 2500)
    updates = rng.normal(size=np.take(x, indices, axis).shape)
    expected = updated(x, (slice(None),) * axis + (indices,), updates, np.add)
    on_threads(lambda *v: ops.IndexAdd(*v, axis=axis), x, indices, updates)(
        [x, indices, updates], [expected]
    )


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_many_elements_are_scattered_in_order(axis):
    rng = np.random.default_rng(axis)
    x, updates = rng.normal(size=(8, 9, 1200)), rng.normal(size=(7, 8, 1100))
    index = list(np.indices(updates.shape))
    index[axis] = indices = rng.integers(0, x.shape[axis], updates.shape, np.int32)
    model = on_threads(
        lambda *v: ops.ScatterElements(*v, axis=axis, reduction="add"), x, indices, updates
    )
    model([x, indices, updates], [updated(x, tuple(index), updates, np.add)])


def test_the_first_bad_index_is_reported_from_any_thread():
    x, indices = np.zeros((64, 4000), np.float32), np.zeros((64, 4000), np.int64)
    indices[40, 7], indices[63, 0] = 5000, 6000
    model = on_threads(lambda *v: ops.ScatterElements(*v, axis=1), x, indices, x)
    with pytest.raises(ge.Error, match="5000"):
        model([x, indices, x], [x])


@pytest.mark.parametrize(
    ("layout", "cut", "block"),
    [("NC1HWC0", in_channel_blocks, 8), ("FRACTAL_NZ", in_fractals, 16)],
)
def test_trans_data_follows_the_description_of_its_output(layout, cut, block):
    def convert(x, source, target, described):
        builder = GraphBuilder("layouts")
        fed = builder.create_input(data_type=x.dtype, shape=x.shape)
        converted = ops.TransData(fed, src_format=source, dst_format=target)
        builder.set_graph_output(converted.set_shape(described))
        return ge.load(ge.build_model(builder.build_and_reset())).run([x])[0]

    x = sample(2, 19, 3, 5)
    blocked = cut(x, block)
    assert_close(convert(x, "NCHW", layout, blocked.shape), blocked)
    assert_close(convert(blocked, layout, "NCHW", x.shape), x)
    with pytest.raises(ge.Error, match="dst is described"):
        convert(blocked, layout, "NCHW", (2, 40, 3, 40))


ONE = np.array(1, np.float32)
BAD_CALLS = [
    ("ScatterUpdate", [X, np.int32([3]), X[:1]], {}, "index"),
    ("ScatterAdd", [X, np.int64([-1]), X[:1]], {}, "index"),
    ("ScatterAdd", [X, np.int64([1]), X], {}, "updates"),
    ("ScatterNdUpdate", [X, np.int64([[0, 4]]), X[0, :1]], {}, "index"),
    ("ScatterNd", [np.int64([[0]]), X[0, :1], ints([0])], {}, "index"),
    ("ScatterElements", [X, np.int64([[-4]]), X], {}, "index"),
    ("Scatter", [X, np.int32([0, 0, 3]), X[:, :2]], {"reduce": "update", "axis": 1}, "index"),
    ("ScatterList", [[X[0]], np.int32([[0, 1]]), X[:1]], {"axis": 1}, "rank 2"),
    ("IndexByTensor", [X, [np.int64([-4])]], {}, "index"),
    ("IndexPut", [X, X[0]], {"indices": [3]}, "index"),
    ("AsStrided", [X, ints([3, 2]), ints([5, 1]), ints(1)], {}, "out of range"),
    ("AsStrided", [X, ints([2]), ints([-1]), ints(1)], {}, "negative"),
    ("ViewCopy", [X, *map(ints, ([2], [1], 11)), X, *map(ints, ([2], [1], 0))], {}, "out of range"),
    ("EmbeddingBag", [X, np.int32([3]), np.int32([0])], {}, "index"),
    ("EmbeddingBag", [X, np.int32([0]), np.int32([0, 2])], {}, "offsets"),
    ("EmbeddingDenseGrad", [X, np.int32([0, 1, 2])], {"num_weights": 2}, "index"),
    ("MaskedScatter", [X, np.array([True]), X[0]], {}, "more elements"),
    ("DynamicPartition", [X, np.int32([0, 1, 2])], {"num_partitions": 2}, "out of range"),
    ("DynamicStitch", [[np.int32([0, -1, 2])], [X]], {}, "index"),
    ("SparseToDense", [np.int32([1, 1]), ints([3]), ONE, ONE], {}, "repeated"),
    ("InvertPermutation", [np.int32([1, 1])], {}, "twice"),
    ("InTopKV2", [X, np.int32([0, 4, 0]), ints(1)], {}, "index"),
    ("TopKV2", [X, ints(5)], {}, "k is"),
    ("RepeatInterleave", [X, np.int32([1, -1, 1])], {"axis": 0}, "repeated -1"),
    ("ReverseSequence", [X, np.int32([1, 5, 1])], {"seq_dim": 1}, "index"),
    ("SearchSorted", [X[0], X[0], np.int64([0, 1, 2, 4])], {}, "index"),
    ("PadV3Grad", [X, ints([0, 0, 2, 0])], {}, "too short"),
    ("FullyConnection", [X, X], {"num_output": 3, "offset_x": 1}, "offset_x"),
    ("TransData", [X], {"src_format": "ND", "dst_format": "FRACTAL_Z"}, "FRACTAL_Z"),
]


@pytest.mark.parametrize(("name", "inputs", "attributes", "cause"), BAD_CALLS)
@pytest.mark.parametrize("mode", ["static", "fed"])
def test_bad_input_names_the_node(name, inputs, attributes, cause, mode):
    with pytest.raises(ge.Error, match=rf'"subject" \({name}\).*{cause}'):
        run(name, inputs, attributes, mode)

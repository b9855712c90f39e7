"""What the compiler does for speed alone must not show in the results."""

import numpy as np
import pytest
from api_support import assert_same, build

import ge
from ge.es import GraphBuilder, ops

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.standard_normal(shape, np.float32)


@pytest.mark.parametrize("threads", [1, 3])
def test_streamed_stores_fill_any_output(threads):
    model = ge.load(build(lambda x, y: (x + y, x - y), [-1, -1], [-1, -1]), threads=threads)
    for shape in [(2, 5), (1024, 2048), (2049, 1023)]:
        x, y = floats(*shape), floats(*shape)
        misaligned = [np.zeros(x.size + 1, np.float32)[1:].reshape(shape) for _ in range(2)]
        for results in (model.run([x, y]), model.run([x, y], out=misaligned)):
            assert_same(results[0], x + y)
            assert_same(results[1], x - y)


def test_an_output_is_reused_only_once_it_is_let_go():
    model = ge.load(build(lambda x: x + x, [-1]))
    inputs = [floats(size) for size in (100_000, 100_000, 105_000, 40_000, 300_000, 100_000)]
    kept = []
    for x in inputs:
        model.run([-x])
        kept.append(model.run([x])[0][::2])
    del model
    for x, result in zip(inputs, kept, strict=True):
        assert_same(result, (x + x)[::2])


def test_rotary_embedding_is_one_step():
    def rotate(x, cos, sin):
        low, high = ops.SplitD(x, split_dim=-1, num_split=2)
        return x * cos + ops.ConcatD([-high, low], concat_dim=-1, N=2) * sin

    model = ge.load(build(rotate, [3, -1, 40], [-1, 40], [-1, 40]))
    x, cos, sin = floats(3, 7, 40), floats(7, 40), floats(7, 40)
    expected = x * cos + np.concatenate([-x[..., 20:], x[..., :20]], -1) * sin
    np.testing.assert_allclose(model.run([x, cos, sin])[0], expected, rtol=1e-6, atol=1e-6)
    assert model.statistics.steps == 1


@pytest.mark.parametrize("trouble", ["none", "huge values", "masked row", "no keys"])
def test_attention_normalised_late(trouble):
    model = ge.load(
        build(lambda s, v: ops.BatchMatMul(ops.SoftmaxV2(s), v), [2, 9, -1], [2, -1, 8])
    )
    keys = 0 if trouble == "no keys" else 50
    scores, values = floats(2, 9, keys), floats(2, keys, 8)
    if trouble == "huge values":
        values[:] = 3e38
    if trouble == "masked row":
        scores[1, 4] = -np.inf
    with np.errstate(invalid="ignore"):
        weights = np.exp(scores.astype(np.float64))
        expected = weights / weights.sum(-1, keepdims=True) @ values
    np.testing.assert_allclose(model.run([scores, values])[0], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("mode", ["reflect", "edge"])
@pytest.mark.parametrize("widths", [(3, 1), (0, 40), (69, 69), (75, 2)])
def test_long_rows_are_padded_in_parts(mode, widths):
    x = floats(5, 70)
    model = ge.load(build(lambda x: ops.PadV3(x, [1, 2, *widths], mode=mode), x.shape))
    assert_same(model.run([x])[0], np.pad(x, [(1, 2), widths], mode))


@pytest.mark.parametrize("slope", [0, 0.4, 1, 2, 2.2, -1.5, 40])
def test_gathers_of_neighbours(slope):
    x = floats(3, 5000)
    indices = (np.arange(100) * slope).astype(np.int64) % 5000
    indices[37] = 4999
    builder = GraphBuilder("gather")
    fed = [builder.create_input(data_type=a.dtype, shape=a.shape) for a in (x, indices)]
    builder.set_graph_output(ops.GatherV2(*fed, [1]))
    assert_same(ge.load(builder.build_and_reset()).run([x, indices])[0], x[:, indices])


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
def test_flips_transposes_and_stacks(dtype):
    def rearrange(x):
        return ops.ReverseV2(x, [1]), ops.Transpose(x, [1, 0]), ops.Pack([x, x + x, x], axis=2, N=3)

    x = RNG.integers(0, 100, (35, 53)).astype(dtype)
    results = ge.load(build(rearrange, [-1, -1], dtype=dtype)).run([x])
    for result, expected in zip(results, [x[:, ::-1], x.T, np.dstack([x, x + x, x])], strict=True):
        assert_same(result, expected)

"""Sorting, scatters, running sums, signals and random numbers, mostly on unknown sizes."""

from statistics import NormalDist

import numpy as np
import pytest
from onnx_support import assert_same
from open_models import check_against_onnxruntime, ints, load, open_model, sample

import ge

INF, NAN = np.inf, np.nan
SHAPES = [(1, 1, 1), (2, 3, 5), (3, 40, 2)]
CONSTANTS = {"one": ints(1), "i1": np.array(1), "last": np.array(-1), "zero": np.float32(0)}


@pytest.mark.parametrize(
    "nodes",
    [
        "y, y2 = TopK<axis = 1>(r, one)",
        "k = Shape<start = 1, end = 2>(x)  y, y2 = TopK<axis = -2, largest = 0>(r, k)",
        "y = CumSum(x, i1)  y2 = CumSum<exclusive = 1, reverse = 1>(x, last)",
        "y = NonZero(r)  y2 = Transpose(y)  y3 = GatherND(x, y2)",
        "m = Greater(x, zero)  f = Reshape(m, flat)  y = Compress(x, f)",
        "y, y2, y3, y4 = Unique(r)",
        "y, y2, y3, y4 = Unique<sorted = 0>(r)",
        "y, y2, y3, y4 = Unique<axis = 1, sorted = 0>(r)",
        "y, y2, y3, y4 = Unique<axis = -1>(r)",
        "t = Transpose<perm = [0, 2, 1]>(x)  s = MatMul(t, x)  d = Tanh(s)  y = Det(d)",
    ],
)
def test_matches_onnxruntime(nodes):
    # Rounding gives ties and zeros. The sum turns -0 into 0.
    nodes = f"n = Round(x)  r = Add(n, zero)  {nodes}"
    model = open_model("float[A,B,C] x", nodes, flat=ints(-1), **CONSTANTS)
    loaded = check_against_onnxruntime(model, [[sample(*shape)] for shape in SHAPES])
    assert loaded.statistics.compilations == 1


def test_empty_inputs():
    nodes = "y = NonZero(x)  y2 = Unique(x)  y3 = CumSum(x, i1)  y4, y5 = TopK<axis = 0>(x, one)"
    x, empty = sample(2, 0), np.zeros((2, 0), np.int64)
    results = load(open_model("float[A,B] x", nodes, **CONSTANTS)).run([x])
    assert_same(results, [empty, x[0], x, x[:1], empty[:1]])


@pytest.mark.parametrize(
    ("kind", "values", "order"),
    [
        ("float16", np.float16([-0.0, NAN, -INF, 0, 2, -3]), [1, 4, 0, 3, 5, 2]),
        ("int64", ints(2**62, -(2**63), 2**62 + 1, -1), [2, 0, 3, 1]),
        ("uint64", np.uint64([1, 2**64 - 1, 2**63]), [1, 2, 0]),
    ],
)
def test_top_k_order(kind, values, order):
    model = load(open_model(f"{kind}[N] x, int64[1] k", "y, y2 = TopK(x, k)"))
    for k in range(len(order) + 1):
        assert_same(model.run([values, ints(k)]), [values[order[:k]], ints(*order[:k])])
    assert model.statistics.compilations == 1


def test_half_precision_sums_do_not_stall():
    model = load(open_model("float16[N] x", "y = CumSum(x, last)", **CONSTANTS))
    assert_same(model.run([np.ones(3000, np.float16)]), [np.float16(np.arange(1, 3001))])


def test_cumulative_log_sum_exp_of_extremes():
    x = np.float32([[-INF, -INF, 1000, 1000], [0, INF, INF, NAN]])
    expected = np.float32([[-INF, -INF, 1000, 1000 + np.log(2)], [0, INF, INF, NAN]])
    model = load(open_model("float[A,B] x", "y = LogCumSumExp<axis = 1>(x)", opset=29))
    assert_same(model.run([x]), [expected], rtol=1e-7)


# ---- Scatters -------------------------------------------------------------------------------


@pytest.mark.parametrize("reduction", ["none", "add", "mul", "max", "min"])
def test_scatters_with_repeated_and_negative_indices(reduction):
    nodes = f"""y = ScatterElements<axis = 1, reduction = "{reduction}">(x, at, new)
        y2 = ScatterND<reduction = "{reduction}">(x, at, rows)"""
    inputs = "float[A,B,C] x, int64[D,E,2] at, float[D,E,2] new, float[D,E,C] rows"
    rng = np.random.default_rng(0)
    runs = [
        [sample(3, 4, c), rng.integers(-3, 3, (d, e, 2)), sample(d, e, 2), sample(d, e, c)]
        for c, d, e in [(2, 3, 4), (5, 2, 7), (3, 1, 1)]
    ]
    assert check_against_onnxruntime(open_model(inputs, nodes), runs).statistics.compilations == 1


def test_scatter_writes_to_neither_inputs_nor_constants_nor_live_values():
    nodes = """y = ScatterND(x, at, new)  y2 = ScatterND<reduction = "add">(w, at, new)
        a = Abs(x)  s = ScatterND(a, at, new)  y3 = Sub(s, a)"""
    x, w = np.float32([1, -2, 3]), np.float32([5, 6, 7])
    model = load(open_model("float[3] x, float[1] new", nodes, at=ints(2)[None], w=w))
    for _ in range(2):
        results = model.run([x, np.float32([9])])
        assert_same(results, np.float32([[1, -2, 9], [5, 6, 16], [0, 0, 6]]))
    assert_same([x], [np.float32([1, -2, 3])])


@pytest.mark.parametrize(
    ("nodes", "at", "message"),
    [
        ("y = ScatterElements(x, at, x)", [[0, 2], [0, 0]], "index 2 is outside"),
        ("y = ScatterElements(x, at, x)", [[0, -3], [0, 0]], "index -3 is outside"),
        ("y = ScatterElements(x, at, x)", [[0, 0, 0]], "longer than"),
        ("y = ScatterND(x, at, x)", [[0], [2**62]], "is outside"),
        ("y = ScatterND(x, at, x)", [[0]], "updates is"),
        ('y = ScatterND<reduction = "median">(x, at, x)', [[0], [1]], "reduction"),
        ("y = TensorScatter<axis = 1>(x, x, at)", [[0], [1]], "index 2 is outside"),
        ("y = TopK(x, at)", [[3]], "from 0 to the size"),
        ("y = TopK(x, at)", [[-1]], "from 0 to the size"),
        ("y = DFT(x, at)", [[0]], "1 or more"),
        ("y = STFT(x, one, \"\", at)", [[3]], "shorter than one frame"),
        ("c = Cast<to = 1>(at)  y = Det(c)", [[1, 2]], "not square"),
        ("c = Cast<to = 9>(at)  m = Squeeze(c)  y = Compress(x, m)", [[1] * 5], "index 4"),
    ],
)  # fmt: skip
def test_bad_arguments(nodes, at, message):
    model = open_model("float[A,B] x, int64[C,D] at", nodes, opset=24, **CONSTANTS)
    with pytest.raises(ge.Error, match=f'(?s)node "y".*{message}'):
        load(model).run([sample(2, 2), np.int64(at)])


# ---- Boxes, signals and n-grams -------------------------------------------------------------


@pytest.mark.parametrize("centred", [0, 1])
def test_non_max_suppression(centred):
    inputs = "float[B,N,4] boxes, float[B,C,N] scores, int64[1] most, float[1] iou, float[1] low"
    nodes = f"y = NonMaxSuppression<center_point_box = {centred}>(boxes, scores, most, iou, low)"
    runs = [
        [abs(sample(b, n, 4)), sample(b, c, n).round(1), ints(most), *np.float32([[0.2], [low]])]
        for b, c, n, most, low in [(2, 3, 40, 2**63 - 1, -0.5), (1, 2, 30, 3, 0), (1, 1, 5, 9, 99)]
    ]
    check_against_onnxruntime(open_model(inputs, nodes), runs)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 16, 77])
def test_fourier_transforms_match_numpy(length):
    nodes = """y = DFT(x, n, zero)  y2 = DFT<inverse = 1>(x, n, zero)
        y3 = DFT<inverse = 1, onesided = 1>(x, n, zero)  y4 = DFT<onesided = 1>(real, n, zero)"""
    inputs = "double[A,B,2] x, double[A,B,1] real, int64 n"
    model = load(open_model(inputs, nodes, zero=np.array(0)))
    x = np.float64(sample(12, 3, 2))
    signal = x[..., 0] + 1j * x[..., 1]

    def pairs(values):
        return np.stack([values.real, values.imag], -1)

    expected = [
        pairs(np.fft.fft(signal, length, 0)),
        pairs(np.fft.ifft(signal, length, 0)),
        np.fft.irfft(signal, length, 0)[..., None],
        pairs(np.fft.rfft(signal.real, length, 0)),
    ]
    assert_same(model.run([x, x[..., :1], np.array(length)]), expected, atol=1e-12)


def test_mel_spectrogram():
    nodes = """w = HannWindow(n)  y = STFT(x, hop, w, n)
        y2 = MelWeightMatrix(bands, n, rate, low, high)"""
    sizes = {"hop": np.array(5), "bands": np.array(10), "rate": np.array(16000)}
    edges = {"low": np.float32(20), "high": np.float32(7600)}
    model = open_model("float[B,T,1] x, int64 n", nodes, **sizes, **edges)
    runs = [[sample(b, t, 1), np.array(n)] for b, t, n in [(2, 41, 16), (1, 64, 64), (1, 50, 25)]]
    assert check_against_onnxruntime(model, runs, atol=1e-4).statistics.compilations == 1


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize("shortest", [1, 2])
def test_tf_idf(mode, shortest):
    nodes = f"""y = TfIdfVectorizer<mode = "{mode}", min_gram_length = {shortest},
        max_gram_length = 3, max_skip_count = 2, ngram_counts = [0, 2, 8],
        pool_int64s = [2, -1, 0, 1, 2, 2, -1, 0, 0, 1, 2, 1, 1, 1],
        ngram_indexes = [3, 1, 0, 2, 6, 5, 4], weights = [0.5, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]>(x)"""
    rng = np.random.default_rng(0)
    runs = [[rng.integers(-1, 3, shape, np.int32)] for shape in [(3, 60), (1, 2)]]
    check_against_onnxruntime(open_model("int32[A,B] x", nodes), runs)


# ---- Random numbers -------------------------------------------------------------------------


def test_a_seed_repeats_between_loads_but_not_between_runs():
    proto = open_model("", "y = RandomNormal<shape = [8], seed = 3.0>()")
    first, second = ([model.run([])[0] for _ in range(2)] for model in (load(proto), load(proto)))
    assert_same(first, second)
    assert not np.any(first[0] == first[1])


def test_unseeded_draws_are_neither_merged_nor_folded():
    draw = "RandomUniform<shape = [1], dtype = 11>()"
    proto = open_model(
        "",
        f"""y = {draw}  y2 = {draw}
        y3 = Loop(n, "") <body = step (int64 i, bool go) => (go, r) {{ r = {draw} }}>
        total = ReduceSum<keepdims = 0>(y3)  scaled = Mul(total, many)
        count = Cast<to = 7>(scaled)  y4 = Range(i1, count, i1)""",
        n=np.array(4),
        many=np.array(500.0),
        **CONSTANTS,
    )
    model = load(proto)
    runs = [model.run([]), model.run([]), load(proto).run([])]
    assert np.unique(np.concatenate([part.ravel() for run in runs for part in run[:3]])).size == 18
    for run in runs:
        assert run[3].size == max(int(run[2].sum() * 500) - 1, 0)


def largest_gap_in_distribution(draws, cumulative):
    """The Kolmogorov-Smirnov statistic, scaled so that a fair sample is below 2 in 999 of 1000."""
    ranks = np.arange(draws.size) / draws.size
    return abs(cumulative(np.sort(draws.ravel())) - ranks).max() * np.sqrt(draws.size)


def test_distributions():
    nodes = """y = RandomUniformLike<low = -1.0, high = 3.0, seed = 1.0>(x)
        y2 = RandomNormalLike<mean = 2.0, scale = 0.5, dtype = 11, seed = 2.0>(x)
        y3 = Bernoulli<dtype = 9, seed = 3.0>(x)
        y4 = Multinomial<sample_size = 4000, seed = 4.0>(logits)
        y5 = RandomUniformLike<dtype = 10, low = 1000.0, high = 1002.0, seed = 5.0>(x)"""
    chances = np.float32([0, 0.3, 1])
    logits = np.float32([[500, -INF, 500 + np.log(3)], [-INF, 0, -INF]])
    model = load(open_model("float[A,3] x", nodes, logits=logits))
    uniform, normal, flags, classes, coarse = model.run([np.tile(chances, (3000, 1))])

    assert largest_gap_in_distribution(uniform, lambda v: (v + 1) / 4) < 2
    assert largest_gap_in_distribution(normal, np.vectorize(NormalDist(2, 0.5).cdf)) < 2
    assert abs(np.corrcoef(uniform[:, 0], uniform[:, 1])[0, 1]) < 0.06
    np.testing.assert_allclose(flags.mean(0), chances, rtol=0.1)
    shares = [np.bincount(row, minlength=3) / 4000 for row in classes]
    np.testing.assert_allclose(shares, [[0.25, 0, 0.75], [0, 1, 0]], rtol=0.1)
    assert (coarse.min(), coarse.max()) == (1000, 1001.5)
    assert [normal.dtype, flags.dtype, classes.dtype] == [np.float64, np.bool_, np.int32]

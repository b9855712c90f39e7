"""Random operators: against a plain Philox where the numbers are fixed, else by distribution."""

import itertools
from functools import partial

import numpy as np
import pytest
from api_support import assert_same, build
from scipy import stats

import ge
from ge.es import ops
from ge_ops.harness import BFLOAT16, Case, Scenario, cases, ints, sample, types_of, wide

FLOATS = [np.dtype(dtype) for dtype in (np.float32, np.float64, np.float16, BFLOAT16)]
WORD = 2**32
# The seeds are fixed, so a test either always passes or never does.
LEAST_P = 1e-4
MANY = 20000


def philox(key, counter):
    """Four words from a 64-bit key and a 128-bit counter."""
    c = [counter >> shift & WORD - 1 for shift in (0, 32, 64, 96)]
    k = [key % WORD, key // WORD]
    for _ in range(10):
        (high0, low0), (high1, low1) = (
            divmod(0xD2511F53 * c[0], WORD),
            divmod(0xCD9E8D57 * c[2], WORD),
        )
        c = [high1 ^ c[1] ^ k[0], low1, high0 ^ c[3] ^ k[1], low0]
        k = [(k[0] + 0x9E3779B9) % WORD, (k[1] + 0xBB67AE85) % WORD]
    return c


# The known answer that Philox's authors publish.
assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]

# The counter carries into its high half in the second block.
KEY, COUNTER = 0xFEDCBA9876543210, 5 * 2**64 + 2**64 - 1
SERIES = [np.array([KEY], np.uint64), np.array([2**64 - 1, 5], np.uint64), ints(1, np.int32)]


def words(count):
    return [word for block in range(count) for word in philox(KEY, COUNTER + block)]


def fractions(count, dtype):
    drawn = words(count)
    if dtype == np.float64:
        drawn = [high * WORD + low for high, low in zip(drawn[::2], drawn[1::2], strict=True)]
    scale = 2 ** {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7}[dtype.name]
    return np.array([word % scale / scale for word in drawn[:count]])


def follows(distribution, dtype, shape=(MANY,)):
    def check(y):
        assert (y.dtype, y.shape) == (dtype, shape)
        low, high = distribution.support()
        assert low <= wide(y).min() and wide(y).max() <= high
        assert stats.kstest(wide(y).ravel(), distribution.cdf).pvalue > LEAST_P

    return check


def assert_frequencies(classes, weights):
    weights = np.asarray(weights, float)
    counts = np.bincount(classes.ravel(), minlength=len(weights))
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] / weights.sum() * classes.size
    assert len(expected) == 1 or stats.chisquare(counts[weights > 0], expected).pvalue > LEAST_P


def check_series(function, *feeds):
    """With a seed, runs differ and the series repeats. Without one, it does not."""

    def first_runs(**seeds):
        model = ge.load(build(partial(function, **seeds), *(x.shape for x in feeds)))
        return [model.run(list(feeds))[0].tobytes() for _ in range(2)]

    seeded = first_runs(seed=1, seed2=2)
    assert first_runs(seed=1, seed2=2) == seeded
    assert len({*seeded, *first_runs(seed=1, seed2=3), *first_runs(), *first_runs()}) == 8


@cases("StatelessRandomGetKeyCounter")
def key_and_counter(name):
    for seeds in (np.array([1, -2], np.int32), np.array([2**40, 7])):
        first, second = (int(seed) % 2**64 for seed in seeds)
        a, b, c, d = philox(0x02461E293EC8F720, first + second * 2**64)
        yield Case(
            [seeds], [np.array([a + b * WORD], np.uint64), np.array([0, c + d * WORD], np.uint64)]
        )

    def matches_the_example_in_tensorflows_manual():
        graph = build(lambda: ops.StatelessRandomNormalV2([2, 3], *getattr(ops, name)([1, 2]), 1))
        expected = [[0.5441101, 0.20738031, 0.07356433], [0.04643455, -1.3015898, -0.95385665]]
        np.testing.assert_allclose(ge.load(graph).run([])[0], expected, atol=1e-6)

    yield Scenario(matches_the_example_in_tensorflows_manual)


@cases("StatelessRandomUniformV2")
def stateless_uniform(name):
    for dtype in FLOATS:
        expected = fractions(15, dtype).reshape(3, 5).astype(dtype)
        yield Case([ints([3, 5]), *SERIES], expected, {"dtype": dtype}, exact=True)
    yield Case([np.array([], np.int32), *SERIES], np.float32(fractions(1, FLOATS[0])[0]))
    yield Case([np.array([0, 2]), *SERIES], np.zeros((0, 2), np.float32))
    yield Case([np.array([7]), *SERIES], np.float32(fractions(7, FLOATS[0])))

    def refuses_threefry():
        with pytest.raises(ge.Error, match="alg does not choose Philox"):
            ge.load(build(lambda: ops.StatelessRandomUniformV2([2], *SERIES[:2], 2)))

    yield Scenario(refuses_threefry)


@cases("StatelessRandomNormalV2")
def stateless_normal(name):
    for dtype in FLOATS:
        first, second = fractions(8, FLOATS[dtype == np.float64]).reshape(4, 2).T
        radius, angle = np.sqrt(-2 * np.log(first)), 2 * np.pi * second
        expected = np.stack([np.sin(angle) * radius, np.cos(angle) * radius], 1).ravel()
        yield Case([ints([7]), *SERIES], expected[:7].astype(dtype), {"dtype": dtype}, magnitude=1)


@cases("StatelessTruncatedNormalV2")
def stateless_truncated_normal(name):
    for dtype in FLOATS:
        expected = stats.truncnorm(-2, 2).ppf(fractions(200, FLOATS[dtype == np.float64]))
        yield Case([ints([200]), *SERIES], expected.astype(dtype), {"dtype": dtype}, magnitude=1)


@cases("StatelessRandomUniformIntV2")
def stateless_integers(name):
    for dtype in types_of(name, 4):
        drawn = words(9)
        if dtype.itemsize == 8:
            drawn = [low + high * WORD for low, high in zip(drawn[::2], drawn[1::2], strict=True)]
        low, high = int(np.iinfo(dtype).min) + 3, int(np.iinfo(dtype).max) // 3
        expected = np.array([low + word % (high - low) for word in drawn[:9]], dtype)
        yield Case([ints([9]), *SERIES, np.array(low, dtype), np.array(high, dtype)], expected)


DISTRIBUTIONS = {
    "RandomUniform": stats.uniform(),
    "RandomStandardNormal": stats.norm(),
    "TruncatedNormal": stats.truncnorm(-2, 2),
}


@cases(*DISTRIBUTIONS)
def stateful(name):
    for dtype in FLOATS[:3]:
        yield Case(
            [np.array([MANY])], follows(DISTRIBUTIONS[name], dtype), {"dtype": dtype, "seed": 7}
        )
    yield Case([ints([0, 3])], np.zeros((0, 3), np.float32), {"dtype": np.float32})
    yield Scenario(lambda: check_series(partial(getattr(ops, name), [8], dtype=np.float32)))


@cases("RandomUniformInt")
def stateful_integers(name):
    for dtype in (np.int32, np.int64):

        def check(y, dtype=dtype):
            assert (y.dtype, y.shape) == (dtype, (MANY,))
            assert_frequencies(y + 3, [1] * 7)

        yield Case([ints([MANY]), np.array(-3, dtype), np.array(4, dtype)], check, {"seed": 1})
    yield Scenario(lambda: check_series(partial(ops.RandomUniformInt, [8], 0, 1000)))

    def refuses_an_empty_range():
        with pytest.raises(ge.Error, match="range of its integers is empty"):
            ge.load(build(lambda: ops.RandomUniformInt([2], 3, 3)))

    yield Scenario(refuses_an_empty_range)


def seed_and_offset(seed=3, offset=4):
    return [np.array(seed), np.array(offset)]


@cases("StatelessBernoulli")
def bernoulli(name):
    for dtype, result in zip(FLOATS, (np.float32, np.bool_, np.int8, np.int64), strict=True):

        def check(y, result=result):
            assert (y.dtype, y.shape) == (result, (MANY, 3))
            for column, chance in zip(y.T, (0, 0.25, 1), strict=True):
                assert_frequencies(column.astype(int), [1 - chance, chance])

        chances = np.array([0, 0.25, 1]).astype(dtype)
        yield Case([ints([MANY, 3]), chances, *seed_and_offset()], check, {"dtype": result})

    def the_seed_and_offset_decide():
        graph = build(lambda *start: ops.StatelessBernoulli([99], 0.5, *start), [], [], dtype="i8")
        model = ge.load(graph)
        starts = [(1, 0), (1, 0), (1, 4), (2, 0), (-1, 0), (-1, 0)]
        draws = [model.run(seed_and_offset(*start))[0].tobytes() for start in starts]
        assert draws[0] == draws[1]
        assert len(set(draws)) == 5

    yield Scenario(the_seed_and_offset_decide)


def is_permutation(count, dtype):
    def check(y):
        assert_same(np.sort(y), np.arange(count, dtype=dtype))
        assert count < 50 or (np.diff(y.astype(float)) < 0).sum() > count / 4

    return check


@cases("StatelessRandperm")
def stateless_permutation(name):
    for count, dtype in [(100, np.int64), (100, np.float16), (1, np.uint8), (0, np.int32)]:
        yield Case(
            [np.array([count]), *seed_and_offset()], is_permutation(count, dtype), {"dtype": dtype}
        )


@cases("Randperm")
def permutation(name):
    for count, dtype in [(100, np.int64), (0, np.float32)]:
        yield Case([], is_permutation(count, dtype), {"n": count, "dtype": dtype})


@cases("RandomShuffle")
def shuffle(name):
    def same_rows(x):
        def check(y):
            assert y.dtype == x.dtype
            assert sorted(map(np.ndarray.tobytes, y)) == sorted(map(np.ndarray.tobytes, x))
            assert y.tobytes() != x.tobytes()

        return check

    for dtype in (np.float32, np.bool_, np.int16, np.complex64):
        yield Case([sample(30, 2, dtype=dtype)], same_rows(sample(30, 2, dtype=dtype)), {"seed": 1})
    for x in (sample(), sample(0, 2)):
        yield Case([x], x)
    yield Scenario(lambda: check_series(ops.RandomShuffle, np.arange(20, dtype=np.float32)))

    def every_order_is_as_likely():
        model = ge.load(build(lambda: ops.RandomShuffle([0, 1, 2], seed=5)))
        orders = list(itertools.permutations(range(3)))
        drawn = [orders.index(tuple(model.run([])[0])) for _ in range(600)]
        assert_frequencies(np.array(drawn), [1] * 6)

    yield Scenario(every_order_is_as_likely)


@cases("Multinomial")
def multinomial(name):
    for dtype, result in zip(FLOATS[:3], (np.int64, np.int32, np.int64), strict=True):
        logits = np.array([[0, 1, -np.inf, 2], [900, 900, 900, -np.inf]]).astype(dtype)

        def check(y, result=result):
            assert (y.dtype, y.shape) == (result, (2, MANY))
            assert_frequencies(y[0], np.exp([0, 1, -np.inf, 2]))
            assert_frequencies(y[1], [1, 1, 1, 0])

        yield Case([logits, np.array(MANY, np.int32)], check, {"dtype": result, "seed": 2})


@cases("MultinomialWithReplacement")
def weighted(name):
    weights = np.array([1, 0, 3, 4])
    for dtype in types_of(name):
        attributes = {"numsamples": MANY, "replacement": True}
        yield Case(
            [weights.astype(dtype), *seed_and_offset()],
            partial(assert_frequencies, weights=weights),
            attributes,
        )

    def check_distinct(y):
        assert (y.dtype, y.shape) == (np.int64, (MANY, 2))
        assert (y[:, 0] != y[:, 1]).all()
        assert_frequencies(y[:, 0], weights)
        assert_frequencies(y[y[:, 0] == 3, 1], [1, 0, 3, 0])

    rows = np.tile(np.float32(weights), (MANY, 1))
    yield Case([rows, *seed_and_offset()], check_distinct, {"numsamples": 2})


def is_mask(mask):
    assert (mask.dtype, mask.shape) == (np.uint8, (157 * 16,))
    assert_frequencies(np.unpackbits(mask), [0.25, 0.75])


@cases("DropOutGenMask")
def mask(name):
    for dtype in (np.float32, np.float16):
        yield Case([ints([100, 200]), np.array(0.75, dtype)], is_mask, {"seed": 1})
    yield Case([ints([3]), np.array(1, np.float16)], np.full(16, 255, np.uint8))
    yield Scenario(lambda: check_series(partial(ops.DropOutGenMask, [100], 0.5)))


@cases("StatelessDropOutGenMask")
def stateless_mask(name):
    for dtype, offset in [(np.float16, np.array([0, 12])), (BFLOAT16, None)]:
        yield Case([ints([100, 200]), np.array(0.75, dtype), *seed_and_offset(), offset], is_mask)

    def the_seeds_and_offset_decide():
        graph = build(
            lambda *x: ops.StatelessDropOutGenMask([99], 0.5, *x), [], [], [2], dtype="i8"
        )
        model = ge.load(graph)
        starts = [(1, 0, [0, 0]), (1, 0, [0, 0]), (2, 0, [0, 0]), (1, 1, [0, 0]), (1, 0, [0, 4])]
        draws = [model.run(list(start))[0].tobytes() for start in starts]
        assert draws[0] == draws[1]
        assert len(set(draws)) == 4

    yield Scenario(the_seeds_and_offset_decide)


@cases("DropOutDoMask")
def do_mask(name):
    for dtype, shape in [
        *((dtype, (7, 19)) for dtype in types_of(name)),
        (np.float32, ()),
        (np.float32, (0,)),
    ]:
        x = sample(*shape, dtype=dtype)
        bits = np.random.default_rng(0).integers(0, 256, -(-x.size // 128) * 16, np.uint8)
        kept = np.unpackbits(bits, bitorder="little")[: x.size].reshape(shape)
        yield Case(
            [x, bits, np.array([0.75], dtype)], np.where(kept, wide(x) / 0.75, 0).astype(dtype)
        )


@cases("Dropout")
def dropout(name):
    yield Case([sample(2, 3)], sample(2, 3), {"dropout_ratio": 0.25})

    def refuses_scaling():
        with pytest.raises(ge.Error, match="scale_train"):
            ge.load(build(lambda x: ops.Dropout(x, alpha=2), [2]))

    yield Scenario(refuses_scaling)

"""Graphs that tempt a compiler into a rewrite or a fusion that changes the answer.

Slices, pools, resizing, scatters and subgraphs have such cases beside their other tests.
"""

import numpy as np
import onnx
import pytest
from onnx_support import assert_same
from open_models import check_against_onnxruntime, ints, load, open_model, sample

f32 = np.float32
# Long enough for whole vectors and a tail.
SPECIAL = np.tile(f32([np.nan, np.inf, -np.inf, -0.0, 0, -2.5, 0.75, 200]), 5)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def run(inputs, nodes, *feeds, **constants):
    return load(open_model(inputs, nodes, **constants)).run(list(feeds))


def softmax(x):
    powers = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    return f32(powers / powers.sum(-1, keepdims=True))


@pytest.mark.parametrize(
    ("nodes", "formula"),
    [
        ("y = Mul(zero, x)", lambda x: 0 * x),
        ("y = Sub(x, x)", lambda x: x - x),
        ("y = Div(x, x)", lambda x: x / x),
        ("s = Add(zero, x)  y = Div(one, s)", lambda x: 1 / (0 + x)),
        ("s = Sub(zero, x)  y = Div(one, s)", lambda x: 1 / (0 - x)),
        ("e = Exp(x)  y = Log(e)", lambda x: np.log(np.exp(x))),
        ("l = Log(x)  y = Exp(l)", lambda x: np.exp(np.log(x))),
        ("r = Sqrt(x)  y = Mul(r, r)", lambda x: np.sqrt(x) ** 2),
    ],
)
def test_identities_of_real_numbers_are_not_assumed(nodes, formula):
    results = run("float[N] x", nodes, SPECIAL, zero=f32(0), one=f32(1))
    assert_same(results, [formula(SPECIAL)], rtol=1e-6)


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Transpose<perm = [0, 1, 2, 3]>(x)  y = MatMul(t, square)",
        "t = Transpose<perm = [1, 0, 2, 3]>(x)  y = MatMul(t, square)",
        "y = MatMul(x, square)  y2 = Add(y, row)  y3 = Sigmoid(y2)",
        "p = MatMul(x, square)  y = Clip(p, zero, one)",
        "a = Abs(x)  n = Neg(a)  p = Pad(n, ring)  y = MaxPool<kernel_shape = [3, 3]>(p)",
        "c = Conv(x, filters)  y = BatchNormalization(c, row, row, row, spread)  y2 = Add(c, x)",
        """m = ReduceMean<keepdims = 0>(x, last)  d = Sub(x, m)  q = Mul(d, d)
           v = ReduceMean<keepdims = 0>(q, last)  s = Sqrt(v)  y = Div(d, s)""",
        "e = Expand(row, wider)  y = Mul(e, x)  y2 = Expand(x, last_only)",
    ],
)
def test_near_misses_of_fused_patterns(nodes):
    constants = {
        "square": sample(5, 5),
        "filters": sample(5, 5, 1, 1),
        "row": sample(5),
        "spread": f32([1, 2, 3, 4, 5]),
        "zero": f32(0),
        "one": f32(1),
        "ring": ints(0, 0, 1, 1, 0, 0, 1, 1),
        "last": ints(3),
        "wider": ints(2, 1, 1, 1, 1),
        "last_only": ints(1),
    }
    model = open_model("float[5,5,5,5] x", nodes, **constants)
    check_against_onnxruntime(model, [[sample(5, 5, 5, 5)]])


def test_work_on_a_default_is_not_folded():
    model = load(open_model("float[3] gain", "y = Exp(gain)", gain=f32([0, 0, 0])))
    assert_same(model.run({}), [f32([1, 1, 1])])
    assert_same(model.run({"gain": f32([-np.inf, 0, np.inf])}), [f32([0, 1, np.inf])])


@pytest.mark.parametrize("size", ["0", "N"])
def test_empty_axes(size):
    nodes = """t = Transpose(x)  y = MatMul(x, t)  y2 = ReduceSum(x, last)  y3 = ReduceProd(x, last)
        y4 = ReduceMin(x, last)  flat = Reshape(x, any)  y5 = Reshape<allowzero = 1>(flat, none)"""
    constants = {"last": ints(1), "any": ints(-1), "none": ints(0, 9)}
    results = run(f"float[3,{size}] x", nodes, sample(3, 0), **constants)
    columns = [np.full((3, 1), identity, f32) for identity in (0, 1, np.inf)]
    assert_same(results, [np.zeros((3, 3), f32), *columns, sample(0, 9)])


@pytest.mark.parametrize("divisor", [8, -8, 7])
@pytest.mark.parametrize("is_fed", [True, False])
def test_integer_quotients_and_remainders(divisor, is_fed):
    x, d = np.arange(-20, 21), np.int64(divisor)
    nodes = """y = Div(x, d)  y2 = Mod(x, d)  y3 = Mod<fmod = 1>(x, d)  y4 = Div(stored, d)
        p = Mul(x, d)  s = Add(p, three)  y5 = Div(s, d)"""
    constants = {"stored": x, "three": np.int64(3)}
    if is_fed:
        results = run("int64[N] x, int64 d", nodes, x, np.array(d), **constants)
    else:
        results = run("int64[N] x", nodes, x, d=d, **constants)
    quotient, of_sum = (x / d).astype(np.int64), ((x * d + 3) / d).astype(np.int64)
    assert_same(results, [quotient, x % d, np.fmod(x, d), quotient, of_sum])


def test_large_integers_do_not_pass_through_floats():
    x = np.iinfo(np.int64).max - np.arange(19)
    nodes = """n = Neg(x)  a = Abs(n)  y = Div(a, seven)
        u = Cast<to = 13>(n)  y2 = BitShift<direction = "RIGHT">(u, two)"""
    results = run("int64[N] x", nodes, x, seven=np.int64(7), two=np.uint64(2))
    assert_same(results, [x // 7, (-x).astype(np.uint64) >> np.uint64(2)])


def test_casts_lose_what_they_should():
    x = np.arange(-400, 400, 0.625, f32)
    nodes = """i = Cast<to = 6>(x)  y = Cast<to = 1>(i)  y2 = Cast<to = 9>(i)
        y3 = Cast<to = 3>(i)  y4 = Cast<to = 2>(i)"""
    whole = x.astype(np.int32)
    expected = [whole.astype(dtype) for dtype in (f32, bool, np.int8, np.uint8)]
    assert_same(run("float[N] x", nodes, x), expected)
    assert_same(run("float[N] x", "y = Cast<to = 9>(x)", SPECIAL), [SPECIAL != 0])


def test_quantising_rounds_before_it_shifts():
    x = np.arange(-80, 80, 0.25, f32)
    constants = {"step": f32(0.5), "shift": np.uint8(101)}
    results = run("float[N] x", "y = QuantizeLinear(x, step, shift)", x, **constants)
    assert_same(results, [np.clip(np.rint(x * 2) + 101, 0, 255).astype(np.uint8)])


def test_sums_keep_their_precision():
    many = np.full(100_001, 7, np.float16)
    assert_same(run("float16[N] x", "y = ReduceMean(x)", many), [np.float16([7])])
    offsets = np.tile(f32([-1, 1]), (3, 16))
    nodes = "y = LayerNormalization<epsilon = 0.0>(x, gain)"
    results = run("float[3,32] x", nodes, offsets + 30_000, gain=np.ones(32, f32))
    assert_same(results, [offsets], atol=1e-6)


def test_softmax_does_not_overflow():
    x = f32([900, -900, 100, 900 - 200])
    results = run("float[N] x", "y = Softmax(x)  y2 = LogSoftmax(x)", x)
    assert_same(results, [f32([1, 0, 0, 0]), x - 900], atol=1e-30)


def test_unknown_sizes_may_differ_or_be_one():
    added = open_model("float[?,?] a, float[?,?] b", "d = Sub(a, b)  y = Tanh(d)")
    shapes = [((4, 19), (4, 19)), ((4, 1), (1, 19)), ((1, 1), (4, 19)), ((4, 19), (4, 1))]
    check_against_onnxruntime(added, [[sample(*a), 2 * sample(*b)] for a, b in shapes])
    nodes = "p = Exp(a)  q = Exp(b)  y = Concat<axis = 0>(q, p)"
    joined = open_model("float[?] a, float[?] b", nodes)
    check_against_onnxruntime(joined, [[sample(50), sample(3)], [sample(1), sample(70)]])


def test_outputs_share_no_memory():
    model = open_model("float[4] x", "y = Abs(x)  y2 = Identity(y)  y3 = Identity(w)", w=sample(4))
    model.graph.output.append(onnx.ValueInfoProto(name="x"))
    loaded, x = load(model), f32([-1, 2, -3, 4])
    for _ in range(2):
        results = loaded.run([x])
        expected = [f32([1, 2, 3, 4]), f32([1, 2, 3, 4]), sample(4), f32([-1, 2, -3, 4])]
        for result, wanted in zip(results, expected, strict=True):
            assert_same([result], [wanted])
            result[:] = 0


@pytest.mark.parametrize("masking", ["Add(s, bias)", "Where(open, s, closed)"])
@pytest.mark.parametrize("shift", [0, -(2.0**100)])
def test_masked_attention_follows_its_formula(masking, shift):
    """The first row sees no key. No score is so low that a masked key should beat it."""
    q, k, v = sample(20, 8), sample(8, 20), sample(20, 6)
    is_open = np.tri(20, k=-1, dtype=bool)
    bias = np.where(is_open, f32(0), f32(-np.inf))
    nodes = f"""r = MatMul(q, k)  s = Add(r, shift)  m = {masking}  p = Softmax(m)  y = MatMul(p, v)
        lost = IsNaN(p)  kept = Where(lost, zero, p)  y2 = MatMul(kept, v)"""
    inputs = "float[N,8] q, float[8,N] k, float[N,6] v, float[N,N] bias, bool[N,N] open"
    constants = {"shift": f32(shift), "closed": f32(-np.inf), "zero": f32(0)}
    weights = softmax(q @ k + f32(shift) + bias)
    results = run(inputs, nodes, q, k, v, bias, is_open, **constants)
    assert_same(results, [weights @ v, np.nan_to_num(weights) @ v], atol=1e-5)


@pytest.mark.parametrize(
    ("link", "count", "expected"),
    [
        ("v{next} = Sub(v{at}, x)", 12_000, -11_999),
        ("a{at} = Max(v{at}, x)  b{at} = Abs(v{at})  v{next} = Add(a{at}, b{at})", 80, 2.0**80),
    ],
    ids=["chain", "diamonds"],
)
def test_deep_graphs(link, count, expected):
    links = " ".join(link.format(at=i, next=i + 1) for i in range(count))
    nodes = f"v0 = Identity(x)  {links}  y = Identity(v{count})"
    assert_same(run("float[1] x", nodes, f32([1])), [f32([expected])])

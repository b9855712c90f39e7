"""Computations over indices, against NumPy."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from api_support import assert_same, build, run_script

import ge
from ge.es import formula, ops

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((5, 7), np.float32)
W = RANDOM.standard_normal((7, 3), np.float32)
V = RANDOM.standard_normal(7, np.float32)
CUBE = RANDOM.standard_normal((2, 5, 7), np.float32)
IDS = np.array([4, 0, 4], np.int32)
ARRAYS = {"x": X, "w": W, "v": V, "cube": CUBE, "ids": IDS}
ROWS, COLUMNS = np.indices(X.shape)


def model_of(text, arrays, dynamic=False):
    builder = ge.es.GraphBuilder()
    inputs = {
        name: builder.create_input(
            name=name, data_type=array.dtype, shape=[-1] * array.ndim if dynamic else array.shape
        )
        for name, array in arrays.items()
    }
    builder.set_graph_output(formula(text, **inputs))
    return ge.load(builder.build_and_reset())


def evaluate(text, arrays=ARRAYS, dynamic=False):
    return model_of(text, arrays, dynamic).run(arrays)[0]


CASES = {
    "y[i, j] = 2 * x[i, j] - v[j] / 4": 2 * X - V / 4,
    "y[j, i] = -x[i, j] ** 2 + 2 ** -1": (0.5 - X**2).T,
    "y[i, k] = sum(j: x[i, j] * w[j, k])": X @ W,
    "y[k, i] = sum(j: 0.5 * w[j, k] * v[j] * x[i, j])": (0.5 * (X * V) @ W).T,
    "y[i] = sum(j: v[j] * x[i, j])": X @ V,
    "y[..., k] = sum(j: cube[..., j] * w[j, k])": CUBE @ W,
    "y[b, i, k] = sum(j: cube[b, i, j] * cube[b, k, j])": CUBE @ CUBE.transpose(0, 2, 1),
    "y = sum(i, j: x[i, j] * x[i, j])": (X * X).sum(),
    "y[i] = sum(j, n < 3: x[i, j] * v[j])": 3 * X @ V,
    "y[j] = mean(i: x[i, j]) + min(i: x[i, j]) + prod(i: x[i, j])": X.mean(0)
    + X.min(0)
    + X.prod(0),
    "m[i] = max(j: x[i, j]); e[i, j] = exp(x[i, j] - m[i])\r\n"
    "y[i, j] = (e[i, j]  # The numerator.\n / sum(k: e[i, k]))": scipy.special.softmax(X, 1),
    "y[i < size(v, 0) - 2] = sum(k < 3: v[i + k] * w[k, 0])": np.correlate(V, W[:3, 0]),
    "y[j < size(v, -1)] = v[size(v, 0) - 1 - j]": V[::-1],
    "y[j < size(v, 0)] = v[(j + 2) % 7] + v[j // 2]": np.roll(V, -2) + V[np.arange(7) // 2],
    "y[j < size(v, 0)] = v[(j + 2) % size(v, 0)]": np.roll(V, -2),
    "y[j] = v[j] - pad(v[j - 1], 0.5)": np.diff(V, prepend=np.float32(0.5)),
    "y[i < 5] = x[i, i]": X.diagonal(),
    "y[n, j] = x[ids[n], j]": X[IDS],
    "y[i, j] = where(j <= i and not x[i, j] < 0, x[i, j], -inf)": np.where(
        (COLUMNS <= ROWS) & (X >= 0), X, -np.inf
    ),
    "y[i, j] = x[i, j] / sqrt(size(x, 1)) + sin(pi * i / 4)": np.float32(
        X / np.sqrt(7) + np.sin(np.pi * ROWS / 4)
    ),
    "y[i] = sum(j: int32(x[i, j] > 0))": (X > 0).sum(1, np.int32),
    "y[n] = max(ids[n] - 3, -2) // 2 + ids[n] % -3": np.maximum(IDS - 3, -2) // 2 + IDS % -3,
    "y[i < 2, j < 3] = i * 3 + j": np.arange(6).reshape(2, 3),
    "y[j] = float64(v[j]) * 0.1": V.astype(np.float64) * 0.1,
    "y[i] = x[i, 0] + sum(k < 0: x[i, k])": X[:, 0],
}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("text", CASES)
def test_against_numpy(text, dynamic):
    expected = CASES[text]
    tolerance = 1e-5 if expected.dtype == np.float32 else 0
    actual = evaluate(text, dynamic=dynamic)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, strict=True)


def test_each_function():
    x = np.array([0.25, 0.5, 2.5])
    functions = {"erf": scipy.special.erf, "sigmoid": scipy.special.expit}
    for name in ["abs", "sign", "floor", "ceil", "round", "sqrt", "exp", "expm1", "log", "log1p"]:
        functions[name] = getattr(np, name)
    functions |= {"sin": np.sin, "cos": np.cos, "tan": np.tan, "tanh": np.tanh}

    def each(value):
        unary = (formula(f"y[i] = {name}(x[i])", x=value) for name in functions)
        return *unary, formula("y[i] = atan2(x[i], 2) + x[i] ** 1.5 + min(x[i], 1)", x=value)

    expected = [function(x) for function in functions.values()]
    expected.append(np.arctan2(x, 2) + x**1.5 + np.minimum(x, 1))
    np.testing.assert_allclose(ge.load(build(each, [3], dtype=x.dtype)).run([x]), expected, 1e-14)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("sizes", [(0, 3, 2), (2, 0, 3), (1, 1, 1), (3, 1, 2), (1, 4, 1)])
def test_empty_and_single_axes(sizes, dynamic):
    a, b = (RANDOM.integers(-4, 5, shape).astype(np.float32) for shape in (sizes[:2], sizes[1:]))
    text = "y[i, j] = sum(k: a[i, k] * b[k, j]) + sum(k: a[i, k])"
    assert_same(evaluate(text, {"a": a, "b": b}, dynamic), a @ b + a.sum(1, keepdims=True))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_types_are_rounded_once(dtype):
    x = np.full(4096, 60000, dtype)
    assert_same(evaluate("y = sum(i: x[i] * 2) / 8192", {"x": x}), x[0])


def test_an_index_is_compared_exactly_with_small_integers():
    ids = np.uint8([1, 255])
    assert_same(evaluate("y[n, j < 300] = x[n] == j", {"x": ids}), ids[:, None] == np.arange(300))


def test_python_numbers_are_part_of_the_text():
    def function(v):
        return formula("y[i < 3] = v[i * step] * gain + w[i]", v=v, step=2, gain=0.5, w=V[:3])

    assert_same(ge.load(build(function, [-1])).run([V])[0], V[:6:2] * 0.5 + V[:3])


@pytest.mark.parametrize(
    ("text", "built_in"),
    [
        ("y[i, k] = max(sum(j: x[i, j] * w[j, k]), 0)", lambda x: ops.Relu(ops.MatMul(x, W))),
        ("y[i, j] = x[i, j] * sigmoid(x[i, j])", ops.Swish),
        (next(text for text in CASES if "exp" in text), ops.SoftmaxV2),
    ],
)
def test_it_compiles_to_the_steps_of_the_built_in_operator(text, built_in):
    ours = ge.load(build(lambda x: formula(text, x=x, w=W), [-1, 7]))
    theirs = ge.load(build(built_in, [-1, 7]))
    np.testing.assert_allclose(ours.run([X]), theirs.run([X]), rtol=1e-6)
    assert repr(ours.statistics) == repr(theirs.statistics)


def test_a_sum_of_products_becomes_a_matmul():
    script = """
    import os, ge
    os.environ["FOOTHILL_LOG"] = "ir"
    os.dup2(1, 2)
    builder = ge.es.GraphBuilder()
    a, b = (builder.create_input(shape=[-1, 64]) for _ in range(2))
    builder.set_graph_output(ge.es.formula("y[i, j] = sum(k: a[i, k] * b[j, k])", a=a, b=b))
    ge.load(builder.build_and_reset())
    """
    log = run_script(script)
    assert " matmul %" in log
    assert "reduce_sum" not in log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing.", "the formula is empty"),
        ("y[i] = v[i] +", "has nothing where a name belongs"),
        ("y[i] = v[i] v[i]", "the end of the statement"),
        ("y[i] = 0 < v[i] < 1", "do not chain"),
        ("y[i] = v[i] * 1.2.3", "is not a number"),
        ("y[i] = x[i, k]", '"k" is not defined'),
        ("y[i] = x[i]", r"shape \[5,7\] but 1 subscripts"),
        ("y[i] = x[i, 0] + v[i]", r"the index i runs over \[5\], but over \[7\]"),
        ("y[i] = v[i + 1]", "its extent is unknown"),
        ("y[i] = v[i] - v[i - 1]", "runs from -1 to 5"),
        ("y[i < v[0]] = 1", "is not a size"),
        ("y[i] = sum(i: v[i])", "index i is in use"),
        ("v[i] = v[i]", "defined twice"),
        ("y[i] = v[i] + v[i / 2]", "a subscript of .v. is f64"),
        ("y[n] = ids[n] * 0.5", "is given i32 and f32"),
        ("y[n] = ids[n] * v[0]", "is given i32 and f32"),
        ("y[n] = ids[n] / 2", "does not take i32"),
        ("y[n] = ids[n] + 5000000000", "does not fit i32"),
        ("y[i] = gamma(v[i])", "no function .gamma."),
        ("y = median(i: v[i])", "no reduction .median."),
        ("y[i] = cube[..., i]", "is not on the left"),
        ("y[n] = pad(v[ids[n]], 0)", "pad takes subscripts"),
        ("y = " + "(" * 100_000, "operations deep"),
        ("y = 1" + " + 1" * 100_000, "operations deep"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes(text, message):
    with pytest.raises(ge.Error, match=rf"(?s)\(Formula\).*{message}.*fix: "):
        model_of(text, ARRAYS)


def test_subscripts_are_checked_in_a_run():
    window = model_of("y[i < 4] = v[i + 2]", {"v": V}, dynamic=True)
    with pytest.raises(ge.Error, match="runs from 2 to 5"):
        window.run([V[:5]])
    assert_same(window.run([V[:6]])[0], V[2:6])
    with pytest.raises(ge.Error, match="the index 4 is outside"):
        evaluate("y[n] = v[ids[n]]", {"v": V[:4], "ids": IDS})


def test_a_saved_model_holds_the_text(tmp_path):
    @ge.custom_op
    def Gram(x):
        return formula("y[i, j] = sum(k: x[i, k] * x[j, k])", x=x)

    build(Gram, [-1, -1]).save(tmp_path / "gram.om")
    script = "import ge, sys; print(ge.load(sys.argv[1]).run([[[1, 2], [3, 4]]])[0].tolist())"
    assert run_script(script, tmp_path / "gram.om") == "[[5.0, 11.0], [11.0, 25.0]]\n"


def test_a_file_from_the_first_release_with_formulas_still_runs():
    """Never write this file again: it stands for those that users have."""
    [y] = ge.load(Path(__file__).parent / "data/formula.om").run([X, W])
    e = np.exp(X @ W / np.sqrt(7))
    before = np.pad(e, [(1, 0), (0, 0)])[:-1]
    np.testing.assert_allclose(y, (e - before) / e.sum(1, keepdims=True), rtol=1e-5, atol=1e-6)

"""The precision "bf16", through each interface that offers it."""

import ml_dtypes
import numpy as np
import pytest
from api_support import assert_same, build
from command_support import call, save

import ge
from ge.session import Session

# Whole numbers, so sums are exact. Most of those in X need more than the 8 bits of a bfloat16.
X = np.random.default_rng(0).integers(-2000, 2000, (7, 33)).astype(np.float32)
W = np.random.default_rng(1).integers(-9, 9, (33, 21)).astype(np.float32)
FROM_ROUNDED = X.astype(ml_dtypes.bfloat16).astype(np.float32) @ W


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("(float[N,33] x) => (float[N,21] y) { y = MatMul(x, w) }", w=W)


def test_only_the_option_rounds():
    assert not np.array_equal(FROM_ROUNDED, X @ W)
    assert_same(ge.load("m.onnx", precision="bf16").run([X])[0], FROM_ROUNDED)
    assert_same(ge.load("m.onnx").run([X])[0], X @ W)


def test_a_saved_model_keeps_its_accuracy():
    save("(float[21,33] w) => (float[7,21] y) { y = Gemm<transB=1>(x, w) }", x=X)
    ge.load("m.onnx", precision="bf16").save("m.om")
    assert_same(ge.load("m.om").run([W.T])[0], X @ W)


def test_the_command():
    np.save("x.npy", X)
    call("foothill", "run", "m.onnx", "x.npy", "--precision", "bf16", "-o", "y.npy")
    assert_same(np.load("y.npy"), FROM_ROUNDED)
    refusal = call("foothill", "run", "m.onnx", "x.npy", "--precision", "fp8", status=1)
    assert 'precision "fp8" is not supported' in refusal.stderr


def test_the_session_option(session):
    session.add_graph(
        0, build(lambda x, w: x @ w, X.shape, W.shape), {"foothill.precision": "bf16"}
    )
    assert_same(session.run_graph(0, [X, W])[0].numpy(), FROM_ROUNDED)
    with pytest.raises(ge.Error, match="fp8"):
        Session({"foothill.precision": "fp8"})


def test_a_large_convolution_rounds_only_its_operands():
    rng = np.random.default_rng(2)
    x = rng.integers(-600, 600, (1, 64, 28, 28)).astype(np.float32)
    w = rng.integers(-4, 4, (64, 64, 3, 3)).astype(np.float32)
    save("(float[1,64,28,28] x) => (float[1,64,28,28] y) { y = Conv<pads=[1,1,1,1]>(x, w) }", w=w)
    padded = np.pad(x[0].astype(ml_dtypes.bfloat16).astype(np.float32), [(0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    expected = np.tensordot(w, windows, [(1, 2, 3), (0, 3, 4)])
    assert_same(ge.load("m.onnx", precision="bf16").run([x])[0][0], expected)

"""The forms of operators before opset 7, and dropout in training, against NumPy."""

import numpy as np
import pytest
from onnx_support import assert_same, parse

import ge

A = np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)
B = np.array([2, 4, 8], np.float32)


def run(nodes, opset=6, outputs="float[] y", **constants):
    model = parse(f"() => ({outputs}) {{ {nodes} }}", opset, **constants)
    return ge.load(model.SerializeToString()).run([])


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("Add", np.add),
        ("Sub", np.subtract),
        ("Mul", np.multiply),
        ("Div", np.divide),
        ("Pow", np.power),
        ("Less", np.less),
        ("Greater", np.greater),
        ("Equal", np.equal),
        ("And", np.logical_and),
        ("Or", np.logical_or),
        ("Xor", np.logical_xor),
    ],
)
def test_broadcast_from_an_axis(name, function):
    a, b = (A % 2 == 0, B > 2) if "logical" in function.__name__ else (A % 5, B)
    for attributes, given, placed in [
        ("<broadcast = 1, axis = 1>", b, b[:, None]),
        ("<broadcast = 1>", b[:, None], b[:, None]),
        ("<broadcast = 1>", b[0], b[0]),
        ("", a * 0 + 1 if a.dtype != bool else ~a, None),
    ]:
        expected = function(a, given if placed is None else placed)
        assert_same(run(f"y = {name}{attributes}(a, b)", a=a, b=given), [expected], rtol=1e-6)


@pytest.mark.parametrize("attributes", ["", "<broadcast = 1>", "<broadcast = 1, axis = 2>"])
def test_a_misfit_is_refused(attributes):
    with pytest.raises(ge.Error, match="Add"):
        run(f"y = Add{attributes}(a, b)", a=A, b=B)


def test_prelu_has_a_slope_for_each_channel():
    assert_same(run("y = PRelu(a, b)", a=-A, b=B), [-A * B[:, None]])
    assert_same(run("y = PRelu(a, b)", a=-A, b=B[:1]), [-A * 2])


def test_gemm():
    results = run("y = Gemm<broadcast = 1, transB = 1, beta = 2.0>(a, a, b)", a=A[0], b=B)
    assert_same(results, [A[0] @ A[0].T + 2 * B])


def test_dropout_before_opset_7():
    assert_same(run("y = Dropout<is_test = 1>(a)", a=A), [A])
    assert set(run("y = Dropout(a)", a=np.ones(200, np.float32))[0]) == {0, 2}


def test_dropout_in_training():
    x = np.arange(1, 10_001, dtype=np.float32)
    arguments = ("y, mask = Dropout<seed = 3>(x, r, t)", 13, "float[] y, bool[] mask")
    y, mask = run(*arguments, x=x, r=np.float32(0.75), t=True)
    assert_same([y], [x * mask * 4])
    assert abs(mask.mean() - 0.25) < 0.02
    assert_same(run(*arguments, x=x, r=np.float32(0.75), t=True), [y, mask])
    with pytest.raises(ge.Error, match="ratio"):
        run(*arguments, x=x, r=np.float32(1), t=True)

"""ge.onnx.backend."""

import numpy as np
import pytest
from onnx import helper
from onnx_support import assert_same, parse

import ge
from ge.onnx import backend

X = np.float32([-1, 2])
MODEL = parse("(float[2] x) => (float[2] up, float[2] down) { up = Abs(x)  down = Neg(up) }")


@pytest.mark.parametrize("inputs", [X, [X], {"x": X}])
def test_outputs_by_position_and_name(inputs):
    outputs = backend.prepare(MODEL, threads=1).run(inputs)
    assert_same([outputs[0], outputs["down"]], [abs(X), -abs(X)])


def test_run_model():
    assert_same(backend.run_model(MODEL, [X]), [abs(X), -abs(X)])


def test_run_node_with_an_absent_input():
    node = helper.make_node("Clip", ["x", "", "high"], ["y"])
    assert_same(backend.run_node(node, [X, np.float32(1)]), [np.float32([-1, 1])])
    with pytest.raises(ge.Error, match="takes 2 inputs"):
        backend.run_node(node, [X])


def test_run_node_at_an_older_opset():
    node = helper.make_node("Unsqueeze", ["x"], ["y"], axes=[0])
    assert_same(backend.run_node(node, [X], opset_version=11), [X[None]])


def test_only_the_cpu():
    assert backend.supports_device("CPU")
    assert not backend.is_compatible(MODEL, "CUDA")
    with pytest.raises(ge.Error, match="CUDA"):
        backend.prepare(MODEL, "CUDA")

"""ge.build_model, against atc."""

import subprocess

import numpy as np
import onnx.parser
import pytest
from api_support import assert_same, build

import ge

MODEL = """
<ir_version: 9, opset_import: ["" : 18]>
model (float[n, m] x) => (float[n, m] y) { [relu] r = Relu(x) [neg] y = Neg(r) }
"""


def test_it_writes_what_atc_does(tmp_path):
    source = tmp_path / "model.onnx"
    source.write_bytes(onnx.parser.parse_model(MODEL).SerializeToString())
    options = {"input_shape": "x:-1,2", "out_nodes": "relu:0", "output_type": "FP16"}
    options["dynamic_batch_size"] = "1,2"
    flags = [f"--{key}={value}" for key, value in options.items()]
    command = ["atc", f"--model={source}", "--framework=5", f"--output={tmp_path}/atc", *flags]
    subprocess.run(command, check=True, capture_output=True)
    ge.build_model(source, tmp_path / "own.om", options)
    assert ge.build_model(source, options=options) == (tmp_path / "own.om").read_bytes()

    own, atc = ge.load(tmp_path / "own.om"), ge.load(tmp_path / "atc.om")
    assert str(own.graph) == str(atc.graph)
    assert own.inputs[0].shape == (None, 2)
    assert_same(own.run([[[-1, 2]]])[0], np.float16([[0, 2]]))


def test_a_failure_is_named_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.om"
    graph = build(lambda x: x + np.zeros(3), None)
    ge.build_model(graph, path, {"input_shape": "x0:3"})
    before = path.read_bytes()
    for options, message in [({"input_shape": "x0:2"}, r"\(Add\)"), ({"shape": "3"}, "shape")]:
        with pytest.raises(ge.Error, match=message):
            ge.build_model(graph, path, options)
    assert path.read_bytes() == before
    with pytest.raises(ge.Error, match="options="):
        ge.build_model(graph, {"input_shape": "x0:3"})

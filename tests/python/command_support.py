"""What the tests of the commands share. Each runs in a folder of its own."""

import json
import subprocess

import numpy as np
import onnx
import onnx.parser


def call(*words, status=0):
    result = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def call_json(*words):
    return json.loads(call(*words, "--json").stdout)


def save(text, path="m.onnx", **constants):
    """Saves a model made from "(inputs) => (outputs) { nodes }", with initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> net {text}')
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    onnx.save(model, path)

"""Builds small ONNX models, and runs them on other engines."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime


def parse(text, opset=21, ir_version=10, imports="", **constants):
    """A model from "(inputs) => (outputs) { nodes }", with `constants` as initializers."""
    header = f'<ir_version: {ir_version}, opset_import: ["": {opset}{imports}]>'
    model = onnx.parser.parse_model(f"{header} graph_name {text}")
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return model


def onnxruntime_session(path_or_bytes):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path_or_bytes, options, providers=["CPUExecutionProvider"])


def assert_same(results, expected, rtol=0.0, atol=0.0):
    assert len(results) == len(expected)
    for result, wanted in zip(results, expected, strict=True):
        if rtol or atol:
            np.testing.assert_allclose(result, wanted, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)

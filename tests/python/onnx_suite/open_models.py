"""Models that declare no output types, and a comparison of their runs with ONNX Runtime's."""

import re

import numpy as np
import onnx
from onnx_support import assert_same, onnxruntime_session, parse

import ge


def ints(*values):
    return np.array(values, np.int64)


def sample(*shape):
    """Normally distributed, and the same for the same shape."""
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def open_model(inputs, nodes, opset=21, **constants):
    """Its outputs are the values y, y2, ... Constants that it does not name are left out."""
    used = {name: value for name, value in constants.items() if re.search(rf"\b{name}\b", nodes)}
    model = parse(f"({inputs}) => () {{ {nodes} }}", opset, **used)
    results = [name for node in model.graph.node for name in node.output if name.startswith("y")]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    return model


def load(model):
    return ge.load(model.SerializeToString())


def check_against_onnxruntime(proto, runs, atol=1e-5):
    """Runs each list of inputs on both engines, and returns Foothill's model."""
    model, session = load(proto), onnxruntime_session(proto.SerializeToString())
    for run in runs:
        feeds = {info.name: value for info, value in zip(proto.graph.input, run, strict=True)}
        assert_same(model.run(feeds), session.run(None, feeds), rtol=1e-5, atol=atol)
    return model

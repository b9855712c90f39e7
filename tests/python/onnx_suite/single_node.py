"""Runs one operator with every size unknown, on Foothill and on other engines."""

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx_support import assert_same, onnxruntime_session

import ge

MICROSOFT = "com.microsoft"


class Constant:
    """An input that is stored in the model."""

    def __init__(self, value):
        self.value = np.asarray(value)


def code_of(dtype):
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def normal(random, *shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


class Node:
    """Inputs are arrays, `Constant`s or None. `outputs` is a count, or a flag for each."""

    def __init__(self, op_type, inputs, outputs=1, domain="", opset=21, **attributes):
        wanted = [True] * outputs if isinstance(outputs, int) else outputs
        results = [f"y{i}" if flag else "" for i, flag in enumerate(wanted)]
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        self.feeds = {}
        stored = []
        for name, value in zip(names, inputs, strict=True):
            if isinstance(value, Constant):
                stored.append(onnx.numpy_helper.from_array(value.value, name))
            elif name:
                self.feeds[name] = np.asarray(value)
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(op_type, names, results, "subject", None, domain, **attributes)],
            "graph",
            [
                onnx.helper.make_tensor_value_info(name, code_of(value.dtype), [None] * value.ndim)
                for name, value in self.feeds.items()
            ],
            [onnx.helper.make_empty_tensor_value_info(name) for name in results if name],
            stored,
        )
        opsets = [onnx.helper.make_opsetid("", opset), onnx.helper.make_opsetid(MICROSOFT, 1)]
        self.model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def run(self):
        return ge.load(self.model.SerializeToString()).run(self.feeds)

    def on_onnxruntime(self):
        return onnxruntime_session(self.model.SerializeToString()).run(None, self.feeds)

    def on_reference(self):
        return [np.asarray(y) for y in ReferenceEvaluator(self.model).run(None, self.feeds)]

    def check_with_onnxruntime(self, tolerance=0.0):
        assert_same(self.run(), self.on_onnxruntime(), tolerance, tolerance)

    def check_with_reference(self):
        assert_same(self.run(), self.on_reference())

"""Writes ONNX graphs with seeded weights, in the forms that PyTorch's exporter uses."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

from workloads.workload import Array, Case, Feeds, Model, Workload

_OPSET = 17
_IR_VERSION = 8
# Shape inference needs the contents of shapes and axes, and never those of weights.
_MOST_SHAPE_ELEMENTS = 8


@dataclass(frozen=True)
class Value:
    net: "Net"
    name: str
    type: onnx.TypeProto

    @property
    def shape(self) -> list[int]:
        return [dim.dim_value for dim in self.type.tensor_type.shape.dim]

    @property
    def info(self) -> onnx.ValueInfoProto:
        return helper.make_value_info(self.name, self.type)

    def op(self, op_type: str, *others: "Operand", **attributes: Any) -> "Value":
        return self.net.node(op_type, [self, *others], **attributes)[0]

    def reshape(self, *shape: int) -> "Value":
        return self.op("Reshape", list(shape))

    def transpose(self, *perm: int) -> "Value":
        return self.op("Transpose", perm=perm)

    def slice(self, axis: int, start: int, end: int) -> "Value":
        return self.op("Slice", [start], [end], [axis], [1])

    def split(self, axis: int, sizes: list[int]) -> list["Value"]:
        return self.net.node("Split", [self, sizes], outputs=len(sizes), axis=axis)

    def __add__(self, other: "Operand") -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: "Operand") -> "Value":
        return self.op("MatMul", other)


# Numbers and arrays become constants, and None is an absent input.
Operand = Value | Array | float | list[int] | list[float] | None


def concat(values: Sequence[Value], axis: int) -> Value:
    return values[0].op("Concat", *values[1:], axis=axis)


class Net:
    """A graph with fixed shapes, which also counts its arithmetic and its weights."""

    def __init__(self, prefix: str = "v") -> None:
        self.rng = np.random.default_rng(0)
        self._prefix = prefix
        self._opsets = [helper.make_opsetid("", _OPSET)]
        self._model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=self._opsets)
        self._graph = self._model.graph
        self._graph.name = prefix
        self._feeds: Feeds = {}
        self._shape_data: dict[str, onnx.TensorProto] = {}
        self._names = 0
        self._flops = 0
        self._weight_bytes = 0

    def random(self, *shape: int, deviation: float = 1.0, mean: float = 0.0) -> Array:
        """Uniform numbers, which are several times quicker to draw than normal ones."""
        values = self.rng.random(shape, dtype=np.float32)
        values -= 0.5
        values *= deviation * math.sqrt(12)
        values += mean
        return values

    def input(self, name: str, data: Array) -> Value:
        """Adds an input, and `data` is what the benchmark feeds to it."""
        value = self._value_like(name, data)
        self._feeds[name] = data
        self._graph.input.append(value.info)
        return value

    def constant(self, data: Array) -> Value:
        self._weight_bytes += data.nbytes
        return self.table(data)

    def table(self, data: Array) -> Value:
        """A constant of which a run reads only a few rows."""
        value = self._value_like(self._new_name(), data)
        # Made in place, as copies of the large ones take seconds.
        tensor = self._graph.initializer.add(
            name=value.name,
            data_type=value.type.tensor_type.elem_type,
            dims=data.shape,
            raw_data=data.tobytes(),
        )
        if data.size <= _MOST_SHAPE_ELEMENTS:
            self._shape_data[value.name] = tensor
        return value

    def weight(self, *shape: int, deviation: float = 1.0, mean: float = 0.0) -> Value:
        return self.constant(self.random(*shape, deviation=deviation, mean=mean))

    def node(
        self, op_type: str, operands: Sequence[Operand], outputs: int = 1, **attributes: Any
    ) -> list[Value]:
        inputs = [self._as_value(operand) for operand in operands]
        names = [self._new_name() for _ in range(outputs)]
        input_names = [value.name if value else "" for value in inputs]
        node = helper.make_node(op_type, input_names, names, f"{op_type}_{names[0]}", **attributes)
        self._graph.node.append(node)
        types = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(op_type, _OPSET),
            node,
            {value.name: value.type for value in inputs if value},
            {name: self._shape_data[name] for name in input_names if name in self._shape_data},
            opset_imports=self._opsets,
        )
        results = [Value(self, name, types[name]) for name in names]
        self._flops += 2 * _multiply_adds(op_type, [v.shape for v in inputs if v], results[0].shape)
        return results

    def finish(self, outputs: Sequence[Value]) -> onnx.GraphProto:
        self._graph.output.extend(value.info for value in outputs)
        return self._graph

    def save(self, outputs: Sequence[Value], path: Path) -> Model:
        self.finish(outputs)
        path.write_bytes(self._model.SerializeToString())
        return Model(path, [Case(self._feeds, self._flops, self._weight_bytes)])

    def _new_name(self) -> str:
        self._names += 1
        return f"{self._prefix}{self._names}"

    def _value_like(self, name: str, data: Array) -> Value:
        element = helper.np_dtype_to_tensor_dtype(data.dtype)
        return Value(self, name, helper.make_tensor_type_proto(element, data.shape))

    def _as_value(self, operand: Operand) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        data = np.asarray(operand)
        return self.constant(data.astype(np.float32) if data.dtype == np.float64 else data)


def _multiply_adds(op_type: str, inputs: list[list[int]], output: list[int]) -> int:
    match op_type:
        case "MatMul" | "Gemm":
            return math.prod(output) * inputs[0][-1]
        case "Conv":
            return math.prod(output) * math.prod(inputs[1][1:])
        case "ConvTranspose":
            return math.prod(inputs[0]) * math.prod(inputs[1][1:])
        case _:
            return 0


def generated(name: str, group: str, define: Callable[[Net], Sequence[Value]]) -> Workload:
    """A workload whose graph `define` writes, returning its outputs."""

    def build(directory: Path) -> Model:
        net = Net()
        return net.save(define(net), directory / f"{name}.onnx")

    return Workload(name, group, build)

"""The standard `onnx.backend` interface. The module itself can be passed as a backend."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from ge._errors import error
from ge._load import Source, load
from ge._native import Model


class BackendRep(base.BackendRep):
    """A compiled model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        names = [output.name for output in model.outputs]
        self._outputs = base.namedtupledict("Outputs", names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list, a dict or one array. The result can be indexed by position or name."""
        if kwargs:
            raise error(f"run got the options {sorted(kwargs)}", "give options to prepare")
        if isinstance(inputs, np.ndarray | np.generic):
            inputs = [inputs]
        return self._outputs(*self.model.run(inputs))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.upper() in ("CPU", "CPU:0")

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """True on any supported device, so that `prepare` gets to say what a model lacks."""
        return cls.supports_device(device)

    @classmethod
    def prepare(
        cls, model: onnx.ModelProto | Source, device: str = "CPU", **kwargs: Any
    ) -> BackendRep:
        """Compiles a ModelProto, or any source that `ge.load` takes, with its options."""
        # ONNX's test runner passes its tolerances along.
        options = {name: value for name, value in kwargs.items() if name not in ("rtol", "atol")}
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        device = "cpu" if cls.supports_device(device) else device
        return BackendRep(load(source, device=device, **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node at `opset_version`, by default the newest that `onnx` has for it."""
        feeds = _feeds_of(node, inputs)
        graph = onnx.helper.make_graph(
            [node],
            node.op_type,
            [_describe(name, array) for name, array in feeds.items()],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.pop("opset_version", None) or _newest_version(node)
        opsets = [onnx.helper.make_opsetid(node.domain, version)]
        model = onnx.helper.make_model(graph, opset_imports=opsets)
        return cls.prepare(model, device, **kwargs).run(feeds)


def _feeds_of(node: onnx.NodeProto, inputs: Any) -> dict[str, np.ndarray[Any, Any]]:
    if not isinstance(inputs, Mapping):
        names = [name for name in node.input if name]
        if len(inputs) != len(names):
            raise error(
                f"the node takes {len(names)} inputs, but got {len(inputs)}",
                f"give one array for each of {names}",
            )
        inputs = dict(zip(names, inputs, strict=True))
    return {name: np.asarray(value) for name, value in inputs.items()}


def _describe(name: str, array: np.ndarray[Any, Any]) -> onnx.ValueInfoProto:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, element_type, array.shape)


def _newest_version(node: onnx.NodeProto) -> int:
    if not onnx.defs.has(node.op_type, node.domain):
        return 1
    return int(onnx.defs.get_schema(node.op_type, node.domain).since_version)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device

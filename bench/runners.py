"""Each engine behind one interface, with the settings that suit it best.

Engines are imported only when used: most are optional, and some size their thread pools on import.
"""

import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from workloads.workload import Array, Feeds

Run = Callable[[Feeds], list[Array]]
Load = Callable[[Path], Run]


@dataclass(frozen=True)
class Engine:
    title: str
    module: str
    # Takes the thread count, and does the imports that must not count as load time.
    start: Callable[[int], Load]
    # The one group that it runs, if it cannot read ONNX.
    only_group: str | None = None
    # An engine without this runs bf16 workloads in float32.
    start_bf16: Callable[[int], Load] | None = None


def _foothill(threads: int, precision: str | None = None) -> Load:
    import ge

    return lambda path: ge.load(path, threads=threads, precision=precision).run


def _onnxruntime(threads: int) -> Load:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")

    def load(path: Path) -> Run:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        return partial(session.run, names)

    return load


def _openvino(threads: int, precision: str = "f32") -> Load:
    # Importing the model converter sends telemetry. OpenVINO does without it when the import fails.
    for module in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules[module] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    core.set_property(
        "CPU",
        {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            # The process is already confined to the CPUs that it should use, all of them.
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,
        },
    )

    def load(path: Path) -> Run:
        request = core.compile_model(path, "CPU").create_infer_request()
        # Sharing saves a copy: the results are views of buffers that the next run overwrites.
        return lambda feeds: list(
            request.infer(feeds, share_inputs=True, share_outputs=True).values()
        )

    return load


def _function_for(path: Path, module: object) -> Any:
    return getattr(module, path.stem.replace("-", "_"))


def _xla(_: int) -> Load:
    """XLA has no setting for threads. It makes one for each CPU that the process may use."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    # Every result is awaited, so handing the call to another thread would only add delay.
    os.environ["JAX_CPU_ENABLE_ASYNC_DISPATCH"] = "false"
    import jax

    functions = importlib.import_module("workloads.fused_jax")
    jax.devices()

    def load(path: Path) -> Run:
        compiled = jax.jit(_function_for(path, functions))
        return lambda feeds: [np.asarray(result) for result in compiled(*feeds.values())]

    return load


def _torch(threads: int) -> Load:
    # In milliseconds. LLVM's OpenMP otherwise spins for 200 after each run.
    os.environ["KMP_BLOCKTIME"] = "1"
    # Its graph caches would serve scalar code from a time when vectors did not build.
    os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = os.environ["TORCHINDUCTOR_AUTOGRAD_CACHE"] = "0"
    import torch
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if not pick_vec_isa():
        raise RuntimeError(
            "torch.compile cannot build vector code here, and would silently run scalar loops. "
            "With conda's PyTorch, set LD_PRELOAD to its libsleef.so; or leave it out with --peers"
        )
    functions = importlib.import_module("workloads.fused_torch")
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)

    def load(path: Path) -> Run:
        compiled = torch.compile(_function_for(path, functions), fullgraph=True, dynamic=False)
        return lambda feeds: [
            result.numpy() for result in compiled(*map(torch.from_numpy, feeds.values()))
        ]

    return load


SUBJECT = "foothill"
# Its outputs are the ones that the others must match.
REFERENCE = "onnxruntime"
ENGINES = {
    SUBJECT: Engine("Foothill", "ge", _foothill, start_bf16=partial(_foothill, precision="bf16")),
    REFERENCE: Engine("ONNX Runtime", "onnxruntime", _onnxruntime),
    "openvino": Engine(
        "OpenVINO", "openvino", _openvino, start_bf16=partial(_openvino, precision="bf16")
    ),
    "xla": Engine("XLA", "jax", _xla, only_group="fused"),
    "torch": Engine("torch.compile", "torch", _torch, only_group="fused"),
}
PEERS = [name for name in ENGINES if name != SUBJECT]

"""The ways to run a model file, behind one interface."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import ge

# For this process and the exporter. ONNX Runtime reads it when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

Array = NDArray[Any]
Arrays = dict[str, Array]


@dataclass(frozen=True)
class Engine:
    inputs: dict[str, Sequence[int | None]]  # Shapes, with None for a size that varies.
    run: Callable[[Arrays], Arrays]


Opener = Callable[[Path], Engine]


def open_with_onnxruntime(path: Path) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return Engine(
        {
            spec.name: [size if isinstance(size, int) else None for size in spec.shape]
            for spec in session.get_inputs()
        },
        lambda feeds: dict(zip(names, session.run(None, feeds), strict=True)),
    )


def open_with_foothill(path: Path) -> Engine:
    model = ge.load(path)
    names = [output.name for output in model.outputs]
    return Engine(
        {spec.name: spec.shape or [] for spec in model.inputs},
        lambda feeds: dict(zip(names, model.run(feeds), strict=True)),
    )


def open_through_atc(path: Path) -> Engine:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model")
        command = ["atc", f"--model={path}", f"--output={output}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return open_with_foothill(output.with_suffix(".om"))

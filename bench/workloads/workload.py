"""What the benchmark knows about a model and its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]
# "bf16" is a setting of the engines. With "int8", it is the model that is quantised.
Precision = Literal["float32", "bf16", "int8"]


@dataclass(frozen=True)
class Case:
    """One set of inputs: a row of the report."""

    feeds: Feeds
    # Of matrix products and convolutions, computed directly. A multiply-add is two.
    flops: int
    # Of the weights that every run must read. Embedding tables are left out.
    weight_bytes: int
    # Tells apart the cases of one model.
    label: str = ""


@dataclass(frozen=True)
class Model:
    """An ONNX file that each engine loads once, to run every case."""

    path: Path
    cases: list[Case]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    # Takes a directory that it may write to.
    build: Callable[[Path], Model]
    precision: Precision = "float32"

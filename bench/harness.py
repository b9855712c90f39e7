"""Loads one model in every engine, checks the outputs and times the runs."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from runners import REFERENCE, Load, Run
from timing import Call, median_seconds
from workloads.workload import Array, Model, Workload

# As a share of the largest magnitude in the reference's output. In int8, a last-bit difference can
# flip a code, and every later layer then rounds differently: the peers differ from each other too.
TOLERANCES = {"float32": 1e-4, "bf16": 2e-2, "int8": 0.2}
_CACHE_LINE = 64


@dataclass
class Result:
    """One row of the report. The dictionaries are keyed by engine."""

    name: str
    group: str
    seconds: dict[str, float] = field(default_factory=dict)
    # From the file to the first result, so only in a model's first row.
    load_seconds: dict[str, float] = field(default_factory=dict)
    # An engine that fails or mismatches is not timed.
    failures: dict[str, str] = field(default_factory=dict)
    flops: int = 0
    bytes_read: int = 0
    bytes_written: int = 0
    compute_limit_seconds: float = 0.0
    memory_limit_seconds: float = 0.0


class MismatchError(Exception):
    pass


def check(outputs: list[Array], expected: list[Array], tolerance: float) -> None:
    if len(outputs) != len(expected):
        raise MismatchError(f"{len(outputs)} outputs, not {len(expected)}")
    for index, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            raise MismatchError(
                f"output {index} is {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
            )
        largest = np.abs(wanted).max()
        if not 0 < largest < np.inf:
            raise MismatchError(f"the reference's output {index} is all zero or not finite")
        error = np.abs(got - wanted).max() / largest
        if not error <= tolerance:  # Also true of NaN.
            raise MismatchError(f"output {index} is off by {error:.1e} of its largest value")


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def aligned_copy(array: Array) -> Array:
    """A copy that starts on a cache line. XLA would copy any other input on every call."""
    storage = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -storage.ctypes.data % _CACHE_LINE
    copy = storage[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def measure(
    workload: Workload, model: Model, loaders: Mapping[str, Load], seconds: float
) -> list[Result]:
    """Gives a result for each case. Raises if the reference fails, as nothing can be checked."""
    tolerance = TOLERANCES[workload.precision]
    runs: dict[str, Run] = {}
    results = []
    for case in model.cases:
        feeds = {name: aligned_copy(array) for name, array in case.feeds.items()}
        result = Result(f"{workload.name} {case.label}".strip(), workload.group)
        expected: list[Array] = []
        calls: dict[str, Call] = {}
        for engine in sorted(loaders, key=lambda name: name != REFERENCE):
            try:
                start = time.perf_counter()
                is_first_run = engine not in runs
                if is_first_run:
                    runs[engine] = loaders[engine](model.path)
                outputs = runs[engine](feeds)
                if is_first_run:
                    result.load_seconds[engine] = time.perf_counter() - start
                if engine == REFERENCE:
                    expected = outputs
                check(outputs, expected, tolerance)
                calls[engine] = partial(runs[engine], feeds)
            except Exception as error:
                if engine == REFERENCE:
                    raise
                result.failures[engine] = describe(error)
        result.seconds = median_seconds(calls, seconds)
        # A run that reuses buffers can go wrong where the first one did not.
        for engine in calls:
            try:
                check(runs[engine](feeds), expected, tolerance)
            except MismatchError as error:
                result.failures[engine] = f"after timing, {describe(error)}"
                del result.seconds[engine]
        result.flops = case.flops
        result.bytes_read = case.weight_bytes + sum(array.nbytes for array in feeds.values())
        result.bytes_written = sum(array.nbytes for array in expected)
        results.append(result)
    return results

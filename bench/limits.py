"""Measures how fast this machine can do arithmetic and move bytes."""

import ctypes
import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from harness import aligned_copy

_TRIALS = 12
_TRIAL_SECONDS = 0.01
# Below this, a pass measures the cost of a call from Python.
_LEAST_BYTES_PER_THREAD = 1024 * 1024


def _best_rate(jobs: Sequence[Callable[[], float]]) -> float:
    """Repeats each job on a CPU of its own, all at once. A job returns the work that it did."""
    barrier = threading.Barrier(len(jobs))

    def repeat(job: Callable[[], float], cpu: int) -> tuple[float, float, float]:
        os.sched_setaffinity(0, [cpu])
        barrier.wait()
        start = time.perf_counter()
        work = 0.0
        while time.perf_counter() < start + _TRIAL_SECONDS:
            work += job()
        return work, start, time.perf_counter()

    def trial() -> float:
        with ThreadPoolExecutor(len(jobs)) as pool:
            work, starts, ends = zip(*pool.map(repeat, jobs, os.sched_getaffinity(0)), strict=True)
        return float(sum(work) / (max(ends) - min(starts)))

    return max(trial() for _ in range(_TRIALS))


@cache
def _loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "limits.so")
        compiler = shlex.split(os.environ.get("CXX", "g++"))
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        source = Path(__file__).with_suffix(".cpp")
        subprocess.run([*compiler, *flags, source, "-o", path], check=True)
        loops = ctypes.CDLL(path)
    loops.multiply_add.argtypes = [ctypes.c_int64, ctypes.POINTER(ctypes.c_float)]
    loops.multiply_add.restype = ctypes.c_int64
    loops.scan_and_fill.argtypes = [ctypes.c_void_p, ctypes.c_int64] * 2
    loops.scan_and_fill.restype = ctypes.c_float
    return loops


def peak_flops(threads: int) -> float:
    """Float32 operations per second."""
    multiply_add = _loops().multiply_add
    return _best_rate([lambda: multiply_add(500_000, ctypes.c_float(0.5))] * threads)


def streaming_seconds(bytes_read: int, bytes_written: int, threads: int) -> float:
    """How long it takes to scan and to fill that many bytes, or 0 if they are too few to tell.

    Using the workload's own sizes gives the speed of whichever cache they fit in.
    """
    if bytes_read + bytes_written < _LEAST_BYTES_PER_THREAD * threads:
        return 0.0
    scan_and_fill = _loops().scan_and_fill

    def make_job() -> Callable[[], float]:
        source = aligned_copy(np.ones(bytes_read // threads // 4, np.float32))
        target = np.ones(bytes_written // threads, np.uint8)

        def job() -> float:
            scan_and_fill(source.ctypes.data, source.nbytes, target.ctypes.data, target.nbytes)
            return 1 / threads

        return job

    return 1 / _best_rate([make_job() for _ in range(threads)])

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
from pathlib import Path

import numpy as np

_TRIALS = 5
_TRIAL_SECONDS = 0.03
# Below this, a pass measures the cost of calling NumPy.
_LEAST_BYTES_PER_THREAD = 512 * 1024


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


def peak_flops(threads: int) -> float:
    """Float32 operations per second, from the loop in peak.cpp."""
    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "peak.so")
        compiler = shlex.split(os.environ.get("CXX", "g++"))
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        source = Path(__file__).with_name("peak.cpp")
        subprocess.run([*compiler, *flags, source, "-o", library], check=True)
        multiply_add = ctypes.CDLL(library).multiply_add
    multiply_add.restype = ctypes.c_int64

    def job() -> float:
        return float(multiply_add(ctypes.c_int64(500_000), ctypes.byref(ctypes.c_float(0.5))))

    return _best_rate([job] * threads)


def streaming_seconds(bytes_read: int, bytes_written: int, threads: int) -> float:
    """How long NumPy takes to scan and to fill that many bytes, or 0 if they are too few to tell.

    Using the workload's own sizes gives the speed of whichever cache they fit in.
    """
    if bytes_read + bytes_written < _LEAST_BYTES_PER_THREAD * threads:
        return 0.0

    def make_job() -> Callable[[], float]:
        source = np.ones(bytes_read // threads, np.uint8)
        target = np.ones(bytes_written // threads, np.uint8)

        def job() -> float:
            source.max(initial=0)
            target.fill(1)
            return 1 / threads

        return job

    return 1 / _best_rate([make_job() for _ in range(threads)])

"""Runs workloads in a process of their own, confined to as many CPUs as there are threads."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import limits
from harness import Result, describe, measure
from runners import ENGINES, Load
from workloads import WORKLOADS

# Makes malloc keep what is freed. By default it hands large blocks back to the system or not,
# depending on what ran before, and an engine that allocates its outputs then pays for fresh pages.
KEEP_FREED_MEMORY = (
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x100000000:glibc.malloc.top_pad=0x4000000"
)


def _rank_in_core(cpu: int) -> int:
    """0 for the first hardware thread of a core, and 1 for the others."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    return int(int(siblings.replace("-", ",").split(",")[0]) != cpu)


@contextmanager
def confined(threads: int) -> Iterator[None]:
    """Threads and processes that start meanwhile share `threads` CPUs, on separate cores first."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed, key=lambda cpu: (_rank_in_core(cpu), cpu))[:threads])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def others_cpu_seconds() -> float:
    """A counter of the time that other programs have taken from this process's CPUs."""
    names = {f"cpu{cpu}" for cpu in os.sched_getaffinity(0)}
    ticks = 0
    for line in Path("/proc/stat").read_text().splitlines():
        name, *counts = line.split()
        if name in names:
            user, nice, system, _, _, _, _, stolen = map(int, counts[:8])
            ticks += user + nice + system + stolen
    own = os.times()
    own_seconds = own.user + own.system + own.children_user + own.children_system
    return ticks / os.sysconf("SC_CLK_TCK") - own_seconds


@cache
def _start(name: str, threads: int, in_bf16: bool) -> Load:
    engine = ENGINES[name]
    return (engine.start_bf16 if in_bf16 and engine.start_bf16 else engine.start)(threads)


def _run(name: str, engines: Sequence[str], threads: int, seconds: float) -> list[Result]:
    workload = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as directory:
        os.environ["FOOTHILL_CACHE_DIR"] = str(Path(directory, "cache"))
        try:
            loaders = {
                engine: _start(engine, threads, workload.precision == "bf16")
                for engine in engines
                if ENGINES[engine].only_group in (None, workload.group)
            }
            return measure(workload, workload.build(Path(directory)), loaders, seconds)
        except Exception as error:
            # Not every engine's exceptions can be sent to another process.
            return [Result(name, workload.group, failures={"benchmark": describe(error)})]


def run_all(
    names: Sequence[str], engines: Sequence[str], threads: int, seconds: float, peak_flops: float
) -> list[Result]:
    """A crash fails one workload, and the rest go on in a new process."""
    os.environ.setdefault("GLIBC_TUNABLES", KEEP_FREED_MEMORY)
    results: list[Result] = []
    remaining = list(names)
    while remaining:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            while remaining:
                name = remaining.pop(0)
                print(f"threads={threads} {name}", file=sys.stderr)
                try:
                    rows = process.submit(_run, name, engines, threads, seconds).result()
                except BrokenProcessPool:
                    failures = {"benchmark": "the process crashed"}
                    results.append(Result(name, WORKLOADS[name].group, failures=failures))
                    break
                for row in rows:
                    row.compute_limit_seconds = row.flops / peak_flops
                    row.memory_limit_seconds = limits.streaming_seconds(
                        row.bytes_read, row.bytes_written, threads
                    )
                results += rows
    return results

"""Times each GE operator beside its equivalents in NumPy and PyTorch, and prints Markdown."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

import report
import worker
from harness import describe
from operator_cases import FAMILIES, WITHOUT_EQUIVALENT
from operator_cases.calls import SUBJECT, checked_calls
from operator_cases.case import HAS_TORCH, Size, torch
from timing import median_seconds

_ENGINES = (SUBJECT, "NumPy", "PyTorch")
_TURN_SECONDS = 0.002
_LEAST_ROUNDS = 3
# Large cases with a lower ratio get a table of their own.
_SLOW_RATIO = 0.7


@dataclass
class Row:
    operator: str
    family: str
    size: str
    seconds: dict[str, float] = field(default_factory=dict)
    # The faster peer's time over Foothill's.
    ratio: float = 0.0
    failure: str = ""


def _measure(family: str, filters: Sequence[str], threads: int, seconds: float) -> list[Row]:
    if HAS_TORCH:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
    rows = []
    for size in Size:
        for case in FAMILIES[family](size):
            if not (case.has_peer() and _is_chosen(case.name, family, filters)):
                continue
            row = Row(case.name, family, size.value)
            try:
                calls = checked_calls(case, threads)
                row.seconds = median_seconds(calls, seconds, _TURN_SECONDS, _LEAST_ROUNDS)
                row.ratio = min(row.seconds[name] for name in calls if name != SUBJECT)
                row.ratio /= row.seconds[SUBJECT]
            except Exception as error:
                row.failure = describe(error)
            rows.append(row)
    return rows


def _is_chosen(operator: str, family: str, filters: Sequence[str]) -> bool:
    return not filters or any(
        text == family if text in FAMILIES else text.lower() in operator.lower() for text in filters
    )


def _measure_all(filters: Sequence[str], threads: int, seconds: float) -> list[Row]:
    """Runs in a new process, since malloc and the peers read their settings as it starts."""
    os.environ.setdefault("GLIBC_TUNABLES", worker.KEEP_FREED_MEMORY)
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # Idle workers spin for about a millisecond, and then leave the CPUs to the next engine.
    os.environ.update(KMP_BLOCKTIME="1", OPENBLAS_THREAD_TIMEOUT="21")
    rows = []
    with (
        tempfile.TemporaryDirectory() as cache,
        worker.confined(threads),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        os.environ["FOOTHILL_CACHE_DIR"] = cache
        for family, cases in FAMILIES.items():
            if any(_is_chosen(case.name, family, filters) for case in cases(Size.SMALL)):
                print(family, file=sys.stderr)
                rows += process.submit(_measure, family, filters, threads, seconds).result()
    return rows


def _times(rows: Sequence[Row]) -> str:
    lines = (
        [
            row.operator,
            row.size,
            *(report.duration(row.seconds.get(engine)) for engine in _ENGINES),
            f"{row.ratio:.2f}x",
        ]
        for row in sorted(rows, key=lambda row: row.ratio)
    )
    return report.table(["Operator", "Size", *_ENGINES, "Ratio"], lines)


def _means(rows: Sequence[Row]) -> str:
    def line(title: str, group: Sequence[Row]) -> list[str]:
        ratios = [[row.ratio for row in group if row.size == size.value] for size in Size]
        ratios.append([row.ratio for row in group])
        means = [f"{statistics.geometric_mean(each):.2f}x" if each else "" for each in ratios]
        return [title, str(len({row.operator for row in group})), *means]

    groups = {family: [row for row in rows if row.family == family] for family in FAMILIES}
    lines = [line(family, group) for family, group in groups.items() if group]
    return report.table(
        ["Family", "Operators", "Small", "Large", "All"], [*lines, line("all", rows)]
    )


def format_report(rows: Sequence[Row], threads: int) -> str:
    timed = [row for row in rows if not row.failure]
    slow = [row for row in timed if row.size == Size.LARGE.value and row.ratio < _SLOW_RATIO]
    pytorch = f"PyTorch {torch.__version__}" if HAS_TORCH else "no PyTorch, which is not installed"
    sections = [
        "# Operators\n",
        f"CPU: {report.cpu_name()}. Threads: {threads}.\n"
        f"Peers: NumPy {np.__version__}, and {pytorch}.\n"
        "Times are medians. A ratio is the faster peer's time over Foothill's.\n"
        "Every engine returns new, contiguous arrays, so a peer that gives a view copies it.\n"
        f"{len(WITHOUT_EQUIVALENT)} operators have no equivalent: "
        "bench/operator_cases/without_equivalent.py says why.\n",
        f"## Every case, slowest first\n\n{_times(timed)}",
        f"## Geometric means\n\n{_means(timed)}",
        f"## Large cases below {_SLOW_RATIO}x\n\n" + (_times(slow) if slow else "None.\n"),
    ]
    if failures := [
        f"- {row.operator}, {row.size}: {row.failure}\n" for row in rows if row.failure
    ]:
        sections.append(f"## Failures\n\n{''.join(failures)}")
    return "\n".join(sections)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"Families: {', '.join(FAMILIES)}."
    )
    parser.add_argument("filters", nargs="*", help="families, or parts of names (default: all)")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="default: 1")
    parser.add_argument("--seconds", type=float, default=0.0, help="time for each case, at least")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    arguments = parser.parse_intermixed_args()
    cpus = len(os.sched_getaffinity(0))
    if not 1 <= arguments.threads <= cpus:
        parser.error(f"--threads must be from 1 to {cpus}, the CPUs that are available")
    operators = [
        (case.name, family)
        for family, cases in FAMILIES.items()
        for case in cases(Size.SMALL)
        if case.has_peer()
    ]
    for text in arguments.filters:
        if not any(_is_chosen(name, family, [text]) for name, family in operators):
            parser.error(f"{text!r} matches no family or operator that an installed peer can run")

    rows = _measure_all(arguments.filters, arguments.threads, arguments.seconds)
    print(format_report(rows, arguments.threads))
    if arguments.json:
        document = {
            "cpu": report.cpu_name(),
            "threads": arguments.threads,
            "rows": [asdict(row) for row in rows],
        }
        arguments.json.write_text(json.dumps(document, indent=2) + "\n")
    return int(any(row.failure for row in rows))


if __name__ == "__main__":
    sys.exit(main())

"""Times Foothill beside other CPU engines, and prints the results as Markdown."""

import argparse
import json
import os
import sys
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import limits
import report
import worker
from runners import ENGINES, PEERS, REFERENCE, SUBJECT
from workloads import WORKLOADS


def _parser() -> argparse.ArgumentParser:
    groups = dict.fromkeys(workload.group for workload in WORKLOADS.values())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Groups: {', '.join(groups)}. Workloads: {', '.join(WORKLOADS)}.",
    )
    parser.add_argument("filters", nargs="*", help="groups, or parts of names (default: all)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one, then all")
    parser.add_argument(
        "--peers",
        metavar="A,B",
        help=f"some of {','.join(PEERS)} (default: those installed). {REFERENCE} always runs",
    )
    parser.add_argument(
        "--seconds", type=float, default=2.0, help="time for each row, at least (default: 2)"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    return parser


def _choose_workloads(filters: list[str]) -> list[str]:
    chosen: set[str] = set()
    for text in filters:
        matches = {name for name, each in WORKLOADS.items() if text == each.group or text in name}
        if not matches:
            raise ValueError(f"no group or workload matches {text!r}; --help lists them")
        chosen |= matches
    return [name for name in WORKLOADS if name in chosen or not filters]


def _choose_engines(peers: str | None, workloads: list[str]) -> list[str]:
    installed = [name for name, engine in ENGINES.items() if find_spec(engine.module)]
    wanted = [SUBJECT, REFERENCE, *(peers.replace(",", " ").split() if peers else installed)]
    for name in wanted:
        if name not in ENGINES:
            raise ValueError(f"{name!r} is not a peer; choose from {', '.join(PEERS)}")
        if name not in installed:
            raise ValueError(f"{name} needs the Python module {ENGINES[name].module}; install it")
    groups = {None, *(WORKLOADS[name].group for name in workloads)}
    return [name for name in ENGINES if name in wanted and ENGINES[name].only_group in groups]


def _choose_threads(threads: int | None) -> list[int]:
    cpus = len(os.sched_getaffinity(0))
    if threads is None:
        return sorted({1, cpus})
    if not 1 <= threads <= cpus:
        raise ValueError(f"--threads must be from 1 to {cpus}, the CPUs that are available")
    return [threads]


def main() -> int:
    parser = _parser()
    arguments = parser.parse_intermixed_args()
    try:
        workloads = _choose_workloads(arguments.filters)
        engines = _choose_engines(arguments.peers, workloads)
        thread_counts = _choose_threads(arguments.threads)
    except ValueError as error:
        parser.error(str(error))

    print(report.header(engines), flush=True)
    sections = []
    for threads in thread_counts:
        with worker.confined(threads):
            start, others_before = time.monotonic(), worker.others_cpu_seconds()
            peak_flops = limits.peak_flops(threads)
            results = worker.run_all(workloads, engines, threads, arguments.seconds, peak_flops)
            others = max(worker.others_cpu_seconds() - others_before, 0.0)
        others_share = others / (threads * (time.monotonic() - start))
        sections.append(report.Section(threads, peak_flops, others_share, results))
        print(report.format_section(sections[-1], engines), flush=True)

    if arguments.json:
        document = {
            "cpu": report.cpu_name(),
            "versions": {engine: report.version(engine) for engine in engines},
            "sections": [asdict(section) for section in sections],
        }
        arguments.json.write_text(json.dumps(document, indent=2) + "\n")
    return int(any(result.failures for section in sections for result in section.results))


if __name__ == "__main__":
    sys.exit(main())

"""Formats results as Markdown."""

import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean

from harness import Result
from runners import ENGINES, PEERS, REFERENCE, SUBJECT

_RATIO_TITLES = [f"vs {ENGINES[REFERENCE].title}", "vs fastest peer"]
_QUIET_SHARE = 0.05


@dataclass(frozen=True)
class Section:
    """Everything measured at one thread count."""

    threads: int
    peak_flops: float
    # Of the CPUs' time, taken by other programs.
    others_share: float
    results: list[Result]


def cpu_name() -> str:
    text = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|model|flags)\s*: (.*)$", text, re.MULTILINE))
    if "model name" not in fields:
        return platform.machine()
    features = [flag for flag in ("avx2", "avx512f", "amx_tile") if flag in fields["flags"].split()]
    details = [f"family {fields['cpu family']}", f"model {fields['model']}", *features]
    return f"{fields['model name']} ({', '.join(details)})"


def version(engine: str) -> str:
    try:
        return metadata.version(SUBJECT if engine == SUBJECT else ENGINES[engine].module)
    except metadata.PackageNotFoundError:
        return "(not installed by pip)"


def header(engines: Sequence[str]) -> str:
    lines = [
        f"CPU: {cpu_name()}.",
        f"Engines: {', '.join(f'{ENGINES[name].title} {version(name)}' for name in engines)}.",
    ]
    if absent := [ENGINES[name].title for name in PEERS if name not in engines]:
        lines.append(f"Peers that did not run: {', '.join(absent)}.")
    lines += [
        "Times are medians. A ratio is the peer's time over Foothill's.",
        "Rows are in float32 unless named for bf16 (which ONNX Runtime runs in float32) or int8.",
        "The share of the limit is the least possible time over Foothill's. That time is the",
        "longer of two: direct matrix and convolution arithmetic at the peak rate (compute), and",
        "one scan of the inputs and weights with one fill of the outputs (memory).",
        "Fewer multiplications than the direct method, or a luckier cache, can pass 100%.",
    ]
    return "\n".join(["# Benchmark", "", *lines, ""])


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [titles, *rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    padded = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in cells)
    return "".join(f"| {' | '.join(row)} |\n" for row in padded)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:.{decimals}f} {unit}"


def ratios_of(result: Result) -> tuple[float, float] | None:
    if SUBJECT not in result.seconds or REFERENCE not in result.seconds:
        return None
    fastest = min(seconds for engine, seconds in result.seconds.items() if engine != SUBJECT)
    return result.seconds[REFERENCE] / result.seconds[SUBJECT], fastest / result.seconds[SUBJECT]


def _share_of_limit(result: Result) -> str:
    compute, memory = result.compute_limit_seconds, result.memory_limit_seconds
    if SUBJECT not in result.seconds or max(compute, memory) == 0:
        return ""
    share = max(compute, memory) / result.seconds[SUBJECT]
    return f"{share:.0%} {'compute' if compute > memory else 'memory'}"


def _times(results: Sequence[Result], engines: Sequence[str]) -> str:
    def row(result: Result) -> list[str]:
        ratios = ratios_of(result)
        return [
            result.name,
            *(
                "FAILED" if engine in result.failures else duration(result.seconds.get(engine))
                for engine in engines
            ),
            *([f"{ratio:.2f}x" for ratio in ratios] if ratios else ["", ""]),
            _share_of_limit(result),
        ]

    titles = [ENGINES[engine].title for engine in engines]
    return table(["Workload", *titles, *_RATIO_TITLES, "Share of limit"], map(row, results))


def _means(results: Sequence[Result]) -> str:
    def row(title: str, members: Sequence[Result]) -> list[str]:
        ratios = [pair for pair in map(ratios_of, members) if pair]
        means = [f"{geometric_mean(column):.2f}x" for column in zip(*ratios, strict=True)]
        return [title, f"{len(ratios)} of {len(members)}", *(means or ["", ""])]

    groups = dict.fromkeys(result.group for result in results)
    rows = [row(group, [each for each in results if each.group == group]) for group in groups]
    return table(["Geometric mean", "Rows timed", *_RATIO_TITLES], [*rows, row("all", results)])


def _loads(results: Sequence[Result], engines: Sequence[str]) -> str:
    return table(
        ["Load to first result", *(ENGINES[engine].title for engine in engines)],
        (
            [result.name, *(duration(result.load_seconds.get(engine)) for engine in engines)]
            for result in results
            if result.load_seconds
        ),
    )


def format_section(section: Section, engines: Sequence[str]) -> str:
    results = section.results
    warning = ", **so these figures are unreliable**" if section.others_share > _QUIET_SHARE else ""
    parts = [
        f"## {section.threads} thread{'s' if section.threads > 1 else ''}\n",
        f"Peak rate: {section.peak_flops / 1e9:.0f} GFLOP/s. "
        f"Other programs took {section.others_share:.0%} of the CPU time{warning}.\n",
        _times(results, engines),
        _means(results),
        _loads(results, engines),
    ]
    failures = "".join(
        f"- FAILED: {result.name}, {engine}: {message}\n"
        for result in results
        for engine, message in result.failures.items()
    )
    return "\n".join([*parts, failures] if failures else parts)

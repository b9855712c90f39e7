"""Times several calls in turn, so that a change in the machine's speed falls on all alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

Call = Callable[[], object]

_LEAST_ROUNDS = 5
_TURN_SECONDS = 0.03
# Quick calls are timed in batches this long, which hides the cost of the clock.
_SAMPLE_SECONDS = 0.0005
_POLL_SECONDS = 0.002
_MOST_POLLS = 2000


def _running_threads() -> int:
    """Counts those that are waiting for a CPU too, and the caller."""
    count = 0
    for thread in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            count += b"State:\tR" in (thread / "status").read_bytes()
    return count


def _wait_until_idle() -> None:
    """Waits for the workers of the engine that ran last to stop spinning."""
    for _ in range(_MOST_POLLS):
        time.sleep(_POLL_SECONDS)
        if _running_threads() <= 1:
            return
    raise RuntimeError("an idle engine keeps using the CPU, so the times would be unfair")


def _turn(call: Call, batch: int, seconds: float) -> list[float]:
    """Seconds per call, for each batch of one turn."""
    _wait_until_idle()
    samples: list[float] = []
    now = time.perf_counter()
    end = now + seconds
    while now < end:
        start = now
        for _ in range(batch):
            call()
        now = time.perf_counter()
        samples.append((now - start) / batch)
    # The first sample pays for waking threads and refilling caches. A long call hardly notices.
    return samples[1:] or samples


def median_seconds(
    calls: Mapping[str, Call],
    seconds: float,
    turn_seconds: float = _TURN_SECONDS,
    least_rounds: int = _LEAST_ROUNDS,
) -> dict[str, float]:
    """Warms up, then gives each call a turn per round until about `seconds` have passed."""
    batches = {
        name: math.ceil(_SAMPLE_SECONDS / min(_turn(call, 1, turn_seconds)))
        for name, call in calls.items()
    }
    samples: dict[str, list[float]] = {name: [] for name in calls}
    order = list(calls)
    end = time.perf_counter() + seconds
    rounds = 0
    while rounds < least_rounds or time.perf_counter() < end:
        for name in order:
            samples[name] += _turn(calls[name], batches[name], turn_seconds)
        order = order[1:] + order[:1]
        rounds += 1
    return {name: statistics.median(values) for name, values in samples.items()}

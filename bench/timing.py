"""Times several calls in turn, so that a change in the machine's speed falls on all alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping

Call = Callable[[], object]

_LEAST_ROUNDS = 5
_TURN_SECONDS = 0.03
# Quick calls are timed in batches this long, which hides the cost of the clock.
_SAMPLE_SECONDS = 0.0005
# Longer than a scheduler tick, which is when other threads' CPU time is added up.
_IDLE_WINDOW_SECONDS = 0.005
_MOST_IDLE_WINDOWS = 400


def _wait_until_idle() -> None:
    """Waits for the workers of the engine that ran last to stop spinning."""
    for _ in range(_MOST_IDLE_WINDOWS):
        before = time.process_time()
        time.sleep(_IDLE_WINDOW_SECONDS)
        if time.process_time() - before < 0.1 * _IDLE_WINDOW_SECONDS:
            return
    raise RuntimeError("an idle engine keeps using the CPU, so the times would be unfair")


def _turn(call: Call, batch: int) -> list[float]:
    """Seconds per call, for each batch of one turn."""
    _wait_until_idle()
    samples: list[float] = []
    now = time.perf_counter()
    end = now + _TURN_SECONDS
    while now < end:
        start = now
        for _ in range(batch):
            call()
        now = time.perf_counter()
        samples.append((now - start) / batch)
    # The first sample pays for waking threads and refilling caches. A long call hardly notices.
    return samples[1:] or samples


def median_seconds(calls: Mapping[str, Call], seconds: float) -> dict[str, float]:
    """Warms up, then gives each call a turn per round until about `seconds` have passed."""
    batches = {
        name: math.ceil(_SAMPLE_SECONDS / min(_turn(call, 1))) for name, call in calls.items()
    }
    samples: dict[str, list[float]] = {name: [] for name in calls}
    order = list(calls)
    end = time.perf_counter() + seconds
    rounds = 0
    while rounds < _LEAST_ROUNDS or time.perf_counter() < end:
        for name in order:
            samples[name] += _turn(calls[name], batches[name])
        order = order[1:] + order[:1]
        rounds += 1
    return {name: statistics.median(values) for name, values in samples.items()}

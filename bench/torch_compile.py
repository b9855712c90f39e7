"""Times torch.compile with Foothill beside Inductor, and prints the results as Markdown.

It needs PyTorch, torchvision and transformers. Inductor freezes weights, as Foothill does.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import worker
from harness import TOLERANCES, check
from timing import median_seconds

_BACKENDS = ("foothill", "inductor")
_Result = TypeVar("_Result")


def _step(name: str, backend: str, threads: int) -> Callable[[], list[Any]]:
    import torch

    from torch_models import CASES, make_step

    torch.set_num_threads(threads)
    return make_step(CASES[name], backend)


def _first_call_seconds(name: str, backend: str, threads: int) -> float:
    step = _step(name, backend, threads)
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def _steady_seconds(name: str, threads: int, seconds: float, trains: bool) -> dict[str, float]:
    steps = {backend: _step(name, backend, threads) for backend in ("eager", *_BACKENDS)}

    def check_outputs() -> None:
        outputs = {backend: [x.numpy() for x in step()] for backend, step in steps.items()}
        for backend in _BACKENDS:
            check(outputs[backend], outputs["eager"], TOLERANCES["float32"])

    check_outputs()
    times = median_seconds(steps, seconds)
    if not trains:  # Each backend has by now taken its own number of steps.
        check_outputs()
    return times


def _in_new_process(function: Callable[..., _Result], *arguments: object) -> _Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _parser(names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"some of {', '.join(names)} (default: all)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: all")
    parser.add_argument("--seconds", type=float, default=5.0, help="for each row (default: 5)")
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="FOLDER",
        help="keep compiled code here between runs, and do not time the first call",
    )
    return parser


def main() -> int:
    from torch_models import CASES

    parser = _parser(list(CASES))
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(CASES):
        parser.error(f"there is no model {min(unknown)!r}; --help lists them")
    threads = arguments.threads or len(os.sched_getaffinity(0))
    os.environ.setdefault("GLIBC_TUNABLES", worker.KEEP_FREED_MEMORY)

    print(f"Threads: {threads}. A ratio is Inductor's time over Foothill's.\n")
    print(
        "| Model | Eager | Inductor | Foothill | Ratio | First call: Inductor | Foothill | Ratio |"
    )
    print("|---" + "|--:" * 7 + "|", flush=True)
    inference_ratios = []
    for name in arguments.models or CASES:
        trains = CASES[name].trains
        with worker.confined(threads), tempfile.TemporaryDirectory() as empty:
            cache = (arguments.cache or Path(empty)).absolute()
            os.environ["FOOTHILL_CACHE_DIR"] = str(cache / "foothill")
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache / "inductor")
            os.environ["TORCHINDUCTOR_FREEZING"] = str(int(not trains))
            first_calls = "| |"
            if not arguments.cache:
                ours, theirs = (
                    _in_new_process(_first_call_seconds, name, backend, threads)
                    for backend in _BACKENDS
                )
                first_calls = f"{theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}x"
            times = _in_new_process(_steady_seconds, name, threads, arguments.seconds, trains)
        ratio = times["inductor"] / times["foothill"]
        if not trains:
            inference_ratios.append(ratio)
        cells = " | ".join(
            f"{times[key] * 1e3:.2f} ms" for key in ("eager", "inductor", "foothill")
        )
        print(f"| {name} | {cells} | {ratio:.2f}x | {first_calls} |", flush=True)
    if inference_ratios:
        print(f"\nInference, geometric mean: {statistics.geometric_mean(inference_ratios):.2f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())

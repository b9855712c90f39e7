"""Runs pretrained models on Foothill, as ONNX files and through atc, and on ONNX Runtime."""

import argparse
import os
import subprocess
import sys

import numpy as np
from engines import Array, open_through_atc, open_with_foothill
from scenarios import SCENARIOS, Outcome
from sources import folder_of

import ge


class MismatchError(Exception):
    pass


def relative_error(got: Array, wanted: Array) -> float:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        raise MismatchError(f"{got.dtype}{got.shape} in place of {wanted.dtype}{wanted.shape}")
    difference = np.abs(got - wanted).max(initial=0)
    return float(difference / np.abs(wanted).max()) if difference else 0.0


def compare(what: str, got: Outcome, wanted: Outcome, tolerance: float) -> float:
    if got.answer != wanted.answer or len(got.outputs) != len(wanted.outputs):
        raise MismatchError(f"{what} gives {got.answer!r} in place of {wanted.answer!r}")
    # Unlike Python's max, NumPy's keeps a NaN.
    error = float(np.max(list(map(relative_error, got.outputs, wanted.outputs))))
    if not error <= tolerance:
        raise MismatchError(f"{what} is off by {error:.1e}, and the limit is {tolerance:g}")
    return error


def check(name: str) -> str:
    scenario, folder = SCENARIOS[name], folder_of(name)
    expected = scenario.play(folder, scenario.reference)
    direct = scenario.play(folder, open_with_foothill)
    error = compare("the ONNX file", direct, expected, scenario.tolerance)
    compare("the .om file", scenario.play(folder, open_through_atc), direct, 0)
    return f"error {error:.1e} (limit {scenario.tolerance:.0e})  {direct.answer!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(SCENARIOS)}; by default all")
    names = parser.parse_args().models or list(SCENARIOS)
    if unknown := [name for name in names if name not in SCENARIOS]:
        parser.error(f"no model is called {', '.join(unknown)}: use {', '.join(SCENARIOS)}")
    os.environ["FOOTHILL_CACHE_MB"] = "0"  # Compile everything, and leave the user's cache alone.
    failures = 0
    for name in names:
        try:
            print(f"ok      {name:13} {check(name)}", flush=True)
        except (MismatchError, ge.Error, subprocess.CalledProcessError, OSError) as error:
            print(f"FAILED  {name:13} {error}", flush=True)
            failures += 1
    print(f"{len(names) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

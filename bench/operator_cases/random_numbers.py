"""Random numbers. The engines draw different ones, so means and deviations are compared."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Peers,
    Size,
    Unused,
    normal,
    scalar,
    torch,
    uniform,
)
from workloads.workload import Array

_KEEP = 0.9


def _moments(x: Array) -> Array:
    return np.array([x.mean(dtype=np.float64), x.std(dtype=np.float64)])


def cases(size: Size) -> Cases:
    shape = list(size.matrix)
    count = shape[0] * shape[1]
    generator = np.random.default_rng(0)

    def case(name: str, inputs: list[Any], peers: Peers, **attributes: Any) -> Case:
        tolerance = size.pick(0.25, 0.03)
        return Case(name, inputs, *peers, compared=_moments, tolerance=tolerance, **attributes)

    # Seeds are inputs, or a stateless operator's numbers could be worked out in advance.
    philox = [Unused(np.array([7], np.uint64)), Unused(np.zeros(2, np.uint64)), scalar(1, np.int32)]
    seeds = [Unused(np.array(7)), Unused(np.array(0))]
    floats: dict[str, Any] = {"dtype": np.float32}
    unit = (lambda: generator.random(shape, np.float32), lambda: torch.rand(shape))
    yield case("RandomUniform", [shape], unit, **floats)
    yield case("StatelessRandomUniformV2", [shape, *philox], unit)
    bell = (lambda: generator.standard_normal(shape, np.float32), lambda: torch.randn(shape))
    yield case("RandomStandardNormal", [shape], bell, **floats)
    yield case("StatelessRandomNormalV2", [shape, *philox], bell)
    truncated = (None, lambda: torch.nn.init.trunc_normal_(torch.empty(shape)))
    yield case("TruncatedNormal", [shape], truncated)
    yield case("StatelessTruncatedNormalV2", [shape, *philox], truncated)
    whole = (lambda: generator.integers(0, 1000, shape), lambda: torch.randint(1000, shape))
    yield case("RandomUniformInt", [shape, 0, 1000], whole)
    yield case("StatelessRandomUniformIntV2", [shape, *philox, 0, 1000], whole)
    coins = (
        lambda: (generator.random(shape, np.float32) < _KEEP).astype(np.float32),
        lambda: torch.empty(shape).bernoulli_(_KEEP),
    )
    yield case("StatelessBernoulli", [shape, scalar(_KEEP), *seeds], coins)

    def draw_mask() -> Array:
        return np.packbits(generator.random(count, np.float32) < _KEEP, bitorder="little")

    def apply_mask(x: Array, mask: Array) -> Any:
        return x * np.unpackbits(mask, bitorder="little").reshape(shape) / _KEEP

    yield case("DropOutGenMask", [shape, scalar(_KEEP)], (draw_mask, None))
    yield case("StatelessDropOutGenMask", [shape, scalar(_KEEP), *seeds], (draw_mask, None))
    yield Case("DropOutDoMask", [normal(*shape), draw_mask(), scalar(_KEEP)], apply_mask, None)

    order = (lambda: generator.permutation(count), lambda: torch.randperm(count))
    yield case("Randperm", [], order, n=count)
    yield case("StatelessRandperm", [count, *seeds], order)
    yield case(
        "RandomShuffle",
        [normal(*shape)],
        (generator.permutation, lambda x: x[torch.randperm(len(x))]),
    )
    draws = 64
    yield case(
        "Multinomial",
        [normal(*shape), np.int32(draws)],
        (None, lambda x: x.softmax(1).multinomial(draws, True)),
    )
    yield case(
        "MultinomialWithReplacement",
        [uniform(*shape), *seeds],
        (None, lambda x: x.multinomial(draws, True)),
        numsamples=draws,
        replacement=True,
    )

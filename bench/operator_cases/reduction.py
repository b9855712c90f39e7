"""Reductions and scans along rows, and sums by segment."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Peer,
    Peers,
    Size,
    both,
    integers,
    normal,
    torch,
    uniform,
    with_library,
)
from workloads.workload import Array


def _reductions(size: Size) -> Cases:
    x = normal(*size.matrix)
    near_one = uniform(*size.matrix, low=0.99, high=1.01)
    # Rare enough that some rows have none, and others let a peer stop early.
    rare = integers(*size.matrix, below=size.matrix[1]) == 0
    plain: dict[str, tuple[Array, Peers]] = {
        "ReduceSum": (x, both(lambda x: x.sum(1))),
        "ReduceMean": (x, both(lambda x: x.mean(1))),
        "ReduceProd": (near_one, both(lambda x: x.prod(1))),
        "ReduceMax": (x, (lambda x: x.max(1), lambda x: x.amax(1))),
        "ReduceMin": (x, (lambda x: x.min(1), lambda x: x.amin(1))),
        "ReduceAny": (rare, both(lambda x: x.any(1))),
        "ReduceAll": (~rare, both(lambda x: x.all(1))),
    }
    for name, (data, peers) in plain.items():
        yield Case(name, [data, [1]], *peers)
        yield Case(f"{name}D", [data], *peers, axes=[1])
    yield Case("ReduceMeanWithCast", [x, [1]], *both(lambda x: x.mean(1)))
    yield Case("ReduceNansum", [x, [1]], *with_library(lambda lib, x: lib.nansum(x, 1)))
    yield Case("ReduceLogSum", [near_one, [1]], *with_library(lambda lib, x: lib.log(x.sum(1))))
    yield Case(
        "ReduceLogSumExp", [x, [1]], lambda x: np.log(np.exp(x).sum(1)), lambda x: x.logsumexp(1)
    )
    yield Case("BiasAddGrad", [x], *both(lambda x: x.sum(0)))
    norm = with_library(lambda lib, x: lib.linalg.vector_norm(x, axis=1))
    yield Case("EuclideanNorm", [x, [1]], *norm)
    yield Case("LpNorm", [x], *norm, axes=[1])
    yield Case("LpNormV2", [x], *norm, axes=[1])
    yield Case("TensorEqual", [x, x], np.array_equal, torch.equal)

    std_and_mean = (lambda x: (x.std(1, ddof=1), x.mean(1)), lambda x: torch.std_mean(x, 1))
    yield Case("ReduceStd", [x], *std_and_mean, dim=[1])
    yield Case("ReduceStdV2", [x], *std_and_mean, dim=[1])
    mean = x.mean(1, keepdims=True)
    yield Case(
        "ReduceStdWithMean",
        [x, mean],
        lambda x, mean: x.std(1, ddof=1, mean=mean),
        lambda x, _: x.std(1),
        dim=[1],
    )
    yield Case(
        "ReduceStdV2Update",
        [x, mean],
        lambda x, mean: x.var(1, ddof=1, mean=mean),
        lambda x, _: x.var(1),
        dim=[1],
    )

    yield Case("ArgMaxV2", [x, 1], *both(lambda x: x.argmax(1)))
    yield Case("ArgMaxD", [x], *both(lambda x: x.argmax(1)), dimension=1)
    yield Case("ArgMin", [x, 1], *both(lambda x: x.argmin(1)))
    yield Case("ArgMinD", [x], *both(lambda x: x.argmin(1)), dimension=1)
    yield Case(
        "ArgMaxWithValue",
        [x],
        lambda x: (x.max(1), x.argmax(1)),
        lambda x: x.max(1),
        outputs=[1, 0],
        dimension=1,
    )
    yield Case(
        "ArgMinWithValue",
        [x],
        lambda x: (x.min(1), x.argmin(1)),
        lambda x: x.min(1),
        outputs=[1, 0],
        dimension=1,
    )

    yield Case("Cumsum", [x, 1], *both(lambda x: x.cumsum(1)))
    yield Case("CumsumD", [x], *both(lambda x: x.cumsum(1)), axis=1)
    yield Case("Cumprod", [near_one, 1], *both(lambda x: x.cumprod(1)))
    yield Case("Cummax", [x], None, lambda x: x.cummax(1), dim=1)
    yield Case("Cummin", [x], None, lambda x: x.cummin(1), axis=1)
    yield Case(
        "CumulativeLogsumexp",
        [x, 1],
        lambda x: np.logaddexp.accumulate(x, 1),
        lambda x: x.logcumsumexp(1),
    )


def _segments(size: Size) -> Cases:
    rows, columns = size.pick((64, 16), (16384, 64))
    count = rows // 16
    x = uniform(rows, columns)
    # Every segment has rows, since the peers fill empty ones in other ways.
    ids = np.random.default_rng(0).permutation(rows) % count

    def reduce_by_id(reduction: str) -> Peer:
        return lambda x, ids: x.new_empty(count, columns).scatter_reduce_(
            0, ids[:, None].expand_as(x), x, reduction, include_self=False
        )

    def add_by_id(x: Any, ids: Any) -> Any:
        return x.new_zeros(count, columns).index_add_(0, ids, x)

    def starts(ids: Array) -> Array:
        return np.searchsorted(ids, np.arange(count))

    yield Case(
        "SegmentSum", [x, np.sort(ids)], lambda x, ids: np.add.reduceat(x, starts(ids)), add_by_id
    )
    yield Case(
        "SegmentMax",
        [x, np.sort(ids)],
        lambda x, ids: np.maximum.reduceat(x, starts(ids)),
        reduce_by_id("amax"),
    )
    yield Case("UnsortedSegmentSum", [x, ids, count], None, add_by_id)
    yield Case("UnsortedSegmentMax", [x, ids, count], None, reduce_by_id("amax"))
    yield Case("UnsortedSegmentMin", [x, ids, count], None, reduce_by_id("amin"))
    yield Case("UnsortedSegmentProd", [x, ids, count], None, reduce_by_id("prod"))

    numbers = integers(x.size, below=count, dtype=np.int32)
    yield Case(
        "Bincount",
        [numbers, np.int32(count), x.ravel()],
        lambda x, weights: np.bincount(x, weights, count).astype(np.float32),
        lambda x, weights: x.bincount(weights, count),
    )
    # An element at the edge of a bin may fall on either side.
    yield Case(
        "Histogram",
        [x.ravel()],
        lambda x: np.histogram(x, 100, (0, 2))[0].astype(np.float32),
        lambda x: x.histc(100, 0, 2),
        tolerance=1e-3,
        min=0.0,
        max=2.0,
    )


def cases(size: Size) -> Cases:
    yield from _reductions(size)
    yield from _segments(size)

"""Special functions over their whole range, and what GE's numerical operators reject."""

import math

import numpy as np
import pytest
import scipy.special
from ge_ops.harness import Setting, ints, run, sample

import ge

FLOATS = [np.float32, np.float64]
MOST_ULPS = 8


def magnitudes(dtype, low=None, high=None):
    """Positive numbers with every exponent between the bounds."""
    limits = np.finfo(dtype)
    exponents = np.linspace(np.log2(low or limits.tiny), np.log2(high or limits.max / 2), 20001)
    return np.exp2(exponents)


def around(centre, dtype):
    distances = magnitudes(dtype, np.finfo(dtype).eps, 0.25)[::10]
    return np.concatenate([centre - distances, centre + distances])


def worst_error(name, reference, points, dtype, scale=None):
    """In ULPs of the result, or of `scale(x)` where that is larger."""
    x = np.concatenate(points).astype(dtype)
    exact = x.astype(np.float64)
    with np.errstate(all="ignore"):
        expected = reference(exact)
        size = np.maximum(abs(expected), scale(exact) if scale else 0).astype(dtype)
    usable = np.isfinite(size)
    (actual,) = run(name, [x], {}, "static")
    assert usable.sum() > len(x) / 2
    return np.max(abs(actual[usable] - expected[usable]) / np.spacing(size[usable]))


@pytest.mark.parametrize("dtype", FLOATS)
def test_erfc_is_accurate(dtype):
    # SciPy's erfc rounds x * x, which costs it hundreds of ULPs in the tail.
    erfc = np.vectorize(math.erfc)
    small = magnitudes(dtype, high=1)
    points = [small, -small, np.linspace(-7, 30, 50001)]
    assert worst_error("Erfc", erfc, points, dtype) <= MOST_ULPS


@pytest.mark.parametrize("dtype", FLOATS)
def test_erfinv_is_accurate(dtype):
    near_one = 1 - magnitudes(dtype, np.finfo(dtype).epsneg, 1)
    points = [magnitudes(dtype, high=1), near_one, -near_one, np.linspace(-1, 1, 50001)]
    assert worst_error("Erfinv", scipy.special.erfinv, points, dtype) <= MOST_ULPS


def lgamma(x):
    """SciPy's, but for a Taylor series near the zeros, where it has only absolute accuracy."""
    result = scipy.special.gammaln(x)
    orders = np.arange(2, 60)
    for zero in (1, 2):
        is_near = abs(x - zero) <= 0.5
        step = x[is_near] - zero
        terms = scipy.special.zeta(orders, zero) / orders * (-step[:, None]) ** orders
        result[is_near] = scipy.special.digamma(zero) * step + terms[:, ::-1].sum(1)
    return result


@pytest.mark.parametrize("dtype", FLOATS)
def test_lgamma_is_accurate(dtype):
    positive = [magnitudes(dtype), np.linspace(0, 20, 50001), around(1, dtype), around(2, dtype)]
    assert worst_error("Lgamma", lgamma, positive, dtype) <= MOST_ULPS
    negative = [-magnitudes(dtype, high=1e6), np.linspace(-20, 0, 50001), around(-3, dtype)]

    def scale(x):
        return 1 + abs(scipy.special.gammaln(1 - x))

    assert worst_error("Lgamma", scipy.special.gammaln, negative, dtype, scale) <= MOST_ULPS


@pytest.mark.parametrize("dtype", FLOATS)
def test_digamma_is_accurate(dtype):
    positive = [magnitudes(dtype), np.linspace(0, 20, 50001), around(1.4616321449683623, dtype)]
    assert worst_error("Digamma", scipy.special.digamma, positive, dtype) <= MOST_ULPS

    def reflected(x):
        # SciPy takes the fraction of x, not its distance to the nearest pole, and so loses digits.
        return scipy.special.digamma(1 - x) - np.pi / np.tan(np.pi * (x - np.round(x)))

    def scale(x):
        return 1 + abs(scipy.special.digamma(1 - x))

    negative = [-magnitudes(dtype, high=1e6), np.linspace(-20, 0, 50001), around(-3, dtype)]
    assert worst_error("Digamma", reflected, negative, dtype, scale) <= MOST_ULPS


X, STEPS = sample(2, 4), sample(3, 1, 4)
ONE = np.int32([1])
MISTAKES = [
    ("LogAddExp", [X, X], {"base": 2.0}, "not documented"),
    ("ClippedSwiglu", [X, np.int64([1])], {}, "group_index"),
    ("GLU", [sample(2, 3)], {}, "evenly|equal|divid"),
    ("PRelu", [X, sample(3)], {}, "broadcast"),
    ("Bias", [X, sample(4)], {"num_axes": 2}, "num_axes is 2"),
    ("Eltwise", [[X, X]], {"mode": 2, "coeff": [1.0, 0.5]}, "coeff is set"),
    ("ForeachMulList", [[X, X], [X]], {}, "2 and 1 tensors"),
    ("ForeachAddScalarList", [[X, X], sample(3)], {}, "an element for each tensor"),
    ("ForeachRoundOffNumber", [[X], Setting(np.int8([9]))], {}, "roundMode is 9"),
    ("MseLoss", [X, X], {"reduction": "average"}, "none, sum or mean"),
    ("LpLoss", [X, X], {"p": 2}, "p is 2"),
    ("NLLLoss", [X, np.int32([0, 4])], {}, "4"),
    ("SparseSoftmaxCrossEntropyWithLogits", [X, np.int32([0, -1])], {}, "-1"),
    ("UnsortedSegmentSum", [X, np.int32([0, 3]), ints(3)], {}, "id is 3, but num_segments is 3\n"),
    ("UnsortedSegmentSum", [X, np.int32([0, 1]), ints(3)], {"is_preprocessed": True}, "is_prep"),
    ("SegmentSum", [X, np.int32([-1, 0])], {}, "negative"),
    ("Bincount", [ONE, ints(2), sample(2)], {}, "a weight for each element"),
    ("Histogram", [X], {"min": 2.0, "max": 1.0}, "in order"),
    ("CTCLossV2", [STEPS, np.int32([[4]]), ONE, ONE], {}, "a label of example 0 is 4"),
    ("CTCLossV2", [STEPS, ONE, np.int32([4]), ONE], {}, "the input length of example 0 is 4"),
    ("CTCLossV2", [STEPS, ONE, ONE, np.int32([2])], {}, "the target length of example 0 is 2"),
    ("CTCGreedyDecoder", [STEPS, np.int32([4])], {}, "a sequence length is .*4"),
]


@pytest.mark.parametrize("mode", ["static", "dynamic"])
@pytest.mark.parametrize(("name", "inputs", "attributes", "message"), MISTAKES)
def test_a_mistake_names_the_node_and_the_cause(name, inputs, attributes, message, mode):
    with pytest.raises(ge.Error, match=f"(?s)subject.*({message})"):
        run(name, inputs, attributes, mode)

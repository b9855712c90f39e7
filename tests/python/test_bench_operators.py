"""The benchmark of operators leaves none out, and its check can fail."""

import numpy as np
import pytest

from ge.es import ops
from harness import MismatchError
from operator_cases import FAMILIES, WITHOUT_EQUIVALENT
from operator_cases.calls import checked_calls
from operator_cases.case import Case, Size, normal


def test_every_operator_is_timed_or_has_a_reason_not_to_be():
    timed = [case.name for cases in FAMILIES.values() for case in cases(Size.SMALL)]
    missing = set(dir(ops)) - {*timed, *WITHOUT_EQUIVALENT}
    assert not missing, "add each to a file of bench/operator_cases/"
    assert sorted([*timed, *WITHOUT_EQUIVALENT]) == dir(ops)


@pytest.mark.parametrize(
    "peer", [np.cos, lambda x: np.sin(x).T, lambda x: np.sin(x, dtype=np.float64)]
)
def test_a_peer_that_computes_something_else_is_refused(peer):
    with pytest.raises(MismatchError, match="against NumPy"):
        checked_calls(Case("Sin", [normal(2, 3)], peer, None), threads=1)


def test_a_peer_pays_for_a_copy_of_its_view():
    case = Case("Reshape", [normal(2, 3), [6]], lambda x: x.reshape(6), None)
    call = checked_calls(case, threads=1)["NumPy"]
    assert not np.shares_memory(call(), call())

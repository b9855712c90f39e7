"""Formula. test_formula.py covers its language."""

from ge_ops.harness import Case, cases, sample, types_of


@cases("Formula")
def transposition(name):
    for dtype in types_of(name):
        x = sample(2, 3, dtype=dtype)
        yield Case([[x]], x.T, {"text": "y[i, j] = x[j, i]", "names": ["x"]})

"""Matrix products."""

import math

from foothill.torch._builder import Builder, Operand, Value, static
from foothill.torch.ops._table import lowers
from foothill.torch.ops.elementwise import scaled


@lowers("mm", "bmm", "mv", "dot")
def product(b: Builder, x: Value, y: Value) -> Value:
    return x @ y


@lowers("addmm", "baddbmm")
def add_product(b: Builder, bias: Value, x: Value, y: Value, beta: float, alpha: Operand) -> Value:
    result = scaled(x.widen() @ y.widen(), alpha)
    # With a beta of 0, NaN in the bias does not reach the result.
    return result if static(beta) == 0 else result + scaled(bias.widen(), beta)


@lowers("_cdist_forward")
def distances(b: Builder, x: Value, y: Value, p: float, _compute_mode: object) -> Value:
    gaps = (x.unsqueeze(-2) - y.unsqueeze(-3)).op("Abs")
    if static(p) == 0:
        return gaps.op("Sign").reduce("Sum", [-1], False)
    if p == math.inf:
        return gaps.reduce("Max", [-1], False).op("Relu")
    return gaps.op("Pow", gaps.like(p)).reduce("Sum", [-1], False).op("Pow", gaps.like(1 / p))

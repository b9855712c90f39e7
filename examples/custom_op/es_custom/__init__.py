"""Operators defined outside Foothill, through the public API. See ../README.md."""

import ge
from es_custom.ops import MovingAverage, PythonCompilableAddCustom
from ge.es import Value

__all__ = ["MovingAverage", "PythonCompilableAddCustom"]


@ge.custom_op(prototype=PythonCompilableAddCustom)
def compile_add(x: Value, y: Value) -> Value:
    # This runs when the graph is compiled, so the types and shapes of x and y are known.
    if x.dtype != y.dtype:
        raise TypeError(f"x is {x.dtype} but y is {y.dtype}")
    return x + y

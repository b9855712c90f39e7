"""An operator defined outside Foothill, through the public API. See docs/custom-operators.md."""

import ge
from ge.es import Value

__all__ = ["PythonCompilableAddCustom"]


@ge.custom_op(outputs=["z"])
def PythonCompilableAddCustom(x: Value, y: Value) -> Value:
    """Adds two tensors of the same type."""
    # This runs when the graph is compiled, so the types and shapes of x and y are known.
    if x.dtype != y.dtype:
        raise TypeError(f"x is {x.dtype} but y is {y.dtype}")
    return x + y

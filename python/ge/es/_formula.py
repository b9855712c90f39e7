"""Computations written over indices."""

from numpy.typing import ArrayLike

from ge import _arrays
from ge.es import ops
from ge.es._value import Value, constant


def formula(text: str, /, **inputs: Value | ArrayLike) -> Value:
    """What the last statement of `text` defines. See docs/formulas.md.

        formula("y[i, j] = sum(k: a[i, k] * b[k, j]) * scale", a=a, b=b, scale=0.5)

    A Python number is written into the text: it takes the type of what it meets, and a whole one
    can be used in subscripts and extents.
    """
    numbers = {
        name: item
        for name, item in inputs.items()
        if isinstance(item, int | float) and not isinstance(item, bool) and _arrays.is_literal(item)
    }
    tensors = {
        name: item if isinstance(item, Value) else constant(item)
        for name, item in inputs.items()
        if name not in numbers
    }
    definitions = "".join(f"{name} = {number}\n" for name, number in numbers.items())
    result: Value = ops.Formula(
        list(tensors.values()), text=definitions + text, names=list(tensors)
    )
    return result

"""Gradients of NumPy functions by finite differences, to check gradient operators against.

For an operator that takes (dy, x) and gives the gradient of `forward` at x:

    dx = vjp(forward, [x], dy)[0]
    yield gradient_case([dy, x], dx.astype(x.dtype))
"""

import numpy as np

from ge_ops.harness import Case, wide

# A power of two, so that the points are exact. Keep inputs 2 * STEP away from any kink or tie.
STEP = 2.0**-12
# A bound on the error of `vjp`, for a function whose values and derivatives are moderate.
ERROR = 1e-9


def vjp(forward, inputs, cotangents, wrt=None):
    """The gradients of sum(forward(*inputs) * cotangents): float64, one for each index in `wrt`.

    `forward` is given floats as float64, and gives an array or a list of them, as `cotangents` is.
    By default `wrt` is every input. It costs four calls for each element of those inputs.
    """
    points = [np.array(wide(x)) if isinstance(x, np.ndarray) else x for x in inputs]
    weights = [wide(np.asarray(weight)) for weight in as_list(cotangents)]

    def outputs_at(x, index, offset):
        centre = x[index]
        x[index] = centre + offset
        outputs = [np.array(output) for output in as_list(forward(*points))]
        x[index] = centre
        return outputs

    def slope(x, index, step):
        # Subtracting first cancels exactly the outputs that do not depend on this element.
        sides = zip(outputs_at(x, index, step), outputs_at(x, index, -step), weights, strict=True)
        return sum(np.sum((up - down) * weight) for up, down, weight in sides) / (2 * step)

    def gradient(x):
        assert x.dtype == np.float64, "only floats have gradients: leave the others out of `wrt`"
        result = np.zeros(x.shape)
        for index in np.ndindex(x.shape):
            # Richardson extrapolation leaves an error of the order of STEP**4.
            result[index] = (4 * slope(x, index, STEP) - slope(x, index, 2 * STEP)) / 3
        return result

    return [gradient(points[i]) for i in (range(len(points)) if wrt is None else wrt)]


def as_list(arrays):
    return list(arrays) if isinstance(arrays, list | tuple) else [arrays]


def gradient_case(inputs, expected, attributes=None, magnitude=1):
    """A case whose expected values come from `vjp`, and so have fewer digits than a float64."""
    return Case(inputs, expected, attributes or {}, magnitude, reference_error=ERROR)

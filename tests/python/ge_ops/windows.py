"""Layouts and sliding windows, for the cases of operators on images.

References work in the standard order: batch, channels, and then the spatial axes.
"""

import numpy as np


def standard_format(rank):
    return "NCHW" if rank == 4 else "NCDHW"


def laid_out(x, layout):
    """From the standard order."""
    return np.ascontiguousarray(x.transpose([standard_format(x.ndim).index(a) for a in layout]))


def listed(entries, layout, neutral=1):
    """An entry for every axis of `layout`, from those of the spatial axes."""
    standard = [neutral, neutral, *entries]
    return [standard[standard_format(len(standard)).index(axis)] for axis in layout]


def distinct(*shape, dtype=np.float32):
    """Values with no ties. Every type holds up to 128 of them."""
    return np.random.default_rng(shape).permutation(np.prod(shape)).reshape(shape).astype(dtype)


def same_pads(sizes, kernel, strides):
    totals = [
        max((-(-size // stride) - 1) * stride + k - size, 0)
        for size, k, stride in zip(sizes, kernel, strides, strict=True)
    ]
    return [end for total in totals for end in (total // 2, total - total // 2)]


def window_positions(sizes, kernel, strides, pads, dilations=None, ceil_mode=False):
    """For each spatial axis, [windows, kernel]: where each element is, perhaps in the padding."""
    positions = []
    for axis, size in enumerate(sizes):
        before, after = pads[2 * axis : 2 * axis + 2]
        elements = np.arange(kernel[axis]) * (dilations[axis] if dilations else 1)
        stride = strides[axis]
        last = size + after - 1 - elements[-1]
        if ceil_mode:
            last = min(last + stride - 1, size - 1)
        positions.append(np.arange(-before, last + 1, stride)[:, None] + elements)
    return positions


def windows_of(x, positions, fill):
    """[batch, channels, windows..., kernel elements]"""
    for axis, where in reversed(list(enumerate(positions, start=2))):
        size = x.shape[axis]
        outside = np.full_like(x, fill, shape=(*x.shape[:axis], 1, *x.shape[axis + 1 :]))
        index = np.where((where >= 0) & (where < size), where, size)
        x = np.concatenate([x, outside], axis).take(index, axis)
    x = x.transpose(0, 1, *range(2, x.ndim, 2), *range(3, x.ndim, 2))
    elements = np.prod([where.shape[1] for where in positions])
    return x.reshape(*x.shape[: 2 + len(positions)], elements)

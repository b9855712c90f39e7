"""Resizing images, and sampling them on a grid."""

import itertools
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, Setting, cases, ints, is_float, sample, types_of, wide
from ge_ops.windows import laid_out

HALF = Fraction(1, 2)


def cubic(distance, a):
    d = np.abs(distance)
    near = (a + 2) * d**3 - (a + 3) * d**2 + 1
    return np.where(d <= 1, near, np.where(d < 2, a * (d**3 - 5 * d**2 + 8 * d - 4), 0))


def source_of(i, old, new, mapping, scale=None):
    step = Fraction(old, new) if scale is None else 1 / Fraction(scale)
    if mapping == "align_corners":
        return Fraction(i * (old - 1), max(new - 1, 1))
    return i * step if mapping == "asymmetric" else (i + HALF) * step - HALF


def resize_matrix(old, new, mapping, mode, scale=None, a=-0.75, exclude=False):
    """[new, old]. `mode` is linear, cubic, or a function that rounds to the nearest element."""
    matrix = np.zeros((new, old))
    for i in range(new):
        x = source_of(i, old, new, mapping, scale)
        if callable(mode):
            matrix[i, np.clip(mode(x), 0, old - 1)] = 1
            continue
        for j in range(floor(x) - 1, floor(x) + 3):
            weight = max(1 - abs(j - x), 0) if mode == "linear" else cubic(float(j - x), a)
            if 0 <= j < old or not exclude:
                matrix[i, np.clip(j, 0, old - 1)] += weight
    return matrix / matrix.sum(1, keepdims=True)


def resized(x, sizes, matrix):
    """Resizes the last axes by `matrix(old, new)`."""
    x = x.astype(np.float64)
    for axis, size in enumerate(sizes, start=x.ndim - len(sizes)):
        x = np.moveaxis(np.tensordot(matrix(x.shape[axis], size), x, (1, axis)), 0, axis)
    return x


def tensorflow_resize(name, x, sizes, align_corners=False, half_pixel_centers=False):
    mapping = "half_pixel" if half_pixel_centers else "asymmetric"
    mapping = "align_corners" if align_corners else mapping

    def area(old, new):
        step = (old - 1) / (new - 1) if align_corners and new > 1 else old / new
        ends = np.arange(new + 1)[:, None] * step
        edges = np.append(np.arange(old), np.inf)
        overlap = np.minimum(ends[1:], edges[1:]) - np.maximum(ends[:-1], edges[:-1])
        return np.maximum(overlap, 0) / step

    def matrix(old, new):
        if "Nearest" in name:
            shift = 0 if mapping == "asymmetric" else HALF
            return resize_matrix(old, new, mapping, lambda x: floor(x + shift))
        if "Bilinear" in name:
            return resize_matrix(old, new, mapping, "linear")
        a = -0.5 if half_pixel_centers else -0.75
        return resize_matrix(old, new, mapping, "cubic", a=a, exclude=half_pixel_centers)

    return resized(x, sizes, area if "Area" in name else matrix)


def tensorflow_examples(name):
    """An image, its new size, its format and the attributes."""
    for dtype in types_of(name):
        yield sample(1, 2, 4, 5, dtype=dtype), [7, 3], None, {}
    yield sample(2, 5, 3, 4), [8, 1], "NCHW", {"align_corners": True}
    yield sample(1, 1, 2, 7), [5, 3], None, {"align_corners": True}
    if name != "ResizeArea":
        yield sample(1, 2, 3, 9), [6, 4], "NCHW", {"half_pixel_centers": True}


@cases(
    "ResizeNearestNeighborV2", "ResizeNearestNeighborV2D", "ResizeBilinearV2", "ResizeBilinearV2D",
    "ResizeBicubic", "ResizeArea",
)  # fmt: skip
def resize_to_size(name):
    for x, size, layout, attributes in tensorflow_examples(name):
        y = laid_out(tensorflow_resize(name, x, size, **attributes), layout or "NHWC")
        inputs = [laid_out(x, layout or "NHWC")]
        if name.endswith("D"):
            attributes["size"] = size
        else:
            inputs.append(ints(size, np.int32))
        y = y.astype(x.dtype if "Nearest" in name else np.float32)
        yield Case(inputs, y, attributes, 3, formats={0: layout} if layout else {})
    if name in ("ResizeBilinearV2", "ResizeBicubic"):
        x = np.array([0, 0, 255, 255, 0], np.uint8).reshape(1, 1, 1, 5)
        y = np.rint(tensorflow_resize(name, x, [1, 7])).clip(0, 255).astype(np.uint8)
        yield Case([x, ints([1, 7])], y, {"dtype": np.uint8}, formats={0: "NCHW"})


@cases("ResizeNearestNeighborV2Grad", "ResizeBilinearV2Grad")
def resize_gradient(name):
    def case(x, size, layout, attributes):
        dy = sample(*x.shape[:2], *size, dtype=x.dtype)
        dx = vjp(
            lambda x: tensorflow_resize(name, x, size, **attributes),
            [np.zeros(x.shape)],
            dy.astype(np.float64),
        )[0]
        dx = laid_out(dx if is_float(x.dtype) else np.rint(dx), layout or "NHWC").astype(x.dtype)
        original = ints(x.shape[2:], np.int32) if "Nearest" in name else np.zeros_like(dx)
        example = gradient_case([laid_out(dy, layout or "NHWC"), original], dx, attributes, 3)
        return replace(example, formats={0: layout} if layout else {})

    yield from itertools.starmap(case, tensorflow_examples(name))
    yield case(sample(1, 2, 1, 3), [4, 17], None, {"half_pixel_centers": True})


@cases("Resize", "ResizeD")
def resize(name):
    def nearest(old, new):
        return resize_matrix(old, new, "half_pixel", lambda x: ceil(x - HALF))

    def case(x, y, sizes=None, scales=None, **attributes):
        if name == "ResizeD":
            attributes |= {"sizes": sizes or [], "scales": scales or []}
            return Case([x], y.astype(x.dtype), attributes, 3)
        lists = [scales and Setting(np.float32(scales)), sizes and ints(sizes)]
        return Case([x, None, *lists], y.astype(x.dtype), attributes, 3)

    for dtype in types_of(name):
        x = sample(1, 2, 4, 5, dtype=dtype)
        yield case(x, resized(x, [6, 3], nearest), [1, 2, 6, 3])
    x = sample(1, 2, 4, 5)
    y = resized(x, [6, 7], lambda *sizes: resize_matrix(*sizes, "half_pixel", "linear", 1.5))
    yield case(x, y, scales=[1, 1, 1.5, 1.5], mode="linear")
    if name == "ResizeD":
        yield case(x, y, [6, 7], [1.5, 1.5], mode="linear")
    y = resized(x, [3, 9], lambda *s: resize_matrix(*s, "asymmetric", "cubic", None, -0.5, True))
    attributes = {"coordinate_transformation_mode": "asymmetric", "cubic_coeff_a": -0.5}
    yield case(x, y, [3, 9], mode="cubic", exclude_outside=1, **attributes)
    if name == "Resize":
        attributes = {"coordinate_transformation_mode": "tf_crop_and_resize", "mode": "linear"}
        yield Case(
            [np.float32([0, 4, 8]), np.float32([0.25, 1.25]), None, ints([3])],
            np.float32([2, 6, -1]),
            attributes | {"extrapolation_value": -1.0},
        )


@cases("Upsample")
def upsample(name):
    for dtype in types_of(name):
        x = sample(2, 3, 2, 4, dtype=dtype)
        yield Case([x], x.repeat(2, 2).repeat(2, 3))
    x = sample(2, 3, 2, 4)
    yield Case([x], x.repeat(3, 2) * 0.5, {"scale": 0.5, "stride_h": 3, "stride_w": 1})


@cases("UpsampleNearest3d", "UpsampleTrilinear3d")
def upsample_volume(name):
    def case(x, sizes, scale=None, **attributes):
        mapping, mode = ("asymmetric", floor) if "Nearest" in name else ("half_pixel", "linear")
        mapping = "align_corners" if attributes else mapping
        y = resized(x, sizes, lambda old, new: resize_matrix(old, new, mapping, mode, scale))
        attributes |= {"scales": [scale] * 3} if scale else {"output_size": sizes}
        return Case([x], y.astype(x.dtype), attributes, 3)

    for dtype in types_of(name):
        yield case(sample(1, 2, 2, 3, 5, dtype=dtype), [4, 5, 3])
    yield case(sample(1, 2, 2, 3, 5), [3, 4, 7], 1.5)
    if "Trilinear" in name:
        yield case(sample(1, 2, 2, 3, 5), [4, 1, 7], align_corners=True)
        x = sample(1, 2, 2, 3, 5)
        yield Case([x], x, {"scales": [1.125] * 3})


def grid_weights(grid, size, interpolation_mode, padding_mode, align_corners):
    """[points..., size]: how much of each element along an axis goes into each sample."""
    x = (grid + 1) / 2 * (size - 1) if align_corners else ((grid + 1) * size - 1) / 2
    margin = 4 * size
    mirror = "reflect" if align_corners else "symmetric"
    mode = {"zeros": "constant", "border": "edge", "reflection": mirror}[padding_mode]
    elements = np.pad(np.eye(size), [(margin, margin), (0, 0)], mode)
    distance = np.arange(-margin, size + margin) - x[..., None]
    if interpolation_mode == "bicubic":
        return cubic(distance, -0.75) @ elements
    if interpolation_mode == "nearest":
        return (np.abs(distance) < 0.5) @ elements
    return np.maximum(1 - np.abs(distance), 0) @ elements


def grid_sample(x, grid, interpolation_mode="bilinear", padding_mode="zeros", align_corners=False):
    options = interpolation_mode, padding_mode, align_corners
    weights = [grid_weights(grid[..., -1 - i], n, *options) for i, n in enumerate(x.shape[2:])]
    axes = "dhw"[-len(weights) :]
    return np.einsum(f"nc{axes},{','.join(f'n...{a}' for a in axes)}->nc...", x, *weights)


@cases("GridSampler2D", "GridSampler3D", "GridSampler2DGrad", "GridSampler3DGrad")
def grid_sampler(name):
    sizes, points = ((3, 5), (2, 3)) if "2D" in name else ((2, 3, 3), (2, 1, 2))

    def case(dtype, **attributes):
        x = sample(2, 2, *sizes, dtype=dtype)
        # No point is on an element or half way between two.
        grid = (sample(2, *points, len(sizes)) / 2 + 1 / 64).astype(dtype)

        def forward(x, grid):
            return grid_sample(x, grid, **attributes)

        if not name.endswith("Grad"):
            return Case([x, grid], forward(wide(x), wide(grid)).astype(dtype), attributes, 3)
        dy = sample(2, 2, *points, dtype=dtype)
        expected = [gradient.astype(dtype) for gradient in vjp(forward, [x, grid], dy)]
        return gradient_case([dy, x, grid], expected, attributes, 10)

    yield from map(case, types_of(name))
    yield case(np.float64, padding_mode="border", align_corners=True)
    yield case(np.float64, padding_mode="reflection")
    yield case(np.float64, interpolation_mode="nearest")
    if "2D" in name:
        for padding in ["zeros", "border", "reflection"]:
            aligned = padding == "reflection"
            yield case(
                np.float64,
                interpolation_mode="bicubic",
                padding_mode=padding,
                align_corners=aligned,
            )
    if name == "GridSampler3D":
        example = case(np.float64)
        inputs = [laid_out(example.inputs[0], "NDHWC"), example.inputs[1]]
        yield Case(inputs, laid_out(example.expected, "NDHWC"), {"data_format": "NDHWC"}, 3)


@cases("AffineGrid")
def affine_grid(name):
    def case(dtype, sizes, align_corners):
        theta = sample(2, len(sizes), len(sizes) + 1, dtype=dtype)
        lines = [np.linspace(-1, 1, n) * (1 if align_corners else (n - 1) / n) for n in sizes]
        points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sizes)], -1)
        grid = np.einsum("nij,...j->n...i", wide(theta), points).astype(dtype)
        inputs = [theta, ints([2, 3, *sizes], np.int32)]
        return Case(inputs, grid, {"align_corners": align_corners}, 3)

    yield from (case(dtype, (3, 4), False) for dtype in types_of(name))
    yield case(np.float32, (2, 3, 4), True)

"""Resizing and sampling of images."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Constant,
    Peer,
    Size,
    Unused,
    aten,
    both,
    functional,
    normal,
    on_channels_last,
    scalar,
    uniform,
    with_library,
)


def _resize(sizes: list[int], mode: str) -> Peer:
    return lambda x: functional.interpolate(x, sizes, mode=mode)


def _resizes(size: Size) -> Cases:
    n, c, h, w = size.image
    full, half = [h, w], [h // 2, w // 2]
    nchw, nhwc, dy = normal(n, c, *half), normal(n, *half, c), normal(n, *full, c)
    nearest, bilinear = _resize(full, "nearest"), _resize(full, "bilinear")
    to_full, to_half = (Constant(np.array(sizes, np.int32)) for sizes in (full, half))
    yield Case(
        "ResizeNearestNeighborV2",
        [nhwc, to_full],
        lambda x: x.repeat(2, 1).repeat(2, 2),
        on_channels_last(nearest),
    )
    yield Case("ResizeNearestNeighborV2D", [nchw], None, nearest, formats={0: "NCHW"}, size=full)
    yield Case("Upsample", [nchw], None, nearest)
    yield Case(
        "ResizeBilinearV2",
        [nhwc, to_full],
        None,
        on_channels_last(bilinear),
        half_pixel_centers=True,
    )
    yield Case(
        "ResizeBilinearV2D",
        [nchw],
        None,
        bilinear,
        formats={0: "NCHW"},
        size=full,
        half_pixel_centers=True,
    )
    yield Case("Resize", [nchw, None, None, [n, c, h, w]], None, bilinear, mode="linear")
    yield Case("ResizeD", [nchw], None, _resize(full, "bicubic"), sizes=full, mode="cubic")
    yield Case(
        "ResizeBicubic",
        [nhwc, to_full],
        None,
        on_channels_last(
            lambda x: functional.interpolate(x, full, mode="bicubic", align_corners=True)
        ),
        align_corners=True,
    )
    yield Case("ResizeArea", [dy, to_half], None, on_channels_last(_resize(half, "area")))
    yield Case(
        "ResizeNearestNeighborV2Grad",
        [dy, to_half],
        None,
        on_channels_last(lambda dy: aten.upsample_nearest2d_backward(dy, full, nchw.shape)),
    )
    yield Case(
        "ResizeBilinearV2Grad",
        [dy, Unused(nhwc)],
        None,
        on_channels_last(lambda dy: aten.upsample_bilinear2d_backward(dy, full, nchw.shape, False)),
        half_pixel_centers=True,
    )

    sizes = list(size.volume[2:])
    volume = normal(*size.volume[:2], *(extent // 2 for extent in sizes))
    yield Case("UpsampleNearest3d", [volume], None, _resize(sizes, "nearest"), output_size=sizes)
    yield Case(
        "UpsampleTrilinear3d", [volume], None, _resize(sizes, "trilinear"), output_size=sizes
    )


def _sampling(size: Size) -> Cases:
    def sample(x: Any, grid: Any) -> Any:
        return functional.grid_sample(x, grid, align_corners=False)

    def gradients(kernel: Peer) -> Peer:
        return lambda dy, x, grid: kernel(dy, x, grid, 0, 0, False, [True, True])

    for name, shape, kernel in [
        ("GridSampler2D", size.image, aten.grid_sampler_2d_backward),
        ("GridSampler3D", size.volume, aten.grid_sampler_3d_backward),
    ]:
        x, dy = normal(*shape), normal(*shape, seed=1)
        grid = uniform(shape[0], *shape[2:], len(shape) - 2, low=-1, high=1)
        yield Case(name, [x, grid], None, sample)
        yield Case(f"{name}Grad", [dy, x, grid], None, gradients(kernel))

    images = size.pick([2, 3, 16, 16], [8, 3, 224, 224])
    yield Case(
        "AffineGrid",
        [normal(images[0], 2, 3), Constant(np.array(images, np.int32))],
        None,
        lambda theta: functional.affine_grid(theta, images, False),
    )


def _others(size: Size) -> Cases:
    side = size.pick(16, 512)

    def double_contrast(x: Any) -> Any:
        mean = x.mean((0, 1))
        return (x - mean) * 2 + mean

    # NumPy adds up each channel in float32, one pixel after another.
    yield Case(
        "AdjustContrast",
        [uniform(side, side, 3), scalar(2)],
        *both(double_contrast),
        tolerance=1e-3,
    )

    def overlaps(lib: Any, boxes: Any, others: Any) -> Any:
        a, b = others[:, None], boxes[None]
        sides = (lib.minimum(a[..., 2:], b[..., 2:]) - lib.maximum(a[..., :2], b[..., :2])).clip(0)
        common = sides[..., 0] * sides[..., 1]
        areas = [(x[..., 2] - x[..., 0]) * (x[..., 3] - x[..., 1]) for x in (a, b)]
        return common / (areas[0] + areas[1] - common)

    corners = [uniform(side, 2, 2, seed=seed).cumsum(1).reshape(side, 4) for seed in range(2)]
    yield Case("Iou", corners, *with_library(overlaps), eps=0.0)


def cases(size: Size) -> Cases:
    for group in (_resizes, _sampling, _others):
        yield from group(size)

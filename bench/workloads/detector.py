"""A detector with the layer sizes of YOLOv8n, up to its decoded boxes and class scores."""

import numpy as np

from workloads.builder import Net, Value, concat
from workloads.layers import conv, silu

_IMAGE_SIZE = 640
_CLASSES = 80
# Each side of a box is a distribution over this many distances.
_BINS = 16
_SILU_GAIN = 1.45


def _unit(x: Value, channels: int, size: int, stride: int = 1) -> Value:
    return silu(conv(x, channels, size, stride, gain=_SILU_GAIN))


def _cross_stage(x: Value, channels: int, depth: int = 1, *, residual: bool = False) -> Value:
    half = channels // 2
    parts = _unit(x, channels, 1).split(1, [half, half])
    for _ in range(depth):
        branch = _unit(_unit(parts[-1], half, 3), half, 3)
        parts.append(parts[-1] + branch if residual else branch)
    return _unit(concat(parts, axis=1), channels, 1)


def _pooling_pyramid(x: Value) -> Value:
    parts = [_unit(x, x.shape[1] // 2, 1)]
    for _ in range(3):
        parts.append(parts[-1].op("MaxPool", kernel_shape=[5, 5], pads=[2] * 4, strides=[1, 1]))
    return _unit(concat(parts, axis=1), x.shape[1], 1)


def _upsample(x: Value) -> Value:
    return x.op(
        "Resize",
        None,
        [1.0, 1.0, 2.0, 2.0],
        mode="nearest",
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def _head(x: Value) -> Value:
    branches = [
        conv(_unit(_unit(x, channels, 3), channels, 3), channels, 1)
        for channels in (4 * _BINS, _CLASSES)
    ]
    return concat(branches, axis=1).reshape(x.shape[0], 4 * _BINS + _CLASSES, -1)


def _decode(sides: Value, grids: list[int]) -> Value:
    """Centres and sizes, as shares of the image so that they are as large as the scores."""
    batch = sides.shape[0]
    weights = sides.reshape(batch, 4, _BINS, -1).transpose(0, 2, 1, 3).op("Softmax", axis=1)
    bins = np.arange(_BINS, dtype=np.float32).reshape(1, _BINS, 1, 1)
    distances = weights.op("Conv", bins, kernel_shape=[1, 1]).reshape(batch, 4, -1)
    cells = np.hstack([np.indices((grid, grid))[::-1].reshape(2, -1) for grid in grids])
    anchors = sides.net.constant((cells[None] + 0.5).astype(np.float32))
    low, high = anchors - distances.slice(1, 0, 2), anchors + distances.slice(1, 2, 4)
    cell_sizes = np.hstack([np.full((1, grid * grid), 1 / grid) for grid in grids])
    return concat([(low + high) / 2.0, high - low], axis=1) * cell_sizes


def yolo(net: Net, batch: int) -> list[Value]:
    x = _unit(net.input("images", net.random(batch, 3, _IMAGE_SIZE, _IMAGE_SIZE)), 16, 3, 2)
    stages = []
    for channels, depth in ((32, 1), (64, 2), (128, 2), (256, 1)):
        x = _cross_stage(_unit(x, channels, 3, 2), channels, depth, residual=True)
        stages.append(x)

    coarse = _pooling_pyramid(x)
    middle = _cross_stage(concat([_upsample(coarse), stages[2]], axis=1), 128)
    fine = _cross_stage(concat([_upsample(middle), stages[1]], axis=1), 64)
    middle = _cross_stage(concat([_unit(fine, 64, 3, 2), middle], axis=1), 128)
    coarse = _cross_stage(concat([_unit(middle, 128, 3, 2), coarse], axis=1), 256)

    levels = [fine, middle, coarse]
    predictions = concat([_head(level) for level in levels], axis=2)
    sides, scores = predictions.split(1, [4 * _BINS, _CLASSES])
    boxes = _decode(sides, [level.shape[2] for level in levels])
    return [concat([boxes, scores.op("Sigmoid")], axis=1)]

"""The layers of single-shot detectors. test_caffe.py also checks them against OpenCV."""

import numpy as np

from .harness import Case, cases, ints, sample, types_of, wide


@cases("Normalize")
def normalize(name):
    for dtype in types_of(name):
        x, scale = sample(2, 3, 4, 2, dtype=dtype), sample(3, dtype=dtype)
        for axes, factors in [((1,), scale), ((1, 2, 3), scale[:1])]:
            length = np.sqrt((wide(x) ** 2).sum(axes, keepdims=True) + 0.5)
            y = wide(x) / length * wide(factors)[:, None, None]
            flags = {"across_spatial": len(axes) > 1, "channel_shared": len(factors) == 1}
            yield Case([x, factors], y.astype(dtype), flags | {"eps": 0.5})


@cases("Crop")
def crop(name):
    for dtype in (np.float32, np.uint8):
        x, like = sample(2, 4, 5, 6, dtype=dtype), sample(1, 2, 3, 2, dtype=dtype)
        yield Case([x, like], x[:, :, 1:4, 1:3], {"offsets": [1]})
        yield Case([x, like], x[:, 2:, :3, 4:], {"axis": -3, "offsets": [2, 0, 4]})


@cases("PriorBox")
def prior_box(name):
    sizes = [(4, 4), (6, 6), (8, 2), (2, 8)]
    corners = [
        [(x - w / 2) / 12, (y - h / 2) / 10, (x + w / 2) / 12, (y + h / 2) / 10]
        for y in (2.5, 7.5)
        for x in (2, 6, 10)
        for w, h in sizes
    ]
    for clip in (False, True):
        boxes = np.clip(corners, 0, 1) if clip else np.array(corners)
        y = np.float32([[boxes.ravel(), np.full(boxes.size, 0.1)]])
        attributes = {"min_size": [4.0], "max_size": [9.0], "aspect_ratio": [4.0], "clip": clip}
        yield Case([sample(1, 1, 2, 3), sample(1, 1, 10, 12)], y, attributes, magnitude=1)


# The first two overlap.
BOXES = np.float32([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.375], [0.5, 0.5, 1.5, 1]])
# For two images, three boxes and two classes.
SCORES = np.float32([[[0.5, 0.25], [0.75, 0.0625], [0.375, 0.875]], np.zeros((3, 2))])


@cases("CombinedNonMaxSuppression")
def combined_suppression(name):
    boxes = np.stack([BOXES, BOXES])[:, :, None]
    limits = [ints(3, np.int32), ints(5, np.int32), np.array(0.5, "f4"), np.array(0.125, "f4")]
    rows = np.zeros((2, 5, 6), np.float32)
    for i, (box, label) in enumerate([(2, 1), (1, 0), (2, 0), (0, 1)]):
        rows[0, i] = [*BOXES[box].clip(0, 1), SCORES[0, box, label], label]
    expected = [rows[..., :4], rows[..., 4], rows[..., 5], np.int32([4, 0])]
    yield Case([boxes, SCORES, *limits], expected)


@cases("SSDDetectionOutput")
def ssd_detections(name):
    anchors = np.float32([[BOXES.ravel(), np.full(12, 0.5)]])
    deltas = np.full((2, 12), 0.25, np.float32)
    sizes = np.tile(BOXES[:, 2:] - BOXES[:, :2], 2)
    for code_type, boxes in [(1, BOXES + 0.125), (3, BOXES + 0.125 * sizes)]:
        counts, rows = np.zeros((2, 8), np.int32), np.zeros((2, 128, 8), np.float32)
        counts[0, 0] = 2
        for i, box in enumerate([2, 0]):
            rows[0, i, 1:7] = [1, SCORES[0, box, 1], *boxes[box]]
        attributes = {"code_type": code_type, "keep_top_k": 4}
        yield Case([deltas, SCORES.reshape(2, 6), anchors], [counts, rows], attributes)

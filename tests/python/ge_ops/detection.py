"""Boxes, the regions of images that they mark, and colours."""

import colorsys

import numpy as np
from scipy.ndimage import map_coordinates

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, ints, is_float, sample, types_of, wide
from ge_ops.windows import laid_out

ROIS = np.array([[0, 1, 0.5, 8, 6], [1, -4, 2, 5, 14], [1, 3, 3, 3.5, 3.25]])


def roi_align(x, rois, bins, scale, samples, end_mode):
    def weights(start, end, count, size):
        start, end = start * scale, (end + (end_mode == 1)) * scale
        length = max(end - start, 1) if end_mode == 0 else end - start
        points = samples or int(np.ceil(length / count))
        at = (
            start
            - (end_mode == 2) / 2
            + (np.arange(count * points) + 0.5) * length / count / points
        )
        hats = np.maximum(1 - np.abs(at.clip(0, size - 1)[:, None] - np.arange(size)), 0)
        return (hats * ((at >= -1) & (at <= size))[:, None]).reshape(count, points, size).mean(1)

    def pooled(image, x1, y1, x2, y2):
        down, across = weights(y1, y2, bins[0], x.shape[2]), weights(x1, x2, bins[1], x.shape[3])
        return down @ x[int(image)] @ across.T

    return np.array([pooled(*roi) for roi in rois]).reshape(len(rois), x.shape[1], *bins)


@cases("ROIAlign", "ROIAlignGrad")
def aligned_regions(name):
    def case(dtype, rois=ROIS, samples=2, end_mode=1):
        x = sample(2, 2, 4, 5, dtype=dtype)
        attributes = {"spatial_scale": 0.5, "pooled_height": 2, "pooled_width": 3}
        attributes |= {"sample_num": samples, "roi_end_mode": end_mode}

        def forward(x):
            return roi_align(x, rois, (2, 3), 0.5, samples, end_mode)

        if name == "ROIAlign":
            return Case([x, rois.astype(dtype)], forward(wide(x)).astype(dtype), attributes, 3)
        dy = sample(len(rois), 2, 2, 3, dtype=dtype)
        attributes["xdiff_shape"] = list(x.shape)
        dx = vjp(forward, [x], dy)[0].astype(dtype)
        return gradient_case([dy, rois.astype(dtype)], dx, attributes, 3)

    yield from map(case, types_of(name))
    yield case(np.float32, samples=0, end_mode=0)
    yield case(np.float64, samples=3, end_mode=2)
    yield case(np.float64, ROIS[:0])


@cases("ROIPooling")
def pooled_regions(name):
    def pooled(x, image, x1, y1, x2, y2):
        def spans(start, end, scale, count):
            start, end = np.floor(start * scale + 0.5), np.floor(end * scale + 0.5)
            edges = np.arange(count + 1) * max(end - start + 1, 1) / count + start
            return [slice(int(edges[i]), int(np.ceil(edges[i + 1]))) for i in range(count)]

        bins = [
            x[int(image), :, rows, columns]
            for rows in spans(y1, y2, 0.5, 2)
            for columns in spans(x1, x2, 0.25, 4)
        ]
        largest = [part.max((1, 2)) if part.size else np.zeros(len(part)) for part in bins]
        return np.stack(largest, -1).reshape(-1, 2, 4)

    rois = np.array([[0, 1, 0, 17, 6], [0, 6, 3, 7, 4], [1, 8, 2, 60, 20], [1, 0, 0, 9, 9]])
    attributes = {"pooled_h": 2, "pooled_w": 4, "spatial_scale_h": 0.5, "spatial_scale_w": 0.25}
    for dtype in types_of(name):
        x = sample(2, 3, 5, 6, dtype=dtype)
        y = np.array([pooled(wide(x), *roi) for roi in rois]).astype(dtype)
        yield Case([x, rois.astype(dtype)], y, attributes)
    y = y.copy()
    rois[3], y[3] = 99, 0
    lists = rois.reshape(2, 2, 5).swapaxes(1, 2).astype(np.float32)
    counts = np.pad(np.int32([[2], [1]]), [(0, 0), (0, 7)])
    yield Case([x.astype(np.float32), lists, counts], y.astype(np.float32), attributes)


@cases("CropAndResize")
def crop_and_resize(name):
    boxes = np.float32([[0, 0, 1, 1], [0.75, 0.125, 0.25, 1.5], [-0.25, 0.5, 0.5, 0.625]])
    images = np.int32([1, 0, 1])

    def case(x, size, method="bilinear"):
        def crop(channel, box):
            lines = [
                np.linspace(start, end, count) if count > 1 else np.array([start + end]) / 2
                for start, end, count in zip(box[:2], box[2:], size, strict=True)
            ]
            points = np.array(np.meshgrid(*lines, indexing="ij"))
            at = points * (np.reshape(channel.shape, (2, 1, 1)) - 1)
            at = np.floor(at + 0.5) if method == "nearest" else at
            samples = map_coordinates(channel.astype(np.float64), at, order=1, mode="nearest")
            return np.where(((points >= 0) & (points <= 1)).all(0), samples, -7)

        y = [[crop(c, box) for c in x[n]] for n, box in zip(images, wide(boxes), strict=True)]
        inputs = [laid_out(x, "NHWC"), boxes, images, ints(size, np.int32)]
        attributes = {"extrapolation_value": -7.0, "method": method}
        return Case(inputs, laid_out(np.float32(y), "NHWC"), attributes, 3)

    for dtype in types_of(name):
        yield case(sample(2, 3, 4, 6, dtype=dtype), [3, 4])
    yield case(sample(2, 3, 4, 6), [1, 3], "nearest")


def some_boxes(count, dtype=np.float32, seed=0):
    corners = np.abs(sample(count, 2, 2, seed=seed)) * 2 + [[0], [1]]
    return corners.cumsum(1).reshape(count, 4).astype(dtype)


def overlap(box, truth, extra=0, mode="iou"):
    def area(low, high):
        return np.maximum(high - low + extra, 0).prod(-1)

    box, truth = wide(box), wide(truth)
    common = area(np.maximum(box, truth)[..., :2], np.minimum(box, truth)[..., 2:])
    own, other = area(truth[..., :2], truth[..., 2:]), area(box[..., :2], box[..., 2:])
    return common / (own if mode == "iof" else own + other - common)


@cases("Iou")
def overlaps(name):
    for dtype in types_of(name):
        boxes, truths = some_boxes(5, dtype), some_boxes(3, dtype)
        yield Case([boxes, truths], overlap(boxes, truths[:, None], 1).astype(dtype))
    boxes, truths = some_boxes(6), some_boxes(6, seed=1)
    expected = overlap(boxes, truths, 0.25, "iof")[:, None].astype(np.float32)
    yield Case([boxes, truths], expected, {"mode": "iof", "eps": 0.25, "aligned": True})
    yield Case([boxes[:0], truths], np.zeros((6, 0), np.float32))


def suppress(boxes, scores, most, threshold, least_score, extra=0):
    kept = []
    for i in np.argsort(-wide(scores), kind="stable"):
        is_hidden = any(overlap(boxes[i], boxes[j], extra) > threshold for j in kept)
        if scores[i] > least_score and len(kept) < most and not is_hidden:
            kept.append(i)
    return np.array(kept, np.int32)


@cases("NonMaxSuppressionV3", "NonMaxSuppressionV4")
def suppression(name):
    def case(dtype, count, most, **attributes):
        boxes, scores = some_boxes(count, dtype), sample(count, dtype=dtype)
        kept = suppress(boxes, scores, most, 0.3125, -1, attributes.get("offset", 0))
        padding = most - len(kept) if attributes.get("pad_to_max_output_size") else 0
        expected = [np.pad(kept, (0, padding)), np.array(len(kept), np.int32)]
        limits = [ints(most, np.int32), np.array(0.3125, dtype), np.array(-1, dtype)]
        return Case([boxes, scores, *limits], expected[: 1 + name.endswith("4")], attributes)

    yield from (case(dtype, 30, 5) for dtype in types_of(name))
    yield case(np.float32, 0, 3)
    own = {"offset": 1} if name.endswith("3") else {"pad_to_max_output_size": True}
    yield case(np.float32, 30, 25, **own)


@cases("NonMaxSuppressionV6")
def suppression_by_class(name):
    def case(dtype, centred):
        boxes, scores = some_boxes(24, dtype).reshape(2, 12, 4), sample(2, 3, 12, dtype=dtype)
        rows = [
            (n, c, box)
            for n, c in np.ndindex(2, 3)
            for box in suppress(boxes[n], scores[n, c], 4, 0.3125, -1)
        ]
        low, high = np.split(wide(boxes), 2, -1)
        given = np.concatenate([(low + high) / 2, high - low], -1) if centred else boxes
        limits = [ints([4], np.int32), np.float32([0.3125]), np.float32([-1])]
        inputs = [given.astype(dtype), scores, *limits]
        return Case(inputs, np.int32(rows), {"center_point_box": centred})

    yield from (case(dtype, 0) for dtype in types_of(name))
    yield case(np.float32, 1)
    yield Case([some_boxes(3)[None], sample(1, 1, 3)], np.zeros((0, 3), np.int32))


@cases("RGBToHSV", "HSVToRGB")
def colour_spaces(name):
    convert = colorsys.rgb_to_hsv if name == "RGBToHSV" else colorsys.hsv_to_rgb
    levels = np.array([0, 0.125, 0.25, 0.4375, 0.625, 0.75, 0.875, 1])
    pixels = np.stack(np.meshgrid(levels, levels, levels), -1)
    expected = np.apply_along_axis(lambda pixel: convert(*pixel), -1, pixels)
    for dtype in types_of(name):
        yield Case([pixels.astype(dtype)], expected.astype(dtype), magnitude=1)
    yield Case([np.float32(pixels[1, 2, 3])], np.float32(expected[1, 2, 3]), magnitude=1)


@cases("AdjustContrast")
def adjust_contrast(name):
    def case(x, mean, **attributes):
        y = (wide(x) - mean) * 1.75 + mean
        y = y if is_float(x.dtype) else np.rint(y).clip(0, 255)
        return Case([x, np.array(1.75, np.float32)], y.astype(x.dtype), attributes, 3)

    for dtype in types_of(name):
        x = sample(2, 4, 4, 3, dtype=dtype) * np.array(1 if is_float(dtype) else 20, dtype)
        yield case(x, wide(x).mean((1, 2), keepdims=True))
    x = sample(3, 4, 5)
    luma = np.tensordot([0.299, 0.587, 0.114], wide(x), 1).mean()
    yield case(x, luma, data_format="CHW", mean_mode="chn_y")

"""Operators that change how an image lies in memory."""

import numpy as np

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, ints, sample, types_of
from ge_ops.movement import of_each_type


def windows(images, kernel, strides, dilations, pads):
    """NCHW images as [n, c, kh, kw, rows, columns]."""
    padded = np.pad(images, [(0, 0), (0, 0), *pads])
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilations, strict=True)]
    slid = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    slid = slid[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]
    return slid.transpose(0, 1, 4, 5, 2, 3)


def as_channels(array, order):
    """`windows` as NCHW, with c, kh and kw merged in this order."""
    return array.transpose(0, *order, 4, 5).reshape(len(array), -1, *array.shape[4:])


def nhwc(images):
    return images.transpose(0, 2, 3, 1)


@cases("Im2col")
def im2col(name):
    attributes = {"ksizes": [2, 3], "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
    for dtype in types_of(name):
        x = sample(2, 3, 5, 4, dtype=dtype)
        y = as_channels(windows(x, (2, 3), (2, 1), (1, 2), [(1, 0), (2, 1)]), (1, 2, 3))
        yield Case([x], y, attributes)
    x = sample(2, 3, 5, 4)
    for mode, pad in ("SAME", (0, 1)), ("VALID", (0, 0)):
        y = as_channels(windows(x, (2, 2), (1, 1), (1, 1), [pad, pad]), (2, 3, 1))
        attributes = {"ksizes": [2], "padding_mode": mode, "pads": [5]}
        yield Case([nhwc(x)], nhwc(y), attributes, formats={0: "NHWC"})


@cases("ExtractImagePatches")
def extract_image_patches(name):
    attributes = {"ksizes": [1, 2, 3, 1], "strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1]}
    for dtype in types_of(name):
        x = sample(2, 3, 5, 6, dtype=dtype)
        y = as_channels(windows(x, (2, 3), (2, 1), (1, 2), [(0, 1), (2, 2)]), (2, 3, 1))
        yield Case([nhwc(x)], nhwc(y), attributes | {"padding": "SAME"})
    x = sample(2, 3, 5, 6)
    y = as_channels(windows(x, (2, 3), (2, 1), (1, 2), [(0, 0), (0, 0)]), (2, 3, 1))
    attributes = {key: [1, *values[:3]] for key, values in attributes.items()}
    yield Case([x], y, attributes | {"padding": "VALID"}, formats={0: "NCHW"})


@cases("Col2im")
def col2im(name):
    def forward(x):
        return windows(x, (2, 3), (2, 1), (1, 2), [(1, 1), (2, 2)]).reshape(1, 2, 6, -1)

    attributes = {"kernel_size": [2, 3], "stride": [2, 1], "dilation": [1, 2], "padding": [1, 2]}
    x = np.zeros((1, 2, 5, 4))
    for dtype in types_of(name):
        dy = sample(*forward(x).shape, dtype=dtype)
        dx = vjp(forward, [x], dy)[0].astype(dtype)
        yield gradient_case([dy, ints([5, 4], np.int32)], dx, attributes)


def in_channel_blocks(images, block):
    """NC1HWC0 from NCHW, an element at a time."""
    n, channels, *rest = images.shape
    blocked = np.zeros((n, -(-channels // block), *rest, block), images.dtype)
    for c in range(channels):
        blocked[:, c // block, ..., c % block] = images[:, c]
    return blocked


def in_fractals(matrices, block):
    *batch, rows, columns = matrices.shape
    blocked = np.zeros((*batch, -(-columns // block), -(-rows // 16), 16, block), matrices.dtype)
    for i, j in np.ndindex(rows, columns):
        blocked[..., j // block, i // 16, i % 16, j % block] = matrices[..., i, j]
    return blocked


@cases("TransData")
def trans_data(name):
    def case(x, source, target, expected):
        return Case([x], expected, {"src_format": source, "dst_format": target})

    for dtype in (x.dtype for x in of_each_type(name)):
        block = 32 if dtype.itemsize == 1 else 16
        x = sample(2, 35, 3, 2, dtype=dtype)
        yield case(x, "NCHW", "NC1HWC0", in_channel_blocks(x, block))
        yield case(x[..., 0], "ND", "FRACTAL_NZ", in_fractals(x[..., 0], block))
    x, volumes = sample(2, 32, 3, 4), sample(2, 16, 3, 4, 5)
    blocked = in_channel_blocks(volumes, 16).swapaxes(1, 2)
    yield case(x, "NCHW", "HWCN", x.transpose(2, 3, 1, 0))
    yield case(x, "NHWC", "ND", x)
    yield case(volumes, "NDHWC", "DHWCN", volumes.transpose(1, 2, 3, 4, 0))
    yield case(volumes, "NCDHW", "NDC1HWC0", blocked)
    yield case(blocked, "NDC1HWC0", "NDHWC", np.moveaxis(volumes, 1, -1))
    yield case(in_channel_blocks(x, 8), "NC1HWC0", "NHWC", nhwc(x))
    matrices = sample(2, 32, 48)
    yield case(in_fractals(matrices, 16), "FRACTAL_NZ", "ND", matrices)
    yield case(x[:0], "NHWC", "NC1HWC0", in_channel_blocks(x[:0].transpose(0, 3, 1, 2), 16))

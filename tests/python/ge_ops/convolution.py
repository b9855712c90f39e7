"""Convolutions, their transposes and their gradients."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import map_coordinates

from ge_ops.gradients import ERROR, vjp
from ge_ops.harness import Case, cases, ints, is_float, sample, types_of
from ge_ops.windows import laid_out, listed, window_positions, windows_of


@dataclass
class Conv:
    """The shapes are in the standard order."""

    image: tuple = (2, 3, 5, 4)
    filter: tuple = (4, 3, 3, 2)
    strides: tuple = (1, 1)
    pads: tuple = (1, 0, 0, 1)
    dilations: tuple = (1, 1)
    groups: int = 1
    layout: str = "NHWC"
    filter_layout: str = "HWCN"
    # Whether the tensors carry their formats. If so, `data_format` keeps its default.
    described: bool = False
    dtype: object = np.float32

    def positions(self):
        return window_positions(
            self.image[2:], self.filter[2:], self.strides, self.pads, self.dilations
        )

    def weigh(self, windows, weights):
        groups = zip(np.split(windows, self.groups, 1), np.split(weights, self.groups), strict=True)
        return np.concatenate(
            [np.einsum("nc...k,ock->no...", x, w.reshape(*w.shape[:2], -1)) for x, w in groups], 1
        )

    def forward(self, x, weights):
        return self.weigh(windows_of(x, self.positions(), 0), weights)

    def tensors(self):
        """An image, a filter and a gradient, as float64."""
        output = (self.image[0], self.filter[0], *map(len, self.positions()))
        shapes = enumerate([self.image, self.filter, output])
        return [self.numbers(*shape, seed=seed) for seed, shape in shapes]

    def numbers(self, *shape, seed=0):
        if is_float(self.dtype):
            return sample(*shape, dtype=np.float64, seed=seed)
        return sample(*shape, dtype=np.float64, seed=seed) * 4 // 2

    def given(self, x, layout=None):
        return laid_out(x, layout or self.layout).astype(self.dtype)

    def summed(self, y, bias=None):
        """A result as the operator gives it."""
        if bias is not None:
            y = y + bias.astype(np.float64).reshape(-1, *[1] * (y.ndim - 2))
        y = laid_out(y, self.layout)
        return y.astype(self.dtype) if is_float(self.dtype) else np.rint(y).astype(np.int32)

    def bias(self, channels):
        return sample(channels, dtype=self.dtype if is_float(self.dtype) else np.int32)

    def case(self, name, inputs, expected, formats, **attributes):
        attributes |= {
            "strides": listed(self.strides, self.layout),
            "pads": list(self.pads),
            "dilations": listed(self.dilations, self.layout),
        }
        if not self.described:
            attributes["data_format"] = self.layout
        if self.groups != 1 and not name.startswith("Depthwise"):
            attributes["groups"] = self.groups
        formats = formats if self.described else {}
        return Case(inputs, expected, attributes, 1, reference_error=ERROR, formats=formats)


CHANNELS_FIRST = Conv(layout="NCHW", filter_layout="NCHW")
PLANAR = [
    replace(CHANNELS_FIRST, strides=(2, 3), dilations=(2, 1), pads=(2, 1, 0, 3)),
    Conv((1, 4, 4, 5), (6, 2, 2, 3), groups=2, dilations=(1, 2), layout="NCHW", described=True),
    Conv((1, 4, 5, 4), (6, 2, 2, 2), (2, 1), groups=2, filter_layout="NHWC", described=True),
    # More padding than a window covers, and a batch with no images.
    Conv((1, 2, 4, 4), (2, 2, 1, 1), pads=(2, 0, 0, 1)),
    Conv((0, 3, 5, 4)),
]
VOLUME = Conv(
    (1, 2, 3, 4, 3), (3, 2, 2, 3, 1), (1, 1, 1), (0, 1, 1, 1, 0, 0), (1, 1, 1), 1, "NDHWC", "DHWCN"
)
SPATIAL = [
    VOLUME,
    replace(VOLUME, filter=(4, 1, 2, 2, 2), strides=(2, 1, 2), groups=2, layout="NCDHW",
            filter_layout="NCDHW", dilations=(1, 2, 1), described=True),
]  # fmt: skip
DEPTHWISE = [
    Conv((2, 3, 5, 4), (3, 1, 3, 2), groups=3),
    Conv((1, 3, 5, 5), (6, 1, 2, 2), (2, 2), dilations=(1, 2), groups=3),
    replace(CHANNELS_FIRST, filter=(6, 1, 3, 2), groups=3, described=True),
]


def examples(name, port=0):
    if name.startswith("Depthwise"):
        plain, *others = DEPTHWISE
    elif "3D" in name:
        plain, *others = SPATIAL
    else:
        plain, others = Conv((1, 3, 5, 4)), PLANAR
    yield from (replace(plain, dtype=dtype) for dtype in types_of(name, port))
    # The forms that differ only in how they take a shape share the rest.
    yield from others[:2] if name.endswith(("InputD", "FilterD", "TransposeD")) else others


def stored_filter(name, conv, weights):
    """TensorFlow's depthwise filter is [height, width, channels, multiplier]."""
    weights = laid_out(weights, conv.filter_layout)
    if name.startswith("Depthwise") and conv.filter_layout == "HWCN":
        return weights.reshape(*weights.shape[:2], conv.groups, -1)
    return weights


@cases("Conv2D", "Conv3D", "DepthwiseConv2D")
def convolution(name):
    for conv in examples(name):
        x, weights, _ = conv.tensors()
        offset = 0 if is_float(conv.dtype) else -3
        bias = None if conv.described else conv.bias(conv.filter[0])
        yield conv.case(
            name,
            [conv.given(x), stored_filter(name, conv, weights).astype(conv.dtype), bias],
            conv.summed(conv.forward(x - offset, weights), bias),
            {0: conv.layout, 1: conv.filter_layout},
            offset_x=offset,
        )


@cases(
    "Conv2DBackpropInput", "Conv2DBackpropInputD", "Conv3DBackpropInput",
    "DepthwiseConv2DBackpropInput",
)  # fmt: skip
def input_gradient(name):
    first = 0 if name.endswith("D") else 1
    for conv in examples(name, first):
        x, weights, dy = conv.tensors()
        expected = conv.summed(vjp(conv.forward, [x, weights], dy, [0])[0])
        size = list(expected.shape)
        yield conv.case(
            name,
            [ints(size, np.int32)] * first
            + [stored_filter(name, conv, weights).astype(conv.dtype), conv.given(dy)],
            expected,
            {first: conv.filter_layout, first + 1: conv.layout},
            **({} if first else {"input_size": size}),
        )


@cases(
    "Conv2DBackpropFilter", "Conv2DBackpropFilterD", "Conv3DBackpropFilter",
    "DepthwiseConv2DBackpropFilter",
)  # fmt: skip
def filter_gradient(name):
    takes_size = not name.endswith("D")
    for conv in examples(name):
        x, weights, dy = conv.tensors()
        expected = stored_filter(name, conv, vjp(conv.forward, [x, weights], dy, [1])[0])
        size = list(expected.shape)
        yield conv.case(
            name,
            [conv.given(x), *[ints(size, np.int32)] * takes_size, conv.given(dy)],
            expected.astype(np.float64 if conv.dtype == np.float64 else np.float32),
            {0: conv.layout, "output": conv.filter_layout},
            **({} if takes_size else {"filter_size": size}),
        )
    if name == "Conv2DBackpropFilter":
        # Large enough to be summed in parts.
        conv = Conv((6, 4, 18, 17), (2, 2, 2, 1), groups=2)
        x, weights, dy = conv.tensors()
        expected = conv.given(vjp(conv.forward, [x, weights], dy, [1])[0], "HWCN")
        yield conv.case(name, [conv.given(x), ints(expected.shape), conv.given(dy)], expected, {})


@cases("Conv2DTranspose", "Conv2DTransposeD", "Conv3DTranspose", "Deconvolution")
def transposed(name):
    first = int(name.endswith("Transpose"))

    def case(conv, size=None, **attributes):
        x, weights, dy = conv.tensors()
        offset = 0 if is_float(conv.dtype) else 2
        bias = conv.bias(conv.image[1])
        expected = conv.summed(vjp(conv.forward, [x, weights], dy - offset, [0])[0], bias)
        size = size or list(expected.shape)
        if name.endswith("D"):
            attributes["input_size"] = size
        return conv.case(
            name,
            [ints(size)] * first + [conv.given(dy), conv.given(weights, conv.filter_layout), bias],
            expected,
            {first: conv.layout, first + 1: conv.filter_layout},
            offset_x=offset,
            **attributes,
        )

    if name == "Deconvolution":
        yield from (case(replace(CHANNELS_FIRST, dtype=dtype)) for dtype in types_of(name))
        example = case(replace(CHANNELS_FIRST, strides=(3, 1), pads=(1, 0, 0, 2)))
        yield replace(example, attributes={"strides": [3, 1], "pads": [1, 0, 0, 2]})
        return
    yield from map(case, examples(name, first))
    uneven = Conv((1, 2, 6, 4), strides=(2, 1), filter=(3, 2, 3, 2), pads=(1, 1, 0, 0))
    if "2D" in name:
        yield case(uneven, None if first else [0, 0, 0, 0], output_padding=[0, 1, 0, 0])


def deformed_windows(conv, x, offsets, groups, modulated):
    """[batch, channels, height, width, kernel height, kernel width]"""
    rows, columns = conv.positions()
    shape = (len(rows), len(columns), *conv.filter[2:])
    offsets = offsets.reshape(len(x), -1, groups, *conv.filter[2:], *shape[:2])
    offsets = np.moveaxis(offsets, (-2, -1), (3, 4))
    windows = np.zeros((*x.shape[:2], *shape))
    for n, c in np.ndindex(x.shape[:2]):
        moves = offsets[n, :, c * groups // x.shape[1]]
        points = [rows[:, None, :, None] + moves[1], columns[:, None, :] + moves[0]]
        samples = map_coordinates(x[n, c], points, order=1, mode="grid-constant")
        windows[n, c] = samples * moves[2] if modulated else samples
    return windows


@cases("DeformableConv2D", "DeformableOffsets")
def deformable(name):
    def case(conv, groups=1, modulated=True):
        x, weights, y = conv.tensors()
        channels = (2 + modulated) * groups * conv.filter[2] * conv.filter[3]
        offsets = conv.numbers(len(x), channels, *y.shape[2:])
        windows = deformed_windows(conv, x, offsets, groups, modulated)
        attributes = {"deformable_groups": groups, "modulated": modulated}
        if name == "DeformableOffsets":
            rows = windows.swapaxes(3, 4).reshape(*x.shape[:2], y.shape[2] * conv.filter[2], -1)
            inputs, expected = [conv.given(x), conv.given(offsets)], conv.summed(rows)
            attributes["ksize"] = list(conv.filter[2:])
        else:
            bias = conv.bias(conv.filter[0])
            inputs = [conv.given(x), conv.given(weights, conv.filter_layout), conv.given(offsets)]
            inputs.append(bias)
            expected = conv.summed(
                conv.weigh(windows.reshape(*windows.shape[:4], -1), weights), bias
            )
        return conv.case(name, inputs, expected, {}, **attributes)

    yield from (case(replace(CHANNELS_FIRST, dtype=dtype)) for dtype in types_of(name))
    yield case(Conv((2, 4, 5, 4), (2, 4, 2, 2), (2, 1), dilations=(1, 2)), 2, modulated=False)

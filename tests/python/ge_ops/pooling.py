"""Pooling, and its gradients."""

from dataclasses import dataclass, replace

import numpy as np

from ge_ops.gradients import ERROR, gradient_case, vjp
from ge_ops.harness import Case, cases, ints, is_float, sample, types_of, wide
from ge_ops.windows import distinct, laid_out, listed, same_pads, window_positions, windows_of


@dataclass
class Pool:
    """The shapes are in the standard order."""

    image: tuple = (2, 2, 5, 6)
    kernel: tuple = (3, 2)
    strides: tuple = (2, 2)
    padding: object = "SAME"  # Or VALID, or the pads.
    layout: str = "NHWC"
    ceil_mode: bool = False
    dilations: tuple = ()
    counts_padding: bool = False
    divisor: int = 0
    is_global: bool = False
    dtype: object = np.float32

    @property
    def pads(self):
        if self.padding == "SAME":
            return same_pads(self.image[2:], self.kernel, self.strides)
        return [0, 0] * len(self.kernel) if self.padding == "VALID" else list(self.padding)

    @property
    def padding_name(self):
        return self.padding if isinstance(self.padding, str) else "CALCULATED"

    def positions(self):
        sizes = self.image[2:]
        if self.is_global:
            return [np.arange(size)[None] for size in sizes]
        return window_positions(
            sizes, self.kernel, self.strides, self.pads, self.dilations, self.ceil_mode
        )

    def maximum(self, x):
        return windows_of(x.astype(np.float64), self.positions(), -np.inf).max(-1)

    def choices(self, x):
        """Within a channel."""
        windows = windows_of(x.astype(np.float64), self.positions(), -np.inf)
        numbers = np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
        places = windows_of(np.broadcast_to(numbers, x.shape), self.positions(), -1)
        return np.take_along_axis(places, windows.argmax(-1)[..., None], -1)[..., 0]

    def average(self, x):
        counts = 1
        for axis, where in enumerate(self.positions()):
            before, after = self.pads[2 * axis : 2 * axis + 2] if self.counts_padding else (0, 0)
            is_counted = (where >= -before) & (where < self.image[2 + axis] + after)
            counts = np.multiply.outer(counts, is_counted.sum(1))
        sums = windows_of(x.astype(np.float64), self.positions(), 0).sum(-1)
        return sums / (self.divisor or counts)

    def given(self, x):
        return laid_out(x, self.layout).astype(self.dtype)

    def attributes(self, name):
        """In the spelling of the operator."""
        lists = "NHWC" if "Argmax" in name and "3D" not in name else self.layout
        common = {"ksize": listed(self.kernel, lists), "strides": listed(self.strides, lists)}
        dilations = self.dilations or [1] * len(self.kernel)
        if name.endswith("ArgmaxV1"):
            own = {"pads": listed(self.pads[::2], lists), "dilation": listed(dilations, lists)}
            return common | own | {"ceil_mode": self.ceil_mode}
        if name.endswith("Argmax"):
            return common | {"padding": self.padding}
        common["data_format"] = self.layout
        if name.endswith("ArgmaxV2"):
            own = {
                "ksize": list(self.kernel),
                "strides": list(self.strides),
                "pads": self.pads[::2],
            }
            return common | own | {"dilation": list(dilations), "ceil_mode": self.ceil_mode}
        if name.startswith(("MaxPoolV3", "AvgPoolV2")):
            common |= {"padding_mode": self.padding_name, "global_pooling": self.is_global}
            common |= {"pads": self.pads if self.padding_name == "CALCULATED" else [7] * 4}
            own = {"exclusive": not self.counts_padding, "divisor_override": self.divisor}
            return common | {"ceil_mode": self.ceil_mode} | (own if name[0] == "A" else {})
        if name.startswith("AvgPool3D"):
            own = {"count_include_pad": self.counts_padding, "divisor_override": self.divisor}
            return common | own | {"pads": self.pads, "ceil_mode": self.ceil_mode}
        common["padding"] = self.padding_name
        if name == "MaxPool3D":
            common |= {"dilation": listed(dilations, lists), "ceil_mode": int(self.ceil_mode)}
        return common | ({"pads": self.pads} if "3D" in name else {})


PADDED = Pool(padding=(1, 1, 1, 1), layout="NCHW", ceil_mode=True, kernel=(2, 3))
VOLUME = Pool((1, 2, 4, 3, 5), (2, 2, 3), (2, 1, 2), (1, 1, 0, 0, 1, 1), "NDHWC")


def examples(name, port=0):
    if "3D" in name:
        plain = VOLUME
        others = [replace(VOLUME, layout="NCDHW", counts_padding=True, padding=(0,) * 4 + (1, 1))]
        if name != "MaxPool3DGrad":
            others.append(replace(VOLUME, ceil_mode=True, strides=(3, 2, 3), divisor=5))
        if name in ("MaxPool3D", "MaxPool3DWithArgmaxV2"):
            others[0].dilations = (2, 1, 2)
    elif name.endswith("V1"):
        plain, others = PADDED, [replace(PADDED, dilations=(2, 1), strides=(1, 2), ceil_mode=False)]
    else:
        plain = Pool()
        others = [Pool(padding="VALID", strides=(1, 3), layout="NCHW"), Pool((0, 2, 5, 6))]
        if name.startswith(("MaxPoolV3", "AvgPoolV2")):
            others[1] = replace(PADDED, padding=(1, 0, 0, 2), counts_padding=True)
            others.append(Pool(is_global=True))
        if name.startswith("AvgPoolV2"):
            others.append(replace(PADDED, divisor=3))
    yield from (replace(plain, dtype=dtype) for dtype in types_of(name, port))
    yield from others


@cases("MaxPool", "MaxPoolV2", "MaxPoolV3", "MaxPool3D")
def max_pool(name):
    def case(pool, x):
        attributes = pool.attributes(name)
        lists = ["ksize", "strides"] if name == "MaxPoolV2" else []
        inputs = [pool.given(x), *(ints(attributes.pop(key), np.int32) for key in lists)]
        return Case(inputs, pool.given(pool.maximum(x)), attributes)

    for pool in examples(name):
        yield case(pool, sample(*pool.image, dtype=pool.dtype))
    if name == "MaxPool":
        x = -distinct(*Pool().image)
        x[0, 0, 2, 2] = np.nan
        yield case(Pool(), x)
        # The image follows its own format, and the lists `data_format`.
        example = case(Pool(layout="NCHW"), x)
        yield replace(example, attributes=Pool().attributes(name), formats={0: "NCHW"})


def argmax_of(name, pool, x):
    choices = pool.choices(x)
    if not name.endswith("Argmax"):
        return laid_out(choices, pool.layout).astype(np.int32)
    channel = np.arange(x.shape[1]).reshape(-1, 1, 1)
    if pool.layout == "NCHW":
        return channel * x.shape[2] * x.shape[3] + choices
    return laid_out(choices * x.shape[1] + channel, pool.layout)


def formats_of(name, pool):
    return {0: pool.layout} if name.endswith("Argmax") else {}


@cases("MaxPoolWithArgmax", "MaxPoolWithArgmaxV1", "MaxPool3DWithArgmaxV2")
def max_pool_with_argmax(name):
    def case(pool, index_type=None, **attributes):
        x = sample(*pool.image, dtype=pool.dtype)
        argmax = argmax_of(name, pool, x)
        expected = [pool.given(pool.maximum(x)), argmax.astype(index_type or argmax.dtype)]
        attributes |= pool.attributes(name)
        return Case([pool.given(x)], expected, attributes, formats=formats_of(name, pool))

    pools = list(examples(name))
    yield from map(case, pools)
    if name.endswith("Argmax"):
        yield case(pools[0], np.int32, Targmax=3)
    else:
        yield case(pools[0], np.int64, dtype=9)


@cases(
    "MaxPoolGrad", "MaxPoolV3Grad", "MaxPool3DGrad", "MaxPoolGradWithArgmax",
    "MaxPoolGradWithArgmaxV1",
)  # fmt: skip
def max_pool_gradient(name):
    def case(pool, x, nudge=0):
        y = pool.maximum(x)
        dy = sample(*y.shape, dtype=pool.dtype).astype(np.float64)
        dx = vjp(pool.maximum, [x - nudge], dy)[0]
        if "Argmax" in name:
            inputs = [pool.given(x), pool.given(dy), argmax_of(name, pool, x)]
        else:
            inputs = [pool.given(x), pool.given(y), pool.given(dy)]
        expected = pool.given(dx if is_float(pool.dtype) else np.rint(dx))
        example = gradient_case(inputs, expected, pool.attributes(name))
        return replace(example, formats=formats_of(name, pool))

    pools = list(examples(name))
    for pool in pools:
        yield case(pool, distinct(*pool.image, dtype=np.float64))
    # Of equal elements, the first counts as the largest.
    shape = pools[0].image
    yield case(pools[0], np.zeros(shape), np.arange(np.prod(shape)).reshape(shape))


@cases("AvgPool", "AvgPoolV2", "AvgPool3D")
def average_pool(name):
    for pool in examples(name):
        x = sample(*pool.image)
        yield Case([pool.given(x)], pool.given(pool.average(x)), pool.attributes(name))


@cases("AvgPoolGrad", "AvgPoolV2Grad", "AvgPool3DGrad")
def average_pool_gradient(name):
    for pool in examples(name, 1):
        x = np.zeros(pool.image)
        dy = sample(*pool.average(x).shape)
        dx = pool.given(vjp(pool.average, [x], dy)[0])
        yield gradient_case([ints(dx.shape, np.int32), pool.given(dy)], dx, pool.attributes(name))


@cases("AvgPool1D")
def average_pool_1d(name):
    def case(x, pads, ceil_mode=False, counts_padding=False):
        rows = x.reshape(1, -1, x.shape[-1])
        pool = Pool(rows.shape, (3,), (2,), pads, "NCW", ceil_mode, (), counts_padding)
        y = pool.average(rows).reshape(*x.shape[:-1], -1).astype(x.dtype)
        attributes = {"ksize": 3, "strides": 2, "pads": pads, "ceil_mode": ceil_mode}
        return Case([x], y, attributes | {"count_include_pad": counts_padding})

    for dtype in types_of(name):
        yield case(sample(2, 3, 7, dtype=dtype), [1, 1])
    yield case(sample(2, 3, 1, 7), [1, 0], True, True)
    yield case(np.full((2, 8), 120, np.int8), [0, 0], True)


@cases("GlobalAveragePool")
def global_average_pool(name):
    for dtype in types_of(name):
        x = sample(2, 3, 4, 5, dtype=dtype)
        yield Case([x], wide(x).mean((2, 3), keepdims=True).astype(dtype))
    x = sample(2, 3, 4)
    yield Case([x], x.mean(2, keepdims=True), formats={0: "NCHW"})
    x = sample(2, 3, 4, 5)
    yield Case([x], x.mean((1, 2), keepdims=True), formats={0: "NHWC"})


@cases("Pooling")
def caffe_pool(name):
    def case(pool, mode):
        x = sample(*pool.image, dtype=pool.dtype)
        y = laid_out(pool.average(x) if mode else pool.maximum(x), pool.layout)
        attributes = {
            "mode": mode,
            "global_pooling": pool.is_global,
            "window": list(pool.kernel),
            "stride": list(pool.strides),
            "pad": pool.pads,
            "dilation": np.repeat(pool.dilations or (1, 1), 2).tolist(),
            "ceil_mode": int(not pool.ceil_mode),
            "data_format": pool.layout,
        }
        return Case(
            [pool.given(x)], y.astype(x.dtype if is_float(x.dtype) else np.int32), attributes
        )

    for dtype in types_of(name):
        yield case(replace(PADDED, counts_padding=True, dtype=dtype), 1)
    yield case(replace(PADDED, ceil_mode=False, dilations=(2, 1)), 0)
    yield case(replace(PADDED, is_global=True, layout="NHWC"), 0)


def each_bin(x, counts, reduction):
    """Applies `reduction` to each bin, flattened, and to the positions of its elements."""
    height, width = x.shape[-2:]
    numbers = np.arange(height * width).reshape(height, width)

    def span(i, size, count):
        return slice(int(np.floor(i * size / count)), int(np.ceil((i + 1) * size / count)))

    def result(i, j):
        places = numbers[span(i, height, counts[0]), span(j, width, counts[1])].ravel()
        return reduction(x.reshape(*x.shape[:-2], height * width)[..., places], places)

    results = np.stack([result(i, j) for i, j in np.ndindex(*counts)], -1)
    return results.reshape(*x.shape[:-2], *counts)


@cases("AdaptiveAvgPool2d", "AdaptiveAvgPool2dGrad", "AdaptiveMaxPool2d")
def adaptive(name):
    def case(x, counts):
        def average(x):
            return each_bin(x, counts, lambda values, _: values.mean(-1))

        if name.endswith("Grad"):
            dy = sample(*x.shape[:-2], *counts, dtype=x.dtype)
            dx = vjp(average, [x], dy)[0].astype(x.dtype)
            return Case([dy], dx, {"orig_input_shape": list(x.shape)}, 1, reference_error=ERROR)
        expected = average(wide(x)).astype(x.dtype)
        if "Max" in name:
            expected = [
                each_bin(wide(x), counts, lambda values, _: values.max(-1)).astype(x.dtype),
                each_bin(wide(x), counts, lambda values, places: places[values.argmax(-1)]),
            ]
        return Case([x], expected, {"output_size": counts})

    for dtype in types_of(name):
        yield case(sample(1, 2, 7, 5, dtype=dtype), [3, 4])
    yield case(sample(2, 3, 4, 6), [1, 1])
    yield case(sample(2, 3, 6), [7, 2])

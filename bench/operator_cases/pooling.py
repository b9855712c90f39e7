"""Pooling and its gradients. TensorFlow's operators run on NHWC, and PyTorch's on NCHW."""

from typing import Any

from operator_cases.calls import forward
from operator_cases.case import (
    Case,
    Cases,
    Size,
    Unused,
    aten,
    both,
    functional,
    normal,
    on_channels_last,
    torch,
)

# ResNet's window: 3 by 3, with a stride of 2 and a padding of 1.
_OVERLAPPING: dict[str, Any] = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2], "pads": [1] * 4}
_HALVING: dict[str, Any] = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


def _channels_first(size: Size) -> Cases:
    n, c, h, w = shape = size.image
    x, dy = normal(*shape), normal(n, c, h // 2, w // 2)
    window = ([3, 3], [2, 2], [1, 1])

    def maximum(x: Any, with_indices: bool = False) -> Any:
        return functional.max_pool2d(x, *window, return_indices=with_indices)

    def from_indices(x: Any, dy: Any, indices: Any) -> Any:
        return aten.max_pool2d_with_indices_backward(dy, x, *window, [1, 1], False, indices)

    yield Case("MaxPoolV3", [x], None, maximum, **_OVERLAPPING)
    yield Case(
        "Pooling", [x], None, maximum, window=[3, 3], stride=[2, 2], pad=[1] * 4, ceil_mode=1
    )
    with_argmax: dict[str, Any] = {
        "ksize": [1, 3, 3, 1],
        "strides": [1, 2, 2, 1],
        "pads": [1] * 4,
        "dtype": 9,
    }
    yield Case("MaxPoolWithArgmaxV1", [x], None, lambda x: maximum(x, True), **with_argmax)
    y, indices = forward("MaxPoolWithArgmaxV1", [x], 2, **with_argmax)
    yield Case("MaxPoolGradWithArgmaxV1", [x, dy, indices], None, from_indices, **with_argmax)
    # Given no indices, each engine has to find the maxima again.
    yield Case(
        "MaxPoolV3Grad",
        [x, Unused(y), dy],
        None,
        lambda x, dy: from_indices(x, dy, maximum(x, True)[1]),
        **_OVERLAPPING,
    )
    yield Case(
        "AvgPoolV2",
        [x],
        None,
        lambda x: functional.avg_pool2d(x, *window, False, False),
        **_OVERLAPPING,
    )
    yield Case(
        "AvgPoolV2Grad",
        [shape, dy],
        None,
        lambda dy: aten.avg_pool2d_backward(dy, dy.new_empty(shape), *window, False, False, None),
        **_OVERLAPPING,
    )
    yield Case(
        "AvgPool1D",
        [x.reshape(n, c, -1)],
        None,
        lambda x: functional.avg_pool1d(x, 2),
        ksize=2,
        strides=2,
        pads=[0, 0],
    )
    yield Case("GlobalAveragePool", [x], *both(lambda x: x.mean((2, 3))))
    bins = size.pick([4, 4], [7, 7])
    yield Case(
        "AdaptiveAvgPool2d",
        [x],
        None,
        lambda x: functional.adaptive_avg_pool2d(x, bins),
        output_size=bins,
    )
    yield Case(
        "AdaptiveMaxPool2d",
        [x],
        None,
        lambda x: functional.adaptive_max_pool2d(x, bins, True),
        output_size=bins,
    )
    yield Case(
        "AdaptiveAvgPool2dGrad",
        [normal(n, c, *bins)],
        None,
        lambda dy: aten._adaptive_avg_pool2d_backward(dy, dy.new_empty(shape)),
        orig_input_shape=shape,
    )


def _channels_last(size: Size) -> Cases:
    n, c, h, w = size.image
    x, dy = normal(n, h, w, c), normal(n, h // 2, w // 2, c)
    window = ([2, 2], [2, 2], [0, 0])
    maximum = on_channels_last(lambda x: functional.max_pool2d(x, 2))
    blocks = (n, h // 2, 2, w // 2, 2, c)

    def from_indices(x: Any, dy: Any, indices: Any) -> Any:
        return aten.max_pool2d_with_indices_backward(dy, x, *window, [1, 1], False, indices)

    def with_indices(x: Any) -> Any:
        return functional.max_pool2d(x, 2, return_indices=True)

    def with_flat_indices(x: Any) -> Any:
        y, places = (each.permute(0, 2, 3, 1) for each in with_indices(x.permute(0, 3, 1, 2)))
        return y, places * c + torch.arange(c)

    yield Case("MaxPool", [x], lambda x: x.reshape(blocks).max((2, 4)), maximum, **_HALVING)
    yield Case(
        "MaxPoolV2",
        [x, _HALVING["ksize"], _HALVING["strides"]],
        lambda x: x.reshape(blocks).max((2, 4)),
        maximum,
        padding="VALID",
    )
    yield Case("MaxPoolWithArgmax", [x], None, with_flat_indices, **_HALVING)
    y, indices = forward("MaxPoolWithArgmax", [x], 2, **_HALVING)
    yield Case(
        "MaxPoolGrad",
        [x, Unused(y), dy],
        None,
        on_channels_last(lambda x, dy: from_indices(x, dy, with_indices(x)[1])),
        **_HALVING,
    )
    yield Case(
        "MaxPoolGradWithArgmax",
        [Unused(x), dy, indices],
        None,
        lambda dy, indices: (
            dy.new_zeros(n, h * w * c)
            .scatter_add_(1, indices.view(n, -1), dy.view(n, -1))
            .view(x.shape)
        ),
        **_HALVING,
    )
    yield Case(
        "AvgPool",
        [x],
        lambda x: x.reshape(blocks).mean((2, 4)),
        on_channels_last(lambda x: functional.avg_pool2d(x, 2)),
        **_HALVING,
    )

    def spread(dy: Any) -> Any:
        like = dy.new_empty(x.shape).permute(0, 3, 1, 2)
        return aten.avg_pool2d_backward(dy, like, *window, False, False, None)

    yield Case("AvgPoolGrad", [x.shape, dy], None, on_channels_last(spread), **_HALVING)


def _volumes(size: Size) -> Cases:
    n, c, d, h, w = shape = size.volume
    x, dy = normal(*shape), normal(n, c, d // 2, h // 2, w // 2)
    window = ([2] * 3, [2] * 3, [0] * 3)
    halving: dict[str, Any] = {
        "ksize": [1, 1, 2, 2, 2],
        "strides": [1, 1, 2, 2, 2],
        "pads": [0] * 6,
        "data_format": "NCDHW",
    }

    def with_indices(x: Any) -> Any:
        return functional.max_pool3d(x, 2, return_indices=True)

    def maximum_gradient(x: Any, dy: Any) -> Any:
        indices = with_indices(x)[1]
        return aten.max_pool3d_with_indices_backward(dy, x, *window, [1] * 3, False, indices)

    yield Case(
        "MaxPool3D", [x], None, lambda x: functional.max_pool3d(x, 2), padding="VALID", **halving
    )
    yield Case(
        "MaxPool3DWithArgmaxV2",
        [x],
        None,
        with_indices,
        ksize=[2] * 3,
        strides=[2] * 3,
        pads=[0] * 3,
    )
    (y,) = forward("MaxPool3D", [x], 1, padding="VALID", **halving)
    yield Case(
        "MaxPool3DGrad", [x, Unused(y), dy], None, maximum_gradient, padding="VALID", **halving
    )
    yield Case("AvgPool3D", [x], None, lambda x: functional.avg_pool3d(x, 2), **halving)
    yield Case(
        "AvgPool3DGrad",
        [shape, dy],
        None,
        lambda dy: aten.avg_pool3d_backward(dy, dy.new_empty(shape), *window, False, True, None),
        **halving,
    )


def cases(size: Size) -> Cases:
    for group in (_channels_first, _channels_last, _volumes):
        yield from group(size)

"""Convolutions with channels first, and their gradients. The filters are inputs."""

from typing import Any

from operator_cases.case import Case, Cases, Peer, Shape, Size, aten, functional, normal


def _gradient(of_filter: bool, shape: Shape, groups: int = 1) -> Peer:
    """Takes the other operand and the output's gradient. `shape` is that of the result."""
    ones = [1] * (len(shape) - 2)
    settings = (None, ones, ones, ones, False, [0] * len(ones), groups)
    wanted = [not of_filter, of_filter, False]

    def gradient(other: Any, dy: Any) -> Any:
        operands = (other, dy.new_empty(shape)) if of_filter else (dy.new_empty(shape), other)
        return aten.convolution_backward(dy, *operands, *settings, wanted)[of_filter]

    return gradient


def _window(spatial_rank: int, stride: int = 1) -> dict[str, Any]:
    return {
        "strides": [1, 1] + [stride] * spatial_rank,
        "pads": [1] * 2 * spatial_rank,
        "data_format": "NCHW" if spatial_rank == 2 else "NCDHW",
    }


def _planar(size: Size) -> Cases:
    n, c, h, w = shape = size.image
    x, dy, bias = normal(*shape), normal(*shape, seed=1), normal(c)
    kernel, window = normal(c, c, 3, 3), _window(2)
    yield Case(
        "Conv2D",
        [x, kernel, bias],
        None,
        lambda x, w, b: functional.conv2d(x, w, b, padding=1),
        **window,
    )
    for_input, for_filter = _gradient(False, shape), _gradient(True, kernel.shape)
    yield Case("Conv2DBackpropInput", [shape, kernel, dy], None, for_input, **window)
    yield Case("Conv2DBackpropInputD", [kernel, dy], None, for_input, input_size=shape, **window)
    yield Case("Conv2DBackpropFilter", [x, kernel.shape, dy], None, for_filter, **window)
    yield Case(
        "Conv2DBackpropFilterD", [x, dy], None, for_filter, filter_size=kernel.shape, **window
    )

    # The usual doubling, as in a decoder.
    operands = [normal(n, c, h // 2, w // 2), normal(c, c, 4, 4)]

    def double(x: Any, kernel: Any) -> Any:
        return functional.conv_transpose2d(x, kernel, stride=2, padding=1)

    yield Case("Conv2DTranspose", [shape, *operands], None, double, **_window(2, 2))
    yield Case("Conv2DTransposeD", operands, None, double, input_size=shape, **_window(2, 2))
    yield Case("Deconvolution", operands, None, double, strides=[2, 2], pads=[1, 1, 1, 1])

    each = normal(c, 1, 3, 3)
    yield Case(
        "DepthwiseConv2D",
        [x, each],
        None,
        lambda x, w: functional.conv2d(x, w, padding=1, groups=c),
        **window,
    )
    yield Case(
        "DepthwiseConv2DBackpropInput",
        [shape, each, dy],
        None,
        _gradient(False, shape, c),
        **window,
    )
    yield Case(
        "DepthwiseConv2DBackpropFilter",
        [x, each.shape, dy],
        None,
        _gradient(True, each.shape, c),
        **window,
    )


def _solid(size: Size) -> Cases:
    n, c, d, h, w = shape = size.volume
    x, dy = normal(*shape), normal(*shape, seed=1)
    kernel, window = normal(c, c, 3, 3, 3), _window(3)
    yield Case(
        "Conv3D", [x, kernel], None, lambda x, w: functional.conv3d(x, w, padding=1), **window
    )
    yield Case("Conv3DBackpropInput", [shape, kernel, dy], None, _gradient(False, shape), **window)
    yield Case(
        "Conv3DBackpropFilter", [x, kernel.shape, dy], None, _gradient(True, kernel.shape), **window
    )
    operands = [normal(n, c, d // 2, h // 2, w // 2), normal(c, c, 4, 4, 4)]
    yield Case(
        "Conv3DTranspose",
        [shape, *operands],
        None,
        lambda x, w: functional.conv_transpose3d(x, w, stride=2, padding=1),
        **_window(3, 2),
    )


def cases(size: Size) -> Cases:
    yield from _planar(size)
    yield from _solid(size)

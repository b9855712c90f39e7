"""Convolutions large enough for Winograd's method, strips, and padding that is not stored."""

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper

from ge._load import compile_model


def convolution(x_shape, weights, **attributes):
    node = helper.make_node("Conv", ["x", "w"], ["y"], **attributes)
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x_shape)
    constants = [onnx.numpy_helper.from_array(weights, "w")]
    graph = helper.make_graph([node], "g", [x], [onnx.ValueInfoProto(name="y")], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def in_float64(x, weights, pads, strides=(1, 1), group=1):
    padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), pads[0::2], pads[1::2]])
    windows = sliding_window_view(padded, weights.shape[2:], (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1]]
    with np.errstate(invalid="ignore"):
        if group > 1:
            return np.einsum("nchwij,cij->nchw", windows, weights[:, 0])
        return np.einsum("nchwij,kcij->nkhw", windows, weights, optimize=bool(np.isfinite(x).all()))


def sample(*shape, mean=0.0):
    return np.random.default_rng(shape).normal(mean, 1, shape).astype(np.float32)


def assert_accurate(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * abs(expected).max(initial=0))


@pytest.mark.parametrize("bits", [512, 256, 128])
@pytest.mark.parametrize(
    ("shape", "outputs", "pads"),
    [
        ((2, 32, 37, 41), 40, [1, 1, 1, 1]),
        ((1, 64, 14, 13), 80, [0, 0, 0, 0]),
        ((1, 48, 30, 9), 64, [2, 0, 0, 1]),
        ((1, 512, 7, 7), 512, [1, 1, 1, 1]),
        ((1, 512, 20, 20), 64, [1, 1, 1, 1]),
    ],
)
def test_winograd_is_accurate(shape, outputs, pads, bits):
    x, weights = sample(*shape, mean=1), sample(outputs, shape[1], 3, 3)
    model = compile_model(convolution(shape, weights, pads=pads), vector_bits=bits)
    assert_accurate(model.run([x])[0], in_float64(x, weights, pads))


@pytest.mark.parametrize("channels", [32, 256])
def test_one_compilation_of_winograd_takes_any_size(channels):
    weights = sample(channels, channels, 3, 3)
    model = compile_model(convolution([None, channels, None, None], weights, pads=[1] * 4))
    for batch, height, width in [(1, 1, 1), (3, 5, 18), (0, 4, 4), (1, 33, 30)]:
        x = sample(batch, channels, height, width)
        assert_accurate(model.run([x])[0], in_float64(x, weights, [1] * 4))
    assert model.statistics.compilations == 1


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e38])
def test_extremes_reach_only_the_outputs_whose_windows_hold_them(value):
    x, weights = sample(1, 32, 24, 24), sample(32, 32, 3, 3) / 8
    model = compile_model(convolution(x.shape, weights, pads=[1] * 4))
    [before] = model.run([x])
    spoiled = x.copy()
    spoiled[0, 5, 10, 7] = value
    expected = in_float64(spoiled, weights, [1] * 4)
    np.testing.assert_allclose(model.run([spoiled])[0], expected, rtol=1e-5, atol=1e-4)
    np.testing.assert_array_equal(model.run([x])[0], before)


@pytest.mark.parametrize("bits", [512, 256])
@pytest.mark.parametrize(("kernel", "stride", "width"), [(3, 1, 13), (3, 2, 28), (5, 1, 7)])
@pytest.mark.parametrize("depthwise", [False, True])
def test_windows_read_through_their_padding(depthwise, kernel, stride, width, bits):
    channels = 40
    x = sample(2, channels, 9, width)
    weights = sample(channels, 1 if depthwise else channels, kernel, kernel)
    mixing = sample(channels, channels, 1, 1)
    settings = {"pads": [kernel // 2] * 4, "strides": [stride] * 2}
    settings["group"] = channels if depthwise else 1
    # The first layer leaves the channels last, as they are inside a network.
    proto = onnx.load_from_string(convolution(x.shape, weights, **settings))
    proto.graph.node[0].input[0] = "mixed"
    proto.graph.node.append(helper.make_node("Conv", ["x", "mixing"], ["mixed"]))
    proto.graph.initializer.append(onnx.numpy_helper.from_array(mixing, "mixing"))
    [actual] = compile_model(proto.SerializeToString(), vector_bits=bits).run([x])
    assert_accurate(actual, in_float64(in_float64(x, mixing, [0] * 4), weights, **settings))

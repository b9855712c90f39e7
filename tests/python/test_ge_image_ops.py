"""GE's operators on images: how they compile, and what they say when they are misused."""

import numpy as np
import pytest
from ge_ops.convolution import Conv
from ge_ops.harness import MODES, Setting, ints, run, sample

import ge
from ge.es import GraphBuilder, ops
from ge.graph import DataType

IMAGE = sample(1, 4, 4, 2)
FILTER = sample(3, 3, 2, 5)
OUTPUT = sample(1, 2, 2, 5)
ROIS = np.float32([[0, 0, 0, 1, 1]])
CONV = {"strides": [1] * 4, "pads": [0] * 4}
POOL = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
BINS = {"spatial_scale": 1.0, "pooled_height": 2, "pooled_width": 2}

MISTAKES = [
    ("Conv2D", [IMAGE[0], FILTER], CONV, "rank 4"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"data_format": "NCHW"}, "spatial axis|channels"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"data_format": "NC1HWC0"}, "NCHW, NHWC"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"strides": [1, 1, 2, 2]}, "1 for N and C"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"strides": [1, 0, 1, 1]}, "strides"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"pads": [0] * 3}, "give 4 entries"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"pads": [-1, 0, 0, 0]}, "pads"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"groups": 0}, "groups"),
    ("Conv2D", [IMAGE, FILTER], CONV | {"offset_x": 1}, "offset_x"),
    ("Conv2D", [IMAGE, FILTER, sample(4)], CONV, "the bias"),
    ("Conv2D", [IMAGE, FILTER, None, np.int8([0])], CONV, "offset_w is reserved"),
    ("Conv2D", [IMAGE, FILTER.astype(np.float16)], CONV, "different types"),
    ("Conv2DBackpropInput", [ints([1, 5, 4, 2]), FILTER, OUTPUT], CONV, "input_size"),
    ("Conv2DBackpropInput", [ints([1, 4, 4, 3]), FILTER, OUTPUT], CONV, "input_size"),
    ("Conv2DBackpropInput", [ints([4, 4]), FILTER, OUTPUT], CONV, "2 entries"),
    ("Conv2DBackpropInput", [ints([1, 4, 4, 0]), FILTER, OUTPUT], CONV | {"groups": 0}, "groups"),
    ("Conv2DBackpropFilter", [IMAGE, ints([2, 3, 2, 5]), OUTPUT], CONV, "the gradient"),
    ("Conv2DBackpropFilter", [IMAGE, ints([3, 3, 2, 5]), OUTPUT], CONV | {"groups": 0}, "groups"),
    ("DepthwiseConv2D", [IMAGE, sample(3, 3, 3, 1)], CONV, "is for .* channels"),
    ("DeformableConv2D", [IMAGE, FILTER, sample(1, 2, 2, 18)], CONV, "the offset"),
    ("MaxPool", [IMAGE], POOL | {"padding": "same"}, "SAME, VALID"),
    ("MaxPool", [IMAGE], POOL | {"ksize": [1, 5, 5, 1]}, "does not fit"),
    ("MaxPool", [IMAGE], POOL | {"ksize": []}, "ksize"),
    ("MaxPoolGrad", [IMAGE, IMAGE, IMAGE], POOL, "the gradient"),
    ("MaxPoolWithArgmax", [IMAGE], POOL | {"Targmax": 0}, "int32 or int64"),
    ("AvgPoolGrad", [ints([1, 4, 4, 2]), OUTPUT], POOL, "the gradient"),
    ("Pooling", [IMAGE], {"mode": 2}, "mode"),
    ("AdaptiveAvgPool2d", [IMAGE], {"output_size": [0, 1]}, "at least 1"),
    ("AdaptiveAvgPool2d", [IMAGE[:, :, :0]], {"output_size": [2, 2]}, "at least 1"),
    ("AdaptiveAvgPool2dGrad", [IMAGE], {"orig_input_shape": [1, 3, 8, 8]}, "other channels"),
    ("ResizeBilinearV2", [IMAGE, ints([2, -1])], {}, "negative"),
    ("ResizeBilinearV2", [IMAGE, ints([2])], {}, "a height and a width"),
    ("ResizeArea", [IMAGE[:, :0], ints([2, 2])], {}, "is empty"),
    ("ResizeBicubic", [IMAGE, ints([2, 2])], {"align_corners": True, "half_pixel_centers": True},
     "at most one"),
    ("Resize", [IMAGE], {}, "neither scales nor sizes"),
    ("UpsampleNearest3d", [IMAGE[None]], {}, "3 entries"),
    ("GridSampler2D", [IMAGE, sample(1, 2, 2, 3)], {}, "does not fit"),
    ("ROIAlign", [IMAGE, ROIS[:, 1:]], BINS, "rois"),
    ("ROIAlign", [IMAGE, ROIS], BINS | {"pool_mode": "max"}, "pool_mode"),
    ("ROIAlign", [IMAGE, ROIS], BINS | {"roi_end_mode": 3}, "roi_end_mode"),
    ("ROIAlign", [IMAGE, ROIS + 1], BINS, "index"),
    ("NonMaxSuppressionV6", [sample(1, 2, 4), sample(1, 1, 2)], {"max_boxes_size": 5},
     "max_boxes_size"),
    ("RGBToHSV", [IMAGE], {}, "three channels"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "cause"), MISTAKES, ids=[f"{m[0]}-{m[3]}" for m in MISTAKES]
)
def test_mistake_is_explained(name, inputs, attributes, cause):
    for mode in MODES:
        with pytest.raises(ge.Error, match=cause) as raised:
            run(name, inputs, attributes, mode)
        assert f'node "subject" ({name})' in str(raised.value), mode
        assert "fix: " in str(raised.value), mode


@pytest.mark.parametrize("layouts", [("NCHW", "NCHW"), ("NHWC", "HWCN")])
def test_wide_convolutions_with_constant_filters(layouts):
    """These are the ones that Winograd's method takes, in both directions."""
    conv = Conv((1, 32, 16, 16), (32, 32, 3, 3), (1, 1), (1,) * 4, (1, 1), 1, *layouts)
    x, weights, dy = conv.tensors()
    attributes = conv.case("Conv2D", [], None, {}).attributes
    constant = Setting(conv.given(weights, conv.filter_layout))
    y = run("Conv2D", [conv.given(x), constant], attributes, "static")[0]
    inputs = [ints(y.shape), constant, conv.given(dy)]
    dx = run("Conv2DBackpropInput", inputs, attributes, "static")[0]
    mirrored = weights[..., ::-1, ::-1].swapaxes(0, 1)
    for actual, expected in [(y, conv.forward(x, weights)), (dx, conv.forward(dy, mirrored))]:
        np.testing.assert_allclose(actual, conv.given(expected), atol=1e-5 * abs(expected).max())


def test_one_compilation_trains_on_images_of_every_size():
    builder = GraphBuilder("training")
    x = builder.create_input(data_type=np.float32, shape=[-1, -1, -1, 2])
    y = ops.Conv2D(x, FILTER, **CONV)
    pooled = ops.MaxPool(y, **POOL)
    dy = ops.MaxPoolGrad(y, pooled, ops.OnesLike(pooled), **POOL)
    builder.set_graph_output(ops.Conv2DBackpropFilter(x, list(FILTER.shape), dy, **CONV))
    builder.set_graph_output(ops.Conv2DBackpropInput(ops.Shape(x), FILTER, dy, **CONV))
    builder.set_graph_output(pooled)
    model = ge.load(builder.build_and_reset())
    for shape in [(2, 7, 6, 2), (1, 4, 4, 2), (0, 5, 5, 2), (3, 4, 9, 2)]:
        image = sample(*shape)
        for_filter, for_image, total = model.run([image])
        # The sum is linear in each argument near the point, so it is that times its gradient.
        assert (for_filter * FILTER).sum() == (for_image * image).sum() == total.sum()
    assert model.statistics.compilations == 1


def test_max_pool_keeps_a_quantised_type():
    builder = GraphBuilder("quantised")
    x = builder.create_input(data_type=DataType.DT_QINT8, shape=list(IMAGE.shape))
    builder.set_graph_output(ops.MaxPool(x, **POOL))
    codes = sample(*IMAGE.shape, dtype=np.int8)
    (y,) = ge.load(builder.build_and_reset()).run([codes])
    np.testing.assert_array_equal(y, codes.reshape(1, 2, 2, 2, 2, 2).max((2, 4)))
    assert ge.graph.Tensor.from_numpy(y).get_data_type() == DataType.DT_QINT8


def test_a_window_of_nothing_but_padding_passes_on_no_gradient():
    x = np.float32([[[[1, 2]]]])
    window = {"ksize": [1, 1, 1, 1], "strides": [1, 1, 1, 1], "pads": [1, 0, 1, 1]}
    y, argmax = run("MaxPoolWithArgmaxV1", [x], window, "static")
    gradient = np.arange(1, 5, dtype=np.float32).reshape(y.shape)
    (dx,) = run("MaxPoolGradWithArgmaxV1", [x, gradient, argmax], window, "static")
    assert dx.tolist() == [[[[2, 3]]]]

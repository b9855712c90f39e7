"""Convolution, pooling, resizing and sampling, in seeded random configurations.

Every size that can be is left unknown, and each model runs at several sizes on one compilation.
"""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_support import assert_same, onnxruntime_session, parse

import ge

INF, NAN = np.inf, np.nan


class Node:
    """One operator. Inputs are fed, but for `constants`, and None is an absent one."""

    def __init__(self, op_type, opset=22, outputs=1, constants=(), static=False, **attributes):
        self.op_type, self.opset, self.outputs = op_type, opset, outputs
        self.constants, self.static, self.attributes = constants, static, attributes
        self.model = None

    def build(self, inputs):
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        results = [f"y{i}" for i in range(self.outputs)]
        node = helper.make_node(self.op_type, names, results, "subject", **self.attributes)
        graph = helper.make_graph(
            [node], "graph", [], [onnx.ValueInfoProto(name=y) for y in results]
        )
        for i, value in enumerate(inputs):
            if i in self.constants:
                graph.initializer.append(onnx.numpy_helper.from_array(value, names[i]))
            elif value is not None:
                code = helper.np_dtype_to_tensor_dtype(value.dtype)
                shape = value.shape if self.static else [None] * value.ndim
                graph.input.append(helper.make_tensor_value_info(names[i], code, shape))
        imports = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=imports, ir_version=10).SerializeToString()

    def feeds(self, inputs):
        fed = [i for i, x in enumerate(inputs) if x is not None and i not in self.constants]
        return {f"x{i}": inputs[i] for i in fed}

    def run(self, *inputs):
        self.model = self.model or ge.load(self.build(inputs))
        results = self.model.run(self.feeds(inputs))
        assert self.model.statistics.compilations == 1
        return results

    def check(self, *inputs, oracle=onnxruntime_session, tolerance=2e-5):
        expected = oracle(self.build(inputs)).run(None, self.feeds(inputs))
        assert_same(self.run(*inputs), expected, tolerance, tolerance)


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def numbers(rng, low, high, count):
    return rng.integers(low, high, count, endpoint=True).tolist()


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def image(*values):
    return np.float32(values).reshape(1, 1, -1)


def seeds(count):
    return pytest.mark.parametrize("seed", range(count))


def random_window(rng, rank, automatic=True):
    window = {
        "kernel_shape": numbers(rng, 1, 3, rank),
        "strides": numbers(rng, 1, 3, rank),
    }
    if automatic and rng.random() < 0.3:
        return window | {"auto_pad": pick(rng, "SAME_UPPER", "SAME_LOWER", "VALID")}
    pads = [int(rng.integers(size)) for size in window["kernel_shape"] * 2]
    return window | {"dilations": numbers(rng, 1, 2, rank), "pads": pads}


def random_channels(rng):
    """Groups, and the inputs and outputs of each: plain, grouped or depthwise."""
    return pick(rng, (1, 3, 5), (1, 1, 1), (2, 3, 2), (3, 2, 1), (5, 1, 1), (3, 1, 2))


# ---- Convolution ----------------------------------------------------------------------------


@seeds(36)
def test_conv(seed):
    rng = np.random.default_rng(seed)
    rank = seed % 3 + 1
    window = random_window(rng, rank)
    groups, inputs, outputs = random_channels(rng)
    weights = normal(rng, groups * outputs, inputs, *window["kernel_shape"])
    bias = pick(rng, None, normal(rng, groups * outputs))
    node = Node("Conv", constants=pick(rng, (), (1,)), group=groups, **window)
    for batch in (2, 1, 0):
        node.check(normal(rng, batch, groups * inputs, *numbers(rng, 5, 8, rank)), weights, bias)


@seeds(36)
def test_conv_transpose(seed):
    rng = np.random.default_rng(seed)
    rank = seed % 3 + 1
    strides, dilations = numbers(rng, 1, 6 - rank, rank), numbers(rng, 1, 5 - rank, rank)
    groups, inputs, outputs = random_channels(rng)
    weights = normal(rng, groups * inputs, outputs, *numbers(rng, 2, 5 - rank, rank))
    bias = pick(rng, None, normal(rng, groups * outputs))
    node = Node(
        "ConvTranspose",
        constants=pick(rng, (), (1,)),
        group=groups,
        strides=strides,
        dilations=dilations,
        pads=numbers(rng, 0, 1, 2 * rank),
        output_padding=[int(rng.integers(stride)) for stride in strides],
    )
    for batch in (2, 1):
        node.check(normal(rng, batch, groups * inputs, *numbers(rng, 2, 3, rank)), weights, bias)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "NOTSET"])
@pytest.mark.parametrize("shape", [{}, {"output_shape": [6, 9]}])
def test_conv_transpose_chooses_its_padding(auto_pad, shape):
    rng = np.random.default_rng(0)
    node = Node("ConvTranspose", strides=[2, 3], auto_pad=auto_pad, **shape)
    node.check(normal(rng, 1, 2, 3, 3), normal(rng, 2, 3, 3, 4))


def test_conv_transpose_multiplies_no_zeros():
    node = Node("ConvTranspose", strides=[2])
    assert_same(node.run(image(1, 2), image(INF, 1, 3)), [image(INF, 1, INF, 2, 6)])
    assert_same(node.run(image(INF, 2), image(1, 1, 3)), [image(INF, INF, INF, 2, 6)])


def test_half_precision_conv_sums_in_single_precision():
    x = np.float16([60000, 60000, -60000, -59008]).reshape(1, 1, 4)
    weights = np.ones((1, 1, 4), np.float16)
    assert_same(Node("Conv").run(x, weights), [np.float16([[[992]]])])


@seeds(8)
def test_deform_conv(seed):
    rng = np.random.default_rng(seed)
    window = random_window(rng, 2, automatic=False)
    groups, offset_groups = pick(rng, 1, 2, 4), pick(rng, 1, 2)
    weights = normal(rng, 4, 4 // groups, *window["kernel_shape"])
    points = offset_groups * weights[0, 0].size
    node = Node("DeformConv", constants=(1,), group=groups, offset_group=offset_groups, **window)
    for batch in (2, 1):
        x = normal(rng, batch, 4, *numbers(rng, 5, 6, 2))
        sizes = Node("Conv", group=groups, **window).run(x, weights)[0].shape[2:]
        mask = normal(rng, batch, points, *sizes) if seed % 2 else None
        node.check(x, weights, 2 * normal(rng, batch, 2 * points, *sizes), normal(rng, 4), mask)


@seeds(6)
def test_col2im(seed):
    rng = np.random.default_rng(seed)
    window = random_window(rng, 2, automatic=False)
    block = np.int64(window.pop("kernel_shape"))
    node = Node("Col2Im", constants=(1, 2), **window)
    sizes = np.int64(numbers(rng, 5, 8, 2))
    padded = sizes + window["pads"][:2] + window["pads"][2:]
    counts = (padded - (block - 1) * window["dilations"] - 1) // window["strides"] + 1
    for batch, channels in [(2, 3), (1, 1)]:
        node.check(normal(rng, batch, channels * block.prod(), counts.prod()), sizes, block)


# ---- Pooling --------------------------------------------------------------------------------


def random_pool(rng, rank):
    window = random_window(rng, rank)
    if "auto_pad" in window:  # ONNX Runtime pads by a negative amount if the stride is longer.
        return window | {"strides": list(map(min, window["strides"], window["kernel_shape"]))}
    return window | {"ceil_mode": pick(rng, 0, 1)}


@seeds(24)
def test_max_pool(seed):
    rng = np.random.default_rng(seed)
    rank = seed % 3 + 1
    node = Node("MaxPool", outputs=2, storage_order=seed % 2, **random_pool(rng, rank))
    dtype = pick(rng, np.float32, np.int8)
    for batch, channels in [(2, 3), (1, 1)]:
        # Few values, so that there are ties; all negative, so that padding with zeros would show.
        node.check(rng.integers(-5, 0, (batch, channels, *numbers(rng, 5, 8, rank))).astype(dtype))


@seeds(36)
def test_average_and_lp_pool(seed):
    rng = np.random.default_rng(seed)
    rank = seed % 3 + 1
    if seed % 4:
        node = Node("AveragePool", count_include_pad=seed % 2, **random_pool(rng, rank))
    else:
        node = Node("LpPool", p=pick(rng, 1, 2, 3), **random_pool(rng, rank))
    for batch, channels in [(2, 3), (1, 1)]:
        node.check(normal(rng, batch, channels, *numbers(rng, 5, 8, rank)))


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("op_type", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
def test_global_pool(op_type, rank):
    rng = np.random.default_rng(0)
    node = Node(op_type, 21)
    for sizes in [(2, 3, 4, 5, 2), (1, 1, 1, 1, 1)]:
        node.check(normal(rng, *sizes[: 2 + rank]))


def test_max_unpool():
    rng = np.random.default_rng(0)
    window = {"kernel_shape": [2, 3], "strides": [2, 2], "pads": [0, 1, 0, 1]}
    inferred, given = Node("MaxUnpool", **window), Node("MaxUnpool", **window)
    for shape in [(2, 3, 4, 5), (1, 1, 2, 3)]:
        pooled = Node("MaxPool", outputs=2, **window).run(normal(rng, *shape))
        inferred.check(*pooled)
    given.check(*pooled, np.int64([1, 1, 3, 3]), oracle=ReferenceEvaluator)


def test_max_pool_finds_nan_and_minus_infinity_but_never_padding():
    node = Node("MaxPool", outputs=2, kernel_shape=[2], strides=[2], pads=[1, 0])
    expected = [image(-INF, NAN, 4), np.int64([[[0, 2, 3]]])]
    assert_same(node.run(image(-INF, 9, NAN, 4, 4)), expected)


def test_average_counts_padding_but_not_what_ceil_mode_adds():
    node = Node(
        "AveragePool", kernel_shape=[4], strides=[3], pads=[1, 1], ceil_mode=1, count_include_pad=1
    )
    assert_same(node.run(image(4, 8, 12, 6)), [image(6, 6)])


def test_no_window_starts_in_the_last_padding():
    node = Node("MaxPool", kernel_shape=[3], strides=[3], pads=[0, 2], ceil_mode=1)
    assert_same(node.run(image(-3, -2, -4)), [image(-2)])
    assert_same(node.run(image(-3, -2, -4, -7)), [image(-2, -7)])


def random_boxes(rng, count):
    """Some are empty or back to front, and some stick out of the image."""
    starts = rng.uniform(-3, 12, (count, 2))
    return np.float32(np.hstack([starts, starts + rng.uniform(-1, 14, (count, 2))]))


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("coordinates", ["half_pixel", "output_half_pixel"])
def test_roi_align(mode, ratio, coordinates):
    rng = np.random.default_rng(0)
    node = Node(
        "RoiAlign",
        mode=mode,
        sampling_ratio=ratio,
        coordinate_transformation_mode=coordinates,
        output_height=2,
        output_width=3,
        spatial_scale=0.5,
    )
    for count, sizes in [(9, (7, 9)), (1, (1, 4)), (0, (3, 3))]:
        inputs = normal(rng, 2, 3, *sizes), random_boxes(rng, count), rng.integers(0, 2, count)
        node.check(*inputs, oracle=ReferenceEvaluator)


def test_max_roi_pool():
    rng = np.random.default_rng(0)
    node = Node("MaxRoiPool", 21, pooled_shape=[2, 3], spatial_scale=0.5)
    for count, sizes in [(12, (7, 9)), (1, (1, 4))]:
        rois = np.column_stack([rng.integers(0, 2, count), random_boxes(rng, count).round()])
        node.check(normal(rng, 2, 3, *sizes), np.float32(rois))


# ---- Normalisation --------------------------------------------------------------------------


@pytest.mark.parametrize("rank", [2, 3, 4])
@pytest.mark.parametrize(
    ("opset", "outputs", "attributes"),
    [(7, 1, {}), (9, 1, {"momentum": 0.5}), (15, 1, {}), (15, 3, {"training_mode": 1})],
)
def test_batch_norm(rank, opset, outputs, attributes):
    rng = np.random.default_rng(0)
    node = Node("BatchNormalization", opset, outputs, epsilon=0.1, **attributes)
    for shape in [(4, 3, 2, 5), (2, 1, 1, 3)]:
        scale, bias, mean, deviation = normal(rng, 4, shape[1])
        node.check(normal(rng, *shape[:rank]), scale, bias, mean, deviation**2)


def test_batch_norm_for_each_element():
    rng = np.random.default_rng(0)
    scale, bias, mean, deviation = normal(rng, 4, 3, 5)
    node = Node("BatchNormalization", 7, spatial=0)
    node.check(normal(rng, 2, 3, 5), scale, bias, mean, deviation**2)


def test_norms_with_a_large_mean():
    x, one, zero = image(-3, -3, 3, 3) + 100_000, np.float32([1]), np.float32([0])
    expected = [image(-1, -1, 1, 1)]
    given = Node("BatchNormalization", constants=(1, 2, 3, 4), epsilon=0.0)
    assert_same(given.run(x, one, zero, 100_000 * one, 9 * one), expected, 1e-6)
    training = Node("BatchNormalization", outputs=3, training_mode=1, epsilon=0.0)
    assert_same(training.run(x, one, zero, zero, one)[:1], expected, 1e-6)
    assert_same(Node("InstanceNormalization", epsilon=0.0).run(x, one, zero), expected, 1e-6)


def test_instance_norm():
    rng = np.random.default_rng(0)
    node = Node("InstanceNormalization", epsilon=0.1)
    for shape in [(2, 3, 4, 5), (1, 1, 1, 2)]:
        node.check(normal(rng, *shape), *normal(rng, 2, shape[1]))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_lrn(size):
    rng = np.random.default_rng(0)
    node = Node("LRN", size=size, alpha=0.5, beta=0.6, bias=2.0)
    for shape in [(2, 7, 2, 3), (3, 1, 1, 2)]:
        node.check(normal(rng, *shape), oracle=ReferenceEvaluator)


# ---- Resizing and sampling ------------------------------------------------------------------

FILTERS = [
    *(
        {"nearest_mode": mode}
        for mode in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    ),
    {"mode": "linear"},
    {"mode": "linear", "antialias": 1},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    {"mode": "cubic", "antialias": 1},
]
COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "asymmetric",
    "align_corners",
    "tf_crop_and_resize",
]
each_filter = pytest.mark.parametrize(
    "attributes", FILTERS, ids=lambda attributes: "-".join(map(str, attributes.values()))
)


@each_filter
@pytest.mark.parametrize("coordinates", COORDINATES)
def test_resize_by_scales_fed_at_run_time(attributes, coordinates):
    rng = np.random.default_rng(0)
    attributes = attributes | {"coordinate_transformation_mode": coordinates}
    node = Node("Resize", 19, static=True, axes=[-1, 1], extrapolation_value=7.0, **attributes)
    for scales in [(2, 0.5), (0.25, 4), (1, 1), (0.125, 2)]:
        roi = np.float32(rng.uniform(-0.2, 1.2, 4))
        node.check(normal(rng, 2, 5, 9), roi, np.float32(scales), oracle=ReferenceEvaluator)


@each_filter
@pytest.mark.parametrize("coordinates", COORDINATES[:-1])
def test_resize_unknown_sizes(attributes, coordinates):
    rng = np.random.default_rng(0)
    attributes = attributes | {"coordinate_transformation_mode": coordinates}
    scaled = Node("Resize", 19, constants=(2,), **attributes)
    sized = Node("Resize", 19, constants=(3,), axes=[2, 3], **attributes)
    for shape in [(2, 5, 3, 8), (1, 1, 1, 4), (1, 2, 16, 16)]:
        x = normal(rng, *shape)
        scaled.check(x, None, np.float32([1, 1, 4, 0.5]), oracle=ReferenceEvaluator)
        sized.check(x, None, None, np.int64([6, 1]), oracle=ReferenceEvaluator)


@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
def test_resize_to_sizes_fed_at_run_time(policy):
    rng = np.random.default_rng(0)
    attributes = {"mode": "linear", "antialias": 1, "keep_aspect_ratio_policy": policy}
    node = Node("Resize", 19, static=True, axes=[1, 2], **attributes)
    for sizes in [(3, 3), (11, 4), (6, 20)]:
        node.check(normal(rng, 2, 7, 9), None, None, np.int64(sizes), oracle=ReferenceEvaluator)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_older_forms_of_resize(mode):
    x = normal(np.random.default_rng(0), 1, 2, 5, 10)
    up, down = np.float32([1, 1, 2, 1.7]), np.float32([1, 1, 0.6, 0.7])
    Node("Upsample", 7, mode=mode, scales=up.tolist()).check(x)
    Node("Upsample", 9, mode=mode).check(x, up)
    Node("Resize", 10, mode=mode).check(x, down)
    empty = np.float32([])
    Node("Resize", 11, static=True, mode=mode).check(x, empty, empty, np.int64([1, 2, 7, 3]))
    Node("Resize", 11, coordinate_transformation_mode="tf_half_pixel_for_nn").check(x, empty, up)


def test_resize_means_the_decimal_scale():
    """In float32, 0.7 is a little less than 7 / 10, and 0.6 a little more than 3 / 5."""
    attributes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    node = Node("Resize", static=True, **attributes)
    x = np.arange(10, dtype=np.float32)
    assert_same(node.run(x, None, np.float32([0.7])), [np.float32([0, 1, 2, 4, 5, 7, 8])])
    assert_same(node.run(x, None, np.float32([0.6])), [np.float32([0, 1, 3, 5, 6, 8])])


def test_resize_divides_by_the_scale_and_not_by_the_ratio_of_sizes():
    node = Node("Resize", mode="linear", coordinate_transformation_mode="asymmetric")
    expected = np.float32([0, 4, 8, 12, 16, 20, 20])
    assert_same(node.run(np.float32([0, 10, 20]), None, np.float32([2.5])), [expected], 1e-6)


def test_resize_keeps_an_infinity_to_its_own_image():
    x = np.float32([[INF, 1], [2, 4]])
    results = Node("Resize", mode="linear").run(x, None, np.float32([1, 2]))
    assert_same(results, [np.float32([[INF, INF, INF, 1], [2, 2.5, 3.5, 4]])])


def test_resized_integers_round_and_saturate():
    x = np.uint8([[0, 255, 255, 0, 0, 100]])
    Node("Resize", mode="cubic").check(x, None, np.float32([1, 2]), oracle=ReferenceEvaluator)


@pytest.mark.parametrize(
    ("mode", "padding_mode", "align_corners"),
    list(
        itertools.product(["nearest", "linear", "cubic"], ["zeros", "border", "reflection"], [0, 1])
    ),
)
def test_grid_sample(mode, padding_mode, align_corners):
    rng = np.random.default_rng(0)
    for rank in (2,) if mode == "cubic" else (2, 3):
        node = Node("GridSample", mode=mode, padding_mode=padding_mode, align_corners=align_corners)
        for batch in (2, 1):
            x = normal(rng, batch, 3, *numbers(rng, 2, 5, rank))
            node.check(x, 1.5 * normal(rng, batch, *numbers(rng, 2, 4, rank), rank))


@pytest.mark.parametrize(("padding_mode", "expected"), [("zeros", (0, 0)), ("border", (3, INF))])
def test_grid_sample_far_outside(padding_mode, expected):
    node = Node("GridSample", padding_mode=padding_mode)
    assert_same(node.run(image(3, 4, INF), np.float32([[[-INF], [1e30]]])), [image(*expected)])


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("align_corners", [0, 1])
def test_affine_grid(rank, align_corners):
    rng = np.random.default_rng(0)
    node = Node("AffineGrid", 20, static=True, align_corners=align_corners)
    for _ in range(2):
        node.check(normal(rng, 2, rank, rank + 1), np.int64([2, 3, *numbers(rng, 2, 5, rank)]))


# ---- Operators together ---------------------------------------------------------------------


@pytest.mark.parametrize("shape", ["N,3,H,W", "2,3,19,12"])
def test_a_network_with_shortcuts(shape):
    """`first` is a result and also feeds a batch norm, and Pad's zeros take part in the maximum."""
    rng = np.random.default_rng(0)
    text = f"""(float[{shape}] x) => (float[?,?,?,?] first, float[?,?,?,?] y, float[?,?,?,?] z) {{
        first = Conv<pads = [1, 1, 1, 1]>(x, stem)
        normed = BatchNormalization(first, gain, shift, shift, gain)
        framed = Pad(normed, frame)
        pooled = MaxPool<kernel_shape = [3, 3], strides = [2, 2]>(framed)
        shortcut = Conv<strides = [2, 2]>(normed, mix)
        sum = Add(pooled, shortcut)
        active = Relu(sum)
        deep = Conv<group = 8, strides = [2, 2], auto_pad = "SAME_UPPER">(active, depthwise, shift)
        up = ConvTranspose<strides = [2, 2]>(deep, spread)
        doubled = Resize(up, "", twice)
        sizes = Shape(first)
        back = Resize<mode = "linear">(doubled, "", "", sizes)
        y = Concat<axis = 1>(back, first)
        z = GlobalAveragePool(y) }}"""
    data = parse(
        text,
        stem=normal(rng, 8, 3, 3, 3) / 5,
        gain=normal(rng, 8) ** 2 + 1,
        shift=normal(rng, 8),
        frame=np.int64([0, 0, 1, 1, 0, 0, 1, 1]),
        mix=normal(rng, 8, 8, 1, 1) / 3,
        depthwise=normal(rng, 8, 1, 3, 3) / 3,
        spread=normal(rng, 8, 8, 2, 2) / 3,
        twice=np.float32([1, 1, 2, 2]),
    ).SerializeToString()
    model, session = ge.load(data), onnxruntime_session(data)
    for sizes in [(2, 3, 19, 12), (1, 3, 1, 1), (1, 3, 8, 5)][: 3 if "N" in shape else 1]:
        feeds = {"x": normal(rng, *sizes)}
        assert_same(model.run(feeds), session.run(None, feeds), 1e-4, 1e-4)
    assert model.statistics.compilations == 1


# ---- Bad input ------------------------------------------------------------------------------


def zeros(*shape):
    return np.zeros(shape, np.float32)


X, W = zeros(1, 4, 5, 5), zeros(2, 4, 3, 3)


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    ("op_type", "attributes", "inputs", "message"),
    [
        ("Conv", {}, [zeros(1, 3, 5, 5), W], "channels"),
        ("Conv", {}, [zeros(1, 4, 2, 5), W], "does not fit"),
        ("Conv", {}, [zeros(4, 5), W], "no spatial axis"),
        ("Conv", {}, [zeros(1, 4, 5), W], "1 spatial axes"),
        ("Conv", {}, [X, W, zeros(3)], "bias"),
        ("Conv", {"group": 0}, [X, W], "groups"),
        ("Conv", {"strides": [1, 0]}, [X, W], "strides"),
        ("Conv", {"pads": [1, 1]}, [X, W], "4 entries"),
        ("Conv", {"kernel_shape": [2, 2]}, [X, W], "kernel_shape"),
        ("Conv", {"auto_pad": "SAME"}, [X, W], "SAME_UPPER"),
        ("Conv", {"auto_pad": "VALID", "pads": [1] * 4}, [X, W], "only one"),
        ("ConvTranspose", {"pads": [4] * 4}, [zeros(1, 2, 5, 5), W], "negative"),
        ("DeformConv", {}, [X, W, zeros(1, 18, 3, 2)], "offset"),
        ("MaxPool", {"kernel_shape": [0, 1]}, [X], "at least 1"),
        ("BatchNormalization", {}, [X, *[zeros(1)] * 4], "each channel"),
        ("Resize", {}, [X], "neither"),
        ("Resize", {}, [X, None, np.float32([2, 2])], "2 entries"),
        ("Resize", {}, [X, None, np.float32([1, 1, NAN, 1])], "positive"),
        ("Resize", {}, [X, None, np.float32([1, 1, 1e30, 1])], "too large"),
        ("Resize", {}, [zeros(0), None, None, np.int64([2])], "empty"),
        ("GridSample", {}, [X, zeros(1, 2, 2, 3)], "grid"),
        ("RoiAlign", {}, [X, np.float32([[0, 0, 2, 2]]), np.int64([1])], "outside"),
        ("RoiAlign", {}, [X, np.float32([[0, 0, 1e30, 2]]), np.int64([0])], "samples"),
    ],
)
def test_bad_arguments_name_the_node(op_type, attributes, inputs, message, static):
    with pytest.raises(ge.Error, match=f'(?s)node "subject".*{message}'):
        Node(op_type, static=static, **attributes).run(*inputs)

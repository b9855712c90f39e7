"""Caffe models, against OpenCV's dnn module."""

from pathlib import Path

import numpy as np
import pytest
from command_support import call, call_json
from import_support import CaffeNet, assert_close, damaged_copies, noise

import ge

CONVERT = ["atc", "--framework=0", "--model=m.prototxt", "--weight=m.caffemodel", "--output=m"]
X = noise(2, 4, 7, 6)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def normalised(net, x, channels):
    statistics = (channels,), 1 + np.abs(noise(channels)), np.array([1.5])
    net.add("BatchNorm", x, "batch_norm_param { use_global_stats: true }", *statistics, tops=[x])
    return net.add(
        "Scale", x, "scale_param { bias_term: true }", (channels,), (channels,), tops=[x]
    )


def classifier():
    """With a block each of ResNet, MobileNet and GoogLeNet."""
    net = CaffeNet(1, 3, 32, 32)
    x = net.relu(normalised(net, net.conv("data", 3, 8, 7, "stride: 2", name="stem"), 8))
    x = net.add("Pooling", x, "pooling_param { pool: MAX kernel_size: 3 stride: 2 }")
    x = net.add("LRN", x, "lrn_param { local_size: 3 alpha: 0.1 }")
    x = net.relu(net.add("Eltwise", [x, normalised(net, net.conv(x, 8, 8, 3), 8)]))
    x = net.relu(net.conv(net.relu(net.conv(x, 8, 8, 3, groups=8)), 8, 12, 1))
    pooled = net.add("Pooling", x, "pooling_param { pool: AVE kernel_size: 3 pad: 1 }")
    x = net.add("Concat", [net.conv(x, 12, 4, 5), pooled])
    x = net.add("Pooling", x, "pooling_param { pool: AVE global_pooling: true }")
    x = net.add("Dropout", x, "dropout_param { dropout_ratio: 0.4 }", tops=[x])
    x = net.add("InnerProduct", x, "inner_product_param { num_output: 10 }", (10, 16), (10,))
    net.add("Softmax", x, name="prob")
    return net


def test_a_classifier_matches_opencv():
    net, x = classifier(), noise(1, 3, 32, 32)
    expected = net.in_opencv(x)
    call(*CONVERT)
    assert_close(ge.load("m.om").run({"data": x})[0], expected)


def test_the_first_generation_of_layers_matches_opencv():
    net = CaffeNet(*X.shape, old=True)
    x = net.relu(net.conv("data", 4, 5, 3))
    x = net.add("POOLING", x, "pooling_param { pool: MAX kernel_size: 2 stride: 2 }")
    parameters = "blobs_lr: 1 blobs_lr: 2 inner_product_param { num_output: 3 }"
    net.add("SOFTMAX", net.add("INNER_PRODUCT", x, parameters, (3, 60), (3,)))
    expected = net.in_opencv(X)
    assert_close(ge.load("m.caffemodel").run([X])[0], expected)


@pytest.mark.parametrize("coding", ["CENTER_SIZE", "CORNER"])
def test_an_ssd_matches_opencv(coding):
    net, classes = CaffeNet(2, 3, 40, 48), 4
    first = net.relu(
        net.conv(net.relu(net.conv("data", 3, 8, 3, "stride: 2")), 8, 8, 3, "stride: 2")
    )
    second = net.relu(net.conv(first, 8, 8, 3, "stride: 2"))
    parameters = "norm_param { across_spatial: false channel_shared: false }"
    first = net.add("Normalize", first, parameters, 2 + np.abs(noise(8)))

    def head(x, outputs):
        x = net.conv(x, 8, outputs, 3)
        return net.add("Flatten", net.add("Permute", x, "permute_param { order: [0, 2, 3, 1] }"))

    def anchors(x, size):
        sizes = f"min_size: {size} max_size: {2 * size} aspect_ratio: 2 flip: true clip: false"
        parameters = f"prior_box_param {{ {sizes} variance: [0.1, 0.1, 0.2, 0.2] offset: 0.5 }}"
        return net.add("PriorBox", [x, "data"], parameters)

    spread = "power_param { scale: 0.1 }" if coding == "CORNER" else ""
    deltas = net.add("Power", net.add("Concat", [head(first, 16), head(second, 16)]), spread)
    scores = net.add("Concat", [head(first, 4 * classes), head(second, 4 * classes)])
    scores = net.add("Reshape", scores, f"reshape_param {{ shape {{ dim: [0, -1, {classes}] }} }}")
    scores = net.add("Flatten", net.add("Softmax", scores, "softmax_param { axis: 2 }"))
    priors = net.add("Concat", [anchors(first, 8), anchors(second, 16)], "concat_param { axis: 2 }")
    parameters = f"""detection_output_param {{ num_classes: {classes} share_location: true
        background_label_id: 0 nms_param {{ nms_threshold: 0.45 top_k: 30 }} code_type: {coding}
        keep_top_k: 50 confidence_threshold: 0.3 }}"""
    net.add("DetectionOutput", [deltas, scores, priors], parameters)

    x = noise(2, 3, 40, 48)
    expected = net.in_opencv(x)[0, 0]
    counts, rows = ge.load("m.prototxt").run([x])
    assert (counts.shape, rows.shape) == ((2, 8), (2, 128, 8))
    for image, count in enumerate(counts[:, 0]):
        own = expected[(expected[:, 0] == image) & (expected[:, 2] > 0)]
        assert count == len(own) > 10
        assert_close(rows[image, :count, :7], own[np.argsort(-own[:, 2])])
        assert not rows[image, count:].any()


LAYERS = [
    ("AbsVal", ""),
    ("BNLL", ""),
    ("Sigmoid", ""),
    ("TanH", ""),
    ("Mish", ""),
    ("Swish", ""),
    ("ReLU6", ""),
    ("ELU", "elu_param { alpha: 0.5 }"),
    ("ReLU", "relu_param { negative_slope: 0.1 engine: CAFFE }"),
    ("PReLU", "", (4,)),
    ("PReLU", "prelu_param { channel_shared: true }", (1,)),
    ("Power", "power_param { power: 2 scale: 0.5 shift: 1 }"),
    ("Exp", "exp_param { base: 2 scale: 0.5 shift: 1 }"),
    ("Softmax", ""),
    ("Scale", "scale_param { axis: 2 }", (7,)),
    ("Flatten", "flatten_param { axis: 1 end_axis: 2 }"),
    ("Reshape", "reshape_param { shape { dim: 2 dim: -1 } axis: 1 num_axes: 1 }"),
    ("ShuffleChannel", "shuffle_channel_param { group: 2 }"),
    ("MVN", "mvn_param { across_channels: true }"),
    ("MVN", "mvn_param { normalize_variance: false }"),
    ("LRN", "lrn_param { local_size: 3 alpha: 0.5 norm_region: WITHIN_CHANNEL }"),
    ("Normalize", "norm_param { across_spatial: true channel_shared: true }", (1,)),
    ("Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"),
    ("Pooling", "pooling_param { kernel_h: 2 kernel_w: 3 stride_h: 2 stride_w: 1 }"),
    ("Pooling", "pooling_param { kernel_size: 2 stride: 2 ceil_mode: false }"),
    (
        "InnerProduct",
        "inner_product_param { num_output: 3 axis: 2 bias_term: false }",
        (3, 42),
    ),
    (
        "Convolution",
        "convolution_param { num_output: 3 kernel_size: [3, 1] pad_h: 2 pad_w: 0 dilation: 2 }",
        (3, 4, 3, 1),
        (3,),
    ),
    (
        "Deconvolution",
        "convolution_param { num_output: 6 kernel_size: 4 stride: 2 pad: 1 group: 2 }",
        (4, 3, 4, 4),
        (6,),
    ),
]


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer[0])
def test_a_layer_matches_opencv(layer):
    net = CaffeNet(*X.shape)
    net.add(layer[0], "data", *layer[1:])
    expected = net.in_opencv(X)
    assert_close(ge.load("m.prototxt").run([X])[0], expected)


def zoomed(x):
    for axis in (2, 3):
        size = x.shape[axis]
        places = np.arange(2 * size - 1) / 2
        low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
        x = (x.take(low, axis) + x.take(high, axis)) / 2
    return x


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (("Upsample", "upsample_param { scale: 3 stride: 2 }"), 3 * X.repeat(2, 2).repeat(2, 3)),
        (("Interp", "interp_param { zoom_factor: 2 }"), zoomed(X)),
        (("Interp", "interp_param { height: 13 width: 11 }"), zoomed(X)),
        (("Log", "log_param { base: 10 shift: 9 }"), np.log10(X + 9)),
        (("Bias", "", np.arange(4)), X + np.arange(4)[:, None, None]),
        (("Threshold", "threshold_param { threshold: 0.5 }"), 1.0 * (X > 0.5)),
        (("Clip", "clip_param { min: -1 max: 0.5 }"), X.clip(-1, 0.5)),
        (("Tile", "tile_param { axis: 2 tiles: 3 }"), np.tile(X, (1, 1, 3, 1))),
        (("ArgMax", "argmax_param { axis: 1 }"), X.argmax(1, keepdims=True)),
        (("ArgMax", ""), X.reshape(2, 1, -1).argmax(2, keepdims=True)),
        (("Reduction", "reduction_param { operation: ASUM axis: 2 }"), np.abs(X).sum((2, 3))),
        (("Dropout", "dropout_param { dropout_ratio: 0.25 scale_train: false }"), 0.75 * X),
    ],
    ids=lambda item: item[0] if isinstance(item, tuple) else "",
)
def test_a_layer_matches_numpy(layer, expected):
    net = CaffeNet(*X.shape)
    net.add(layer[0], "data", *layer[1:])
    assert_close(ge.load(net.save()).run([X])[0], expected)


def test_layers_with_several_bottoms_or_tops():
    net = CaffeNet(*X.shape)
    net.add("Split", "data", tops=["left", "right"])
    net.add("Slice", "left", "slice_param { axis: 2 slice_point: [2, 4] }", tops=["a", "b", "c"])
    net.add("Silence", "c", tops=["unused"])
    net.text = net.text.replace('top: "unused"', "")
    total = net.add("Eltwise", ["a", "b"], "eltwise_param { coeff: 2 coeff: -1 }")
    cropped = net.add("Crop", ["right", total], "crop_param { offset: 3 offset: 0 }")
    peak = net.add("Pooling", "data", "pooling_param { global_pooling: true }")
    net.add("Axpy", [peak, cropped, total])
    expected = X.max((2, 3), keepdims=True) * X[:, :, 3:5] + 2 * X[:, :, :2] - X[:, :, 2:4]
    (result,) = ge.load(net.save()).run([X])
    assert_close(result, expected)


def test_options_apply():
    net, x = classifier(), noise(4, 3, 32, 32)
    expected = net.in_opencv(x)
    flags = ["--input_shape=data:-1,3,32,32", "--dynamic_batch_size=1,4", "--output_type=FP16"]
    call(*CONVERT, *flags, "--out_nodes=prob:0;stem:0")
    outputs = call_json("foothill", "inspect", "m.om")["outputs"]
    assert [output["name"] for output in outputs] == ["prob:0", "stem:0"]
    scores, stem = ge.load("m.om").run([x])
    assert_close(scores, expected, 1e-3)
    assert (stem.dtype, stem.shape) == (np.float16, (4, 8, 16, 16))
    assert stem.min() < 0  # As it was before the layers that work in place.


def test_unknown_layers_are_listed_together_unless_they_are_cut_off():
    net = CaffeNet(*X.shape)
    x = net.add("TanH", "data", name="kept")
    net.add("Region", net.add("Python", x, 'python_param { module: "m" }', name="own"))
    net.save()
    message = call(*CONVERT, status=1).stderr
    assert all(part in message for part in ("Python", '"own"', "Region"))
    call(*CONVERT, "--out_nodes=kept:0")
    assert_close(ge.load("m.om").run([X])[0], np.tanh(X))


TEXT = """layer { name: "in" type: "Input" top: "data" input_param { shape { dim: 3 } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "label" include { phase: TRAIN } }
layer {
  name: "line"
  type: "Power"
  bottom: "data"
  top: "data"
  power_param { scale: 0.5 shift: -1 }
}
"""


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", ' # }, caf\u00e9 "\r'),
        TEXT.replace(": ", "\t:\n").replace(" {", ":{"),
        TEXT.replace("{", "<").replace("}", ">;").replace('"', "'"),
        TEXT.replace("0.5", "5e-1f,").replace('"Power"', '"Po" "\\167\\x65r"'),
    ],
    ids=["plain", "windows", "comments", "spacing", "marks", "values"],
)
def test_every_spelling_gives_the_same_result(text):
    Path("m.prototxt").write_bytes(text.encode())
    assert ge.load("m.prototxt").run({"data": np.float32([2, 4, 8])})[0].tolist() == [0, 1, 3]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("scale:", "scael:", "line 8: the field scael"),
        ("0.5", "half", 'line 8: scale is "half"'),
        ("0.5", "", "line 8: scale has no value"),
        ("shift", "scale", "line 8: scale was already given"),
        ('"line"', '"line', "line 4: a string is not closed"),
        ("-1 }", "-1", "line 3: layer is never closed"),
        ('bottom: "data"', 'bottom: "date"', 'line 6: no earlier .* "date"'),
        ('type: "P', 'type\uff1a"P', "line 5: "),
        ("power_param {", "a {" * 100, "line 8: .*nested"),
    ],
)
def test_a_mistake_is_reported_with_its_line(right, wrong, message, newline):
    Path("m.prototxt").write_bytes(TEXT.replace(right, wrong).replace("\n", newline).encode())
    with pytest.raises(ge.Error, match=f"m.prototxt.*{message}"):
        ge.load("m.prototxt")


def test_the_weights_of_another_network_are_refused():
    net = CaffeNet(*X.shape)
    net.conv("data", 4, 2, 3, name="first")
    text = net.text
    for right, wrong in [('name: "first"', 'name: "other"'), ("size: 3", "size: 1")]:
        net.text = text.replace(right, wrong)
        with pytest.raises(ge.Error, match="weights"):
            ge.load(net.save())


def test_damaged_weights_never_crash():
    net = CaffeNet(1, 1, 2, 2)
    net.conv("data", 1, 2, 1)
    net.save()
    errors = []
    for data in damaged_copies(net.weights, 40):
        Path("m.caffemodel").write_bytes(data)
        try:
            ge.load("m.prototxt")
        except ge.Error as error:
            errors.append(str(error))
    assert len(errors) >= 40
    assert all("fix: " in message for message in errors)

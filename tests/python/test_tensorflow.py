"""Frozen TensorFlow graphs, against OpenCV's dnn module and NumPy."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import scipy.special
from command_support import call, call_json
from import_support import (
    FrozenGraph,
    assert_close,
    damaged_copies,
    field,
    noise,
    run_opencv,
    tensor_attribute,
)

import ge

CONVERT = ["atc", "--framework=3", "--model=m.pb", "--output=m"]
X = noise(2, 6, 5, 4)
M = noise(3, 4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_opencv(graph, x, *outputs):
    net = cv2.dnn.readNetFromTensorflow(graph.save())
    return run_opencv(net, np.ascontiguousarray(x.transpose(0, 3, 1, 2)), *outputs)


def normalised(graph, x, channels, op="FusedBatchNormV3"):
    vectors = [noise(channels, seed=seed) for seed in range(3)] + [1 + np.abs(noise(channels))]
    return graph.add(op, x, *vectors, epsilon=1e-3, is_training=False, data_format="NHWC")


def pooled(graph, x, op, size, stride):
    window = {"ksize": [1, size, size, 1], "strides": [1, stride, stride, 1]}
    return graph.add(op, x, padding="SAME", data_format="NHWC", **window)


def classifier():
    """With a block each of ResNet, MobileNet and Inception."""
    g = FrozenGraph()
    x = g.conv(g.placeholder("image", (-1, 32, 30, 3)), (7, 7, 3, 8), 2, name="stem")
    x = pooled(g, g.add("Relu", normalised(g, x, 8, "FusedBatchNorm")), "MaxPool", 3, 2)
    x = g.add("Relu", g.add("AddV2", x, normalised(g, g.conv(x, (3, 3, 8, 8)), 8)))
    x = g.add("Relu6", g.conv(x, (3, 3, 8, 2), 2, "DepthwiseConv2dNative"))
    branches = g.conv(x, (1, 3, 16, 4)), pooled(g, x, "AvgPool", 3, 1)
    x = g.add("Mean", g.add("ConcatV2", *branches, 3, N=2), [1, 2], keep_dims=False)
    x = g.add("MatMul", x, g.weights(20, 10), transpose_a=False, transpose_b=False)
    g.add("Softmax", g.add("BiasAdd", x, noise(10)), name="scores")
    return g


def test_a_classifier_matches_opencv():
    x = noise(2, 32, 30, 3)
    expected = in_opencv(classifier(), x)
    call(*CONVERT)
    assert [item["name"] for item in call_json("foothill", "inspect", "m.om")["outputs"]] == [
        "scores:0"
    ]
    assert_close(ge.load("m.om").run({"image": x})[0], expected)


def test_a_detector_matches_opencv():
    """Like YOLO, with two scales, and with the boxes chosen in the graph."""
    g = FrozenGraph()

    def block(x, inputs, stride):
        return g.add("LeakyRelu", normalised(g, g.conv(x, (3, 3, inputs, 8), stride), 8), alpha=0.1)

    fine = block(block(g.placeholder("image", (1, 32, 32, 3)), 3, 2), 8, 2)
    coarse = g.add("ResizeNearestNeighbor", block(fine, 8, 2), [8, 8], align_corners=False)
    x = g.conv(g.add("ConcatV2", coarse, fine, 3, N=2), (1, 1, 16, 5))
    head = g.add("Sigmoid", x, name="head")
    image = noise(1, 32, 32, 3)
    cells = in_opencv(g, image)[0].reshape(5, 64).T

    grid = np.indices((8, 8), np.float32).reshape(2, 64).T
    parts = g.add("SplitV", g.add("Reshape", head, [-1, 5]), [2, 2, 1], 1, num_split=3)
    start = g.add("AddV2", parts, grid)
    boxes = g.add("ConcatV2", start, g.add("AddV2", start, g.add("Mul", f"{parts}:1", 6.0)), 1, N=2)
    scores = g.add("Squeeze", f"{parts}:2", squeeze_dims=[1])
    kept = g.add("NonMaxSuppressionV3", boxes, scores, 64, 0.3, 0.1, T=np.float32)
    g.add("GatherV2", boxes, kept, 0, Tparams=np.float32, Tindices=np.int32)

    corner, size = cells[:, :2] + grid, 6 * cells[:, 2:4]
    chosen = cv2.dnn.NMSBoxes(np.hstack([corner, size]).tolist(), cells[:, 4].tolist(), 0.1, 0.3)
    assert 3 < len(chosen) < 60
    assert_close(ge.load(g.save()).run([image])[0], np.hstack([corner, corner + size])[chosen])


@pytest.mark.parametrize(
    "build",
    [
        lambda g, x: g.conv(x, (2, 3, 4, 3), 2, padding="VALID"),
        lambda g, x: g.conv(
            x, (3, 3, 4, 3), padding="EXPLICIT", explicit_paddings=[0, 0, 1, 2, 0, 1, 0, 0]
        ),
        lambda g, x: g.add("LRN", x, depth_radius=1, alpha=0.3, beta=0.75, bias=2.0),
        lambda g, x: g.add("ResizeBilinear", x, [9, 8], align_corners=True),
        lambda g, x: g.add("Elu", x),
    ],
)
def test_an_image_operator_matches_opencv(build):
    graph = FrozenGraph()
    build(graph, graph.placeholder("x", X.shape))
    expected = in_opencv(graph, X).transpose(0, 2, 3, 1)
    assert_close(ge.load("m.pb").run([X])[0], expected)


W = noise(1, 1, 2, 6)
SPREAD = np.zeros((2, 12, 10, 3), np.float32)
SPREAD[:, ::2, ::2] = X @ M.T
ONE_BY_ONE = {"strides": [1, 1, 1, 1], "padding": "SAME"}
OPERATORS = [
    (
        "Conv2D",
        [X, np.stack([M.T, -M.T])[:, None]],
        {"strides": [1, 1, 1, 1], "padding": "VALID", "dilations": [1, 2, 1, 1]},
        (X[:, :-2] - X[:, 2:]) @ M.T,
    ),
    (
        "Conv2D",
        [X, W],
        ONE_BY_ONE,
        np.concatenate([X[..., :2] @ W[0, 0, :, :3], X[..., 2:] @ W[0, 0, :, 3:]], 3),
    ),
    (
        "Conv2D",
        [X, noise(1, 1, 6, 2)],
        ONE_BY_ONE | {"data_format": "NCHW"},
        np.einsum("nchw,co->nohw", X, noise(1, 1, 6, 2)[0, 0]),
    ),
    (
        "Conv2DBackpropInput",
        [[2, 12, 10, 3], M[None, None], X],
        {"strides": [1, 2, 2, 1], "padding": "SAME"},
        SPREAD,
    ),
    (
        "FusedBatchNorm",
        [X, [1.0] * 4, [0.0] * 4, noise(0), noise(0)],
        {},
        (X - X.mean((0, 1, 2))) / np.sqrt(X.var((0, 1, 2)) + 1e-4),
    ),
    ("LeakyRelu", [M], {}, np.maximum(M, 0.2 * M)),
    ("MatMul", [M, M], {"transpose_a": True}, M.T @ M),
    ("BatchMatMulV2", [X, M], {"adj_y": True}, X @ M.T),
    ("Einsum", [X, M], {"equation": "abcd,ed->ae", "N": 2}, np.einsum("abcd,ed->ae", X, M)),
    ("LogSoftmax", [X], {}, scipy.special.log_softmax(X, -1)),
    ("ArgMax", [X, 1], {"output_type": np.int32}, X.argmax(1)),
    ("ArgMin", [X, -1], {}, X.argmin(-1)),
    ("Sum", [X, [1, 2]], {"keep_dims": True}, X.sum((1, 2), keepdims=True)),
    ("Sum", [X, np.int32([])], {}, X),
    ("Max", [X, 0], {}, X.max(0)),
    ("Min", [X, 0], {}, X.min(0)),
    ("Prod", [M, 1], {}, M.prod(1)),
    ("Cast", [9 * M], {"SrcT": np.float32, "DstT": np.int32, "Truncate": False}, np.trunc(9 * M)),
    ("Shape", [X], {"out_type": np.int64}, np.array(X.shape)),
    ("Size", [X], {}, np.array(X.size)),
    ("Fill", [[2], 3.0], {"index_type": np.int32}, np.full(2, 3)),
    ("Pack", [M, -M], {"axis": 1, "N": 2}, np.stack([M, -M], 1)),
    ("Unpack", [M], {"num": 3}, list(M)),
    ("Split", [1, M], {"num_split": 2}, np.split(M, 2, 1)),
    ("Concat", [0, M, -M], {"N": 2}, np.vstack([M, -M])),
    (
        "StridedSlice",
        [X, [1, 0], [0, 4], [1, 2]],
        {"shrink_axis_mask": 1, "Index": np.int32},
        X[1, :4:2],
    ),
    ("OneHot", [[2, 0], 3, 1.0, 0.0], {"axis": -1, "TI": np.int32}, np.eye(3)[[2, 0]]),
    ("TopKV2", [M, 2], {"sorted": True}, [-np.sort(-M)[:, :2], np.argsort(-M)[:, :2]]),
    (
        "MirrorPad",
        [M, [[1, 0], [0, 2]]],
        {"mode": "REFLECT"},
        np.pad(M, [[1, 0], [0, 2]], "reflect"),
    ),
    ("Where", [M > 0], {}, np.argwhere(M > 0)),
    ("Equal", [[1, 2], 2], {"incompatible_shape_error": True}, np.array([0, 1])),
    ("PlaceholderWithDefault", [M], {"dtype": np.float32, "shape": (3, 4)}, M),
    (
        "NonMaxSuppressionV2",
        [np.float32([[0, 0, 1, 1], [0, 0, 1, 0.9], [2, 2, 3, 3]]), [-3.0, -2.0, -1.0], 5, 0.5],
        {},
        np.array([2, 1]),
    ),
]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"), OPERATORS, ids=[row[0] for row in OPERATORS]
)
def test_an_operator_matches_numpy(op, inputs, attributes, expected):
    graph = FrozenGraph()
    graph.add(op, *inputs, **attributes)
    results = ge.load(graph.data()).run([])
    for result, wanted in zip(
        results, expected if isinstance(expected, list) else [expected], strict=True
    ):
        assert_close(result.astype(np.float64), wanted)


@pytest.mark.parametrize(
    ("number", "values", "expected"),
    [
        (1, field(5, 1.5) + field(5, 2.5), np.float32([1.5, 2.5, 2.5])),
        (1, b"", np.float32([0, 0, 0])),
        (3, field(7, -2), np.int32([-2, -2, -2])),
        (9, field(10, bytes([1, 2, 3])), np.int64([1, 2, 3])),
        (10, field(11, 0) + field(11, 1), np.array([False, True, True])),
        (19, field(13, 0x3E00), np.float16([1.5, 1.5, 1.5])),
    ],
)
def test_a_constant_repeats_its_last_value(number, values, expected):
    graph = FrozenGraph()
    graph.add("Identity", graph.add("Const", value=tensor_attribute(number, [3], values)))
    np.testing.assert_array_equal(ge.load(graph.data()).run([])[0], expected, strict=True)


def test_switch_and_merge_choose_a_branch():
    g = FrozenGraph()
    x, flag = g.placeholder("x", M.shape), g.placeholder("flag", (), np.bool_)
    g.placeholder("unused_control_flow_input_1", ())
    data, pivot = g.add("Switch", x, flag), g.add("Switch", flag, flag)
    text = g.add("Const", value=tensor_attribute(7, [], field(8, "message")))
    checked = g.add("Assert", True, text, summarize=3)
    zeros = g.constant(0 * M, "^" + g.add("Identity", f"{pivot}:0"))
    merged = g.add("Merge", zeros, g.add("Neg", f"{data}:1"), N=2)
    g.add("Identity", merged, f"^{checked}", f"^{x}")
    model = ge.load(g.data())
    assert_close(model.run([M, np.array(True)])[0], -M)
    assert not model.run([M, np.array(False)])[0].any()


def test_options_apply():
    x = noise(4, 32, 30, 3).astype(np.float16)
    expected = in_opencv(classifier(), x.astype(np.float32))
    flags = [
        "--input_shape=image:-1,32,30,3",
        "--dynamic_batch_size=1,4",
        "--input_fp16_nodes=image",
    ]
    call(*CONVERT, *flags, "--out_nodes=scores:0;stem:0", "--output_type=stem:0:FP16")
    scores, stem = ge.load("m.om").run([x])
    assert_close(scores, expected)
    assert (stem.dtype, stem.shape) == (np.float16, (4, 16, 15, 8))


def test_what_is_unsupported_is_listed_together_unless_it_is_cut_off():
    g = FrozenGraph()
    x = g.add("Tanh", g.placeholder("x", M.shape), name="kept")
    x = g.add("Relu", g.add("Mystery", x, name="first") + ":2", name="second", flavour=1)
    g.add("Mul", x, g.add("VariableV2"))
    g.save()
    message = call(*CONVERT, status=1).stderr
    assert all(part in message for part in ("Mystery", '"first"', "flavour", '"second"', "frozen"))
    call(*CONVERT, "--out_nodes=kept:0")
    assert_close(ge.load("m.om").run([M])[0], np.tanh(M))


def test_a_small_file_cannot_ask_for_a_vast_constant():
    graph = FrozenGraph()
    graph.add("Neg", graph.add("Const", value=tensor_attribute(1, [2**40], field(5, 1.0))))
    with pytest.raises(ge.Error, match="repeat one value"):
        ge.load(graph.data())


def test_a_saved_model_is_recognised():
    Path("m.pb").write_bytes(field(1, 1) + field(2, b""))
    assert "SavedModel" in call(*CONVERT, status=1).stderr


def test_damaged_files_never_crash():
    graph = FrozenGraph()
    graph.conv(graph.placeholder("x", (1, 2, 2, 1)), (1, 1, 1, 1))
    errors = []
    for data in damaged_copies(graph.data()):
        try:
            ge.load(data)
        except ge.Error as error:
            errors.append(str(error))
    assert len(errors) > 150
    assert all("fix: " in message for message in errors)

"""The ai.onnx.ml operators, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx.numpy_helper import from_array
from single_node import Node

import ge

MEMBER = 6


def node(op_type, inputs, **attributes):
    made = Node(op_type, inputs, domain="ai.onnx.ml", **attributes)
    made.model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 5))
    return made


def forest(seed, trees=6, targets=3):
    """Trees of uneven depth. Their splits are whole numbers, so that features can equal them."""
    random = np.random.default_rng(seed)
    nodes, leaves = [], []

    def grow(depth):
        if depth == 0 or (depth < 4 and random.random() < 0.25):
            leaves.append(random.standard_normal())
            return len(leaves) - 1, 1
        at = len(nodes)
        nodes.append(None)
        nodes[at] = (*grow(depth - 1), *grow(depth - 1))
        return at, 0

    roots = [grow(4)[0] for _ in range(trees)]
    modes = random.integers(0, MEMBER + 1, len(nodes), np.uint8)
    sets = [[*random.permutation(5)[:2] + 1, np.nan] for mode in modes if mode == MEMBER]
    names = ["nodes_truenodeids", "nodes_trueleafs", "nodes_falsenodeids", "nodes_falseleafs"]
    return dict(zip(names, zip(*nodes, strict=True), strict=True)) | {
        "tree_roots": roots,
        "nodes_modes": from_array(modes),
        "nodes_featureids": random.integers(0, 4, len(nodes)).tolist(),
        "nodes_splits": from_array(np.float32(random.integers(1, 6, len(nodes)))),
        "nodes_missing_value_tracks_true": random.integers(0, 2, len(nodes)).tolist(),
        "membership_values": from_array(np.float32(sets).ravel()),
        "leaf_weights": from_array(np.float32(leaves)),
        "leaf_targetids": random.integers(0, targets, len(leaves)).tolist(),
        "n_targets": targets,
    }


def rows():
    return np.random.default_rng(0).choice(np.float32([1, 2, 3, 4, 5, np.nan]), (70, 4))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("function", range(4))
def test_tree_ensemble(function, seed):
    made = node("TreeEnsemble", [rows()], aggregate_function=function, **forest(seed))
    made.check_with_onnxruntime(1e-5)


def test_post_transforms():
    """By their formulas, as ONNX Runtime swaps the standard's numbers for these two."""
    scores, softmax, logistic = (
        node("TreeEnsemble", [rows()], post_transform=transform, **forest(0)).run()[0]
        for transform in range(3)
    )
    powers = np.exp(scores)
    np.testing.assert_allclose(softmax, powers / powers.sum(1, keepdims=True), rtol=1e-5)
    np.testing.assert_allclose(logistic, powers / (1 + powers), rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tree_roots": [1000]}, "tree_roots holds 1000"),
        ({"nodes_featureids": [0]}, "nodes_featureids has 1 entries"),
        ({"n_targets": 1}, "leaf_targetids holds"),
        ({"post_transform": 4}, "post_transform is 4"),
        ({"membership_values": None}, "no members"),
    ],
)
def test_bad_trees(change, message):
    with pytest.raises(ge.Error, match=f"subject.*{message}"):
        node("TreeEnsemble", [rows()], **forest(0) | change).run()


def test_a_tree_with_a_cycle_is_refused():
    trees = forest(0)
    zeros = [0] * len(trees["nodes_trueleafs"])
    trees |= {"nodes_truenodeids": zeros, "nodes_trueleafs": zeros}
    with pytest.raises(ge.Error, match="leads back to itself"):
        node("TreeEnsemble", [rows()], **trees).run()


@pytest.mark.parametrize("shape", [(5,), (2, 5), (2, 3, 5)])
def test_array_feature_extractor(shape):
    x = np.random.default_rng(0).random(shape, np.float32)
    node("ArrayFeatureExtractor", [x, np.int64([[4, 0], [0, 2]])]).check_with_onnxruntime()


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_binarizer(dtype):
    result = node("Binarizer", [np.array([-2, -1, 0, 3], dtype)], threshold=-0.5).run()[0]
    np.testing.assert_array_equal(result, np.array([0, 0, 1, 1], dtype), strict=True)

"""RNN, GRU and LSTM on unknown sizes, with the attributes that the ONNX suite leaves out."""

import numpy as np
import pytest
from onnx_support import assert_same
from open_models import check_against_onnxruntime, load, open_model, sample

import ge

FEATURES, HIDDEN = 3, 5
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer(kind, attributes, *, lengths=False, layout=0):
    directions = 2 if "bidirectional" in attributes else 1
    rows = GATES[kind] * HIDDEN
    weights = {
        "w": sample(directions, rows, FEATURES) / 2,
        "r": sample(directions, rows, HIDDEN) / 3,
        "b": sample(directions, 2 * rows) / 2,
        "p": sample(directions, 3 * HIDDEN),
    }
    x, state = ("B,T", f"B,{directions}") if layout else ("T,B", f"{directions},B")
    inputs = f"float[{x},{FEATURES}] x, float[{state},{HIDDEN}] h" + ", int32[B] n" * lengths
    arguments = "x, w, r, b, " + ("n" if lengths else '""') + ", h"
    outputs = "y, y2"
    if kind == "LSTM":
        arguments, outputs = arguments + ", c, p", outputs + ", y3"
    settings = f"hidden_size = {HIDDEN}, layout = {layout}, {attributes}"
    nodes = f"c = Neg(h)  {outputs} = {kind}<{settings}>({arguments})"
    return open_model(inputs, nodes, **weights), directions


@pytest.mark.parametrize("lengths", [False, True])
@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        *[
            (kind, f'direction = "{direction}"{more}')
            for kind in GATES
            for direction, more in [("reverse", ""), ("bidirectional", ", clip = 0.4")]
        ],
        ("RNN", 'activations = ["LeakyRelu"], activation_alpha = [0.25]'),
        ("RNN", 'direction = "bidirectional", activations = ["Relu", "Softsign"]'),
        ("GRU", "linear_before_reset = 1"),
        (
            "GRU",
            'activations = ["HardSigmoid", "ScaledTanh"], activation_alpha = [0.3, 0.8],'
            " activation_beta = [0.4, 1.5]",
        ),
        ("LSTM", "input_forget = 1"),
        (
            "LSTM",
            'activations = ["Sigmoid", "Elu", "Affine"], activation_alpha = [0.5, 0.7],'
            " activation_beta = [0.1]",
        ),
    ],
)
def test_matches_onnxruntime(kind, attributes, lengths):
    model, directions = layer(kind, attributes, lengths=lengths)
    runs = []
    for steps, given in [(4, [4, 1, 0, 3]), (1, [1]), (6, [2, 5])]:
        run = [sample(steps, len(given), FEATURES), sample(directions, len(given), HIDDEN)]
        runs.append(run + [np.int32(given)] * lengths)
    assert check_against_onnxruntime(model, runs).statistics.compilations == 1


@pytest.mark.parametrize("kind", GATES)
def test_batch_first_layout(kind):
    x, h = sample(4, 3, FEATURES), sample(2, 3, HIDDEN)
    y, *states = load(layer(kind, 'direction = "bidirectional"')[0]).run([x, h])
    model = load(layer(kind, 'direction = "bidirectional"', layout=1)[0])
    expected = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    assert_same(model.run([x.swapaxes(0, 1), h.swapaxes(0, 1)]), expected, atol=1e-6)


def test_no_steps_keep_the_state():
    h = sample(1, 2, HIDDEN)
    results = load(layer("LSTM", "clip = 9.0")[0]).run([sample(0, 2, FEATURES), h])
    assert_same(results, [sample(0, 1, 2, HIDDEN), h, -h])


@pytest.mark.parametrize(
    ("attributes", "length", "message"),
    [
        ('direction = "sideways"', 1, "direction"),
        ('activations = ["Sigmoid"]', 1, "activations has 1 entries"),
        ('activations = ["Sigmoid", "Cube"]', 1, 'no activation "Cube"'),
        ("clip = 1.0", 3, "length is negative or above"),
        ("clip = 1.0", -1, "length is negative or above"),
    ],
)
def test_bad_arguments(attributes, length, message):
    feeds = [sample(2, 1, FEATURES), sample(1, 1, HIDDEN), np.int32([length])]
    with pytest.raises(ge.Error, match=f'node "y".*{message}'):
        load(layer("GRU", attributes, lengths=True)[0]).run(feeds)

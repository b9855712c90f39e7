"""Inspecting and editing finished graphs."""

import time

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from api_support import assert_same, build

import ge
from ge.es import GraphBuilder, if_, ops
from ge.ge_global import GeApi
from ge.graph import Format
from ge.session import Session

X = np.float32([[-1, 2], [3, -4]])
W = np.float32([[1, 2], [3, 4]])

ONNX_MODEL = """
<ir_version: 9, opset_import: ["" : 18]>
model (float[batch, 2] x, bool flag, float[1] shift) => (float[batch, 2] y, float[batch, 2] z)
<float[1] shift = {0.5}, float top = {2.5}>
{
    [clip] clipped = Clip(x, , top)
    [drop] kept, "" = Dropout(clipped)
    [leaky] y = LeakyRelu<alpha = 0.25>(kept)
    [choose] z = If(flag) <
        then_branch = yes () => (float[batch, 2] a) { a = Add(y, shift) },
        else_branch = no () => (float[batch, 2] b) { b = Neg(y) }>
}
"""


def run(graph, *inputs):
    return ge.load(graph).run(inputs)


def layer():
    return build(lambda x: ops.Relu(ops.MatMul(x, W, name="product"), name="relu"), [-1, 2])


def onnx_graph():
    return ge.load_graph(onnx.parser.parse_model(ONNX_MODEL).SerializeToString())


def test_a_graph_shows_its_parts():
    graph = layer()
    assert [(spec.name, spec.shape) for spec in graph.inputs] == [("x0", (None, 2))]
    assert graph.outputs == graph.output_values == ["relu:0"]
    product, relu = graph.nodes
    assert (product.type, product.domain, product.ports) == ("MatMul", "ge", ["x1", "x2"])
    assert relu.inputs == product.outputs
    weights = graph.constants[product.inputs[1]]
    assert_same(weights, W)
    assert not weights.flags.writeable
    assert ge.load(graph).graph.outputs == graph.outputs


def test_everything_prints_readably():
    graph = layer()
    assert str(graph).splitlines() == [
        "graph test(x0: f32[?,2]):",
        "  Const_0 = float32[2, 2] [[1.0, 2.0], [3.0, 4.0]]",
        "  product:0 = MatMul(x0, Const_0)",
        "  relu:0 = Relu(product:0)",
        "  return relu:0",
    ]
    editor = graph.edit()
    assert repr(graph.nodes[1]) == "<Node 'relu': Relu(product:0)>"
    assert repr(editor) == "<GraphEditor 'test' of 2 nodes>"
    assert repr(editor.nodes) == "[<Node 'product': MatMul>, <Node 'relu': Relu>]"
    assert repr(GraphBuilder("g")) == "<GraphBuilder 'g' with 0 inputs and 0 outputs>"
    x = GraphBuilder().create_input(name="x", shape=[3])
    assert repr(x) == "<Value of Input 'x': f32[3]>"
    assert repr(x > 0) == "<Value of Greater: bool[3]>"
    assert repr(x + np.zeros(2)) == "<Value of Add>"
    assert repr(ge.load(build(abs, [3]))) == "<Model (x0: f32[3]) -> (Abs_0:0: f32[3])>"
    assert "    else_branch():\n      b = onnx.Neg(y)\n      return b" in str(onnx_graph())


def test_replacing_drops_the_old_node_and_keeps_the_name_and_the_original():
    graph = layer()
    editor = graph.edit()
    [relu] = editor.find("Relu")
    editor.replace(relu.outputs[0], abs(relu.inputs[0]))
    assert [node.type for node in editor.nodes] == ["MatMul", "Abs"]
    assert editor.consumers(editor.value("product:0")) == editor.find("Abs")
    edited = editor.build()
    assert edited.outputs == ["relu:0"]
    assert_same(run(edited, X)[0], abs(X @ W))
    assert_same(run(graph, X)[0], np.maximum(X @ W, 0))


def test_a_replacement_may_use_what_it_replaces():
    editor = layer().edit()
    for value in (editor.inputs[0], editor.value("product:0"), editor.outputs[0]):
        editor.replace(value, value - 1)
    assert_same(run(editor.build(), X)[0], np.maximum((X - 1) @ W - 1, 0) - 1)


def test_inputs_attributes_and_outputs_change():
    editor = layer().edit()
    product = editor.node("product")
    assert product.attributes["transpose_x2"] is False
    assert_same(product.inputs[1].constant, W)
    assert editor.outputs[0].producer == editor.node("relu")
    editor.set_attribute(product, "transpose_x2", True)
    editor.set_input(product, "x2", editor.add_input("w", shape=[2, 2]))
    editor.add_output(product.outputs[0], "raw")
    editor.remove_output("relu:0")
    assert editor.nodes == [product] and editor.is_output(product.outputs[0])
    graph = editor.build()
    assert (graph.outputs, graph.constants) == (["raw"], {})
    assert_same(run(graph, X, W)[0], X @ W.T)

    editor.replace(editor.inputs[0], X)
    editor.remove_input(editor.inputs[0])
    assert_same(run(editor.build(), W)[0], X @ W.T)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.node("nope"), "no node 'nope'"),
        (lambda e: e.value("nope"), "no value 'nope'"),
        (lambda e: e.remove(e.node("product")), "still in use"),
        (lambda e: e.remove_input(e.inputs[0]), "not an unused input"),
        (lambda e: e.remove_output(3), "no output 3"),
        (lambda e: e.set_input(e.node("relu"), "y", X), "does not pick one"),
        (lambda e: e.set_attribute(e.node("relu"), "axis", 1), "no attribute 'axis'"),
        (lambda e: e.set_input(layer().edit().node("relu"), 0, X), "is not in graph"),
        (lambda e: e.replace(e.inputs[0], GraphBuilder().create_input()), "of another graph"),
        (lambda e: e.replace(e.inputs[0], e.outputs[0]), "cycle"),
    ],
)
def test_mistakes_are_named(edit, message):
    editor = layer().edit()
    with pytest.raises(ge.Error, match=message):
        edit(editor)
        ge.load(editor.build())


@pytest.mark.parametrize("flag", [True, False])
def test_an_onnx_model_survives_the_editor(flag):
    graph = onnx_graph()
    rebuilt = graph.edit().build()
    assert sorted(str(rebuilt).splitlines()) == sorted(str(graph).splitlines())
    feeds = {"x": X, "flag": np.array(flag)}
    peer = onnxruntime.InferenceSession(onnx.parser.parse_model(ONNX_MODEL).SerializeToString())
    assert_same(ge.load(rebuilt).run(feeds), np.array(peer.run(None, feeds)))


def test_subgraphs_follow_edits_and_can_be_edited():
    editor = onnx_graph().edit()
    clip, leaky, choose = map(editor.node, ["clip", "leaky", "choose"])
    assert (clip.domain, clip.ports) == ("onnx", ["input", "max"])
    assert editor.consumers(leaky.outputs[0]) == [choose]
    editor.set_input(clip, "max", np.float32(1))
    editor.replace(leaky.outputs[0], leaky.inputs[0] * 2)
    editor.add_output(editor.node("drop").outputs[1], "mask")
    branch = choose.attributes["else_branch"].edit()
    branch.replace(branch.outputs[0], branch.outputs[0] * 10)
    editor.set_attribute(choose, "else_branch", branch.build())

    y, z, mask = ge.load(editor.build()).run({"x": X, "flag": False})
    assert_same(y, np.minimum(X, 1) * 2)
    assert_same(z, y * -10)
    assert mask.all()


def test_a_captured_value_may_take_a_name_that_the_subgraph_uses():
    editor = build(lambda x: if_(x[0, 0] < 0, lambda: -x + x * 3, lambda: x), [2, 2]).edit()
    editor.replace(editor.inputs[0], -abs(editor.inputs[0]))
    assert_same(run(editor.build(), X)[0], -abs(X) * 2)


def test_formats_survive_and_reach_new_nodes():
    image = np.arange(18, dtype=np.float32).reshape(1, 3, 3, 2)
    builder = GraphBuilder()
    x = builder.create_input(shape=image.shape, format=Format.FORMAT_NHWC)
    weights = builder.create_const(np.ones((1, 1, 2, 1), np.float32), format=Format.FORMAT_HWCN)
    settings = {"strides": [1] * 4, "pads": [0] * 4}
    builder.set_graph_output(ops.Conv2D(x, weights, **settings))
    editor = builder.build_and_reset().edit()
    editor.add_output(ops.Conv2D(*editor.nodes[0].inputs, **settings))
    for result in run(editor.build(), image):
        assert_same(result, image.sum(-1, keepdims=True))


def test_updates_of_variables_stay_until_removed():
    builder = GraphBuilder()
    variable = builder.create_variable("v", shape=[])
    first = ops.Assign(variable, 1.0)
    builder.add_target(ops.AssignAdd(variable, 2.0, name="add").after(first))
    builder.add_target(ops.Assign(builder.create_variable("w", shape=[]), 5.0, name="other"))
    editor = builder.build_and_reset().edit()
    editor.remove(editor.node("other"))
    GeApi.ge_initialize()
    try:
        session = Session()
        session.add_graph(4, editor.build())
        assert repr(session) == "<Session with the graphs [4]>"
        session.run_graph(4, [])
        assert {name: t.get_data() for name, t in session.get_variables().items()} == {"v": 3}
    finally:
        GeApi.ge_finalize()


def test_a_long_graph_is_edited_in_linear_time():
    def seconds(length):
        def chain(x):
            for _ in range(length):
                x = ops.Relu(x)
            return x

        graph = build(chain, [2])
        start = time.process_time()
        editor = graph.edit()
        for node in editor.find("Relu"):
            editor.replace(node.outputs[0], abs(node.inputs[0]))
        assert [node.type for node in editor.build().nodes] == ["Abs"] * length
        return time.process_time() - start

    assert seconds(4000) < 30 * seconds(400)


@pytest.mark.parametrize("is_new_value", [False, True])
def test_an_edit_changes_the_format_of_a_port(is_new_value):
    x = weights = np.arange(16, dtype=np.float32).reshape(2, 2, 2, 2)

    def convolve(x):
        kernel = GraphBuilder().create_const(weights, format=Format.FORMAT_NCHW)
        return ops.Conv2D(x, kernel, strides=[1] * 4, pads=[0] * 4, data_format="NCHW")

    editor = build(convolve, x.shape).edit()
    [node] = editor.find("Conv2D")
    kernel = GraphBuilder().create_const(weights) if is_new_value else node.inputs[1]
    editor.set_input(node, "filter", kernel.set_format(Format.FORMAT_HWCN))
    expected = np.einsum("nchw,hwco->no", x, weights)[..., None, None]
    assert_same(ge.load(editor.build()).run([x])[0], expected)


def test_an_edit_redeclares_a_variable():
    variable = GraphBuilder().create_variable("v", shape=[2])
    editor = build(lambda x: ops.Assign(variable, x), [2]).edit()
    for value in (*editor.inputs, *editor.node("v").outputs):
        value.set_shape([3]).set_data_type(np.int32)
    assert_same(ge.load(editor.build()).run([[1, 2, 3]])[0], np.int32([1, 2, 3]))

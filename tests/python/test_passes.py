"""Users' passes. Most replace a pattern by something else, so that results show where."""

import time
import traceback

import numpy as np
import onnx.parser
import pytest
from api_support import assert_same, build

import acl
import ge
from ge import passes
from ge.es import ops

X = np.array([[1, -2, 3], [-4, 5, 6]], np.float32)


@pytest.fixture(autouse=True)
def removed_afterwards():
    passes.edit(lambda editor: None, name="test")
    yield
    passes.remove("test")


def rewrite(pattern, replacement):
    passes.rewrite(pattern, name="test")(replacement)


def run(function):
    return ge.load(build(function, [-1, 3])).run([X])


def test_every_match_is_replaced_in_either_order():
    rewrite(lambda a, b: abs(a) + b, lambda a, b: a - b)
    first, second, other = run(lambda x: (abs(x) + x * x, x * 3 + abs(-x), abs(x) - x))
    assert_same(first, X - X * X)
    assert_same(second, -X - X * 3)
    assert_same(other, abs(X) - X)


def test_an_input_stands_for_one_value():
    rewrite(lambda a: a * -a, lambda a: a)
    same, different = run(lambda x: (-x * x, -x * abs(x)))
    assert_same(same, X)
    assert_same(different, -X * abs(X))


def test_a_match_whose_inner_value_is_needed_elsewhere_stays():
    rewrite(lambda a: -abs(a), lambda a: a)

    def function(x):
        output, used = abs(x), abs(x + 1)
        return -output, output, -used, used * 2

    assert_same(np.array(run(function)), np.array([-abs(X), abs(X), -abs(X + 1), 2 * abs(X + 1)]))


def test_matches_do_not_overlap():
    rewrite(lambda a: ops.Neg(ops.Neg(a)), lambda a: a + 1)
    assert_same(run(lambda x: ops.Neg(ops.Neg(ops.Neg(ops.Neg(-x)))))[0], 2 - X)


def test_numbers_match_constants_of_equal_value():
    rewrite(lambda a: abs(a) * 0.1, lambda a: a)
    number, constant, other = run(
        lambda x: (abs(x) * 0.1, ops.Mul(np.float32(0.1), abs(x)), abs(x) * 0.25)
    )
    assert_same(number, X)
    assert_same(constant, X)
    assert_same(other, abs(X) / 4)


def test_attributes_must_be_equal_unless_they_are_free():
    def function(x):
        return tuple(ops.LeakyRelu(x, negative_slope=slope) for slope in (None, 0.0, 0.5))

    rewrite(lambda a: ops.LeakyRelu(a), lambda a: a)
    assert_same(np.array(run(function)), np.array([X, X, np.maximum(X, X / 2)]))
    rewrite(lambda a: ops.LeakyRelu(a), lambda a, *, negative_slope: a + negative_slope)
    assert_same(np.array(run(function)), np.array([X, X, X + 0.5]))


def test_a_replacement_sees_constants_and_may_decline():
    def fold(a, b, *, constants):
        return None if constants[1] is None else a + constants[1] * 10

    rewrite(lambda a, b: a - b, fold)
    folded, kept = run(lambda x: (ops.Sub(x, X), x - abs(x)))
    assert_same(folded, X * 11)
    assert_same(kept, X - abs(X))


def test_several_results_and_a_replacement_with_a_subgraph():
    def split(a):
        return ops.SplitD(a, split_dim=0, num_split=2)

    rewrite(split, lambda a: (ge.es.if_(ops.ReduceSum(a, [0, 1]) > 0, lambda: -a, lambda: a), a))
    assert_same(np.array(run(split)), np.array([-X, X]))


def test_subgraphs_are_rewritten():
    rewrite(lambda a: abs(a), lambda a: a * 2)
    [y] = run(lambda x: ge.es.if_(ops.ReduceSum(x, [0, 1]) > 0, lambda: abs(x), lambda: -x))
    assert_same(y, X * 2)


def test_onnx_nodes_match_their_ge_twins():
    rewrite(lambda a, b: ops.Relu(a @ b), lambda a, b: a + b)
    text = """<ir_version: 10, opset_import: ["": 21]>
    net (float[2, 2] x) => (float[2, 2] y) { t = MatMul(x, x)  y = Relu(t) }"""
    model = ge.load(onnx.parser.parse_model(text).SerializeToString())
    assert_same(model.run([X[:, :2]])[0], 2 * X[:, :2])
    assert model.outputs[0].name == "y"


def test_a_pass_can_implement_an_operator_that_is_only_declared():
    declared = ge.es.Prototype("OnlyDeclared", ["x"], ["y"], [("gain", "Float", ...)])
    rewrite(lambda a: declared(a, gain=0), lambda a, *, gain: a * gain)
    assert_same(run(lambda x: declared(x, gain=3))[0], 3 * X)


def test_passes_run_in_sessions_offline_builds_and_loads(session, tmp_path):
    graph = build(abs, [2, 3])
    graph.save(tmp_path / "before.om")
    seen = []

    def negate(editor):
        seen.append(editor.name)
        for node in editor.find("Abs"):
            editor.replace(node.outputs[0], -node.inputs[0])
        ge.load(graph)  # No pass runs on this.

    passes.edit(negate, name="test")
    session.add_graph(0, graph)
    assert_same(session.run_graph(0, [X])[0].numpy(), -X)
    ge.build_model(graph, tmp_path / "after.om")
    assert_same(ge.load(tmp_path / "before.om").run([X])[0], -X)
    model, status = acl.mdl.load_from_file(str(tmp_path / "before.om"))
    assert (status, acl.mdl.unload(model)) == (0, 0)
    assert seen == ["test"] * 4

    passes.edit(lambda editor: None, name="test")
    assert_same(ge.load(tmp_path / "after.om").run([X])[0], -X)


def test_an_exception_comes_back_with_its_traceback(session):
    def broken(a):
        raise ValueError("not today")

    rewrite(lambda a: abs(a), broken)
    with pytest.raises(ge.Error, match=r'pass "test": node "here".*not today') as caught:
        session.add_graph(0, build(lambda x: ops.Abs(x, name="here"), [2, 3]))
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "broken"
    session.add_graph(0, build(lambda x: -x, [2, 3]))
    assert_same(session.run_graph(0, [X])[0].numpy(), -X)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (lambda a: a, lambda a: a, "does not end in one operator"),
        (lambda a: (-a, abs(a)), lambda a: a, "does not end in one operator"),
        (lambda a, b: -a, lambda a, b: a, 'does not use its input "b"'),
        (lambda a: -a, lambda a, *, slope: a, 'has the attribute "slope"'),
        (lambda a: -a, lambda a: (a, a), "gives 2 values, but the pattern 1"),
    ],
)
def test_mistakes(pattern, replacement, message):
    with pytest.raises(ge.Error, match=f'pass "test": .*{message}'):
        rewrite(pattern, replacement)
        run(lambda x: -x)


def test_matching_is_linear(session):
    def seconds(pairs):
        def chain(x):
            for _ in range(pairs):
                x = -abs(x)
            return x

        graph = build(chain, [3])
        start = time.thread_time()
        session.add_graph(pairs, graph)
        return time.thread_time() - start

    matches = []
    rewrite(lambda a: -abs(a), lambda a: matches.append(1) or a)
    assert seconds(8000) < 32 * seconds(1000)  # 64 times, if it were quadratic.
    assert len(matches) == 9000

"""GraphBuilder, values and ge.es.ops."""

import inspect
import operator

import numpy as np
import pytest
from api_support import assert_same, build

import ge
from ge.es import GraphBuilder, ops
from ge.graph.types import DataType, Format

A = np.array([[1, -2, 4], [8, 2, -4]], np.float32)
B = np.array([2, 2, -4], np.float32)


def evaluate(function, *arrays):
    graph = build(function, *(array.shape for array in arrays), dtype=arrays[0].dtype)
    outputs = ge.load(graph).run(arrays)
    return outputs[0] if len(outputs) == 1 else outputs


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "gt", "ge", "eq", "ne"]
)
def test_binary_operators_take_values_numbers_and_arrays(name):
    apply = getattr(operator, name)

    def every_way(a, b, wide):
        return apply(a, b), apply(a, 2), apply(0.5, a), apply(a, wide), apply(wide, a)

    actual = evaluate(lambda a, b: every_way(a, b, B.astype(np.float64)), A, B)
    for result, expected in zip(actual, every_way(A, B, B), strict=True):
        assert_same(result, expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: -x,
        abs,
        lambda x: x**2,
        lambda x: 2**x,
        lambda x: x @ A.T,
        lambda x: A.T @ x,
        lambda x: (x > 0) & (x < 4) | ~(x > -3),
    ],
)
def test_other_operators(function):
    np.testing.assert_allclose(evaluate(function, A), function(A), rtol=1e-6, strict=True)


def test_a_number_keeps_the_precision_of_the_other_operand():
    assert_same(evaluate(lambda x: x * 0.1, np.ones(1)), np.array([0.1]))
    assert_same(evaluate(lambda x: ops.Mul(0.1, x), np.ones(1)), np.array([0.1]))
    assert_same(evaluate(lambda x: x + (2**62 + 1), np.zeros(1, "i8")), np.array([2**62 + 1]))
    as_half = evaluate(lambda x: ops.Cast(x, dst_type=DataType.DT_FLOAT16) + 1, A)
    assert_same(as_half, (A + 1).astype(np.float16))


@pytest.mark.parametrize("number", [0.5, 256, -1, float("nan")])
def test_a_number_that_an_integer_cannot_hold_is_refused(number):
    with pytest.raises(ge.Error, match="does not fit u8"):
        evaluate(lambda x: x * number, np.ones(1, np.uint8))


def test_a_value_has_no_truth():
    with pytest.raises(ge.Error, match="neither true nor false"):
        bool(GraphBuilder().create_input() > 0)


def test_constants_are_copied_when_given():
    weights = B.copy()

    def function(x):
        result = ops.Add(x, weights) + weights
        weights[...] = 0
        return result

    assert_same(evaluate(function, A), A + 2 * B)


def test_a_graph_of_constants():
    builder = GraphBuilder()
    builder.set_graph_output(builder.create_const([1, 2], DataType.DT_INT8) * 3)
    builder.set_graph_output(ops.Add([1.5], [2.0]))
    builder.set_graph_output(builder.create_const(7))
    expected = [np.array([3, 6], "i1"), np.array([3.5], "f"), np.array(7)]
    for result, wanted in zip(ge.load(builder.build_and_reset()).run([]), expected, strict=True):
        assert_same(result, wanted)


def test_inputs_by_name_and_lists_as_constants():
    assert_same(evaluate(lambda x: ops.Sub(x2=x, x1=B), A), B - A)
    assert_same(evaluate(lambda x: ops.ReduceSum(x, [1], keep_dims=True), A), A.sum(1)[:, None])
    assert_same(evaluate(lambda x: ops.MatMulV2(x, x, None, transpose_x2=True), A), A @ A.T)


def test_dynamic_inputs_and_outputs():
    joined = evaluate(lambda x: ops.ConcatD([x, -A], concat_dim=0), A)
    assert_same(joined, np.concatenate([A, -A]))
    parts = evaluate(lambda x: ops.SplitD(x, split_dim=1, num_split=3), A)
    assert_same(np.array(parts), np.array(np.split(A, 3, axis=1)))


@pytest.mark.parametrize("dtype", [DataType.DT_INT32, 3, np.int32, np.dtype("int32")])
def test_a_type_attribute_in_any_spelling(dtype):
    assert_same(evaluate(lambda x: ops.Cast(x, dst_type=dtype), A), A.astype(np.int32))


def test_values_know_their_type_and_shape():
    x = GraphBuilder().create_input(data_type=DataType.DT_DOUBLE, shape=[None, 3])
    total = ops.ReduceSum(x, [1], keep_dims=True) > 0
    assert (x.dtype, x.shape) == (np.float64, (None, 3))
    assert (total.dtype, total.shape) == (np.bool_, (None, 1))
    x.set_shape([5, 3])
    assert total.shape == (5, 1)
    x.set_shape([-2])
    assert total.shape is None


def test_indices_decide_the_order_and_the_builder_resets():
    builder = GraphBuilder("ordered")
    for _ in range(2):
        second = builder.create_input(index=1, name="second")
        second.set_shape([3]).set_format(Format.FORMAT_ND).set_data_type(DataType.DT_FLOAT)
        first = builder.create_input(index=0, name="first", shape=[2, 3])
        builder.create_input(index=2, name="unused", shape=[])
        builder.set_graph_output(ops.Sub(first, second, name="difference"), 1)
        builder.set_graph_output(-second, 0)
        graph = builder.build_and_reset()
        model = ge.load(graph)
        assert graph.name == "ordered"
        assert [spec.name for spec in model.inputs] == ["first", "second", "unused"]
        assert [spec.name for spec in model.outputs] == ["Neg_0:0", "difference:0"]
        assert_same(model.run([A, B, 0])[1], A - B)


def test_equal_graphs_give_equal_files(tmp_path):
    for name in "ab":
        build(lambda x: x * B + 1, [2, 3]).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert_same(ge.load(tmp_path / "a").run([A])[0], A * B + 1)


def test_a_long_chain_is_built_and_freed_without_recursion():
    def chain(x):
        for _ in range(100_000):
            x = ops.Neg(x)
        return x

    assert "100000 nodes" in repr(build(chain, [1]))


def test_every_operator_has_a_signature_and_a_docstring():
    assert {"Add", "MatMulV2", "SoftmaxV2"} <= set(dir(ops))
    for name in dir(ops):
        function = getattr(ops, name)
        assert function.__name__ == name
        assert "Outputs:" in function.__doc__ or "Inputs:" in function.__doc__ or name == "NoOp"
        assert inspect.signature(function).parameters
    assert str(inspect.signature(ops.SoftmaxV2)).startswith("(x, *, axes=[-1]")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.SoftmaxV2(x, axis=1), r"SoftmaxV2: there is no attribute 'axis'\n.*axes"),
        (lambda x: ops.SoftmaxV2(x, axes=[0.5]), r'attribute "axes": \[0.5\] is not .* ListInt'),
        (lambda x: ops.ReduceSum(x, [0], keep_dims="no"), 'attribute "keep_dims"'),
        (lambda x: ops.Neg(x, x, name="minus"), r'node "minus" \(Neg\): it takes 1 input'),
        (lambda x: ops.Add(x, "one"), "Add: the constant is a str"),
        (lambda x: ops.ReduceSum(x, [0.5]), "ReduceSum: input axes has values"),
        (lambda x: ops.Softmax2(x), r"no operator 'Softmax2'\n  fix: use SoftmaxV2"),
    ],
)
def test_a_wrong_call_fails_where_it_is_made(call, message):
    with pytest.raises(ge.Error, match=message):
        call(GraphBuilder().create_input())


def test_an_unknown_operator_is_also_a_missing_attribute():
    assert not hasattr(ops, "Nonesuch")


def test_the_builder_refuses_a_malformed_graph():
    builder = GraphBuilder("broken")
    x = builder.create_input(index=1)
    with pytest.raises(ge.Error, match="already has an input 1"):
        builder.create_input(index=1)
    with pytest.raises(ge.Error, match=r"inputs with the indices \[1\]"):
        builder.build_and_reset()
    builder.create_input(index=0)
    with pytest.raises(ge.Error, match="has no outputs"):
        builder.build_and_reset()
    with pytest.raises(ge.Error, match="was given 2 values"):
        builder.set_graph_output((x, x))
    builder.set_graph_output(x + GraphBuilder().create_input(name="stranger"))
    with pytest.raises(ge.Error, match='"stranger", which is an input of another graph'):
        builder.build_and_reset()


@pytest.mark.parametrize("dtype", [DataType.DT_STRING, "nonesuch", np.longdouble])
def test_an_unsupported_type_is_refused(dtype):
    with pytest.raises(ge.Error, match="fix: "):
        build(lambda x: x, [1], dtype=dtype)

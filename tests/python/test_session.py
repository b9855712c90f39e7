"""Sessions and tensors, and failures that must leave a session usable."""

import numpy as np
import pytest
from api_support import assert_same, build

import ge
from ge.es import ops
from ge.ge_global import GeApi
from ge.graph import Tensor
from ge.graph.types import DataType, Format
from ge.session import Session

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def assert_usable(session):
    session.add_graph(99, build(lambda x: x + 1, [2, 3]))
    assert_same(session.run_graph(99, [X])[0].numpy(), X + 1)
    session.remove_graph(99)


def test_tensor_from_a_list():
    tensor = Tensor([1, 2, 3, 4], None, DataType.DT_INT16, Format.FORMAT_NCHW, [2, 2])
    assert tensor.get_data() == [[1, 2], [3, 4]]
    assert tensor.get_shape() == [2, 2]
    assert tensor.get_data_type() is DataType.DT_INT16
    assert tensor.get_format() is Format.FORMAT_NCHW
    assert_same(np.asarray(tensor), np.array([[1, 2], [3, 4]], np.int16))
    assert Tensor([1]).get_data_type() is DataType.DT_FLOAT
    assert Tensor([1.5], None, DataType.DT_BF16, Format.FORMAT_ND, []).get_data() == 1.5


def test_from_numpy_shares_and_the_constructor_copies():
    assert np.shares_memory(Tensor.from_numpy(X).numpy(), X)
    assert not np.shares_memory(Tensor(X).numpy(), X)
    assert_same(Tensor.from_numpy(X.T).numpy(), X.T)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], None, DataType.DT_FLOAT, Format.FORMAT_ND, [2, 2]), "3 elements"),
        (([1, 2], None, DataType.DT_FLOAT, Format.FORMAT_ND, [-1, -2]), "2 elements"),
        (([1.5], None, DataType.DT_INT32), "int32 cannot hold"),
        (([1], DataType.DT_FLOAT), "second argument"),
    ],
)
def test_a_malformed_tensor_is_refused(arguments, message):
    with pytest.raises(ge.Error, match=message):
        Tensor(*arguments)


def test_runs_tensors_arrays_and_lists(session):
    session.add_graph(0, build(lambda a, b: (a - b, a * b), [2, 3], [3]))
    session.compile_graph(0)
    for inputs in ([Tensor.from_numpy(X), Tensor([1, 2, 3])], {"x1": [1, 2, 3], "x0": X}):
        difference, product = session.run_graph(0, inputs)
        assert difference.get_data() == (X - [1, 2, 3]).tolist()
        assert_same(product.numpy(), X * np.array([1, 2, 3], "f"))


def test_a_fed_tensor_overrides_the_declaration(session):
    session.add_graph(0, build(lambda x: x * 3, [2, 3]))
    for given in (X, np.array([0.1]), np.array(5, np.int32)):
        assert_same(session.run_graph(0, [Tensor.from_numpy(given)])[0].numpy(), given * 3)


def test_options_reach_the_graph(session):
    session.add_graph(0, build(lambda x: x + 1, [2, 3]), {"ge.outputDatatype": "FP16"})
    assert_same(session.run_graph(0, [X])[0].numpy(), (X + 1).astype(np.float16))
    with pytest.warns(UserWarning, match='nonesuch" is unknown'):
        Session({"ge.nonesuch": 1, "ge.exec.deviceId": 0})
    with pytest.raises(ge.Error, match="many"):
        Session({"foothill.threads": "many"})


def test_a_session_needs_the_engine():
    with pytest.raises(ge.Error, match=r"(?i)initiali[sz]e"):
        Session()
    GeApi().ge_initialize({})
    session = Session({})
    session.add_graph(0, build(lambda x: x + 1, [2, 3]))
    [output] = session.run_graph(0, [X])
    GeApi().ge_finalize()
    with pytest.raises(ge.Error, match=r"(?i)finali[sz]e"):
        session.run_graph(0, [X])
    assert_same(output.numpy(), X + 1)


def test_graph_ids(session):
    graph = build(lambda x: -x, [2, 3])
    session.add_graph(7, graph)
    for wrong in (
        lambda: session.add_graph(7, graph),
        lambda: session.add_graph(-7, graph),
        lambda: session.add_graph(77, "graph"),
        lambda: session.run_graph(77, [X]),
        lambda: session.compile_graph(77),
        lambda: session.remove_graph(77),
    ):
        with pytest.raises(ge.Error, match=r"7.*\n  fix: "):
            wrong()
    assert_same(session.run_graph(7, [X])[0].numpy(), -X)
    session.remove_graph(7)
    session.add_graph(7, build(lambda x: x + x, [2, 3]))
    assert_same(session.run_graph(7, [X])[0].numpy(), X + X)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        pytest.param(lambda x: ops.MatMul(x, x, name="culprit"), "2", id="shape"),
        pytest.param(lambda x: ops.LogicalNot(x, name="culprit"), "f32", id="type"),
        pytest.param(lambda x: ops.Add(x, X.astype("i4"), name="culprit"), "i32", id="mixed types"),
        pytest.param(lambda x: ops.Add(x, None, name="culprit"), "x2", id="unconnected input"),
        pytest.param(lambda x: ops.Cast(x, name="culprit"), "dst_type", id="missing attribute"),
        pytest.param(lambda x: ops.SoftmaxV2(x, axes=[5], name="culprit"), "5", id="axis"),
    ],
)
def test_a_rejected_node_is_named_with_the_cause_and_the_fix(session, function, cause):
    with pytest.raises(ge.Error, match=rf'node "culprit" \(\w+\): .*{cause}.*\n  fix: \w'):
        session.add_graph(0, build(function, [2, 3]))
        session.run_graph(0, [X])
    assert_usable(session)


def test_sizes_that_clash_at_run_time(session):
    session.add_graph(0, build(lambda a, b: ops.Add(a, b, name="sum"), [-1], [-1]))
    with pytest.raises(ge.Error, match=r'node "sum" \(Add\): .*\n  fix: '):
        session.run_graph(0, [X[0], X[:, 0]])
    with pytest.raises(ge.Error, match=r'takes 2 inputs, but got 1\n  fix: .*"x0", "x1"'):
        session.run_graph(0, [X[0]])
    assert_same(session.run_graph(0, [X[0], X[1]])[0].numpy(), X[0] + X[1])


def test_two_nodes_of_one_name_are_refused(session):
    with pytest.raises(ge.Error, match="twin"):
        session.add_graph(0, build(lambda x: ops.Neg(ops.Abs(x, name="twin"), name="twin"), [1]))
    assert_usable(session)

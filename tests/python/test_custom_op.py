"""Operators that users define in Python."""

import inspect
import traceback

import numpy as np
import pytest
from api_support import assert_same, build, run_script

import ge
from ge.es import ops
from ge.graph import DataType

X = np.arange(6, dtype=np.float32).reshape(2, 3)


@ge.custom_op
def ScaledAdd(x, y, *, scale=2.0):
    """Adds a multiple of y to x."""
    return x + y * scale


def test_the_signature_is_the_prototype():
    assert str(inspect.signature(ScaledAdd)) == "(x, y, *, scale=2.0, name=None)"
    assert ScaledAdd.__doc__.startswith("Adds a multiple of y to x.")
    model = ge.load(build(lambda x: (ScaledAdd(x, x), ScaledAdd(x, 1, scale=5)), [-1, 3]))
    by_default, scaled = model.run([X])
    assert_same(by_default, 3 * X)
    assert_same(scaled, X + 5)


def test_it_compiles_to_the_same_steps_as_its_body():
    custom = ge.load(build(lambda x: abs(ScaledAdd(-x, x)), [-1, 3]))
    written_out = ge.load(build(lambda x: abs(-x + x * 2.0), [-1, 3]))
    assert custom.statistics.steps == written_out.statistics.steps


def test_the_callback_runs_at_compile_time_with_types_and_shapes(session):
    seen = []

    @ge.custom_op
    def RowMean(x):
        seen.append((x.dtype, x.shape))
        return ops.ReduceSum(x, [-1]) / x.shape[-1]

    session.add_graph(0, build(lambda x: RowMean(-x), [-1, 3]))
    assert seen == []
    for rows in (1, 2):
        assert_same(session.run_graph(0, [X[:rows]])[0].numpy(), -X[:rows].mean(-1))
    assert seen == [(np.float32, (None, 3))]
    assert_same(session.run_graph(0, [np.ones((1, 3))])[0].numpy(), np.array([-1.0]))
    assert seen[-1][0] == np.float64


def test_a_size_that_varies_cannot_be_taken_for_a_number():
    per_row = ge.custom_op(name="PerRow")(lambda x: x / x.shape[0])
    with pytest.raises(ge.Error, match="NoneType"):
        ge.load(build(per_row, [-1]))


def test_attributes_of_every_kind():
    seen = {}

    @ge.custom_op
    def Configured(
        x,
        *,
        count: int,
        flag=False,
        mode="plain",
        axes=(0, 1),
        gains: "list[float] | None" = None,
        kind=DataType.DT_INT8,
        table: np.ndarray | None = None,
        pads: list[list[int]] | None = None,
    ):
        seen.update(count=count, flag=flag, mode=mode, axes=axes, gains=gains, kind=kind, pads=pads)
        return x + table

    ge.load(build(lambda x: Configured(x, count=np.int8(3), gains=[1, 0.5], table=X), [2, 3]))
    assert seen == {
        "count": 3,
        "flag": False,
        "mode": "plain",
        "axes": [0, 1],
        "gains": [1.0, 0.5],
        "kind": np.int8,
        "pads": None,
    }
    with pytest.raises(ge.Error, match="count"):
        ge.load(build(lambda x: Configured(x, table=X), [2, 3]))


def test_optional_and_dynamic_inputs():
    @ge.custom_op
    def Affine(x, gain=None, shift=None):
        x = x if gain is None else x * gain
        return x if shift is None else x + shift

    @ge.custom_op
    def Alternate(first, *rest):
        return first - sum(rest)

    def function(x):
        affine = Affine(x), Affine(x, 3), Affine(x, None, 3), Affine(x, 2, shift=1)
        return *affine, Alternate(x, []), Alternate(x, [x, x]), Alternate(x, x, x, x)

    expected = [X, X * 3, X + 3, X * 2 + 1, X, -X, -2 * X]
    assert_same(np.array(ge.load(build(function, [2, 3])).run([X])), np.array(expected))


def test_several_outputs_and_operators_within_operators():
    @ge.custom_op(name="SumAndDifference", outputs=["sum", "difference"])
    def both(a, b):
        total = ScaledAdd(a, b, scale=1)
        assert total.shape == (2, 3)
        return total, ScaledAdd(a, b, scale=-1)

    total, difference = ge.load(build(both, [2, 3], [3])).run([X, X[1]])
    assert both.__name__ == "SumAndDifference"
    assert_same(total, X + X[1])
    assert_same(difference, X - X[1])


def test_an_exception_comes_back_with_its_traceback(session):
    @ge.custom_op
    def FloatsOnly(x):
        if x.dtype.kind != "f":
            raise ValueError(f"100% sure that {x.dtype} is no float")
        return -x

    session.add_graph(0, build(lambda x: FloatsOnly(x, name="picky"), [2, 3]))
    for _ in range(2):
        with pytest.raises(ge.Error, match=r'node "picky".*ValueError: 100% sure') as caught:
            session.run_graph(0, [X.astype(np.int32)])
        cause = caught.value.__cause__
        assert isinstance(cause, ValueError)
        assert traceback.extract_tb(cause.__traceback__)[-1].name == "FloatsOnly"
        assert_same(session.run_graph(0, [X])[0].numpy(), -X)


def test_an_interrupt_stays_an_interrupt():
    @ge.custom_op
    def Interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ge.load(build(Interrupted, [1]))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: None, "it returned None"),
        (lambda x: (x, x), r"for the outputs \['y'\]"),
        (lambda x: "x", "is a str"),
        (lambda x: ops.MatMul(x, x, name="inner"), 'node "inner"'),
    ],
)
def test_a_faulty_body_is_reported_at_its_node(body, message):
    faulty = ge.custom_op(name="Faulty")(body)
    with pytest.raises(ge.Error, match=rf'node "outer" \(Faulty\): .*{message}'):
        ge.load(build(lambda x: faulty(x, name="outer"), [2, 3]))


def test_an_operator_that_calls_itself_for_ever_fails():
    @ge.custom_op
    def Endless(x):
        return Endless(x)

    with pytest.raises(ge.Error, match="Endless"):
        ge.load(build(Endless, [1]))


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [
        ("Add", lambda x, y: x, "Add"),
        ("Bad", lambda x, scale=2.0: x, "put attributes after"),
        ("Bad", lambda x, **options: x, "put attributes after"),
        ("Bad", lambda x, *, scale: x, "type of attribute 'scale'"),
    ],
)
def test_a_bad_prototype_is_refused(name, function, message):
    with pytest.raises(ge.Error, match=message):
        ge.custom_op(name=name)(function)


def test_a_new_definition_replaces_the_old_one():
    ge.custom_op(name="Edited")(lambda x: x + 1)
    edited = ge.custom_op(name="Edited")(lambda x: x + 2)
    assert_same(ge.load(build(edited, [2, 3])).run([X])[0], X + 2)


def test_a_saved_model_needs_no_definition(tmp_path):
    @ge.custom_op
    def Outer(x):
        return ScaledAdd(x, x, scale=10)

    build(Outer, [-1]).save(tmp_path / "custom.om")
    script = "import ge, sys; print(ge.load(sys.argv[1]).run([[1, 2, 3]])[0].tolist())"
    assert run_script(script, tmp_path / "custom.om") == "[11.0, 22.0, 33.0]\n"

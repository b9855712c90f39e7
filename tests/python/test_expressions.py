"""Subscripts, conditionals and loops in the builder, against NumPy and Python."""

import numpy as np
import pytest
from api_support import assert_same, build
from numpy import s_

import ge
from ge.es import GraphBuilder, if_, ops, while_
from ge.ge_global import GeApi
from ge.session import Session

X = np.arange(60, dtype=np.float32).reshape(3, 4, 5)

KEYS = [
    *[1, -1, (), ..., None, s_[1:], s_[::-1], s_[2:0:-1, -2], s_[..., 1], s_[5:], s_[-99:99:2]],
    *[s_[None, ..., None, 1:4:2], s_[0, 1, 2], s_[: 10**30], np.int8(2), s_[:, np.int64(1) :]],
    *[[2, 0, -1], [], s_[:, [[0, 1], [3, 2]]], s_[[0, 2], :, [1, -1]], s_[:, [0, 2], [[1], [3]]]],
    *[s_[0, :, [1, 2]], s_[:, 0, [1, 2]], s_[..., [4, 0]], s_[[1], ...], s_[[0, 1], None, [1, 2]]],
    *[s_[:, [0, 1], ..., [1, 2]], s_[:, :, ..., [1]], s_[[1], ..., :, 1:], s_[:, [1], [2], ...]],
    *[np.uint8([1, 2]), np.array(1), s_[::-1, [1, 0], None, 1::2]],
    *[X > 30, X[..., 0] > 10, [True, False, True], s_[..., X[0] > 7], s_[1:, X[0, :, 0] > 4, 2]],
]


@pytest.mark.parametrize("shape", [X.shape, [-1, -1, -1]], ids=["fixed", "varying"])
def test_subscripts_match_numpy(shape):
    graph = build(lambda x: tuple(x[key] for key in KEYS), shape)
    for key, result in zip(KEYS, ge.load(graph).run([X]), strict=True):
        np.testing.assert_array_equal(result, X[key], strict=True, err_msg=repr(key))


def test_random_subscripts_match_numpy():
    random = np.random.default_rng(0)
    parts = [0, -2, None, ..., s_[:], s_[1:], s_[::-2], s_[-1:0:-1], [1, 0], [[2], [-1]]]
    keys = []
    while len(keys) < 150:
        key = tuple(parts[i] for i in random.integers(len(parts), size=random.integers(1, 6)))
        try:
            X[key]
        except IndexError:
            continue
        keys.append(key)
    graph = build(lambda x: tuple(x[key] for key in keys), X.shape)
    for key, result in zip(keys, ge.load(graph).run([X]), strict=True):
        np.testing.assert_array_equal(result, X[key], strict=True, err_msg=repr(key))


def test_values_are_indices_bounds_and_masks():
    def picks(x, i, rows):
        return x[i], x[:, i:], x[:i, rows], x[rows, :, i], x[x > 40], x[..., :i][rows]

    builder = GraphBuilder()
    x = builder.create_input(shape=[-1, 4, 5])
    i = builder.create_input(data_type=np.int32, shape=[])
    for value in picks(x, i, builder.create_input(data_type=np.int64, shape=[-1])):
        builder.set_graph_output(value)
    model = ge.load(builder.build_and_reset())
    for inputs in ([X, 1, [2, 0]], [X, -1, [-1]]):
        for result, expected in zip(model.run(inputs), picks(*inputs), strict=True):
            assert_same(result, expected)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (1.5, "cannot be indexed by float64"),
        (True, "a single bool"),
        (s_[..., ...], "more than one ellipsis"),
        (s_[::0], "the step 0"),
        (s_[0.5:], "the bound 0.5"),
        (s_[0, 0, 0, 0], "along 4 axes"),
        ([True, False], "a mask has 2 elements along an axis of size 3"),
        (3, "StridedSlice"),
        ([3], "the index 3 is outside"),
    ],
)
def test_bad_subscripts_are_errors(key, message):
    with pytest.raises(ge.Error, match=message):
        ge.load(build(lambda x: x[key], X.shape)).run([X])


def test_a_value_cannot_be_iterated():
    with pytest.raises(TypeError, match="not iterable"):
        list(GraphBuilder().create_input())


def test_scalars_take_the_type_of_the_value():
    def formula(x):
        return (2 * x + np.float64(0.5)) / 4 - 1 + x**2 + (7 - x) // 2 + 9 % (x + 1)

    x = np.arange(5, dtype=np.float16)
    [result] = ge.load(build(formula, [5], dtype=np.float16)).run([x])
    assert_same(result, formula(x).astype(np.float16))


def test_only_the_chosen_branch_runs_and_it_sees_outer_values(tmp_path):
    def choose(x, i):
        doubled = x * 2
        i = i.astype(np.int32)
        value, found = if_(i < 3, lambda: (doubled[i] + 1, True), lambda: (doubled[0], False))
        return value, found, if_(found, lambda: ops.ReduceSum(x, [0]), lambda: -1.0)

    build(choose, [3], []).save(tmp_path / "if.om")
    model = ge.load(tmp_path / "if.om")
    assert [r.item() for r in model.run([[1, 2, 3], 2])] == [7, True, 6]
    assert [r.item() for r in model.run([[1, 2, 3], 99])] == [2, False, -1]


def test_loops_and_branches_nest():
    def collatz(start, limit):
        def step(n, count):
            assert (n.dtype, n.shape) == (np.int32, ())
            return if_(n % 2 == 0, lambda: n // 2, lambda: ops.Minimum(3 * n + 1, limit)), count + 1

        return while_(lambda n, _: n != 1, step, (start, 0))[1]

    model = ge.load(build(collatz, [], [], dtype=np.int32))
    assert_same(model.run([27, 10**6])[0], np.int64(111))
    assert_same(model.run([27, 16])[0], np.int64(5))
    assert_same(model.run([1, 16])[0], np.int64(0))


def test_a_loop_may_grow_its_value():
    def grow(x):
        return while_(lambda y: ops.Size(y) < 7, lambda y: ops.ConcatV2([y, x], 0), x)

    assert_same(ge.load(build(grow, [2])).run([[1, 2]])[0], np.float32([1, 2] * 4))


def test_a_branch_updates_a_variable():
    builder = GraphBuilder()
    x = builder.create_input(shape=[])
    total = ops.Variable(name="total", value=np.float32(0))
    builder.set_graph_output(if_(x > 0, lambda: ops.AssignAdd(total, x), lambda: x))
    GeApi.ge_initialize()
    try:
        session = Session()
        session.add_graph(0, builder.build_and_reset())
        for number in (2, -5, 3):
            session.run_graph(0, [number])
        assert session.get_variables()["total"].get_data() == 5
    finally:
        GeApi.ge_finalize()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: if_(x > 0, lambda: (x, x), lambda: x), r"\(If\)"),
        (lambda x: while_(lambda y: y > 0, lambda y: (y, y), x), r"\(While\)"),
        (lambda x: if_(x > [1, 2], lambda: x, lambda: -x), r"\(Reshape\)"),
        (lambda x: while_(lambda y: y > [1, 2], lambda y: y, x), r"\(Reshape\)"),
        (lambda x: x[None][x:], "indexed by float32"),
        (lambda x: x if x > 0 else -x, "ge.es.if_"),
    ],
)
def test_mismatched_branches_are_errors(function, message):
    with pytest.raises(ge.Error, match=message):
        ge.load(build(function, []))


def test_a_value_cannot_leave_a_loop_by_the_side():
    seen = []

    def step(y):
        seen.append(y + 1)
        return seen[-1]

    with pytest.raises(ge.Error, match="function for body is used outside it"):
        build(lambda x: (while_(lambda y: y < 5, step, x), seen[-1]), [])

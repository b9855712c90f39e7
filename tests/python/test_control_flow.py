"""Nested and TensorFlow-style control flow. ge_ops/control_flow.py has each operator alone."""

import itertools

import numpy as np
import pytest
from api_support import build

import ge
from ge.es import GraphBuilder, ops

frames = (f"frame{number}" for number in itertools.count())


def cond(predicate, if_true, if_false, *values):
    """TensorFlow's cond, of one result."""
    no, yes = zip(*(ops.Switch(value, predicate) for value in values), strict=True)
    return ops.Merge([if_false(*no), if_true(*yes)])[0]


def while_loop(condition, body, values, constants=()):
    """TensorFlow's while_loop. The functions take the values, and then the constants."""
    frame = next(frames)
    inside = [ops.Enter(value, frame_name=frame, is_constant=True) for value in constants]
    merges = [ops.Merge([ops.Enter(x, frame_name=frame, is_constant=False)])[0] for x in values]
    predicate = ops.LoopCond(condition(*merges, *inside))
    done, going = zip(*(ops.Switch(merge, predicate) for merge in merges), strict=True)
    for merge, value in zip(merges, body(*going, *inside), strict=True):
        merge.add_back_edge(ops.NextIteration(value))
    return [ops.Exit(value) for value in done]


def on_integers(function, count=1):
    model = ge.load(build(function, *[[]] * count, dtype=np.int64))
    return lambda *numbers: [result.item() for result in model.run(list(numbers))]


def collatz_steps(n):
    steps = 0
    while n != 1:
        n, steps = n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1
    return steps


def test_a_conditional_in_a_loop_and_through_a_model_file(tmp_path):
    def dataflow(n):
        def body(n, steps):
            return cond(n % 2 == 0, lambda n: n // 2, lambda n: 3 * n + 1, n), steps + 1

        return while_loop(lambda n, _: n != 1, body, [n, np.int64(0)])[1]

    def structured(n):
        def body(n, steps):
            sides = {"then_branch": lambda n: n // 2, "else_branch": lambda n: 3 * n + 1}
            return ops.If(n % 2 == 0, [n], **sides)[0], steps + 1

        return ops.While([n, np.int64(0)], cond=lambda n, _: n != 1, body=body)[1]

    for function in (dataflow, structured):
        build(function, [], dtype=np.int64).save(tmp_path / "model.om")
        model = ge.load(tmp_path / "model.om")
        for n in (1, 6, 27):
            assert model.run([n]) == [collatz_steps(n)]
        assert model.statistics.compilations == 1


def test_nested_loops():
    def pairs(n):
        def outer(i, total, n):
            inner = while_loop(
                lambda j, total, i: j < i,
                lambda j, total, i: (j + 1, total + i * j),
                [np.int64(0), total],
                [i],
            )
            return i + 1, inner[1]

        return while_loop(lambda i, total, n: i < n, outer, [np.int64(0)] * 2, [n])[1]

    run = on_integers(pairs)
    for n in (0, 1, 6):
        assert run(n) == [sum(i * j for i in range(n) for j in range(i))]


def test_a_loop_in_a_branch_does_not_run_when_the_other_is_taken():
    def count_down(n):
        return while_loop(lambda n: n != 0, lambda n: [n - 1], [n])[0]

    run = on_integers(lambda n: cond(n >= 0, count_down, lambda n: n * 2, n))
    assert (run(5), run(-3)) == ([0], [-6])


def test_conditionals_in_a_row_and_nested_on_one_predicate():
    def function(x):
        positive = x > 0
        no, yes = ops.Switch(x, positive)
        first = ops.Merge([no - 1, yes + 1])[0]
        nested = cond(
            positive, lambda y: cond(positive, lambda z: z * 10, lambda z: -z, y), abs, first
        )
        again = ops.Switch(nested, ops.Identity(positive))
        return ops.Merge([again[0] + no, again[1] * yes])[0]

    run = on_integers(function)
    assert (run(2), run(-2)) == ([60], [1])


def test_a_merge_of_three_gives_the_position():
    def sign(x):
        not_positive, positive = ops.Switch(x, x > 0)
        zero, negative = ops.Switch(not_positive, x < 0)
        return ops.Merge([negative * 2, positive * 3, zero + 7])

    run = on_integers(sign)
    assert [run(x) for x in (-1, 1, 0)] == [[-2, 0], [3, 1], [7, 2]]


def test_a_control_edge_puts_a_node_in_a_branch():
    def function(x):
        no, yes = ops.Switch(x, x > 0)
        calls = ops.Variable(name="calls", value=np.int64(0))
        counted = ops.AssignAdd(calls, 1).after(ops.Identity(yes))
        five = ops.Const(value=np.int64(5)).after(ops.Identity(no))
        return ops.Merge([five, ops.Identity(yes).after(counted)])[0], calls

    run = on_integers(function)
    assert [run(x) for x in (3, -3, 4)] == [[3, 1], [5, 1], [4, 2]]


def test_a_dataflow_loop_updates_a_variable():
    def function(n):
        total = ops.Variable(name="total", value=np.int64(0))

        def body(i, total, n):
            return [(i + 1).after(ops.AssignAdd(total, i))]

        last = while_loop(lambda i, total, n: i < n, body, [np.int64(0)], [total, n])[0]
        return ops.Identity(total), ops.Identity(total).after(last)

    run = on_integers(function)
    assert (run(4), run(3)) == ([0, 6], [6, 9])


def test_an_output_on_one_side_fails_on_the_other():
    run = on_integers(lambda x: ops.Switch(x, x > 0)[1] + 1)
    assert run(1) == [2]
    with pytest.raises(ge.Error, match="side of a Switch that is not taken"):
        run(-1)


def test_a_long_branch():
    def long(x):
        for _ in range(5000):
            x = ops.Identity(x)
        return x + 1

    run = on_integers(lambda x: cond(x > 0, long, lambda x: x, x))
    assert (run(1), run(0)) == ([2], [0])


def unclosed_loop(x):
    return ops.Enter(x, frame_name="open", is_constant=False) + 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.Add(*ops.Switch(x, x > 0), name="both"), '"both".*different branches'),
        (lambda x: ops.Merge([ops.Switch(x, x > 0)[0], ops.Switch(x, x > 1)[1]]), "other side"),
        (lambda x: ops.Exit(x, name="lone"), '"lone".*not the false output'),
        (lambda x: -ops.NextIteration(x), "not the Merge of a loop"),
        (unclosed_loop, '"open" has no Switch'),
        (lambda x: ops.If(x, [x], then_branch=lambda a: (a, a), else_branch=abs), "needs 2"),
        (lambda x: ops.If(x, [x], then_branch=abs), "subgraph else_branch is None"),
        (lambda x: ops.While([x], cond=abs, body=lambda a: (a, a)), "has 2 outputs, but needs 1"),
        (lambda x: ops.PartitionedCall([x], f=build(ops.Add, [], [])), "takes 2 inputs"),
        (lambda x: ops.For(0, 3, 0, [x], body=lambda i, a: a), "delta is 0"),
    ],
)
def test_mistakes_are_named(function, message):
    with pytest.raises(ge.Error, match=message):
        on_integers(function)(1)


def test_an_assertion_that_nothing_uses_runs_only_in_its_branch():
    builder = GraphBuilder()
    x = builder.create_input(shape=[])
    sides = {"then_branch": lambda x: ops.Assert(x < 10, [x]), "else_branch": lambda x: None}
    builder.add_target(ops.If(x % 2 == 0, [x], **sides))
    model = ge.load(builder.build_and_reset())
    assert model.run([2]) == model.run([11]) == []
    with pytest.raises(ge.Error, match="assertion failed: 12"):
        model.run([12])

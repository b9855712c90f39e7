"""Subgraphs, and TensorFlow's Switch and Merge. test_control_flow.py has harder graphs."""

import numpy as np
from api_support import assert_same, build

import ge
from ge.es import ops
from ge_ops.harness import Case, Scenario, cases, sample, types_of


def count(value):
    return np.array(value, np.int32)


@cases("If", "StatelessIf")
def conditional(name):
    x, y = sample(2, 3), sample(3)
    sides = {"then_branch": lambda a, b: (a + b, b), "else_branch": lambda a, b: (a * b, -b)}
    for condition, taken in [
        (np.array(True), True),
        (np.array([False]), False),
        (np.array(-0.5, np.float32), True),
        (count(0), False),
        (np.zeros(2, np.float32), True),
        (np.ones((2, 0), np.float32), False),
    ]:
        case = Case([condition, [x, y]], [x + y, y] if taken else [x * y, -y], sides)
        # A bool of unknown size counts by its size.
        if condition.shape == (1,):
            case.modes = lambda: ["static"]
        yield case
    for dtype in types_of(name, 1) if name == "If" else []:
        a, b = sample(2, dtype=dtype), sample(3, dtype=dtype)
        pick = {"then_branch": lambda a, b: a, "else_branch": lambda a, b: b}
        yield Case([count(0), [a, b]], b, pick)


@cases("Case", "StatelessCase")
def choice(name):
    x = sample(4)
    branches = [lambda a, k=k: a + k for k in range(3)]
    for index, taken in [(0, 0), (1, 1), (2, 2), (3, 2), (-1, 2)]:
        yield Case([count(index), [x]], x + taken, {"branches": branches})
    yield Case([count(5), [x]], x, {"branches": branches[:1]})


@cases("While", "StatelessWhile")
def while_loop(name):
    doubling = {
        "cond": lambda left, x: left > 0,
        "body": lambda left, x: (left - 1, ops.ConcatD([x, x * 2], concat_dim=0)),
    }
    for trips, x in [(0, sample(2)), (3, sample(2)), (2, sample(0))]:
        expected = x
        for _ in range(trips):
            expected = np.concatenate([expected, expected * 2])
        yield Case([[count(trips), x]], [count(0), expected], doubling)


@cases("For")
def for_loop(name):
    body = {"body": lambda i, digits: digits * 3 + i}
    for bounds in [(0, 4, 1), (1, 8, 3), (5, -2, -3), (3, 3, 1), (4, 0, 2), (0, 4, -1)]:
        expected = count([1, 2])
        for i in range(*bounds):
            expected = expected * 3 + i
        yield Case([*map(count, bounds), [count([1, 2])]], expected, body)
    total = {"body": lambda i, x: x + ops.Cast(i, dst_type=np.float32)}
    yield Case([count(0), count(5), count(1), [sample(2, 2)]], sample(2, 2) + 10, total)


@cases("PartitionedCall", "StatefulPartitionedCall")
def call(name):
    x, y = sample(2, 3), sample(3)
    yield Case([[x, y]], [x - y, y], {"f": lambda a, b: (a - b, b)})


@cases("Switch", "Merge")
def switch_and_merge(name):
    def absolute_or_double(x):
        no, yes = ops.Switch(x, ops.ReduceSumD(x, axes=[0]) < 0)
        return ops.Merge([no * 2, -yes])

    def check():
        for shape in ([2], [-1]):
            model = ge.load(build(absolute_or_double, shape))
            for x, y, index in [([1, 2], [2, 4], 0), ([1, -2], [-1, 2], 1)]:
                result = model.run([x])
                assert_same(result[0], np.float32(y))
                assert_same(result[1], count(index))

    yield Scenario(check)
    for dtype in types_of(name) if name == "Merge" else []:
        yield Case([[sample(3, dtype=dtype)]], [sample(3, dtype=dtype), count(0)])


@cases("Enter", "Exit", "NextIteration", "LoopCond")
def dataflow_loop(name):
    def halve_until_small(x):
        limit = ops.Enter(np.float32(1), frame_name="halving", is_constant=True)
        current, _ = ops.Merge([ops.Enter(x, frame_name="halving", is_constant=False)])
        done, going = ops.Switch(current, ops.LoopCond(ops.ReduceMaxD(current, axes=[0]) > limit))
        current.add_back_edge(ops.NextIteration(going / 2))
        return ops.Exit(done)

    def check():
        model = ge.load(build(halve_until_small, [-1]))
        assert_same(model.run([[8, 2, -4]])[0], np.float32([1, 0.25, -0.5]))
        assert_same(model.run([[0.5]])[0], np.float32([0.5]))

    yield Scenario(check)

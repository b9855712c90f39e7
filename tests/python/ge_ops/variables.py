"""Variables and their updates. test_variables.py has sessions, order and subgraphs."""

from functools import partial

import numpy as np
import pytest
from api_support import assert_same, build, open_session

import ge
from ge.es import GraphBuilder, ops
from ge_ops.harness import Case, Scenario, assert_close, cases, sample, types_of, wide

UPDATES = {"Assign": lambda old, new: new, "AssignAdd": np.add, "AssignSub": np.subtract}


def updated(name, old, new):
    operands = (x.astype(int) if x.dtype == bool else wide(x) for x in (old, new))
    return UPDATES[name.removesuffix("VariableOp")](*operands).astype(old.dtype)


@cases(*UPDATES)
def assignments(name):
    for dtype in types_of(name):
        old, new = sample(2, 3, dtype=dtype), sample(2, 3, dtype=dtype, seed=1)
        yield Case([old, new], updated(name, old, new))
    for shape in [(), (0, 2)]:
        old, new = sample(*shape), sample(*shape, seed=1)
        yield Case([old, new], np.asarray(updated(name, old, new)))
    if name == "Assign":
        yield Case([sample(2), sample(3, 1)], sample(3, 1), {"validate_shape": False})


@cases("Variable")
def variable(name):
    def swaps_with_the_input(dtype):
        first, second = sample(3, dtype=dtype), sample(3, dtype=dtype, seed=1)
        builder = GraphBuilder()
        held = ops.Variable(name="held", value=first)
        builder.set_graph_output(ops.Identity(held))
        builder.add_target(ops.Assign(held, builder.create_input(data_type=dtype, shape=[3])))
        model = ge.load(builder.build_and_reset())
        assert_close(model.run([second])[0], first)
        assert_close(model.run([first])[0], second)

    for dtype in types_of(name):
        yield Scenario(partial(swaps_with_the_input, dtype))


@cases("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")
def resource_updates(name):
    def check(dtype):
        old, new = sample(4, dtype=dtype), sample(4, dtype=dtype, seed=1)

        def update(first, second):
            handle = ops.VarHandleOp(shared_name="held", dtype=dtype)
            start = ops.AssignVariableOp(handle, first, dtype=dtype)
            change = getattr(ops, name)(handle, second, dtype=dtype).after(start)
            return ops.ReadVariableOp(handle, dtype=dtype).after(change)

        for shape in ([4], [-1]) if dtype == np.float32 else ([4],):
            model = ge.load(build(update, shape, shape, dtype=dtype))
            assert_close(model.run([old, new])[0], updated(name, old, new))

    for dtype in types_of(name):
        yield Scenario(partial(check, dtype))


@cases("VarHandleOp")
def handles(name):
    def check():
        def share(x):
            def handle(node, container=""):
                return ops.VarHandleOp(name=node, shared_name="w", container=container, dtype="f4")

            first = ops.AssignVariableOp(handle("a"), x, dtype="f4")
            second = ops.AssignVariableOp(ops.Identity(handle("b", "other")), -x, dtype="f4")
            readers = handle("c"), handle("d", "other")
            return tuple(ops.ReadVariableOp(reader).after(first, second) for reader in readers)

        own, other = ge.load(build(share, [2])).run([[1, 2]])
        assert (own.tolist(), other.tolist()) == ([1, 2], [-1, -2])

    yield Scenario(check)


@cases("ReadVariableOp")
def read(name):
    for dtype in types_of(name):
        yield Case([sample(2, dtype=dtype)], sample(2, dtype=dtype), {"dtype": dtype})


@cases("IsVariableInitialized", "VarIsInitializedOp")
def is_initialized(name):
    def check():
        def assign(x):
            held = GraphBuilder().create_variable("held", shape=[2])
            test = getattr(ops, name)
            return test(held), test(held).after(ops.Assign(held, x))

        model = ge.load(build(assign, [2]))
        assert model.run([[1, 2]]) == [False, True]
        assert model.run([[1, 2]]) == [True, True]

    yield Scenario(check)
    yield Case([sample(2)], np.array(True))


@cases("Save")
def save(name):
    def check():
        values = {"weights": sample(2, 2), "step": np.array(7)}
        builder = GraphBuilder()
        builder.add_target(ops.Save([ops.Variable(name=n, value=v) for n, v in values.items()]))
        graph = builder.build_and_reset()
        calls = []
        with open_session() as session:
            session.add_graph(5, graph)
            with pytest.raises(ge.Error, match="no callback"):
                session.run_graph(5, [])
            session.register_save_callback(lambda *arguments: calls.append(arguments))
            outputs = session.run_graph(5, [])
        [(graph_id, saved)] = calls
        assert (graph_id, saved.keys()) == (5, values.keys())
        for output, (key, value) in zip(outputs, values.items(), strict=True):
            assert_same(output.numpy(), value)
            assert_same(saved[key].numpy(), value)
        with pytest.raises(ge.Error, match="offline model cannot have a Save"):
            ge.load(graph)

    yield Scenario(check)

"""Variables in sessions, subgraphs and offline models."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from api_support import build

import ge
from ge.es import GraphBuilder, if_, ops, while_
from ge.session import Session


def variable(name="v", shape=(2,), dtype=np.float32):
    return GraphBuilder().create_variable(name, dtype, shape)


def starting_at(value, name="v"):
    return ops.Variable(name=name, value=np.float32(value))


def run(session, graph_id, *inputs):
    outputs = session.run_graph(graph_id, [np.float32(x) for x in inputs])
    return [output.numpy().tolist() for output in outputs]


def runner(function, *shapes):
    model = ge.load(build(function, *shapes))
    return lambda *inputs: [output.tolist() for output in model.run(list(inputs))]


def test_graphs_share_variables_and_sessions_do_not(session):
    other = Session()
    for each in (session, other):
        each.add_graph(0, build(lambda x: ops.Assign(variable(), x), [2]))
        each.add_graph(1, build(lambda x: ops.AssignAdd(variable(), x), [2]))
    run(session, 0, [1, 2])
    session.remove_graph(0)
    assert run(session, 1, [10, 10]) == [[11, 12]]
    assert run(session, 1, [10, 10]) == [[21, 22]]
    with pytest.raises(ge.Error, match='"v" is read before anything is assigned'):
        run(other, 1, [1, 1])
    assert other.get_variables() == {}
    with pytest.raises(ge.Error, match='no variable "v"'):
        other.get_variables("v")


def test_what_the_caller_holds_is_a_copy(session):
    session.add_graph(0, build(lambda x: ops.Assign(variable(), x), [2]))
    fed = np.float32([1, 2])
    session.run_graph(0, [fed])[0].numpy()[:] = 7
    fed[:] = 8
    session.get_variables()["v"].numpy()[:] = 9
    assert session.get_variables(["v"])["v"].numpy().tolist() == [1, 2]


def test_a_read_sees_just_the_updates_that_edges_put_before_it():
    def function():
        v = starting_at(1)
        first = ops.AssignAdd(v, 10)
        second = ops.AssignAdd(v, 100).after(first)
        return v + 0, first + 0, (v + 0).after(first), (v + 0).after(second), v

    assert runner(function)() == [1, 11, 11, 111, 111]


def test_unordered_updates_are_all_kept_and_can_swap():
    def function():
        a, b, c = starting_at(1, "a"), starting_at(2, "b"), starting_at(0, "c")
        return ops.Assign(a, b), ops.Assign(b, a), ops.AssignAdd(c, 1), ops.AssignAdd(c, 2)

    step = runner(function)
    assert (step(), step()) == ([2, 1, 3, 3], [1, 2, 6, 6])


def test_an_output_with_an_inputs_name_updates_it():
    step = runner(lambda x: ops.ScatterAdd(starting_at([0, 0, 0]), [2, 0], x), [2])
    assert (step([1, 2]), step([10, 20])) == ([[2, 0, 1]], [[22, 0, 11]])


def test_a_failed_run_changes_nothing():
    def function(x):
        total = ops.AssignAdd(starting_at(0), x)
        return ops.CheckNumerics(total, message="total")

    step = runner(function, [])
    assert step(1) == [1]
    with pytest.raises(ge.Error, match="total"):
        step(np.nan)
    assert step(1) == [2]


def test_shapes_and_types_must_agree(session):
    session.add_graph(0, build(lambda x: ops.Assign(variable(), x, validate_shape=False), [-1]))
    session.add_graph(1, build(lambda: -variable(shape=[3])))
    session.add_graph(2, build(lambda: -variable(dtype=np.int32)))
    session.add_graph(3, build(lambda x: ops.Assign(variable(), x), [3]))
    run(session, 0, [1, 2])
    with pytest.raises(ge.Error, match=r"declared as f32\[2\], but is given f32\[3\]"):
        run(session, 0, [1, 2, 3])
    with pytest.raises(ge.Error, match=r"declared as f32\[3\], but holds f32\[2\]"):
        run(session, 1)
    with pytest.raises(ge.Error, match="same name and type"):
        run(session, 2)
    with pytest.raises(ge.Error, match=r"Assign.*value"):
        run(session, 3, [1, 2, 3])
    with pytest.raises(ge.Error, match="takes 1 input"):
        run(session, 0)
    with pytest.raises(ge.Error, match="no name"):
        ops.Variable()


def test_the_shape_of_a_variable_is_known_before_its_value():
    v = variable()
    assert runner(lambda: ops.Assign(v, ops.OnesLike(v) + 1))() == [[2, 2]]


def test_a_variable_of_unknown_size_grows():
    def append(x):
        v = starting_at([]).set_shape([-1])
        return ops.Assign(v, ops.ConcatD([v, x], concat_dim=0))

    model = ge.load(build(append, [1]))
    assert [model.run([[x]])[0].tolist() for x in (1, 2, 3)] == [[1], [1, 2], [1, 2, 3]]
    assert model.statistics.compilations == 1


def test_only_the_branch_that_is_taken_updates():
    def function(x):
        passed, named = starting_at(0, "passed"), starting_at(0, "named")
        sides = {
            "then_branch": lambda v, x: ops.AssignAdd(v, x) * 2,
            "else_branch": lambda v, x: ops.AssignSub(named, x) + v,
        }
        return ops.If(x > 0, [passed, x], **sides)[0], passed, named

    step = runner(function, [])
    assert [step(x) for x in (3, -5, 1)] == [[6, 3, 0], [8, 3, 5], [8, 4, 5]]


def test_a_branch_can_give_a_variable_its_first_value():
    def function(x):
        v = variable(shape=[])
        sides = {
            "then_branch": lambda x: ops.NoOp().after(ops.Assign(v, x)),
            "else_branch": lambda x: None,
        }
        first_time = ops.If(~ops.IsVariableInitialized(v) & (x > 0), [x], **sides)
        return ops.IsVariableInitialized(v).after(first_time), (v + 0).after(first_time)

    step = runner(function, [])
    with pytest.raises(ge.Error, match="read before"):
        step(-1)
    assert (step(4), step(5)) == ([True, 4], [True, 4])


def test_loops_update_variables_in_their_bodies_and_conditions():
    def function(n):
        total, tests, unit = (
            starting_at(0, "total"),
            starting_at(0, "tests"),
            starting_at(1, "unit"),
        )

        def body(i, v):
            inner = ops.For(0, 2, 1, [v], body=lambda _, v: ops.AssignAdd(v, unit))[0]
            return (i - unit).after(inner), ops.Identity(v)

        def condition(i, v):
            return (i > 0).after(ops.AssignAdd(tests, 1))

        return ops.While([n, total], cond=condition, body=body)[1], total, tests

    step = runner(function, [])
    assert (step(3), step(0)) == ([6, 6, 4], [6, 6, 5])


def test_a_variable_as_the_first_value_of_a_loop_is_left_alone():
    def function():
        v = starting_at(1)
        return ops.For(0, 3, 1, [v], body=lambda i, x: x * 2)[0], v

    assert runner(function)() == [8, 1]
    with pytest.raises(ge.Error, match="carries another value"):
        runner(
            lambda: ops.For(0, 3, 1, [starting_at(1)], body=lambda i, x: ops.AssignAdd(x, 1) * 2)
        )


def test_handles_pass_through_subgraphs():
    def function(x):
        handle = ops.VarHandleOp(shared_name="h", dtype=np.float32, shape=[])
        start = ops.AssignVariableOp(handle, x, dtype=np.float32)

        def body(i, h):
            return ops.Identity(h).after(ops.AssignAddVariableOp(h, 1, dtype=np.float32))

        looped = ops.For(0, 3, 1, [handle], body=body)[0].after(start)
        called = ops.StatefulPartitionedCall([looped], f=ops.Identity)[0]
        return ops.ReadVariableOp(called).after(
            ops.AssignSubVariableOp(called, 10, dtype=np.float32)
        )

    assert runner(function, [])(20) == [13]
    with pytest.raises(ge.Error, match="not a variable"):
        runner(lambda x: (-x).after(ops.AssignVariableOp(x, x, dtype=np.float32)), [])


def test_each_loaded_model_has_its_own_variables(tmp_path):
    first = ge.load(build(lambda x: ops.AssignAdd(starting_at(5), x), []))
    assert first.run([1]) == [6]
    first.save(tmp_path / "counter.om")
    second = ge.load(tmp_path / "counter.om")
    assert (second.run([2]), first.run([1])) == ([7], [7])
    assert second.run([2], out=[np.zeros((), np.float32)]) == [9]
    assert [(spec.name, spec.shape) for spec in second.inputs] == [("x0", ())]
    assert len(second.outputs) == 1


def test_a_custom_operator_beside_a_variable_can_be_saved(tmp_path):
    @ge.custom_op
    def StatefulTestTriple(x):
        return x * 3

    build(lambda x: StatefulTestTriple(ops.AssignAdd(starting_at(1), x)), []).save(
        tmp_path / "m.om"
    )
    assert ge.load(tmp_path / "m.om").run([1]) == [6]


def test_concurrent_runs_lose_no_update_and_see_no_half_of_one(session):
    a, b = starting_at(np.zeros(1000), "a"), starting_at(np.zeros(1000), "b")
    ones = np.ones(1000, np.float32)
    session.add_graph(0, build(lambda: ops.AssignAdd(a, ones) + ops.AssignSub(b, ones)))
    session.add_graph(1, build(lambda: a + b))

    def work(thread):
        return any(session.run_graph(thread % 2, [])[0].numpy().any() for _ in range(300))

    with ThreadPoolExecutor(6) as pool:
        assert not any(pool.map(work, range(6)))
    assert (session.get_variables()["a"].numpy() == 900).all()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_an_update_can_update():
    def spin(n):
        v = starting_at(0)
        return ops.While(
            [n], cond=lambda n: n > 0, body=lambda n: (n - 1).after(ops.AssignAdd(v, 1))
        )[0], v

    step = runner(spin, [])
    step(1)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(step, 30000)
        while not (running.running() or running.done()):
            pass
        child = os.fork()
        if child == 0:
            os._exit(0 if step(2)[1] in (3, 30003) else 1)
        assert os.waitpid(child, 0)[1] == 0
        assert running.result() == [0, 30001]


def test_an_error_in_the_save_callback_reaches_the_caller(session):
    builder = GraphBuilder()
    builder.add_target(ops.Save([starting_at(1)]))
    session.add_graph(0, builder.build_and_reset())
    session.register_save_callback(lambda graph_id, saved: saved["missing"])
    with pytest.raises(ge.Error, match="callback for Save raised KeyError"):
        session.run_graph(0, [])


def test_a_run_whose_outputs_do_not_fit_changes_nothing():
    model = ge.load(build(lambda x: ops.AssignAdd(starting_at([1, 1]), x), [2]))
    with pytest.raises(ge.Error, match="memory given"):
        model.run([[1, 2]], out=[np.zeros(3, np.float32)])
    assert model.run([[1, 2]])[0].tolist() == [2, 3]


def test_a_target_in_a_subgraph_runs_when_that_does():
    builder, count = GraphBuilder(), starting_at(0)
    n = builder.create_input(data_type=np.int64, shape=[])

    def counted(i):
        builder.add_target(ops.AssignAdd(count, 1))
        return i - 1

    def body(i):
        return if_(i % 2 == 0, lambda: counted(i), lambda: i - 1)

    builder.add_target(while_(lambda i: i > 0, body, n))
    builder.set_graph_output(count)
    model = ge.load(builder.build_and_reset())
    assert [model.run([n])[0] for n in (1, 6, 0)] == [0, 3, 3]


def test_a_builder_inside_a_subgraphs_function_keeps_its_targets():
    def branch():
        inner = GraphBuilder()
        inner.add_target(ops.AssignAdd(starting_at(0), 1))
        graphs.append(inner.build_and_reset())
        return 0

    graphs = []
    if_(True, branch, lambda: 0)
    assert "AssignAdd" in [node.type for node in graphs[0].nodes]

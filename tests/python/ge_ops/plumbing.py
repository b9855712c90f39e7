"""Operators that pass values on, check them or print them."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from api_support import assert_same, build, run_script

import ge
from ge.es import GraphBuilder, ops
from ge_ops.harness import Case, Scenario, cases, sample, types_of


@cases("Snapshot", "TensorMove", "PreventGradient")
def copies(name):
    for x in [*(sample(2, 3, dtype=dtype) for dtype in types_of(name)), sample(), sample(0)]:
        yield Case([x], x, exact=True)


@cases("IdentityN")
def identity_n(name):
    values = [sample(*range(rank % 3), dtype=dtype) for rank, dtype in enumerate(types_of(name))]
    yield Case([values], values, exact=True)


@cases("PlaceholderWithDefault")
def with_default(name):
    for shape in ([2, -1], [-2], []):
        yield Case([sample(2, 3)], sample(2, 3), {"shape": shape})

    def checks_the_shape():
        with pytest.raises(ge.Error, match=r"shape is \[3\]"):
            ge.load(build(lambda x: ops.PlaceholderWithDefault(x, shape=[3]), [2]))

    yield Scenario(checks_the_shape)


@cases("NoOp")
def no_op(name):
    def passes_control_on():
        def add_then_read(x):
            total = ops.Variable(name="total", value=np.float32(1))
            return ops.Identity(total).after(ops.NoOp().after(ops.AssignAdd(total, x)))

        assert ge.load(build(add_then_read, [])).run([2]) == [3]

    yield Scenario(passes_control_on)


@cases("NetOutput")
def net_output(name):
    def check():
        builder = GraphBuilder()
        x = builder.create_input(shape=[])
        builder.add_target(ops.NetOutput([x + 1, -x]))
        assert ge.load(builder.build_and_reset()).run([2]) == [3, -2]

    yield Scenario(check)


@cases("FileConstant")
def file_constant(name):
    def check():
        x = sample(2, 3, dtype=np.int16)
        with tempfile.TemporaryDirectory() as folder:
            weights, model = Path(folder, "weights"), Path(folder, "model.om")
            x.tofile(weights)

            def graph(shape):
                return build(
                    lambda: ops.FileConstant(file_path=str(weights), shape=shape, dtype="i2")
                )

            with pytest.raises(ge.Error, match=r"has 12 bytes, but i16\[7\] takes 14"):
                graph([7])
            graph([2, 3]).save(model)
            weights.unlink()
            assert_same(ge.load(model).run([])[0], x)

    yield Scenario(check)


@cases("Assert")
def assertion(name):
    def check():
        builder = GraphBuilder()
        x = builder.create_input(shape=[-1])
        builder.add_target(
            ops.Assert(ops.ReduceMinD(x, axes=[0]) > 0, [x], summarize=1, name="sign")
        )
        model = ge.load(builder.build_and_reset())
        assert model.run([[1, 2]]) == []
        with pytest.raises(ge.Error, match=r'"sign" \(Assert\).*failed: \[1.5 \.\.\. -3\]'):
            model.run([[1.5, 2, -3]])

    yield Scenario(check)


@cases("CheckNumerics")
def check_numerics(name):
    for x in [*(sample(2, 3, dtype=dtype) for dtype in types_of(name)), sample(), sample(0)]:
        yield Case([x], x, {"message": "loss"})

    def stops_the_run():
        model = ge.load(build(lambda x: ops.CheckNumerics(x, message="the loss"), [2]))
        for bad in (np.nan, np.inf, -np.inf):
            with pytest.raises(ge.Error, match="the loss: its input has NaN or infinite"):
                model.run([[1, bad]])

    yield Scenario(stops_the_run)


@cases("StringFormat")
def string_format(name):
    def text(string):
        return np.frombuffer(string.encode(), np.uint8)

    yield Case(
        [[np.float32([0.5, np.nan]), np.array(True)]],
        text("[0.5 nan] é 1"),
        {"template": "%s é %s"},
    )
    yield Case(
        [[np.array(2**64 - 1, np.uint64), sample(0)]],
        text(f"{2**64 - 1}[]"),
        {"template": "{}{}", "placeholder": "{}"},
    )
    x = np.arange(36, dtype=np.int8).reshape(3, 3, 4) % 10
    yield Case([[x]], text(np.array2string(x, threshold=0, edgeitems=1)), {"summarize": 1})
    yield Case([[x]], text(np.array2string(x)), {"summarize": -1})


@cases("PrintV2")
def print_v2(name):
    script = """
    import ge
    from ge.es import GraphBuilder, ops

    def show(i):
        return ops.PrintV2(ops.StringFormat([i], template="step %s"), output_stream="stdout")

    builder = GraphBuilder()
    last = show(-1)
    count = builder.create_input(data_type="i8", shape=[])
    builder.add_target(last.after(ops.For(0, count, 1, [], body=show)))
    ge.load(builder.build_and_reset()).run([2])
    """

    def check():
        assert run_script(script) == "step 0\nstep 1\nstep -1\n"

    yield Scenario(check)

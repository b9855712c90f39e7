"""Every GE operator against NumPy. test_ge_catalogue.py checks the prototypes."""

import itertools

import numpy as np
import pytest
from api_support import assert_same, build
from ge_ops.harness import CASES, INT64_MAX, INT64_MIN, check

import ge
from ge.es import GraphBuilder, ops


def test_every_operator_has_cases():
    assert sorted(CASES) == dir(ops)


@pytest.mark.parametrize("name", sorted(CASES))
def test_operator_matches_numpy(name):
    with np.errstate(all="ignore"):
        examples = list(CASES[name](name))
    assert examples
    for case in examples:
        check(name, case)


def with_fed_sizes(function, *lengths):
    """A model of a float vector of any length, and int64 vectors of these lengths."""
    builder = GraphBuilder("sizes")
    x = builder.create_input(data_type=np.float32, shape=[-1])
    sizes = [builder.create_input(data_type=np.int64, shape=[length]) for length in lengths]
    builder.set_graph_output(function(x, *sizes))
    return ge.load(builder.build_and_reset())


BOUNDS = [INT64_MIN, -6, -5, -2, -1, 0, 1, 4, 5, 6, INT64_MAX]


def test_one_compilation_serves_every_slice():
    model = with_fed_sizes(ops.StridedSlice, 1, 1, 1)
    steps = [INT64_MIN, -3, -1, 1, 2, INT64_MAX]
    for size, start, stop, step in itertools.product([0, 1, 5], BOUNDS, BOUNDS, steps):
        x = np.arange(size, dtype=np.float32)
        assert_same(model.run([x, [start], [stop], [step]])[0], x[start:stop:step])
    assert model.statistics.compilations == 1


@pytest.mark.parametrize("step", [-2, 1])
def test_constant_slices_of_any_size(step):
    bounds = list(itertools.product([INT64_MIN, -3, 0, 2, INT64_MAX], repeat=2))

    def slices(x):
        return tuple(ops.StridedSlice(x, [start], [stop], [step]) for start, stop in bounds)

    model = ge.load(build(slices, [-1]))
    for size in range(6):
        x = np.arange(size, dtype=np.float32)
        for result, (start, stop) in zip(model.run([x]), bounds, strict=True):
            assert_same(result, x[start:stop:step])


def test_one_compilation_serves_every_reshape():
    model = with_fed_sizes(ops.Reshape, 3)
    x = np.arange(12, dtype=np.float32)
    for shape in itertools.product([-1, 1, 2, 3, 5, 12], repeat=3):
        try:
            expected = x.reshape(shape)
        except ValueError:
            with pytest.raises(ge.Error, match="Reshape"):
                model.run([x, list(shape)])
        else:
            assert_same(model.run([x, list(shape)])[0], expected)
    assert model.statistics.compilations == 1


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_one_compilation_serves_every_padding(mode):
    model = with_fed_sizes(lambda x, widths: ops.PadV3(x, widths, mode=mode), 2)
    for size, before, after in itertools.product([1, 2, 4], [0, 1, 9], [0, 3]):
        x = np.arange(1, size + 1, dtype=np.float32)
        assert_same(model.run([x, [before, after]])[0], np.pad(x, (before, after), mode))
    assert model.statistics.compilations == 1


def test_sizes_taken_from_shapes_need_one_compilation():
    table = np.arange(64, dtype=np.float32).reshape(16, 4)

    def add_positions_and_split_heads(x):
        batch, length, _ = ops.Unpack(ops.Shape(x), num=3)
        positions = ops.GatherV2(table, ops.Range(0, length, 1), 0)
        return ops.Reshape(x + positions, ops.Pack([batch, length, 2, -1]))

    model = ge.load(build(add_positions_and_split_heads, [-1, -1, 4]))
    for batch, length in [(2, 5), (1, 1), (0, 3), (3, 0), (1, 16)]:
        x = np.ones((batch, length, 4), np.float32)
        assert_same(model.run([x])[0], (x + table[:length]).reshape(batch, length, 2, 2))
    assert model.statistics.compilations == 1

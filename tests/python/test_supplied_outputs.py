"""Model.run with `out`."""

import numpy as np
import pytest
from api_support import assert_same, build
from onnx import TensorProto, helper, numpy_helper

import ge
from ge._load import compile_model

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def blank(shape=(2, 3), dtype=np.float32):
    return np.full(shape, 7, dtype)


def onnx_model(nodes, shape, outputs, constants=()):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


@pytest.fixture(scope="module", params=[False, True], ids=["compiled", "interpreted"])
def interpret(request):
    return request.param


@pytest.fixture(scope="module")
def model(interpret):
    return compile_model(build(lambda x: (x + x, x * x), [-1, 3]), interpret=interpret)


@pytest.mark.parametrize("rows", [0, 1, 2, 20001])
def test_fills_the_arrays_and_nothing_around_them(model, rows):
    x = np.random.default_rng(0).standard_normal((rows, 3), np.float32)
    memory = blank((2 * rows + 2, 3))
    out = (memory[1 : rows + 1], memory[rows + 1 : -1])
    results = model.run([x], out=out)
    assert [id(result) for result in results] == [id(array) for array in out]
    assert_same(memory, np.concatenate([blank((1, 3)), x + x, x * x, blank((1, 3))]))
    model.run([x + 1])
    assert_same(out[0], x + x)


def test_outputs_that_no_kernel_writes(interpret):
    nodes = [
        helper.make_node("Neg", ["x"], ["negated"]),
        helper.make_node("Flatten", ["negated"], ["flat"], axis=0),
        helper.make_node("Identity", ["x"], ["same"]),
        helper.make_node("Identity", ["c"], ["fixed"]),
        helper.make_node("Shape", ["x"], ["shape"]),
    ]
    names = ["negated", "flat", "same", "fixed", "shape"]
    source = onnx_model(nodes, ["n", 3], names, [numpy_helper.from_array(X + 1, "c")])
    expected = [-X, -X.reshape(1, 6), X, X + 1, np.array([2, 3])]
    out = [blank(array.shape, array.dtype) for array in expected]
    compile_model(source, interpret=interpret).run([X], out=out)
    for actual, wanted in zip(out, expected, strict=True):
        assert_same(actual, wanted)


def test_a_size_that_depends_on_data(interpret):
    nodes = [helper.make_node("NonZero", ["x"], ["at"]), helper.make_node("Neg", ["at"], ["y"])]
    model = compile_model(onnx_model(nodes, [2, 3], ["y"]), interpret=interpret)
    assert_same(model.run([X], out=[blank((2, 5), np.int64)])[0], -np.array(np.nonzero(X)))
    memory = blank(12, np.int64)
    with pytest.raises(ge.Error, match=r'"y"\) is i64\[2,5\] but .* i64\[2,4\]'):
        model.run([X], out=[memory[:8].reshape(2, 4)])
    assert_same(memory, blank(12, np.int64))


def test_a_convolution_that_meets_infinity_runs_again_into_the_same_array():
    random = np.random.default_rng(0)
    weights = numpy_helper.from_array(random.standard_normal((64, 64, 3, 3), np.float32), "w")
    conv = helper.make_node("Conv", ["x", "w"], ["y"], pads=[1, 1, 1, 1])
    x = random.standard_normal((1, 64, 28, 28), np.float32)
    x[0, 3, 9, 9] = np.inf
    model = ge.load(onnx_model([conv], x.shape, ["y"], [weights]))
    [y] = model.run([x], out=[blank(x.shape)])
    assert np.isinf(y).sum() == 64 * 9
    assert_same(y, model.run([x])[0])


def read_only():
    array = blank()
    array.flags.writeable = False
    return array


def misaligned():
    return np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (blank(dtype=np.int32), r"output 1 .* is f32\[2,3\] but .* i32\[2,3\]"),
        (blank((3, 2)), r"output 1 .* is f32\[2,3\] but .* f32\[3,2\]"),
        (blank((1, 3)), r"output 1 .* is f32\[2,3\] but .* f32\[1,3\]"),
        (blank(6), r"output 1 .* is f32\[2,3\] but .* f32\[6\]"),
        (blank(dtype=object), r"out\[1\].*element type object"),
        (blank(dtype=">f4"), r"out\[1\].*byte-swapped"),
        (blank((3, 2)).T, r"out\[1\].*row-major"),
        (blank((2, 6))[:, ::2], r"out\[1\].*dense"),
        (read_only(), r"out\[1\].*read-only"),
        (misaligned(), r"out\[1\].*not aligned"),
        (X.tolist(), r"out\[1\].*not list"),
        (None, r"out\[1\].*not NoneType"),
    ],
)
def test_a_bad_array_leaves_all_of_them_untouched(model, bad, message):
    good, before = blank(), np.copy(bad)
    with pytest.raises(ge.Error, match=message):
        model.run([X], out=[good, bad])
    assert_same(good, blank())
    assert_same(np.asarray(bad), before)


def test_arrays_may_not_overlap(model):
    memory = blank(11)
    first, last = memory[:6].reshape(2, 3), memory[5:].reshape(2, 3)
    with pytest.raises(ge.Error, match=r"output 1 .* overlaps output 0"):
        model.run([X], out=[first, last])
    with pytest.raises(ge.Error, match=r'output 0 .* overlaps the input "x0"'):
        model.run([last], out=[first, blank()])
    assert_same(memory, blank(11))


@pytest.mark.parametrize(
    ("out", "message"),
    [([], "2 outputs .* for 0"), ([blank()], "2 outputs .* for 1"), (blank(), "pass a list")],
)
def test_out_is_a_list_of_every_output(model, out, message):
    with pytest.raises(ge.Error, match=message):
        model.run([X], out=out)

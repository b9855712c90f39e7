"""ge.load and Model: what a run takes, and what it gives back."""

import gc
import sys
import types

import ml_dtypes
import numpy as np
import pytest
from api_support import assert_same, build, run_script
from onnx import TensorProto, helper, numpy_helper

import ge
from ge._load import compile_model
from ge.es import ops
from ge.es.graph_builder import GraphBuilder

X = np.arange(6, dtype=np.float32).reshape(2, 3)
OFFSET = np.array([10, 20, 30], np.float32)


@pytest.fixture(scope="module")
def onnx_bytes():
    """result = x + offset, where the first input, offset, has a default."""
    graph = helper.make_graph(
        [helper.make_node("Add", ["x", "offset"], ["result"])],
        "shift",
        [
            helper.make_tensor_value_info("offset", TensorProto.FLOAT, [3]),
            helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 3]),
        ],
        [helper.make_tensor_value_info("result", TensorProto.FLOAT, ["batch", 3])],
        [numpy_helper.from_array(OFFSET, "offset")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


@pytest.fixture(scope="module")
def double():
    return ge.load(build(lambda x: x + x, [-1, 3]))


@pytest.mark.parametrize("convert", [bytes, bytearray, memoryview])
def test_loads_bytes(onnx_bytes, convert):
    assert_same(ge.load(convert(onnx_bytes)).run([X])[0], X + OFFSET)


def test_loads_a_path_however_it_is_spelled(onnx_bytes, tmp_path, monkeypatch):
    path = tmp_path / "my modèle.onnx"
    path.write_bytes(onnx_bytes)
    monkeypatch.setenv("HOME", str(tmp_path))
    for spelling in (path, str(path), f"~/{path.name}"):
        assert_same(ge.load(spelling).run([X])[0], X + OFFSET)


def test_describes_inputs_and_outputs(onnx_bytes):
    model = ge.load(onnx_bytes)
    assert [(i.name, i.dtype, i.shape, i.optional) for i in model.inputs] == [
        ("offset", np.float32, (3,), True),
        ("x", np.float32, (None, 3), False),
    ]
    assert [(o.name, o.dtype, o.shape) for o in model.outputs] == [
        ("result", np.float32, (None, 3))
    ]


def test_an_unknown_rank_is_none():
    model = ge.load(build(lambda x: x + x, None))
    assert model.inputs[0].shape is None
    assert model.outputs[0].shape is None
    assert_same(model.run([X])[0], 2 * X)


def test_an_input_with_a_default_may_be_left_out(onnx_bytes):
    model = ge.load(onnx_bytes)
    for inputs in ([X], (None, X), {"x": X}, types.MappingProxyType({"x": X})):
        assert_same(model.run(inputs)[0], X + OFFSET)
    for inputs in ([-OFFSET, X], {"x": X, "offset": -OFFSET}):
        assert_same(model.run(inputs)[0], X - OFFSET)


def test_compiles_at_load_and_once_for_every_size():
    model = ge.load(build(lambda x: x + x, [-1, 3]))
    assert model.statistics.compilations == 1
    for rows in (0, 1, 7):
        assert_same(model.run([np.ones((rows, 3), "f")])[0], np.full((rows, 3), 2, "f"))
    assert model.statistics.compilations == 1


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    assert not copy.flags.aligned
    return copy


@pytest.mark.parametrize(
    "given",
    [
        pytest.param(np.asfortranarray(X), id="column-major"),
        pytest.param(np.repeat(X, 2, axis=1)[:, ::2], id="strided"),
        pytest.param(X[::-1], id="reversed"),
        pytest.param(np.broadcast_to(OFFSET, (4, 3)), id="broadcast"),
        pytest.param(np.frombuffer(X.tobytes(), "f").reshape(2, 3), id="read-only"),
        pytest.param(X.astype(X.dtype.newbyteorder()), id="byte-swapped"),
        pytest.param(unaligned(X), id="unaligned"),
        pytest.param(X.tolist(), id="list"),
        pytest.param([[1, 2, 3]], id="list of ints"),
        pytest.param(X.astype(np.float16), id="narrower float"),
        pytest.param(X.astype(np.int16), id="narrow int"),
        pytest.param(memoryview(X), id="buffer"),
    ],
)
def test_takes_any_kind_of_array(double, given):
    assert_same(double.run([given])[0], 2 * np.array(given, np.float32))


@pytest.mark.parametrize("given", [3, 3.0, np.float32(3), np.array(3, "f")])
def test_takes_a_scalar(given):
    [result] = ge.load(build(lambda x: x + x, [])).run([given])
    assert isinstance(result, np.ndarray)
    assert_same(result, np.array(6, "f"))


@pytest.mark.parametrize(
    "dtype", [*"?bhilqBHILefd", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4]
)
def test_every_type_goes_in_and_comes_out(dtype):
    given = X.astype(dtype)
    assert_same(ge.load(build(lambda x: x, [2, 3], dtype=dtype)).run([given])[0], given)


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("float32", np.ones(1, "float64")),
        ("float32", np.ones(1, "int32")),
        ("float32", np.ones(1, "complex64")),
        ("float64", np.ones(1, "int64")),
        ("float16", np.ones(1, ml_dtypes.bfloat16)),
        ("int32", np.ones(1, "int64")),
        ("int64", [0.5]),
        ("int64", [2**63]),
        ("int8", [300]),
        ("uint8", [-1]),
        ("bool", [2]),
        ("float32", [1j]),
        ("float32", ["1"]),
        ("float32", [[1], [2, 3]]),
        ("float32", object()),
    ],
)
def test_refuses_what_the_input_cannot_hold(declared, given):
    model = ge.load(build(ops.Identity, [1], dtype=declared))
    with pytest.raises(ge.Error, match=r'input "x0".*\n  fix: '):
        model.run([given])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "takes 1 input, but got 0"),
        ([X, X], "takes 1 input, but got 2"),
        ([None], 'input "x0" was not given'),
        ({}, 'input "x0" was not given'),
        ({"x0": X, "y": X}, 'no input "y"'),
        ({0: X}, "no input 0"),
        (X, "pass a list of arrays"),
        (None, "pass a list of arrays"),
        ([X.T], "x0"),
        ([X[0]], "x0"),
    ],
)
def test_refuses_the_wrong_inputs_and_stays_usable(double, inputs, message):
    with pytest.raises(ge.Error, match=message):
        double.run(inputs)
    assert_same(double.run([X])[0], 2 * X)


def test_outputs_are_the_callers_own():
    model = ge.load(build(lambda x: (x, x, ops.Identity(OFFSET)), [2, 3]))
    given = X.copy()
    first = model.run([given])
    for output in first:
        output[...] = -1
    second = model.run([given])
    del model
    gc.collect()
    for output, expected in zip(second, [X, X, OFFSET], strict=True):
        assert_same(output, expected)
    assert not np.shares_memory(second[0], second[1])


def test_a_run_keeps_no_reference(double):
    given = X.copy()
    before = sys.getrefcount(given)
    outputs = [double.run([given])[0], double.run({"x0": given})[0]]
    assert sys.getrefcount(given) == before
    outputs.append(X + 1)
    assert len({sys.getrefcount(outputs[i]) for i in range(3)}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"threads": 0}, "threads is 0"),
        ({"threads": "2"}, "threads is '2'"),
        ({"precision": "fp8"}, 'precision "fp8" is not supported'),
        ({"precision": 16}, "precision is 16"),
        ({"device": "npu"}, "device 'npu' is not supported"),
    ],
)
def test_refuses_unsupported_settings(onnx_bytes, arguments, message):
    with pytest.raises(ge.Error, match=message):
        ge.load(onnx_bytes, **arguments)


def test_a_file_that_cannot_be_used_is_named(tmp_path, double):
    with pytest.raises(ge.Error, match=r"absent\.onnx"):
        ge.load(tmp_path / "absent.onnx")
    (tmp_path / "notes.txt").write_bytes(b"\xff\xfe not a model")
    with pytest.raises(ge.Error, match=r"notes\.txt"):
        ge.load(tmp_path / "notes.txt")
    with pytest.raises(ge.Error, match=r"model\.om"):
        double.save(tmp_path / "absent" / "model.om")
    with pytest.raises(ge.Error, match="cannot load a model from a int"):
        ge.load(3)


@pytest.mark.parametrize("setting", [{"interpret": True}, {"vector_bits": 128}, {"threads": 1}])
def test_diagnostic_settings_give_the_same_result(onnx_bytes, setting):
    assert_same(compile_model(onnx_bytes, **setting).run([X])[0], X + OFFSET)


def test_a_saved_model_runs_in_another_process(onnx_bytes, tmp_path):
    path = tmp_path / "shift.om"
    ge.load(onnx_bytes).save(path)
    script = "import ge, sys; print(ge.load(sys.argv[1]).run({'x': [[1, 2, 3]]})[0].tolist())"
    assert run_script(script, path) == "[[11.0, 22.0, 33.0]]\n"


def test_a_model_outlives_its_file(onnx_bytes, tmp_path):
    path = tmp_path / "shift.om"
    ge.load(onnx_bytes).save(path)
    model = ge.load(path)
    path.write_bytes(b"")
    assert_same(model.run([X])[0], X + OFFSET)
    model.save(path)
    assert_same(ge.load(path.read_bytes()).run([X])[0], X + OFFSET)


@pytest.mark.parametrize(("shape", "axis"), [((4_000_000, 2), 0), ((1, 20_000_000), 1)])
def test_long_sums_of_any_shape_do_not_drift(shape, axis):
    builder = GraphBuilder("mean")
    x = builder.create_input(0, name="x", shape=[-1, -1])
    builder.set_graph_output(ops.ReduceMean(x, np.array([axis])), 0)
    [mean] = ge.load(builder.build_and_reset()).run([np.full(shape, 0.1, np.float32)])
    np.testing.assert_allclose(mean, 0.1, rtol=1e-4)

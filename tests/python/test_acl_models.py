"""Models through pyACL, and so through the C calls behind it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from acl_support import (
    FLOAT,
    GEAR_INPUT,
    HOST_TO_DEVICE,
    INT64,
    NCHW,
    ND,
    convert,
    dataset_of,
    fails,
    load,
    ok,
    set_shape,
    shape_of,
)
from api_support import build
from numpy.testing import assert_allclose, assert_array_equal

import acl
from acl import mdl, rt, util
from ge.es import ops

INVALID_PARAM, INPUT_NOT_MATCH, OUTPUT_NOT_MATCH, STALE = 100000, 100017, 100018, 200005

SQUARE = "(float[2,3] x) => (float[2,3] y) { [square] y = Mul(x, x) }"
DOUBLED = "(float[n,3] x) => (float[?,3] y) { y = Concat<axis=0>(x, x) }"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbers(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def test_the_usual_client():
    weights = numbers(3, 5)
    model, desc = load("(float[2,3] x) => (float[2,5] y) { y = MatMul(x, w) }", w=weights)
    x = numbers(2, 3)
    sizes = mdl.get_input_size_by_index(desc, 0), mdl.get_output_size_by_index(desc, 0)
    assert sizes == (24, 40)
    source, result = (ok(rt.malloc(size, 0)) for size in sizes)
    contents = x.tobytes()
    ok(rt.memcpy(source, 24, util.bytes_to_ptr(contents), 24, HOST_TO_DEVICE))
    ok(mdl.execute(model, dataset_of((source, 24)), dataset_of((result, 40))))
    y = util.ptr_to_numpy(result, (2, 5), np.dtype("float32").num)
    assert_allclose(y, x @ weights, atol=1e-6)
    assert util.ptr_to_bytes(result, 40) == y.tobytes()
    for status in rt.free(source), rt.free(result), mdl.unload(model), mdl.destroy_desc(desc):
        ok(status)


def test_descriptions_are_exact_and_outlive_the_model():
    model, desc = load(
        """(float[1,3,2,2] image, int64 k, float[2] unfed) => (float16[1,3,2,2] y, int64 n) {
            [negate] y = Neg(image)
            [twice] n = Add(k, k)
        }""",
        "--input_format=NCHW",
        "--output_type=negate:0:FP16",
        unfed=numbers(2),
    )
    ok(mdl.unload(model))
    assert (mdl.get_num_inputs(desc), mdl.get_num_outputs(desc)) == (2, 2)
    assert ok(mdl.get_input_dims(desc, 0)) == {"name": "image", "dimCount": 4, "dims": [1, 3, 2, 2]}
    assert ok(mdl.get_output_dims(desc, 1)) == {"name": "twice:0:n", "dimCount": 0, "dims": []}
    assert ok(mdl.get_cur_output_dims(desc, 0))["dims"] == [1, 3, 2, 2]
    assert [mdl.get_input_size_by_index(desc, i) for i in (0, 1)] == [48, 8]
    assert [mdl.get_output_size_by_index(desc, i) for i in (0, 1)] == [24, 8]
    assert [mdl.get_input_data_type(desc, i) for i in (0, 1)] == [FLOAT, INT64]
    assert [mdl.get_output_data_type(desc, i) for i in (0, 1)] == [1, INT64]
    assert [mdl.get_input_format(desc, i) for i in (0, 1)] == [NCHW, ND]
    assert mdl.get_output_name_by_index(desc, 0) == "negate:0:y"
    assert ok(mdl.get_input_index_by_name(desc, "k")) == 1
    assert [ok(mdl.get_output_index_by_name(desc, name)) for name in ("twice:0:n", "n")] == [1, 1]
    fails(mdl.get_input_index_by_name(desc, GEAR_INPUT), INVALID_PARAM, '"image", "k"')
    fails(mdl.get_input_dims(desc, 2), INVALID_PARAM, "aclmdlGetInputDims", "inputs is 2")
    # Clients probe each kind of gear in turn.
    assert ok(mdl.get_dynamic_batch(desc)) == {"batchCount": 0, "batch": []}
    assert ok(mdl.get_dynamic_hw(desc, -1)) == {"hwCount": 0, "hw": []}
    assert ok(mdl.get_input_dynamic_gear_count(desc, -1)) == 0


def test_every_way_to_load():
    convert(SQUARE)
    contents = Path("m.om").read_bytes()
    memory = util.bytes_to_ptr(contents), len(contents)
    work_size, weight_size = ok(mdl.query_size("m.om"))
    assert ok(mdl.query_size_from_mem(*memory)) == (work_size, weight_size)
    assert min(work_size, weight_size) > 0
    lent = ok(rt.malloc(work_size, 0)), work_size, ok(rt.malloc(weight_size, 0)), weight_size
    x = numbers(2, 3)
    for loaded in (
        mdl.load_from_file(Path("m.om")),
        mdl.load_from_mem(*memory),
        mdl.load_from_file_with_mem("m.om", *lent),
        mdl.load_from_mem_with_mem(*memory, *lent),
    ):
        y = np.zeros_like(x)
        ok(mdl.execute(ok(loaded), dataset_of(x), dataset_of(y)))
        assert_array_equal(y, x * x)

    fails(mdl.load_from_file("missing.om"), 145002, "missing.om")
    fails(mdl.query_size("missing.om"), 145002, "missing.om")
    fails(mdl.load_from_file("m.onnx"), 100013, "m.onnx")
    fails(mdl.load_from_mem(memory[0], memory[1] - 1), 100013)
    fails(mdl.load_from_mem(0, 10), INVALID_PARAM, "null")


def test_wrong_buffers_are_errors_and_nothing_is_written():
    model, _ = load(SQUARE)
    x, y = numbers(2, 3), np.zeros(7, np.float32)
    at_x, at_y = util.numpy_to_ptr(x), util.numpy_to_ptr(y)

    def run(inputs, outputs):
        return mdl.execute(model, dataset_of(*inputs), dataset_of(*outputs))

    fails(run([(at_x, 23)], [y]), INPUT_NOT_MATCH, 'input "x"', "24 bytes", "has 23")
    fails(run([x], [(at_y, 23)]), OUTPUT_NOT_MATCH, 'output "square:0:y"', "has 23")
    fails(run([], [y]), INPUT_NOT_MATCH, "is 0", '"x"')
    fails(run([x], [y, y]), OUTPUT_NOT_MATCH, "is 2")
    fails(run([(0, 24)], [y]), INVALID_PARAM, 'input "x"', "null")
    fails(run([x], [(0, 24)]), INVALID_PARAM, "null")
    fails(run([x], [(at_y + 1, 24)]), 200003, "not aligned")
    fails(run([y], [y]), INVALID_PARAM, "overlaps")
    # The buffer claims more than was allocated.
    fails(run([x], [(ok(rt.malloc(64, 0)) + 80, 24)]), INVALID_PARAM, "past the end")
    inputs = dataset_of(x)
    set_shape(inputs, 0, [3, 2])
    fails(mdl.execute(model, inputs, dataset_of(y)), INPUT_NOT_MATCH, "[2,3]", "[3,2]")
    assert not y.any()

    ok(run([x], [y]))
    assert_array_equal(y, [*(x * x).flat, 0])


def test_stale_handles_are_errors():
    model, desc = load(SQUARE)
    x, y = numbers(2, 3), np.zeros(6, np.float32)
    inputs, outputs = dataset_of(x), dataset_of(y)
    fails(mdl.execute(model, desc, outputs), STALE, "dataset")
    fails(mdl.execute(model, 0, outputs), INVALID_PARAM, "dataset is null")

    buffer = mdl.get_dataset_buffer(outputs, 0)
    ok(acl.destroy_data_buffer(buffer))
    fails(mdl.execute(model, inputs, outputs), STALE, "data buffer")
    fails(acl.destroy_data_buffer(buffer), STALE)
    assert acl.get_data_buffer_addr(buffer) == 0

    # A dataset does not own its buffers.
    buffer, described = mdl.get_dataset_buffer(inputs, 0), mdl.get_dataset_tensor_desc(inputs, 0)
    ok(mdl.destroy_dataset(inputs))
    assert acl.get_data_buffer_size(buffer) == acl.get_data_buffer_size_v2(buffer) == 24
    fails(acl.get_tensor_desc_dim_v2(described, 0), STALE, "tensor description")
    fails(mdl.execute(model, inputs, dataset_of(y)), STALE, "dataset")

    ok(mdl.unload(model))
    fails(mdl.unload(model), 145003, "unloaded")
    fails(mdl.execute(model, dataset_of(x), dataset_of(y)), 145003)
    ok(mdl.destroy_desc(desc))
    fails(mdl.get_input_dims(desc, 0), STALE, "model description")
    fails(mdl.get_input_dims(mdl.create_desc(), 0), INVALID_PARAM, "aclmdlGetDesc")


def test_batch_gears():
    model, desc = load(DOUBLED, "--input_shape=x:-1,3", "--dynamic_batch_size=1,4,2")
    assert ok(mdl.get_dynamic_batch(desc))["batch"] == [1, 4, 2]
    assert ok(mdl.get_input_dynamic_gear_count(desc, -1)) == 0
    assert mdl.get_num_inputs(desc) == 2
    assert ok(mdl.get_input_index_by_name(desc, GEAR_INPUT)) == 1
    assert ok(mdl.get_input_dims(desc, 0))["dims"] == [-1, 3]
    assert ok(mdl.get_output_dims(desc, 0))["dims"] == [8, 3]
    assert (mdl.get_input_size_by_index(desc, 0), mdl.get_output_size_by_index(desc, 0)) == (48, 96)

    x, y = numbers(4, 3), np.zeros((8, 3), np.float32)
    chooser = np.zeros(mdl.get_input_size_by_index(desc, 1), np.uint8)
    inputs, outputs = dataset_of(x, chooser), dataset_of(y)
    fails(mdl.execute(model, inputs, outputs), INPUT_NOT_MATCH, "no gear is chosen")
    for batch in 1, 2, 4:
        ok(mdl.set_dynamic_batch_size(model, inputs, 1, batch))
        assert ok(mdl.get_cur_output_dims(desc, 0))["dims"] == [2 * batch, 3]
        ok(mdl.execute(model, inputs, outputs))
        assert_array_equal(y[: 2 * batch], np.tile(x[:batch], (2, 1)))
        assert not y[2 * batch :].any()
    fails(mdl.set_dynamic_batch_size(model, inputs, 1, 3), 145013, "[1], [4], [2]")
    fails(mdl.set_dynamic_batch_size(model, inputs, 0, 1), INVALID_PARAM, "index 1")
    fails(mdl.set_dynamic_hw_size(model, inputs, 1, 2, 2), 100019, "--dynamic_image_size")


def test_image_gears_size_buffers_for_the_largest_gear():
    model, desc = load(
        "(float[1,h,w] x) => (float[1,w,h] y) { y = Transpose<perm=[0,2,1]>(x) }",
        "--input_shape=x:1,-1,-1",
        "--dynamic_image_size=2,5;4,3",
    )
    assert ok(mdl.get_dynamic_hw(desc, -1)) == {"hwCount": 2, "hw": [[2, 5], [4, 3]]}
    assert mdl.get_input_size_by_index(desc, 0) == mdl.get_output_size_by_index(desc, 0) == 48
    x, y, chooser = numbers(12), np.zeros(12, np.float32), np.zeros(2, np.int64)
    inputs = dataset_of(x, chooser)
    ok(mdl.set_dynamic_hw_size(model, inputs, 1, 2, 5))
    ok(mdl.execute(model, inputs, dataset_of(y)))
    assert_array_equal(y[:10].reshape(5, 2), x[:10].reshape(2, 5).T)
    fails(mdl.set_dynamic_hw_size(model, inputs, 1, 4, 5), 145021, "[2,5], [4,3]")


def test_dims_gears_list_every_size_in_the_order_of_input_shape():
    model, desc = load(
        "(float[m,3] a, float[3,n] b) => (float[m,n] y) { y = MatMul(a, b) }",
        "--input_shape=b:3,-1;a:-1,3",
        "--dynamic_dims=5,1;2,4",
    )
    count = ok(mdl.get_input_dynamic_gear_count(desc, -1))
    gears = ok(mdl.get_input_dynamic_dims(desc, -1, count))
    assert [gear["dims"] for gear in gears] == [[3, 5, 1, 3], [3, 2, 4, 3]]
    fails(mdl.get_input_dynamic_dims(desc, -1, 1), INVALID_PARAM, "2 gears")
    a, b, y, chooser = numbers(4, 3), numbers(3, 2), np.zeros((4, 2), "f"), np.zeros(2, np.int64)
    inputs = dataset_of(a, b, chooser)
    ok(mdl.set_input_dynamic_dims(model, inputs, 2, gears[1]))
    ok(mdl.execute(model, inputs, dataset_of(y)))
    assert_allclose(y, a @ b, atol=1e-6)


@pytest.mark.parametrize(
    ("flag", "sizes"), [("--input_shape=x:-1,3", (0, 0)), ("--input_shape=x:1~5,3", (60, 120))]
)
def test_free_shapes(flag, sizes):
    model, desc = load(DOUBLED, flag)
    assert (mdl.get_input_size_by_index(desc, 0), mdl.get_output_size_by_index(desc, 0)) == sizes
    assert ok(mdl.get_output_dims(desc, 0))["dims"] == [-1, 3]
    x, y = numbers(5, 3), np.zeros((8, 3), np.float32)
    inputs, outputs = dataset_of(x), dataset_of(y)
    fails(mdl.execute(model, inputs, outputs), INPUT_NOT_MATCH, "aclmdlSetDatasetTensorDesc")
    for rows in 4, 0, 1:
        set_shape(inputs, 0, [rows, 3])
        ok(mdl.execute(model, inputs, outputs))
        assert shape_of(outputs, 0) == [2 * rows, 3]
        assert acl.get_tensor_desc_size(mdl.get_dataset_tensor_desc(outputs, 0)) == 24 * rows
        assert_array_equal(y[: 2 * rows], np.tile(x[:rows], (2, 1)))
    set_shape(inputs, 0, [5, 3])
    fails(mdl.execute(model, inputs, outputs), OUTPUT_NOT_MATCH, "f32[10,3]", "has 96")
    set_shape(inputs, 0, [3, 5])
    fails(mdl.execute(model, inputs, outputs), INVALID_PARAM, '"x"', "f32[3,5]")


@pytest.mark.parametrize("given", [True, False])
def test_a_size_that_depends_on_data(given):
    model, _ = load("(float[6] x) => (int64[1,?] y) { y = NonZero(x) }")
    x, y = np.float32([0, 2, 0, 3, 4, 0]), np.zeros(6, np.int64)
    outputs = dataset_of(y if given else (0, 0))
    ok(mdl.execute(model, dataset_of(x), outputs))
    assert shape_of(outputs, 0) == [1, 3]
    address = acl.get_data_buffer_addr(mdl.get_dataset_buffer(outputs, 0))
    assert util.ptr_to_numpy(address, (3,), y.dtype.num).tolist() == [1, 3, 4]
    if given:
        fails(mdl.execute(model, dataset_of(x), dataset_of(y[:2])), OUTPUT_NOT_MATCH, "has 16")
    else:
        ok(rt.free(address))


def test_a_buffer_that_proves_short_changes_no_variable():
    runs = ops.Variable(name="runs", value=np.float32([0]))
    build(lambda x: (ops.NonZero(x), ops.AssignAdd(runs, [1])), [3]).save("m.om")
    model = ok(mdl.load_from_file("m.om"))
    x, y, count = np.ones(3, np.float32), np.zeros(3, np.int64), np.zeros(1, np.float32)
    fails(mdl.execute(model, dataset_of(x), dataset_of(y[:1], count)), OUTPUT_NOT_MATCH)
    ok(mdl.execute(model, dataset_of(x), dataset_of(y, count)))
    assert count == 1


def test_a_model_that_waits_for_the_value_of_an_input():
    model, desc = load(
        "(float[2,3] x, int64[1] axes) => (float[?] y) { y = ReduceSum<keepdims=0>(x, axes) }"
    )
    assert mdl.get_output_size_by_index(desc, 0) == 0
    x, axes, y = numbers(2, 3), np.int64([0]), np.zeros(3, np.float32)
    inputs, outputs = dataset_of(x, axes), dataset_of(y)
    for axes[0] in 0, 1:
        ok(mdl.execute(model, inputs, outputs))
        assert_allclose(y[: shape_of(outputs, 0)[0]], x.sum(axes[0]), atol=1e-6)


def test_threads_share_a_model():
    model, _ = load(SQUARE)

    def work(number):
        x, y = np.full((2, 3), number, np.float32), np.zeros((2, 3), np.float32)
        for _ in range(200):
            ok(mdl.execute(model, dataset_of(x), dataset_of(y)))
        return y[1, 2]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [number**2 for number in range(8)]


def test_a_stream_runs_copies_models_and_callbacks_in_order():
    model, _ = load(SQUARE)
    stream = ok(rt.create_stream())
    first, second = ok(rt.malloc(24, 0)), ok(rt.malloc(24, 0))
    x, y = numbers(2, 3), np.zeros((2, 3), np.float32)
    seen, gate = [], threading.Event()

    def serve(timeout):
        while True:
            rt.process_report(timeout)

    thread = ok(util.start_thread(serve, 10))
    ok(rt.subscribe_report(thread, stream))
    ok(rt.launch_callback(gate.wait, 60, 1, stream))
    ok(rt.memcpy_async(first, 24, util.numpy_to_ptr(x), 24, HOST_TO_DEVICE, stream))
    ok(mdl.execute_async(model, dataset_of((first, 24)), dataset_of((second, 24)), stream))
    outputs = dataset_of(y)
    ok(mdl.execute_async(model, dataset_of((second, 24)), outputs, stream))
    ok(
        rt.launch_callback(
            lambda log: log.append((threading.get_ident(), y.copy())), seen, 1, stream
        )
    )
    # The stream keeps what its tasks need.
    for status in mdl.unload(model), mdl.destroy_dataset(outputs), rt.free(first), rt.free(second):
        ok(status)
    assert not y.any()

    gate.set()
    ok(rt.synchronize_stream(stream))
    assert [ident for ident, _ in seen] == [thread]
    assert_array_equal(seen[0][1], (x * x) * (x * x))
    ok(rt.unsubscribe_report(thread, stream))
    ok(util.stop_thread(thread))
    assert thread not in [running.ident for running in threading.enumerate()]
    ok(rt.destroy_stream(stream))


def test_an_error_in_a_stream_waits_for_synchronisation():
    model, _ = load("(float[3] x, int64[1] i) => (float[1] y) { [pick] y = Gather(x, i) }")
    x, index, y = numbers(3), np.int64([7]), np.zeros(1, np.float32)
    ok(mdl.execute_async(model, dataset_of(x, index), dataset_of(y), None))
    fails(rt.synchronize_stream(None), INVALID_PARAM, '"pick"', "7")
    ok(rt.synchronize_stream(None))

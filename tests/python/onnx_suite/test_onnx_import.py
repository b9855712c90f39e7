"""Reading ONNX files: encodings, initializers, functions, external data and bad input."""

import os
import random

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_support import assert_same, parse

import ge

X = np.float32([1, 2, 3])
W = np.float32([10, 20, 30])
ADD_WEIGHTS = "(float[3] x) => (float[3] y) { y = Add(x, w) }"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def load(model):
    return ge.load(model.SerializeToString())


def returning(*, tensor=None, sparse=None):
    model = parse("() => (float[] y) { y = Identity(w) }")
    if tensor:
        model.graph.initializer.append(tensor)
    if sparse:
        model.graph.sparse_initializer.append(sparse)
    return model


# ---- Tensors --------------------------------------------------------------------------------


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefd", ml_dtypes.bfloat16])
def test_every_type_in_both_encodings(dtype, raw):
    dtype = np.dtype(dtype)
    values = [np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else [-1.5, np.inf]
    array = np.array([values, [0, 1]], dtype)
    data = array.tobytes() if raw else array.ravel()
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(dtype), (2, 2), data, raw)
    assert bool(tensor.raw_data) == raw
    assert_same(load(returning(tensor=tensor)).run([]), [array])


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_scalar_and_empty_tensors(shape):
    array = np.full(shape, 7, np.int64)
    assert_same(load(returning(tensor=numpy_helper.from_array(array, "w"))).run([]), [array])


def test_any_nonzero_byte_is_true():
    model = parse("() => (int32[3] y) { y = Cast<to = 6>(w) }")
    model.graph.initializer.add(name="w", data_type=TensorProto.BOOL, dims=[3], raw_data=b"\0\1\2")
    assert_same(load(model).run([]), [np.int32([0, 1, 1])])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [3], "raw_data": bytes(8)}, "amount of data"),
        ({"dims": [3], "float_data": [1, 2]}, "amount of data"),
        ({"dims": [1], "float_data": [1, 2]}, "amount of data"),
        ({"dims": [2**40]}, "amount of data"),
        ({"dims": [-1]}, "negative"),
        ({"dims": [0], "data_type": TensorProto.STRING}, "string is not supported"),
        ({"dims": [0], "data_type": 99}, "99 is not"),
    ],
)
def test_bad_tensor_is_named(fields, message):
    tensor = TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT} | fields)
    with pytest.raises(ge.Error, match=f'tensor "w".*{message}'):
        load(returning(tensor=tensor))


def sparse_tensor(indices):
    values = numpy_helper.from_array(np.float32([5, 6]), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors(indices):
    dense = np.float32([[0, 5, 0], [0, 0, 6]])
    assert_same(load(returning(sparse=sparse_tensor(indices))).run([]), [dense])
    model = returning()
    constant = helper.make_node("Constant", [], ["w"], sparse_value=sparse_tensor(indices))
    model.graph.node.append(constant)
    assert_same(load(model).run([]), [dense])


@pytest.mark.parametrize("indices", [[1, 6], [-1, 0], [[0, 3], [1, 2]], [1]])
def test_bad_sparse_indices(indices):
    with pytest.raises(ge.Error, match="sparse tensor"):
        load(returning(sparse=sparse_tensor(indices)))


# ---- Graphs ---------------------------------------------------------------------------------

LISTED = "(float[3] x, float[3] w) => (float[3] y) { y = Add(x, w) }"


def test_initializer_listed_as_input_is_a_default():
    model = load(parse(LISTED, w=W))
    assert_same(model.run({"x": X}), [X + W])
    assert_same(model.run({"x": X, "w": X}), [X + X])


def test_initializer_is_a_constant_before_ir_version_4():
    model = load(parse(LISTED, opset=8, ir_version=3, w=W))
    assert [spec.name for spec in model.inputs] == ["x"]
    assert_same(model.run([X]), [X + W])


def test_negative_size_is_unknown():
    proto = parse("(float[3] x) => (float[3] y) { y = Neg(x) }")
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    assert_same(load(proto).run([X[:2]]), [-X[:2]])


def test_long_spelling_of_the_default_domain():
    proto = parse(ADD_WEIGHTS, w=W)
    proto.opset_import[0].domain = "ai.onnx"
    assert_same(load(proto).run([X]), [X + W])


def test_opset_from_the_future():
    with pytest.raises(ge.Error, match=r"opset 99.*newest"):
        load(parse(ADD_WEIGHTS, opset=99, w=W))


def test_unnamed_node_is_called_after_its_output():
    with pytest.raises(ge.Error, match=r'node "y" \(Add\)'):
        load(parse(ADD_WEIGHTS, w=W[:2]))


def test_sequence_input_is_refused():
    with pytest.raises(ge.Error, match=r'input "x".*sequence'):
        load(parse("(seq(float[3]) x) => (seq(float[3]) y) { y = Identity(x) }"))


def test_all_unknown_operators_are_listed():
    text = "(float[3] x) => (float[3] y) { [one] a = Fold(x)  [two] y = Spindle(a) }"
    with pytest.raises(ge.Error, match=r"(?s)(?=.*one)(?=.*Fold)(?=.*two)(?=.*Spindle)"):
        load(parse(text))


def test_deeply_nested_subgraphs_are_refused():
    def field(number, payload):
        size, prefix = len(payload), [number << 3 | 2]
        while size > 127:
            prefix.append(size & 127 | 128)
            size >>= 7
        return bytes([*prefix, size]) + payload

    graph = field(2, b"innermost")
    for _ in range(5000):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    header = onnx.ModelProto(ir_version=10, opset_import=[helper.make_opsetid("", 21)])
    with pytest.raises(ge.Error, match="nest more than 64"):
        ge.load(header.SerializeToString() + field(7, graph))


def test_saved_as_om(tmp_path):
    load(parse(ADD_WEIGHTS, w=W)).save(tmp_path / "model.om")
    for source in (tmp_path / "model.om", (tmp_path / "model.om").read_bytes()):
        assert_same(ge.load(source).run([X]), [X + W])


# ---- Local functions ------------------------------------------------------------------------


def with_functions(text, *functions, opset=21):
    model = parse(text, imports=', "local": 1')
    header = f'<domain: "local", opset_import: ["": {opset}, "local": 1]>'
    model.functions.extend(onnx.parser.parse_function(f"{header} {body}") for body in functions)
    return model


def test_nested_calls_pass_attributes_and_keep_values_apart():
    model = with_functions(
        """(float[3] x) => (float[3] t, float[3] y) {
            t = local.Outer<gain = 3.0>(x)  y = local.Outer(t) }""",
        """Outer <gain: float = 10.0> (x) => (y) {
            t = local.Scale<by: float = @gain>(x)  y = Neg(t) }""",
        "Scale <by> (x) => (y) { t = Constant<value_float: float = @by>()  y = Mul(x, t) }",
    )
    assert_same(load(model).run([X]), [-3 * X, 30 * X])


def test_absent_inputs_attributes_and_outputs():
    model = with_functions(
        "(float[3] x) => (float[3] y) { y = local.F(x) }",
        """F <slope> (x, low) => (y, n) {
            n = Neg(x)  c = Clip(n, low)  y = LeakyRelu<alpha: float = @slope>(c) }""",
    )
    assert_same(load(model).run([X]), [-X * np.float32(0.01)])


def test_function_that_returns_an_input_or_one_value_twice():
    model = with_functions(
        "(float[3] x) => (float[3] a, float[3] b, float[3] c) { a, b, c = local.F(x) }",
        "F (v) => (v, n, n) { n = Neg(v) }",
    )
    assert_same(load(model).run([X]), [X, -X, -X])


def test_overloads_and_a_function_s_own_opset():
    model = with_functions(
        "(float[3] x) => (float[1,3] a, float[3] b) { a = local.F:up(x)  b = local.F(x) }",
        "F (x) => (y) { y = Unsqueeze<axes = [0]>(x) }",
        "F (x) => (y) { y = Neg(x) }",
        opset=11,
    )
    model.functions[0].overload = "up"
    assert_same(load(model).run([X]), [X[None], -X])


def test_error_in_a_function_names_the_call():
    model = with_functions(
        "(float[3] x, float[2] z) => (float[3] y) { [block] y = local.F(x, z) }",
        "F (a, b) => (c) { [sum] c = Add(a, b) }",
    )
    with pytest.raises(ge.Error, match=r'node "block/sum" \(Add\)'):
        load(model)


def test_recursive_function_is_refused():
    model = with_functions(
        "(float[3] x) => (float[3] y) { y = local.F(x) }", "F (x) => (y) { y = local.F(x) }"
    )
    with pytest.raises(ge.Error, match="calls itself"):
        load(model)


def test_functions_that_expand_without_end_are_refused():
    doubling = "F{0} (x) => (y) {{ t = local.F{1}(x)  y = local.F{1}(t) }}"
    model = with_functions(
        "(float[3] x) => (float[3] y) { y = local.F0(x) }",
        *(doubling.format(level, level + 1) for level in range(50)),
        "F50 (x) => (y) { y = Neg(x) }",
    )
    with pytest.raises(ge.Error, match="expand to over"):
        load(model)


# ---- External data --------------------------------------------------------------------------


def write_external(folder, location="weights.bin", **entries):
    model = parse(ADD_WEIGHTS)
    tensor = model.graph.initializer.add(
        name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL
    )
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_external_data_as_onnx_writes_it(tmp_path, monkeypatch):
    text = "(float[3] x) => (float[3] y) { a = Add(x, w)  y = Mul(a, v) }"
    path = tmp_path / "model.onnx"
    onnx.save(parse(text, w=W, v=X), path, save_as_external_data=True, size_threshold=0)
    monkeypatch.chdir(tmp_path)
    for spelling in (path, "model.onnx"):
        assert_same(ge.load(spelling).run([X]), [(X + W) * X])


def test_external_data_past_4_gib(tmp_path):
    offset = 2**32 + 1
    with open(tmp_path / "weights.bin", "wb") as file:
        file.seek(offset)  # A hole, which takes no space.
        file.write(W.tobytes())
    assert_same(ge.load(write_external(tmp_path, offset=offset)).run([X]), [X + W])


@pytest.mark.parametrize("blobs", ["models--a--b/blobs", "blobs/7f"])
def test_hugging_face_cache(tmp_path, blobs):
    snapshot = tmp_path / "models--a--b/snapshots/revision/onnx"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to(write_external(tmp_path / "models--a--b/blobs"))
    (tmp_path / blobs).mkdir(parents=True, exist_ok=True)
    (tmp_path / blobs / "hash").write_bytes(W.tobytes())
    (snapshot / "weights.bin").symlink_to(os.path.relpath(tmp_path / blobs / "hash", snapshot))
    assert_same(ge.load(snapshot / "model.onnx").run([X]), [X + W])


@pytest.mark.parametrize(
    "location", ["../model2/w", "sub/../../model2/w", "{root}/model2/w", "link", "door/w"]
)
def test_external_data_outside_the_folder(tmp_path, location):
    (tmp_path / "model2").mkdir()
    (tmp_path / "model2/w").write_bytes(W.tobytes())
    path = write_external(tmp_path / "model", location.format(root=tmp_path))
    (tmp_path / "model/link").symlink_to(tmp_path / "model2/w")
    (tmp_path / "model/door").symlink_to(tmp_path / "model2")
    with pytest.raises(ge.Error, match="outside the model's folder"):
        ge.load(path)


@pytest.mark.parametrize(
    ("contents", "entries", "message"),
    [
        (None, {}, r"weights\.bin.*is missing"),
        (LFS_POINTER, {}, r"weights\.bin.*Git LFS pointer"),
        (bytes(11), {}, r"weights\.bin.*is truncated"),
        (bytes(12), {"offset": 2**64 - 4}, "is truncated"),
        (bytes(12), {"offset": -4}, "not a number of bytes"),
        (bytes(12), {"length": 8}, "takes 12 bytes"),
        (None, {"location": "."}, "not a regular file"),
    ],
)
def test_bad_external_data(tmp_path, contents, entries, message):
    if contents:
        (tmp_path / "weights.bin").write_bytes(contents)
    with pytest.raises(ge.Error, match=message):
        ge.load(write_external(tmp_path, **entries))


def test_model_in_memory_cannot_have_external_data(tmp_path, monkeypatch):
    (tmp_path / "weights.bin").write_bytes(W.tobytes())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ge.Error, match="by its path"):
        ge.load(write_external(tmp_path).read_bytes())


# ---- Files that are not models --------------------------------------------------------------


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (LFS_POINTER, "Git LFS pointer"),
        (b"PK\3\4", "ZIP archive"),
        (b"<!DOCTYPE html>", "web page"),
        (b'{"hidden_size": 384}', "not an ONNX"),
    ],
)
def test_other_files(tmp_path, contents, message):
    (tmp_path / "model.onnx").write_bytes(contents)
    with pytest.raises(ge.Error, match=rf"model\.onnx.*{message}"):
        ge.load(tmp_path / "model.onnx")


def test_truncation_at_every_byte():
    whole = parse(ADD_WEIGHTS, w=W).SerializeToString()
    for size in range(1, len(whole)):
        with pytest.raises(ge.Error, match="is truncated"):
            ge.load(whole[:size])


def test_damage_raises_nothing_but_ge_error():
    text = "(float[N] x) => (float[N] y) { a = Add(x, w)  y = Softmax<axis = 0>(a) }"
    whole = parse(text, w=W).SerializeToString()
    rng = random.Random(0)
    messages = []
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            ge.load(damaged)
        except ge.Error as error:
            messages.append(str(error))
    assert messages
    assert not [message for message in messages if "internal error" in message]

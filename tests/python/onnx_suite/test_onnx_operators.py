"""What the ONNX suite leaves out: unknown sizes, older opsets and bad arguments."""

import itertools
import re

import numpy as np
import onnx
import pytest
from onnx_support import assert_same, onnxruntime_session, parse

import ge

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
SIZES = [(1, 1, 1), (2, 3, 5), (4, 1, 17), (3, 18, 2)]


def ints(*values):
    return np.array(values, np.int64)


CONSTANTS = {
    "zero": ints(0),
    "one": ints(1),
    "two": ints(2),
    "last": ints(-1),
    "back_two": ints(-2),
    "lowest": ints(INT64_MIN),
    "highest": ints(INT64_MAX),
    "i0": np.int64(0),
    "i1": np.int64(1),
    "i2": np.int64(2),
    "half": np.float32(0.5),
    "pair": np.float32([-1, 3]),
    "four": np.float32([1, 2, -3, 0.5]),
    "pads": ints(1, 0, 2, 0, 3, 1),
    "flat": ints(0, -1),
    "window": ints(2, 4),
}

X = "float[A,B,C] x"
XZ = f"{X}, float[A,B,C] z"
HEADS = "float[A,4,B,4] q, float[A,2,C,4] k, float[A,2,C,4] v"

# Opset, inputs, and nodes whose outputs are y, y2, ... Integer inputs are drawn from -1 and 0.
CASES = [
    (7, "float[A,1,C] x, float[B,D] z", "y = Sub(x, z)"),
    (8, XZ, "y = Max(x, z, half)  y2 = Mean(x, z, half)  y3 = Sum(x)"),
    (10, X, "y = Clip<min = -0.5>(x)  y2 = Clip<min = 0.0, max = 0.25>(x)"),
    (9, X, "y = Dropout<ratio = 0.75>(x)  y2 = Selu(x)  y3 = Shrink<bias = 1.0>(x)"),
    (9, "float[A,B,C] x, float[C] z", "y = PRelu(x, z)"),
    (12, X, "y = Pow(x, i2)  y2 = Celu<alpha = 2.0>(x)"),
    (11, X, "y = Softmax(x)  y2 = LogSoftmax<axis = 0>(x)  y3 = Hardmax<axis = -2>(x)"),
    (13, X, "y = Softmax<axis = 1>(x)  y2 = LogSoftmax(x)  y3 = Hardmax<axis = 0>(x)"),
    (11, X, "y = ReduceSum<axes = [0, -1]>(x)  y2 = ReduceMean<keepdims = 0>(x)"),
    (13, X, "y = ReduceL1<axes = [1]>(x)  y2 = ReduceL2<axes = [2]>(x)  y3 = ReduceSum(x, one)"),
    (18, X, "y = ReduceLogSumExp(x, last)  y2 = ReduceMin(x, one)  y3 = ReduceProd(x, zero)"),
    (13, X, "y = ArgMax<axis = 1>(x)  y2 = ArgMin<axis = -1, keepdims = 0>(x)"),
    (15, X, "y = Shape<start = -2>(x)  y2 = Size(x)  y3 = Flatten<axis = 2>(x)"),
    (13, X, "y = Reshape(x, flat)  y2 = Transpose(x)"),
    (11, X, "y = Unsqueeze<axes = [-1, 0]>(x)  y2 = Squeeze<axes = [0]>(y)"),
    (13, "float[A,B,C] x, float[A,D,C] z", "y = Concat<axis = -2>(x, z, x)"),
    (13, f"{X}, float[B,1] z", "s = Shape(x)  y = Expand(z, s)  y2 = Tile(x, s)"),
    (13, X, "s = Shape(x)  y = ConstantOfShape<value = int32[1] {7}>(s)"),
    (11, X, "s = Shape(x)  n = Gather(s, i2)  y = Range(i0, n, i1)  y2 = Range(n, i1, i2)"),
    (9, "float[B,C] x", "y = EyeLike<k = -1, dtype = 6>(x)"),
    (9, X, "y = Slice<starts = [1, -2], ends = [1000, -1], axes = [2, 1]>(x)"),
    (13, X, "y = Slice(x, last, lowest, one, back_two)  y2 = Slice(x, one, highest, two, two)"),
    (13, X, "y = Slice(x, lowest, lowest, two, last)  y2 = Slice(x, back_two, lowest, two, last)"),
    (11, "float[A,4,C] x", "y, y2 = Split<axis = 1, split = [1, 3]>(x)"),
    (13, X, "d = Concat<axis = 1>(x, x)  y, y2 = Split<axis = 1>(d)"),
    (18, "float[A,B,5] x, float[A,B,C] z",
        "d = Concat<axis = 2>(x, z)  y, y2 = Split<axis = 2, num_outputs = 2>(d)"),
    (10, X, "y = Pad<pads = [1, 0, 2, 0, 3, -1], value = 4.0>(x)"),
    (19, X, 'y = Pad<mode = "edge">(x, pads)  y2 = Pad(x, pads, half)'),
    (18, X, "y = CenterCropPad<axes = [2, 1]>(x, window)"),
    (14, X, "y = Trilu(x)  y2 = Trilu<upper = 0>(x, i1)"),
    (11, "float[A,8,B,C] x", 'y = DepthToSpace<blocksize = 2, mode = "CRD">(x)'),
    (9, "float[A,8,B,C] x",
        "y = DepthToSpace<blocksize = 2>(x)  y2 = SpaceToDepth<blocksize = 2>(y)"),
    (13, f"{X}, int64[C,A] i", "y = Gather<axis = 1>(x, i)"),
    (13, f"{X}, int32[A,2,C] i", "y = GatherElements<axis = 1>(x, i)"),
    (13, f"{X}, int64[A,C,2] i", "y = GatherND<batch_dims = 1>(x, i)"),
    (11, "int64[A,B] i", "y = OneHot<axis = 1>(i, i2, pair)"),
    (10, X, """s = Shape(x)  a = Gather(s, zero)  b = Gather(s, one)  n = Expand(b, a)
        y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, n)"""),
    (9, "float[C,A] x, float[B,C] z, float[B] c",
        "y = Gemm<transA = 1, transB = 1, alpha = 0.5, beta = 2.0>(x, z, c)"),
    (13, f"{X}, float[C] z", "y = MatMul(x, z)"),
    (17, f"{X}, float[B,C] g", "y, y2, y3 = LayerNormalization<axis = 1, epsilon = 0.1>(x, g, g)"),
    (23, f"{X}, float[C] g", "y = RMSNormalization(x, g)"),
    (21, "float[A,4,B,C] x",
        "y = GroupNormalization<num_groups = 2, epsilon = 0.1>(x, four, four)"),
    (13, X, "y = LpNormalization<axis = 1>(x)  y2 = LpNormalization<p = 1>(x)"),
    (13, f"{X}, int64[A,C] t, float[B] w",
        'y = SoftmaxCrossEntropyLoss<ignore_index = -1, reduction = "sum">(x, t, w)'),
    (17, X, "s = Shape(x)  n = Gather(s, i2)  y = HannWindow(n)  y2 = BlackmanWindow(n)"),
    (23, f"{HEADS}, float[B,C] m", "y = Attention<scale = 0.3>(q, k, v, m)"),
    (23, "float[A,B,8] q, float[A,C,4] k, float[A,C,6] v",
        "y = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1>(q, k, v)"),
    (23, "float[A,2,B,6] x, float[A,B,2] c, float[A,B,2] s",
        "y = RotaryEmbedding<rotary_embedding_dim = 4, interleaved = 1>(x, c, s)"),
]  # fmt: skip


def build(opset, inputs, nodes):
    used = {name: value for name, value in CONSTANTS.items() if re.search(rf"\b{name}\b", nodes)}
    model = parse(f"({inputs}) => () {{ {nodes} }}", opset, **used)
    results = [name for node in model.graph.node for name in node.output if name.startswith("y")]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    return model


def random_feeds(model, sizes, rng):
    feeds = {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        values = rng.standard_normal(shape) if dtype.kind == "f" else rng.integers(-1, 1, shape)
        feeds[info.name] = values.astype(dtype)
    return feeds


def case_name(case):
    return "-".join([*dict.fromkeys(re.findall(r"= ([A-Z]\w+)", case[2])), str(case[0])])


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_unknown_sizes_match_onnxruntime(case):
    proto = build(*case)
    model = ge.load(proto.SerializeToString())
    session = onnxruntime_session(proto.SerializeToString())
    rng = np.random.default_rng(0)
    for a, b, c in SIZES:
        # D broadcasts against C, and only sometimes equals it.
        feeds = random_feeds(proto, {"A": a, "B": b, "C": c, "D": c if a == 2 else 1}, rng)
        assert_same(model.run(feeds), session.run(None, feeds), rtol=1e-5, atol=1e-5)
    assert model.statistics.compilations == 1


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 3, 0)])
def test_softmax_family_on_empty_tensors(shape):
    proto = build(11, X, "y = Softmax(x)  y2 = LogSoftmax(x)  y3 = Hardmax(x)")
    x = np.zeros(shape, np.float32)
    assert_same(ge.load(proto.SerializeToString()).run([x]), [x, x, x])


def test_slice_bounds_fed_at_run_time():
    inputs = "float[A] x, int64[1] start, int64[1] end, int64[1] step"
    data = build(13, inputs, "y = Slice(x, start, end, zero, step)").SerializeToString()
    model, session = ge.load(data), onnxruntime_session(data)
    bounds = [INT64_MIN, -6, -5, -1, 0, 2, 5, 6]
    for size, start, end, step in itertools.product(
        [1, 5], [*bounds, INT64_MAX], bounds, [-7, -2, -1, 1, 3]
    ):
        feeds = {"x": np.arange(size, dtype=np.float32), "start": ints(start), "end": ints(end)}
        feeds["step"] = ints(step)
        assert_same(model.run(feeds), session.run(None, feeds))
    assert model.statistics.compilations == 1


def test_shapes_fed_at_run_time():
    inputs = "float[A,B] x, int64[3] shape, int64[6] amounts"
    data = build(21, inputs, "y = Reshape(x, shape)  y2 = Pad(y, amounts)").SerializeToString()
    model, session = ge.load(data), onnxruntime_session(data)
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    for k, shape in enumerate([(2, 3, 4), (0, -1, 2), (-1, 0, 2), (12, 1, -1)]):
        feeds = {"x": x, "shape": ints(*shape), "amounts": ints(k, 0, -1, 0, 2, k)}
        assert_same(model.run(feeds), session.run(None, feeds))
    assert model.statistics.compilations == 1


def test_axes_fed_at_run_time():
    proto = build(13, f"{X}, int64[N] axes", "y = ReduceSum(x, axes)")
    model = ge.load(proto.SerializeToString())
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for axes in [(0,), (-1, 1), (), (0,)]:
        assert_same(model.run([x, ints(*axes)]), [x.sum(axes or None, keepdims=True)])


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("ij, jk ,kl", [(2, 3), (3, 4), (4, 5)]),
        ("ij,ij,ij->j", [(2, 3), (2, 3), (2, 3)]),
        ("bA", [(2, 3)]),
        ("iji->j", [(3, 2, 3)]),
        ("i,j", [(2,), (3,)]),
        ("abc,cd->d", [(2, 3, 4), (4, 5)]),
        ("...ij,...jk", [(5, 1, 2, 3), (4, 3, 2)]),
        ("i...,i...->...", [(3, 2), (1, 4, 2)]),
        (",ij->ji", [(), (2, 3)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_einsum_matches_numpy(equation, shapes):
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-4, 5, shape).astype(np.float32) for shape in shapes]
    names = [f"x{i}" for i in range(len(shapes))]
    types = [f"float[{','.join('?' * len(shape))}]" if shape else "float" for shape in shapes]
    inputs = ", ".join(f"{kind} {name}" for kind, name in zip(types, names, strict=True))
    proto = build(12, inputs, f'y = Einsum<equation = "{equation}">({", ".join(names)})')
    assert_same(ge.load(proto.SerializeToString()).run(arrays), [np.einsum(equation, *arrays)])


def test_group_normalization_18_scales_each_group():
    proto = build(18, "float[1,4,2] x", "y = GroupNormalization<num_groups = 2>(x, pair, pair)")
    x = np.float32([[[0, 2], [0, 2], [4, 4], [8, 8]]])
    expected = np.float32([[[0, -2], [0, -2], [0, 0], [6, 6]]])
    assert_same(ge.load(proto.SerializeToString()).run([x]), [expected], atol=1e-4)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Softmax<axis = 2>(x)", "axis"),
        ("y = Softmax<axes = [0]>(x)", "axes"),
        ("y = Transpose<perm = [0, 0]>(x)", "fix"),
        ("y = Reshape(x, window)", "fix"),
        ("y = Tile(x, one)", "repeats has 1 entries"),
        ("y = Slice(x, zero, window)", "ends has 2 entries"),
        ("y = Slice(x, zero, one, zero, zero)", "step"),
        ("y = Pad(x, pads)", "pads has 6 entries"),
        ("y, y2 = Split<num_outputs = 3>(x)", "num_outputs is 3"),
        ("y = Gather(x, window)", "outside"),
        ('y = Gelu<approximate = "fast">(x)', 'one of "none", "tanh"'),
        ("y = Cast<to = 8>(x)", "string"),
        ("y = Constant()", "exactly one"),
        ("y = Gemm(x, x)", "fix"),
        ('y = Einsum<equation = "i">(x)', "does not fit"),
        ('y = Einsum<equation = "ij->k">(x)', "no input has"),
        ('y = Einsum<equation = "i.j">(x)', "letters"),
        ('y = Einsum<equation = "ij,jk">(x)', "2 terms for 1"),
        ("y = GroupNormalization<num_groups = 2>(x, pair, pair)", "groups"),
        ("y = Attention(x, x, x)", "rank 3 or 4"),
    ],
)
def test_bad_arguments_name_the_node(nodes, message):
    data = build(23, "float[2,3] x", nodes).SerializeToString()
    with pytest.raises(ge.Error, match=f'(?s)node "y".*{message}'):
        ge.load(data).run([np.zeros((2, 3), np.float32)])

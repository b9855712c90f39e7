"""If, Loop and Scan, and the sequences and optionals that pass through them."""

import numpy as np
import pytest
from onnx_support import assert_same
from open_models import check_against_onnxruntime, ints, load, open_model, sample

import ge

YES, NO = np.array(True), np.array(False)


def branches(condition, results, if_true, if_false):
    """An If whose branches compute t0, t1, ... and e0, e1, ..."""

    def branch(letter, nodes):
        outputs = ", ".join(f"{letter}{i}" for i in range(results.count(",") + 1))
        return f"{letter} () => ({outputs}) {{ {nodes} }}"

    return f""" {results} = If({condition})
        <then_branch = {branch("t", if_true)}, else_branch = {branch("e", if_false)}> """


def loop(call, carried, outputs, nodes):
    """A loop whose body sees `i`, and keeps going unless `nodes` sets `more`."""
    keep_going = "" if "more =" in nodes else "more = Identity(go)"
    return f""" {call} <body = step (int64 i, bool go{carried and ", " + carried})
        => (more, {outputs}) {{ {keep_going} {nodes} }}> """


# ---- If -------------------------------------------------------------------------------------


def test_branches_capture_values_weights_and_sizes():
    nodes = "n = Neg(x)  s = Shape(x)  wt = Transpose(w)" + branches(
        "c",
        "y, y2",
        "t0 = MatMul(n, wt)  t1 = Concat<axis = 0>(x, x)",
        "e0 = Expand(half, s)  e1 = Identity(x)",
    )
    model = open_model("bool c, float[N,20] x", nodes, w=sample(20, 20), half=np.float32(0.5))
    runs = [[c, sample(n, 20)] for c in (YES, NO) for n in (3, 0, 1)]
    assert check_against_onnxruntime(model, runs).statistics.compilations == 1


def test_sizes_on_which_branches_agree_stay_known():
    nodes = branches("c", "y", "t0 = Concat<axis = 0>(x, x)", "e0 = Neg(x)")
    assert load(open_model("bool c, float[4,3] x", nodes)).outputs[0].shape == (None, 3)


def test_captured_sizes_that_no_captured_tensor_has():
    nodes = "d = Concat<axis = 0>(x, z)  s = Shape(z)" + branches(
        "c", "y", "t0 = Tile(d, s)", "e0 = Expand(half, s)"
    )
    model = open_model("bool[1] c, float[A] x, float[B] z", nodes, half=np.float32(0.5))
    runs = [[c[None], sample(a), sample(b)] for c in (YES, NO) for a, b in [(2, 3), (0, 1)]]
    assert check_against_onnxruntime(model, runs).statistics.compilations == 1


def test_known_condition_leaves_the_other_branch_alone():
    nodes = branches("c", "y", "t0 = Neg(x)", "e0 = Cast<to = 8>(x)")
    assert_same(load(open_model("float[2] x", nodes, c=YES)).run([sample(2)]), [-sample(2)])


def test_branches_of_different_rank():
    nodes = "s = Shape<start = 1>(x)  c = Equal(s, one)" + branches(
        "c", "r", "t0 = Squeeze(x, one)", "e0 = Identity(x)"
    )
    model = open_model("float[A,B] x", nodes + "y = Neg(r)", one=ints(1))
    check_against_onnxruntime(model, [[sample(3, 1)], [sample(3, 2)], [sample(1, 1)]])


def test_rank_that_depends_on_data_is_refused():
    nodes = "m = ReduceMax(x)  c = Cast<to = 9>(m)" + branches(
        "c", "y", "t0 = Flatten(x)", "e0 = Identity(x)"
    )
    with pytest.raises(ge.Error, match=r'node "y".*depends on the elements'):
        load(open_model("float[N] x", nodes))


def test_impossible_branch_fails_only_when_taken():
    nodes = branches("c", "y", "[narrow] t0 = Squeeze(x, one)", "e0 = Neg(x)")
    model, x = load(open_model("bool c, float[2,3] x", nodes, one=ints(1))), sample(2, 3)
    with pytest.raises(ge.Error, match=r'node "y" \(If\).*"narrow".*not of size 1'):
        model.run([YES, x])
    assert_same(model.run([NO, x]), [-x])


def test_checks_in_a_branch_apply_only_when_it_is_taken():
    nodes = branches("c", "y", "[sum] t0 = Add(x, z)", "e0 = Identity(x)")
    model = load(open_model("bool c, float[A] x, float[B] z", nodes))
    assert_same(model.run([NO, sample(2), sample(3)]), [sample(2)])
    with pytest.raises(ge.Error, match=r'node "y" \(If\).*"sum".*broadcast'):
        model.run([YES, sample(2), sample(3)])


def test_axes_fed_to_a_branch_inside_a_loop():
    choice = branches("c", "r", "t0 = ReduceSum(v, axes)", "e0 = Identity(v)")
    nodes = loop('y = Loop(n, "", x)', "v", "next", choice + "next = Add(v, r)")
    model = open_model("int64 n, bool c, int64[1] axes, float[A,B] x", nodes)
    runs = [[np.array(2), c, ints(axis), sample(2, 3)] for c in (YES, NO) for axis in (0, 1)]
    assert check_against_onnxruntime(model, runs).statistics.compilations == 2


# ---- Loop -----------------------------------------------------------------------------------


def trips(*counts):
    return [np.array(count) for count in counts]


def test_scan_output_is_the_value_before_the_update():
    body = "next = Mul(v, x)  seen = Identity(v)"
    nodes = loop("y, y2 = Loop(n, c, x)", "v", "next, seen", body)
    model, x = load(open_model("int64 n, bool c, float[A,2] x", nodes)), sample(3, 2)
    assert_same(model.run([np.array(2), YES, x]), [x * x * x, np.stack([x, x * x])])
    for n, c in [(0, YES), (-3, YES), (5, NO)]:
        assert_same(model.run([np.array(n), c, x]), [x, np.zeros((0, 3, 2), np.float32)])
    assert model.statistics.compilations == 1


def test_while_loop():
    body = "next = Add(v, v)  more = Less(next, limit)  count = Identity(i)"
    nodes = loop('y, y2 = Loop("", c, x)', "v", "next, count", body)
    runs = [[YES, np.array(1, np.float32), np.array(limit, np.float32)] for limit in (0, 1e6)]
    check_against_onnxruntime(open_model("bool c, float x, float limit", nodes), runs)


def test_carried_values_swap_and_grow_apart():
    body = """na = Identity(b)  nb = Concat<axis = 0>(a, b)  nc = Concat<axis = 0>(cv, x)
        nd = Neg(d)"""
    nodes = loop('y, y2, y3, y4 = Loop(n, "", x, x, x, x)', "a, b, cv, d", "na, nb, nc, nd", body)
    model = open_model("int64 n, float[1,2] x", nodes)
    loaded = check_against_onnxruntime(model, [[n, sample(1, 2)] for n in trips(0, 1, 2, 5)])
    assert [spec.shape for spec in loaded.outputs] == [(None, 2)] * 3 + [(1, 2)]


def test_nested_loops_capture_from_every_level():
    inner = """sum = Loop(i, "", v) <body = inner (int64 j, bool on, u) => (still, w) {
        still = Identity(on)  row = Gather(x, j)  p = Mul(row, v)  w = Add(u, p) }>"""
    nodes = loop('y, y2 = Loop(n, "", z)', "v", "sum, seen", inner + "seen = Neg(sum)")
    model = open_model("int64 n, float[A,B] x, float[B] z", nodes)
    check_against_onnxruntime(model, [[n, sample(4, 3), sample(3)] for n in trips(1, 4)])


def test_loop_saved_as_om(tmp_path):
    nodes = loop('y = Loop(n, "", x)', "v", "next", "next = Add(v, w)")
    load(open_model("int64 n, float[2] x", nodes, w=np.float32([1, 2]))).save(tmp_path / "m.om")
    results = ge.load(tmp_path / "m.om").run([np.array(3), np.float32([0, 1])])
    assert_same(results, [np.float32([3, 7])])


@pytest.mark.parametrize(
    ("outputs", "body", "message"),
    [
        ("next, seen", "next = Concat<axis = 0>(v, v)  seen = Neg(v)", r"\[4\] in iteration 1"),
        ("next, seen", "next = Flatten(v)  seen = Neg(v)", r"rank, from f32\[2\] to"),
        ("next, seen", "next = Neg(v)  seen = CumSum(v, i)", "changes between iterations"),
        ("next, seen", "next = Neg(v)  [pick] seen = Gather(v, i)", '"pick".*index 2 is outside'),
        ("next", "next = Neg(v)", "has 2 outputs"),
    ],
)
def test_bad_loops(outputs, body, message):
    nodes = loop('y, y2 = Loop(n, "", x)', "v", outputs, body)
    with pytest.raises(ge.Error, match=f'node "y".*{message}'):
        load(open_model("int64 n, float[2] x", nodes)).run([np.array(3), sample(2)])


# ---- Scan -----------------------------------------------------------------------------------

RUNNING_SUM = "body = step (v, a, b) => (next, p) { p = Mul(a, b)  next = Add(v, p) }"


def test_scan_axes_and_directions():
    nodes = f"""y, y2 = Scan<num_scan_inputs = 2, scan_input_axes = [-1, 0],
        scan_input_directions = [1, 0], scan_output_axes = [1], scan_output_directions = [1],
        {RUNNING_SUM}>(s, x, z)"""
    model = load(open_model("float[A] s, float[A,T] x, float[U,A] z", nodes))
    for a, t in [(2, 3), (1, 1), (3, 0)]:
        s, x, z = sample(a), sample(a, t), sample(t, a)
        products = x[:, ::-1] * z.T
        assert_same(model.run([s, x, z]), [s + products.sum(1), products[:, ::-1]], atol=1e-6)
    with pytest.raises(ge.Error, match="same length"):
        model.run([sample(2), sample(2, 3), sample(4, 2)])


def test_scan_8_stops_each_row_at_its_length():
    nodes = f"y, y2 = Scan<num_scan_inputs = 2, directions = [0, 1], {RUNNING_SUM}>(n, s, x, x)"
    model = load(open_model("int64[B] n, float[B,1] s, float[B,T,1] x", nodes, opset=8))
    x = np.float32([[1, 2, 3], [4, 5, 6]])[..., None]
    products = np.float32([[3, 4, 3], [20, 20, 0]])[..., None]
    assert_same(model.run([ints(3, 2), x[:, 0], x]), [np.float32([[11], [44]]), products])


# ---- Sequences ------------------------------------------------------------------------------

READ_BACK = "y = SequenceAt(q, at)  y2 = SequenceLength(q)  y3 = ConcatFromSequence<axis = 0>(q)"


@pytest.mark.parametrize(
    "nodes",
    [
        "q = SequenceConstruct(x, z, x)",
        "q = SplitToSequence(x)",
        "q = SplitToSequence(x, two)",
        "q = SplitToSequence<keepdims = 0>(x)",
        "q = SplitToSequence<axis = -1, keepdims = 0>(x)",
        "p = SequenceConstruct(x, x)  q = SequenceInsert(p, z, at)",
        "p = SplitToSequence(x)  q = SequenceInsert(p, z, at)",
        "p = SequenceConstruct(x, z, z, x)  q = SequenceErase(p, at)",
        "p = SplitToSequence(x)  r = SequenceInsert(p, z)  q = SequenceErase(r)",
        "p = SequenceEmpty()  r = SequenceInsert(p, z)  q = SequenceInsert(r, x, zero)",
        """p = SplitToSequence(x, two)
            q = SequenceMap<body = f (float[] a, float[] b, float[] w) => (float[] r) {
            m = Mul(a, b)  r = Concat<axis = 0>(m, w, x) }>(p, p, z)""",
        """p = SequenceConstruct(x, z)
            q = SequenceMap<body = f (float[] a) => (float[] r) {
            r = Concat<axis = 0>(a, z) }>(p)""",
    ],
)
def test_sequence_operators(nodes):
    inputs = "float[A,3] x, float[B,3] z, int64 at"
    model = open_model(inputs, f"{nodes} {READ_BACK}", two=np.array(2), zero=np.array(0))
    runs = [
        [sample(a, 3), sample(b, 3) + 9, np.array(at)]
        for a, b in [(5, 2), (4, 0), (3, 7)]
        for at in (0, 1, -1, -2)
    ]
    assert check_against_onnxruntime(model, runs).statistics.compilations == 1


def test_split_by_sizes_fed_at_run_time():
    nodes = """q = SplitToSequence<axis = 1>(x, sizes)
        y = SequenceAt(q, at)  y2 = ConcatFromSequence<axis = 1>(q)"""
    model = open_model("float[2,A] x, int64[N] sizes, int64 at", nodes)
    runs = [[sample(2, 6), ints(*s), np.array(-1)] for s in [(1, 0, 5), (6,), (4, 2), (6, 0)]]
    with pytest.raises(ge.Error, match="do not split"):
        check_against_onnxruntime(model, runs).run([sample(2, 6), ints(4, 3), np.array(0)])


def test_map_over_a_sequence_that_is_known_to_be_empty():
    nodes = """p = SplitToSequence(x)  q = SequenceMap<body = f (a) => (r) { r = Neg(a) }>(p)
        y = SequenceLength(q)"""
    assert_same(load(open_model("float[0,2] x", nodes)).run([sample(0, 2)]), [np.array(0)])


def test_list_of_mixed_ranks():
    nodes = "f = Flatten(x)  q = SequenceConstruct(x, f)  y = SequenceAt(q, at)"
    model = open_model("float[A] x, int64 at", nodes)
    loaded = check_against_onnxruntime(model, [[sample(3), at] for at in trips(0, 1, -1)])
    with pytest.raises(ge.Error, match="outside a sequence"):
        loaded.run([sample(3), np.array(2)])


def test_sequence_collected_in_a_loop_keeps_known_sizes():
    body = "row = Gather(x, i)  next = SequenceInsert(q, row)"
    nodes = "e = SequenceEmpty()" + loop('all = Loop(n, "", e)', "q", "next", body)
    nodes += "y = ConcatFromSequence<axis = -1, new_axis = 1>(all)"
    model = open_model("int64 n, float[A,2,B] x", nodes)
    loaded = check_against_onnxruntime(model, [[n, sample(4, 2, 3)] for n in trips(1, 4)])
    assert loaded.outputs[0].shape == (2, None, None)
    with pytest.raises(ge.Error, match="sequence is empty"):
        loaded.run([np.array(0), sample(4, 2, 3)])


def test_sequence_of_growing_tensors_through_a_loop_and_a_branch():
    choice = branches("odd", "next", "t0 = SequenceInsert(q, part)", "e0 = Identity(q)")
    body = "part = Range(zero, i, one)  m = Mod(i, two)  odd = Cast<to = 9>(m)" + choice
    nodes = "e = SequenceEmpty<dtype = 7>()" + loop('all = Loop(n, "", e)', "q", "next", body)
    nodes += "y = ConcatFromSequence<axis = 0>(all)  y2 = SequenceAt(all, zero)"
    model = load(open_model("int64 n", nodes, zero=np.array(0), one=np.array(1), two=np.array(2)))
    assert_same(model.run([np.array(6)]), [ints(0, 0, 1, 2, 0, 1, 2, 3, 4), ints(0)])


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SequenceConstruct(x)", 'output "y" is a sequence'),
        ("y = Optional(x)", 'output "y" is an optional'),
        ("q = SequenceConstruct(x)  y = Relu(q)", 'node "y".*a sequence where it needs a tensor'),
        ("q = SequenceConstruct(x)  y = Reshape(x, q)", "a sequence where it needs a tensor"),
        ("y = SequenceLength(x)", "where it needs a sequence"),
        ("q = SplitToSequence(x)  y = SequenceAt(q, far)", "position 3 is outside"),
        ("q = SequenceConstruct(x, far)  y = SequenceLength(q)", "both f32 and i64"),
        (
            "q = SplitToSequence(x, two)  y = ConcatFromSequence<axis = 0, new_axis = 1>(q)",
            "differ in size along axis 0",
        ),
    ],
)
def test_bad_sequences(nodes, message):
    with pytest.raises(ge.Error, match=message):
        load(open_model("float[A] x", nodes, far=np.array(3), two=np.array(2))).run([sample(3)])


# ---- Optionals ------------------------------------------------------------------------------

NOTHING = "Optional<type : type_proto = float[N]>()"


def test_optional_from_one_branch_is_tested_by_another():
    nodes = branches("c", "o", "t0 = Optional(x)", f"e0 = {NOTHING}")
    nodes += "y = OptionalHasElement(o)"
    nodes += branches("y", "y2", "t0 = OptionalGetElement(o)", "e0 = Concat<axis = 0>(x, x)")
    model, x = load(open_model("bool c, float[N] x", nodes)), sample(3)
    assert_same(model.run([YES, x]), [YES, x])
    assert_same(model.run([NO, x]), [NO, np.tile(x, 2)])


def test_optional_filled_by_the_first_iteration():
    body = "has = OptionalHasElement(o)" + branches(
        "has", "next", "v = OptionalGetElement(o)  t0 = Add(v, x)", "e0 = Identity(x)"
    )
    nodes = f"none = {NOTHING}" + loop('y = Loop(n, "", none)', "o", "next", body)
    model, x = load(open_model("int64 n, float[N] x", nodes)), sample(3)
    assert_same(model.run([np.array(3), x]), [x + x + x])
    with pytest.raises(ge.Error, match="optional is empty"):
        model.run([np.array(0), x])

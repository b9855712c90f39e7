"""Types, strides, aliases, updates, dynamic shapes and fallbacks are as in eager mode."""

import subprocess
import sys
import warnings

import pytest
import torch
import torch.nn.functional as F
from comparing import assert_close, assert_like_eager, assert_same_gradients, compiled

import ge
from foothill.torch import FallbackWarning, _region


def test_importing_ge_does_not_import_torch():
    code = "import sys, ge, ge.es, foothill; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_type_promotion():
    def mixed(small, whole, half, flag, scalar):
        return (
            small + 200,
            small + whole,
            whole / 2,
            whole * 0.5,
            whole // -3,
            whole % -3,
            half * 1e5 / 1e5,
            half * scalar,
            half + whole,
            flag + flag,
            flag * 3,
            flag.sum(),
            whole > 0.5,
            small.sqrt(),
            torch.where(flag, whole, half),
            torch.cat([small, half]),
        )

    small = torch.tensor([0, 100, 255], dtype=torch.uint8)
    half = torch.tensor([0.25, -0.5, 3.0], dtype=torch.bfloat16)
    scalar = torch.tensor(0.3, dtype=torch.float64)
    assert_like_eager(mixed, small, torch.tensor([-7, 0, 8]), half, small > 50, scalar)


STRIDED = {
    "transposed": lambda: torch.randn(5, 4, 3, 2).permute(3, 1, 2, 0),
    "channels last": lambda: torch.randn(2, 4, 3, 5).to(memory_format=torch.channels_last),
    "with gaps": lambda: torch.randn(3, 4, 6, 7)[1:, :, ::2, 2:],
    "expanded": lambda: torch.randn(4, 1, 5).expand(2, 4, 3, 5),
}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("layout", STRIDED)
def test_strides_of_inputs_and_outputs(layout, dynamic):
    assert_like_eager(lambda x: (x * 2, x.sum(1), (x + 1).mT), STRIDED[layout](), dynamic=dynamic)


@pytest.mark.parametrize("layout", STRIDED)
def test_tensors_are_shared_and_left_as_they_were(layout, monkeypatch):
    seen = []

    class Recorder:
        def __init__(self, model, make=_region._native.AddressRunner):
            self.runner = make(model)

        def run(self, addresses, shapes):
            seen.extend(addresses)
            self.runner.run(addresses, shapes)

    monkeypatch.setattr(_region._native, "AddressRunner", Recorder)
    x = STRIDED[layout]()
    y = compiled(lambda x: x + 1)(x)
    assert seen == [x.data_ptr(), y.data_ptr()]
    assert x.untyped_storage().resizable() and y.untyped_storage().resizable()


def test_outputs_alias_as_in_eager_mode():
    def views(x):
        y = x * 2
        return x[1], y, y.t()[1:], x.clone()

    x = torch.ones(3, 3)
    row, y, columns, copy = compiled(views)(x)
    row += 1
    columns += 1
    assert x.tolist() == [[1, 1, 1], [2, 2, 2], [1, 1, 1]]
    assert y.tolist() == [[2, 3, 3]] * 3
    assert copy.tolist() == [[1, 1, 1]] * 3


def test_updates_in_place_reach_overlapping_arguments():
    def update(x, y):
        x[:, ::2].mul_(3)
        y[1:] += x[0, :3]
        return x + y.sum()

    ours = torch.randn(4, 4)
    theirs = ours.clone()
    assert_close(compiled(update)(ours, ours[2]), update(theirs, theirs[2]))
    assert_close(ours, theirs)


def test_one_compilation_serves_every_shape(compilations):
    def function(x, shift):
        batch, length, _ = x.shape
        rows = x.reshape(batch * length, -1).softmax(-1).reshape(batch, length, -1)
        positions = torch.arange(length)[:, None] + shift
        return torch.cat([rows[:, 1:], (x * positions)[:, : length // 2]], 1) / length

    run = compiled(function, dynamic=True)
    for *shape, shift in [(2, 5, 8, 3), (7, 11, 4, -2), (3, 64, 9, 100)]:
        x = torch.randn(shape)
        assert_close(run(x, shift), function(x, shift))
    assert [model.statistics.compilations for model in compilations] == [1]


def test_sizes_that_are_not_polynomials(compilations):
    def function(x):
        resized = F.interpolate(x, scale_factor=0.6, mode="linear", recompute_scale_factor=True)
        return F.pad(resized, (2, 1), mode="circular")

    run = compiled(function, dynamic=True)
    for length in (11, 24):
        x = torch.randn(2, 3, length)
        assert_close(run(x), function(x))
    assert len(compilations) == 1


def test_sizes_that_depend_on_data():
    def function(x):
        kept = (x * 2)[x > 0]
        return kept.exp() + kept.shape[0], x * x.max().item()

    with torch._dynamo.config.patch(capture_scalar_outputs=True), pytest.warns(FallbackWarning):
        run = compiled(function, fallback=True)
        for x in (torch.randn(9), torch.randn(9), -torch.ones(9)):
            assert_close(run(x), function(x))


def test_an_unsupported_operator_runs_in_pytorch_with_one_message(compilations):
    def function(x):
        return torch.special.i0e(torch.special.i0e(x + 1).t() * 2) - x

    x = torch.randn(4, 4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_like_eager(function, x, fallback=True)
    [message] = [str(each.message) for each in caught if each.category is FallbackWarning]
    assert message.startswith("aten.special_i0e.default runs in PyTorch")
    assert len(compilations) == 3
    with pytest.raises(ge.Error, match=r"aten\.special_i0e\.default cannot be compiled"):
        compiled(function)(x)


def test_what_the_engine_refuses_runs_in_pytorch():
    x, weight = torch.randint(9, (1, 2, 5, 5)), torch.randint(9, (3, 2, 2, 2))
    with pytest.warns(FallbackWarning, match="aten.convolution.default"):
        assert_like_eager(lambda x, w: F.conv2d(x + 1, w) * 2, x, weight, fallback=True)


def test_an_index_out_of_range_is_an_error():
    run = compiled(F.embedding)
    table = torch.randn(5, 3)
    for index in (5, -1):
        with pytest.raises(ge.Error, match="embedding"):
            run(torch.tensor([0, index]), table)
    assert_close(run(torch.tensor([0, 4]), table), table[[0, 4]])


def test_a_scatter_does_not_count_from_the_end():
    run = compiled(lambda x, places: x.scatter(1, places, 1.0))
    with pytest.raises(ge.Error, match="scatter"):
        run(torch.zeros(2, 3), torch.tensor([[0], [-1]]))


def test_a_gradient_that_has_no_memory():
    x = torch.randn(3, requires_grad=True)
    compiled(torch.sin)(x).sgn().sum().backward()
    assert_close(x.grad, torch.zeros(3))


def test_an_operator_that_returns_another_type_than_it_declares():
    @torch.library.custom_op("tests::narrow", mutates_args=())
    def narrow(x: torch.Tensor) -> torch.Tensor:
        return x.half()

    narrow.register_fake(torch.empty_like)
    x = torch.arange(8.0)
    with pytest.warns(FallbackWarning):
        assert_close(compiled(lambda x: narrow(x) + 1, fallback=True)(x), x + 1)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_dropout_draws_what_eager_mode_does(order, dynamic, compilations):
    def function(x):
        return F.dropout(F.dropout(x.sin(), 0.3).cos(), 0.5)

    x = torch.randn(5, 6, 7).permute(order)
    run = compiled(function, dynamic)
    run(x)
    results = []
    for each in (run, function):
        torch.manual_seed(1)
        results.append([each(x), each(x)])
    assert_close(*results)
    assert len(compilations) == 1


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_shared_heads_and_a_query_that_sees_nothing(causal):
    mask = torch.rand(5, 7) > 0.3
    mask[2] = False

    def attend(q, k, v):
        hidden = None if causal else mask
        return F.scaled_dot_product_attention(q, k, v, hidden, is_causal=causal, enable_gqa=True)

    assert_same_gradients(attend, torch.randn(2, 4, 5, 8), *torch.randn(2, 2, 2, 7, 8).unbind())


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_cross_entropy_with_weights_and_ignored_targets(reduction):
    def loss(logits, targets):
        weights = torch.tensor([0.5, 2.0, 1.0])
        return F.cross_entropy(logits, targets, weights, ignore_index=1, reduction=reduction)

    assert_same_gradients(loss, torch.randn(4, 3), torch.tensor([2, 1, 0, 2]))


def test_control_flow_runs_in_pytorch():
    def choose(x):
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1

    with pytest.warns(FallbackWarning, match="cond"):
        run = compiled(choose, fallback=True)
        for x in (torch.ones(3), -torch.ones(3)):
            assert_close(run(x), choose(x))


def test_threads_follow_pytorch(monkeypatch):
    asked = []
    compile_model = _region.compile_model

    def record(graph, threads, precision):
        asked.append(threads)
        return compile_model(graph, threads=threads, precision=precision)

    monkeypatch.setattr(_region, "compile_model", record)
    run, before = compiled(lambda x: x + 1), torch.get_num_threads()
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            run(torch.ones(2))
    finally:
        torch.set_num_threads(before)
    assert asked == [1, 3]


def test_an_unknown_option_is_an_error():
    with pytest.raises(Exception, match="there is no option 'frozen'"):
        compiled(lambda x: x + 1, frozen=True)(torch.ones(2))

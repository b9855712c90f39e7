"""Weights are constants in inference, and yet are never stale."""

import gc

import numpy as np
import pytest
import torch
from comparing import assert_close, compiled
from torch import nn

from foothill.torch import _freezing


def network():
    return nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 3)).eval()


def assert_fresh(run, model):
    x = torch.randn(5, 4)
    with torch.no_grad():
        assert_close(run(x), model(x))


def optimiser_step(model):
    model(torch.randn(5, 4)).sum().backward()
    torch.optim.Adam(model.parameters(), lr=0.1, fused=True).step()


def write_through_numpy(model):
    model[2].bias.detach().numpy()[1] = 9


CHANGES = {
    "one element through data": lambda model: model[2].weight.data[1, 2].add_(5),
    "new data": lambda model: setattr(model[0].weight, "data", torch.randn(8, 4)),
    "new parameter": lambda model: setattr(model[0], "bias", nn.Parameter(torch.randn(8))),
    "buffer": lambda model: model[1].running_mean.add_(1),
    "load_state_dict": lambda model: model.load_state_dict(network().state_dict()),
    "optimiser": optimiser_step,
    "numpy": write_through_numpy,
}


def test_weights_are_constants_unless_freezing_is_off(compilations):
    model = network()
    for run in (compiled(model), compiled(model, freeze=False)):
        assert_fresh(run, model)
        assert_fresh(run, model)
    assert [len(each.inputs) for each in compilations] == [1, 9]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed(change):
    model = network()
    run = compiled(model)
    assert_fresh(run, model)
    for _ in range(2):
        CHANGES[change](model)
        assert_fresh(run, model)


def test_each_graph_that_shares_a_weight_notices():
    model = network()
    runs = [compiled(model), compiled(lambda x: model(x) + 0)]
    for _ in range(2):
        for run in runs:
            assert_fresh(run, model)
        model[0].weight.data.mul_(2)


def test_modules_that_share_a_frame_keep_their_own_weights():
    apply = compiled(lambda model, x: model(x))
    models = [network(), network()]
    for model in models * 2:
        assert_fresh(lambda x, model=model: apply(model, x), model)
    for _ in range(3):  # These are likely to take the addresses of the one before.
        del models[0]
        gc.collect()
        models.append(network())
        assert_fresh(lambda x: apply(models[-1], x), models[-1])


def test_memory_that_numpy_shares_is_frozen_only_on_request(compilations):
    model = network()
    array = np.ones((8, 4), np.float32)
    model[0].weight = nn.Parameter(torch.from_numpy(array))
    run = compiled(model)
    assert_fresh(run, model)
    array[0] = 3
    assert_fresh(run, model)
    run = compiled(model, freeze=True)
    assert_fresh(run, model)
    assert [len(each.inputs) for each in compilations] == [2, 1]
    with torch.no_grad():
        model[0].weight.mul_(2)
    assert_fresh(run, model)


def test_a_model_that_cannot_be_frozen_says_so():
    model = network().share_memory()
    with pytest.warns(UserWarning, match="shared or file-mapped memory"):
        assert_fresh(compiled(model), model)


def test_changing_weights_compile_once_and_settled_ones_freeze_again(compilations, monkeypatch):
    ticks = iter(range(10**6))  # A call now takes as long as a compilation.
    monkeypatch.setattr(_freezing, "perf_counter", lambda: next(ticks))
    model = network()
    run = compiled(model)
    for _ in range(5):
        model[0].weight.data.mul_(1.1)
        assert_fresh(run, model)
    assert [len(each.inputs) for each in compilations] == [1, 9]
    assert_fresh(run, model)
    assert [len(each.inputs) for each in compilations] == [1, 9, 1]


def test_buffers_that_the_graph_updates_are_not_frozen():
    model, twin = network().train(), network().train()
    twin.load_state_dict(model.state_dict())
    run = compiled(model)
    for _ in range(3):
        assert_fresh(run, twin)
    assert_close(model.state_dict(), twin.state_dict())


def test_inference_mode():
    with torch.inference_mode():
        model = network()
        run = compiled(model)
        assert_fresh(run, model)
        model[0].weight.mul_(2)
        assert_fresh(run, model)

"""Training against PyTorch, which the other tests do not need: `pytest tests/torch`."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional

import ge
from ge import _native
from ge.es import GraphBuilder, ops

# The CMake build that is being tested. An installed module is no longer inside it.
BUILD = Path(os.environ.get("FOOTHILL_TEST_BUILD", Path(_native.__file__).parents[2]))
EXAMPLE = BUILD / "tests/cpp/api/train_convnet"


class Noise:
    """The example's numbers, from C++'s minstd_rand."""

    state = 1

    def draw(self, shape, spread):
        numbers = []
        for _ in range(np.prod(shape)):
            self.state = self.state * 48271 % (2**31 - 1)
            numbers.append(self.state % 2001)
        return (torch.tensor(numbers, dtype=torch.float64).reshape(shape) / 1000 - 1) * spread


def next_batch(noise):
    images = noise.draw((16, 1, 8, 8), 0.5)
    labels = torch.arange(16) % 4
    i = torch.arange(8)
    for image, label in enumerate(labels):
        offset = image // 4 * 2
        lines = [(offset, i), (i, offset), (i, (offset + i) % 8), (i, (offset - i) % 8)]
        images[image, 0][lines[label]] += 1
    return images, labels


def losses_in_pytorch(steps):
    noise = Noise()
    starts = [((4, 1, 3, 3), 0.5), ((8, 4, 3, 3), 0.25), ((128, 4), 0.125), ((4,), 0.125)]
    parameters = [noise.draw(*start).requires_grad_() for start in starts]
    filter1, filter2, weights, bias = parameters
    optimizer = torch.optim.SGD(parameters, lr=0.0625, momentum=0.875)
    for _ in range(steps):
        images, labels = next_batch(noise)
        hidden = functional.conv2d(images, filter1, padding=1).relu()
        hidden = functional.conv2d(hidden, filter2, padding=1).relu()
        logits = functional.max_pool2d(hidden, 2).flatten(1) @ weights + bias
        loss = functional.cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()


def test_the_examples_loss_follows_pytorch():
    printed = subprocess.check_output([EXAMPLE], text=True)
    losses = [float(line.split()[-1]) for line in printed.splitlines()]
    assert len(losses) == 40
    np.testing.assert_allclose(losses, list(losses_in_pytorch(40)), rtol=1e-4, atol=1e-6)


def slot(name, value=0.0):
    return ops.Variable(name=name, value=np.full(5, value))


def sgd(w, grad, step):
    slots = slot("accum"), 0.9, slot("stat", 1.0)
    return ops.SGD(w, grad, 0.1, *slots, dampening=0.25, weight_decay=0.5)


def adam_w(w, grad, step):
    powers = 0.9**step, 0.5**step
    rest = 0.1, 0.01, 0.9, 0.5, 1e-3, grad, slot("largest")
    return ops.ApplyAdamW(w, slot("m"), slot("v"), *powers, *rest, amsgrad=True, maximize=True)[0]


def adam(w, grad, step):
    powers = 0.9 ** (step + 1), 0.5 ** (step + 1)
    return ops.ApplyAdam(w, slot("m"), slot("v"), *powers, 0.1, 0.9, 0.5, 0, grad)


def ada_max(w, grad, step):
    return ops.ApplyAdaMax(w, slot("m"), slot("v"), 0.9 ** (step + 1), 0.1, 0.9, 0.5, 0, grad)


def adadelta(w, grad, step):
    return ops.ApplyAdadelta(w, slot("accum"), slot("updates"), 0.1, 0.9, 1e-3, grad)


def adagrad(w, grad, step):
    return ops.ApplyAdagradV2(w, slot("accum"), 0.1, 1e-3, grad)


def rms_prop(w, grad, step):
    return ops.ApplyCenteredRMSProp(w, slot("mg"), slot("ms"), slot("mom"), 0.1, 0.9, 0.5, 0, grad)


BETAS = {"betas": (0.9, 0.5)}


@pytest.mark.parametrize(
    ("update", "optimizer", "options"),
    [
        (sgd, "SGD", {"momentum": 0.9, "dampening": 0.25, "weight_decay": 0.5}),
        (adam_w, "AdamW", BETAS | {"eps": 1e-3, "amsgrad": True, "maximize": True}),
        (adam, "Adam", BETAS | {"eps": 0}),
        (ada_max, "Adamax", BETAS | {"eps": 0}),
        (adadelta, "Adadelta", {"eps": 1e-3}),
        (adagrad, "Adagrad", {"eps": 1e-3}),
        (rms_prop, "RMSprop", {"alpha": 0.9, "eps": 0, "momentum": 0.5, "centered": True}),
    ],
)
def test_an_optimizer_follows_pytorch(update, optimizer, options):
    builder = GraphBuilder()
    grad, step = (builder.create_input(data_type=np.float64, shape=shape) for shape in ([5], []))
    builder.set_graph_output(update(slot("w", 1.0), grad, step))
    model = ge.load(builder.build_and_reset())
    weights = torch.ones(5, dtype=torch.float64)
    theirs = getattr(torch.optim, optimizer)([weights], lr=0.1, **options)
    for number, gradient in enumerate(np.random.default_rng(0).normal(size=(6, 5))):
        weights.grad = torch.tensor(gradient)
        theirs.step()
        np.testing.assert_allclose(model.run([gradient, number])[0], weights, rtol=1e-12)

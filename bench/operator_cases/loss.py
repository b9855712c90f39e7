"""Losses and their gradients. The reduction is the mean, unless an operator has none."""

from typing import Any

import numpy as np

from operator_cases.calls import forward
from operator_cases.case import (
    Case,
    Cases,
    Size,
    Unused,
    aten,
    both,
    functional,
    integers,
    log_softmax,
    normal,
    sigmoid,
    softmax,
    torch,
    uniform,
)

# ATen's numbers for the reductions.
_NONE, _MEAN = 0, 1


def _pointwise(size: Size) -> Cases:
    x, y, dy = (normal(*size.matrix, seed=seed) for seed in range(3))
    p, q = (uniform(*size.matrix, low=0.01, high=0.99, seed=seed) for seed in range(2))
    one = np.ones((), np.float32)
    yield Case("L2Loss", [x], lambda x: np.vdot(x, x) / 2, lambda x: x.square().sum() / 2)
    yield Case("MseLoss", [x, y], lambda x, y: np.square(x - y).mean(), functional.mse_loss)
    yield Case(
        "MseLossGrad",
        [x, y, one],
        lambda x, y, dy: (x - y) * (2 * dy / x.size),
        lambda x, y, dy: aten.mse_loss_backward(dy, x, y, _MEAN),
    )
    yield Case("LpLoss", [x, y], lambda x, y: np.abs(x - y).mean(), functional.l1_loss, p=1)
    yield Case(
        "L1LossGrad",
        [one, x, y],
        lambda dy, x, y: np.sign(x - y) * (dy / x.size),
        lambda dy, x, y: (x - y).sign() * (dy / x.numel()),
    )
    yield Case(
        "SmoothL1Loss", [x, y], None, lambda x, y: functional.smooth_l1_loss(x, y, reduction="none")
    )
    yield Case("SmoothL1LossV2", [x, y], None, functional.smooth_l1_loss)
    yield Case(
        "SmoothL1LossGrad",
        [x, y, dy],
        lambda x, y, dy: (x - y).clip(-1, 1) * dy,
        lambda x, y, dy: aten.smooth_l1_loss_backward(dy, x, y, _NONE, 1.0),
    )
    yield Case(
        "SmoothL1LossGradV2",
        [x, y, one],
        lambda x, y, dy: (x - y).clip(-1, 1) * (dy / x.size),
        lambda x, y, dy: aten.smooth_l1_loss_backward(dy, x, y, _MEAN, 1.0),
    )
    yield Case(
        "SoftMarginLoss",
        [x, np.sign(y)],
        lambda x, y: np.log1p(np.exp(-x * y)).mean(),
        functional.soft_margin_loss,
    )
    yield Case(
        "SoftMarginLossGrad",
        [x, np.sign(y), one],
        None,
        lambda x, y, dy: aten.soft_margin_loss_backward(dy, x, y, _MEAN),
    )
    yield Case(
        "BinaryCrossEntropy",
        [p, q],
        lambda p, q: -(q * np.log(p) + (1 - q) * np.log(1 - p)).mean(),
        functional.binary_cross_entropy,
    )
    yield Case(
        "BinaryCrossEntropyGrad",
        [p, q, one],
        lambda p, q, dy: (p - q) / (p * (1 - p)) * (dy / p.size),
        lambda p, q, dy: aten.binary_cross_entropy_backward(dy, p, q),
    )
    with_logits = functional.binary_cross_entropy_with_logits
    yield Case(
        "SigmoidCrossEntropyWithLogits",
        [x, q],
        None,
        lambda x, q: with_logits(x, q, reduction="none"),
    )
    yield Case("SigmoidCrossEntropyWithLogitsV2", [x, q], None, with_logits)
    yield Case(
        "SigmoidCrossEntropyWithLogitsGrad",
        [x, q, dy],
        lambda x, q, dy: (sigmoid(x) - q) * dy,
        lambda x, q, dy: (x.sigmoid() - q) * dy,
    )
    yield Case(
        "SigmoidCrossEntropyWithLogitsGradV2",
        [x, q, one],
        lambda x, q, dy: (sigmoid(x) - q) * (dy / x.size),
        lambda x, q, dy: (x.sigmoid() - q) * (dy / x.numel()),
    )
    yield Case(
        "KLDiv",
        [np.log(p), q],
        lambda x, q: (q * (np.log(q) - x)).sum(),
        lambda x, q: functional.kl_div(x, q, reduction="sum"),
        reduction="sum",
    )
    yield Case("KlDivLossGrad", [one, Unused(x), q], *both(lambda dy, q: q * -dy), reduction="sum")


def _classes(size: Size) -> Cases:
    rows, classes = size.matrix
    x, labels = normal(rows, classes), integers(rows, below=classes)
    weight, one = uniform(classes), np.ones((), np.float32)
    total = np.asarray(weight[labels].sum())
    yield Case("NLLLoss", [x, labels, weight], None, functional.nll_loss)
    yield Case(
        "NLLLossGrad",
        [x, one, labels, weight, total],
        None,
        lambda x, dy, labels, weight, total: aten.nll_loss_backward(
            dy, x, labels, weight, _MEAN, -100, total
        ),
    )

    def dense(x: Any, wanted: Any) -> Any:
        logs = x.log_softmax(1)
        return -(wanted * logs).sum(1), logs.exp() - wanted

    def sparse(x: Any, labels: Any) -> Any:
        logs = x.log_softmax(1)
        gradient = logs.exp()
        gradient[torch.arange(rows), labels] -= 1
        return functional.nll_loss(logs, labels, reduction="none"), gradient

    yield Case(
        "SoftmaxCrossEntropyWithLogits", [x, softmax(normal(rows, classes, seed=1))], None, dense
    )
    yield Case("SparseSoftmaxCrossEntropyWithLogits", [x, labels], None, sparse)


def _ctc(size: Size) -> Cases:
    steps, batch, classes, length = size.pick((16, 2, 32, 4), (200, 32, 128, 30))
    log_probs = log_softmax(normal(steps, batch, classes))
    targets = 1 + integers(batch, length, below=classes - 1)
    lengths = [[steps] * batch, [length] * batch]
    inputs = [log_probs, targets, *lengths]
    yield Case(
        "CTCLossV2",
        inputs,
        None,
        lambda x, targets: torch._ctc_loss(x, targets, *lengths),
        compared=lambda y: y if y.ndim == 1 else y[:, -1, -2:],
    )

    def gradient(dy: Any, x: Any, targets: Any, loss: Any, log_alpha: Any) -> Any:
        return aten._ctc_loss_backward(dy, x, targets, *lengths, loss, log_alpha, 0)

    # Exponentials of float32 logarithms near -1000 are no more accurate than this.
    yield Case(
        "CTCLossV2Grad",
        [uniform(batch), *inputs, *forward("CTCLossV2", inputs, 2)],
        None,
        gradient,
        tolerance=5e-3,
    )


def cases(size: Size) -> Cases:
    for group in (_pointwise, _classes, _ctc):
        yield from group(size)

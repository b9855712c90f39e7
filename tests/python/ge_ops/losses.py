"""Losses, and their gradients by finite differences."""

import itertools

import numpy as np
from scipy.special import expit, log_softmax, xlogy

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, sample, types_of, wide


def reduced(losses, reduction):
    losses = np.asarray(losses)
    divisors = {"sum": 1, "mean": losses.size, "batchmean": len(np.atleast_1d(losses))}
    return losses if reduction == "none" else np.asarray(losses.sum() / divisors[reduction])


def smooth_l1(x, y, sigma=1):
    size = abs(x - y)
    return np.where(size < sigma, size**2 / (2 * sigma), size - sigma / 2)


def cross_entropy(p, y, weight=1, pos_weight=1):
    return -weight * (pos_weight * xlogy(y, p) + xlogy(1 - y, 1 - p))


def logistic(x, *others):
    return cross_entropy(expit(x), *others)


def divergence(x, y, log_target=False):
    y = np.exp(y) if log_target else y
    return xlogy(y, y) - y * x


# For each loss: its formula for an element, its gradient operator, and its optional weights.
LOSSES = {
    "MseLoss": (lambda x, y: (x - y) ** 2, "MseLossGrad", 0),
    "LpLoss": (lambda x, y: abs(x - y), "L1LossGrad", 0),
    "SmoothL1Loss": (smooth_l1, "SmoothL1LossGrad", 0),
    "SmoothL1LossV2": (smooth_l1, "SmoothL1LossGradV2", 0),
    "BinaryCrossEntropy": (cross_entropy, "BinaryCrossEntropyGrad", 1),
    "SigmoidCrossEntropyWithLogits": (logistic, "SigmoidCrossEntropyWithLogitsGrad", 0),
    "SigmoidCrossEntropyWithLogitsV2": (logistic, "SigmoidCrossEntropyWithLogitsGradV2", 2),
    "SoftMarginLoss": (lambda x, y: np.logaddexp(0, -x * y), "SoftMarginLossGrad", 0),
    "KLDiv": (divergence, "KlDivLossGrad", 0),
}
LOSS_OF = {gradient: loss for loss, (_, gradient, _) in LOSSES.items()}
UNREDUCED = ("SmoothL1Loss", "SigmoidCrossEntropyWithLogits")


def operands(loss, shape, dtype):
    """A prediction and a target, whose difference is away from every kink."""
    x, y = sample(*shape) + 0.125, sample(*shape, seed=1)
    if loss == "BinaryCrossEntropy":
        x = x / 8 + 0.5
    if "Entropy" in loss or loss == "KLDiv":
        y = np.minimum(abs(y) / 2, 1)
    return [np.asarray(z).astype(dtype) for z in (x, y)]


@cases(*LOSSES, *LOSS_OF)
def elementwise_loss(name):
    loss = LOSS_OF.get(name, name)
    formula, _, weight_count = LOSSES[loss]

    def case(shape, reduction=None, dtype=np.float32, weighted=False, **parameters):
        x, y = operands(loss, shape, dtype)
        weights = [abs(sample(*shape)), abs(sample(shape[-1]))][:weight_count] if weighted else []
        attributes = parameters | ({"p": 1} if name == "LpLoss" else {})
        if loss in UNREDUCED:
            reduction = "none"
        elif reduction or name == "KLDiv":
            attributes["reduction"] = reduction or "mean"

        def forward(x):
            losses = formula(x, wide(y), *map(wide, weights), **parameters)
            result = reduced(losses, reduction or "mean")
            return result.reshape(1) if loss == "SoftMarginLoss" and reduction != "none" else result

        if name == loss:
            return Case([x, y, *weights], forward(wide(x)).astype(dtype), attributes, 0.1)
        dy = np.asarray(sample(*forward(wide(x)).shape, seed=2) + 0.125, dtype)
        inputs = [dy, x, y] if name in ("L1LossGrad", "KlDivLossGrad") else [x, y, dy, *weights]
        return gradient_case(inputs, vjp(forward, [x], dy)[0].astype(dtype), attributes)

    for dtype in types_of(name):
        yield case((3, 5), dtype=dtype)
    yield case((), "none")
    yield case((0, 2), "sum")
    if loss not in UNREDUCED:
        yield case((2, 3), "none", weighted=True)
        yield case((2, 3), "sum", weighted=True)
    if formula is smooth_l1:
        yield case((3, 5), sigma=2.5)
        yield case((3, 5), sigma=0.0)
    if loss == "KLDiv":
        yield case((3, 5), "batchmean")
    if name == "KlDivLossGrad":
        yield case((3, 5), log_target=True)
    if name == "BinaryCrossEntropy":
        x, y = np.float32([0, 1, 0, 1]), np.float32([0, 1, 1, 0])
        yield Case([x, y], np.float32([0, 0, 100, 100]), {"reduction": "none"})
    if name == "SigmoidCrossEntropyWithLogits":
        x, y = np.float32([-1e4, 1e4, -20, 20]), np.float32([1, 0, 0, 1])
        yield Case([x, y], np.float32([1e4, 1e4, np.exp(-20), np.exp(-20)]))


@cases("L2Loss")
def l2_loss(name):
    for x in [sample(3, 5, dtype=dtype) for dtype in types_of(name)] + [sample(), sample(0, 2)]:
        yield Case([x], np.asarray(np.sum(wide(x) ** 2) / 2).astype(x.dtype))


def likelihood(x, target, weight, reduction="mean", ignore_index=-100):
    """The loss and the total weight."""
    scores = np.moveaxis(x, min(1, x.ndim - 1), -1)
    losses, total = np.zeros(target.shape), 0
    for index, label in np.ndenumerate(target):
        if label != ignore_index:
            losses[index] = -weight[label] * scores[index][label]
            total += weight[label]
    loss = losses.sum() / total if reduction == "mean" else reduced(losses, reduction)
    return np.asarray(loss), np.asarray(total)


@cases("NLLLoss", "NLLLossGrad")
def negative_log_likelihood(name):
    def case(x, target, weighted=True, **attributes):
        target = np.array(target, np.int64 if x.ndim == 2 else np.int32)
        weight = np.array([0.5, 2, 1.5] if weighted else [1, 1, 1], x.dtype)

        def forward(x):
            return likelihood(x, target, wide(weight), **attributes)[0]

        loss, total = (
            y.astype(x.dtype) for y in likelihood(wide(x), target, wide(weight), **attributes)
        )
        if name == "NLLLoss":
            return Case([x, target, weight if weighted else None], [loss, total], attributes)
        dy = np.asarray(sample(*loss.shape) + 0.125, x.dtype)
        dx = vjp(forward, [x], dy)[0].astype(x.dtype)
        return gradient_case([x, dy, target, weight, total], dx, attributes)

    for dtype in types_of(name):
        yield case(sample(4, 3, dtype=dtype), [2, 0, -100, 1])
    yield case(sample(4, 3), [2, 0, 0, 1], weighted=False, reduction="sum", ignore_index=0)
    yield case(sample(2, 3, 2), [[1, -100], [0, 2]], reduction="none")
    yield case(sample(3), 1, reduction="none")
    yield case(sample(0, 3), [], reduction="sum")
    if name == "NLLLoss":
        yield case(sample(2, 3), [-100, -100])


@cases("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(name):
    def case(x):
        classes = np.int32([3, 0, 1][: len(x)])
        labels = np.eye(4)[classes]
        if name.startswith("Softmax"):
            labels = labels / 2 + 0.125

        def forward(x):
            return -(labels * log_softmax(x, 1)).sum(1)

        expected = [y.astype(x.dtype) for y in (forward(wide(x)), *vjp(forward, [x], 1))]
        given = labels.astype(x.dtype) if name.startswith("Softmax") else classes
        return gradient_case([x, given], expected)

    for dtype in types_of(name):
        yield case(sample(3, 4, dtype=dtype))
    yield case(sample(3, 4) * 300)
    yield case(sample(0, 4))


def collapsed(path, blank, merges=True):
    runs = [label for label, _ in itertools.groupby(path)] if merges else path
    return [label for label in runs if label != blank]


def path_sums(log_probs, target, blank):
    """By listing every path: the likelihood, and the forward variable of each step and state."""
    steps, classes = log_probs.shape
    alpha = np.zeros((steps, 2 * len(target) + 1))
    for length in range(1, steps + 1):
        for path in itertools.product(range(classes), repeat=length):
            labels = collapsed(path, blank)
            if labels == target[: len(labels)]:
                state = 2 * len(labels) - (path[-1] != blank)
                alpha[length - 1, state] += np.exp(log_probs[range(length), path].sum())
    return (alpha[-1, -2:].sum() if steps else float(not target)), alpha


@cases("CTCLossV2", "CTCLossV2Grad")
def ctc_loss(name):
    def case(targets, lengths, dtype=np.float32, joined=False, **attributes):
        longest = max(map(len, targets), default=0)
        logits = wide(sample(3, len(targets), 3)) / 2

        def forward(logits):
            losses = np.zeros(len(targets))
            alphas = np.zeros((len(targets), 3, 2 * longest + 1))
            for n, (target, steps) in enumerate(zip(targets, lengths, strict=True)):
                scores = log_softmax(logits[:, n], -1)[:steps]
                total, alpha = path_sums(scores, target, attributes.get("blank", 0))
                losses[n] = 0 if total == 0 and attributes.get("zero_infinity") else -np.log(total)
                alphas[n, :steps, : alpha.shape[1]] = alpha
            return [losses, np.log(alphas)]

        padded = np.int32([target + [-1] * (3 - len(target)) for target in targets]).reshape(-1, 3)
        inputs = [
            log_softmax(logits, -1).astype(dtype),
            padded[padded >= 0] if joined else padded,
            np.int32(lengths),
            np.int64([len(target) for target in targets]),
        ]
        results = [y.astype(dtype) for y in forward(logits)]
        if name == "CTCLossV2":
            return Case(inputs, results, attributes, magnitude=1)
        dy = (sample(len(targets)) + 0.125).astype(dtype)
        dx = vjp(lambda logits: forward(logits)[0], [logits], dy)[0].astype(dtype)
        # The inputs are rounded logarithms, of up to 4.
        return gradient_case([dy, *inputs, *results], dx, attributes, magnitude=4)

    for dtype in types_of(name):
        yield case([[1, 2], [2]], [3, 2], dtype)
    yield case([[0, 0], [], [], [1]], [3, 2, 0, 1], joined=True, blank=2, reduction="none")
    yield case([[1, 1], [2, 1, 2]], [2, 3], zero_infinity=True)
    yield case([], [])
    if name == "CTCLossV2":
        yield case([[1, 1]], [2])


@cases("CTCGreedyDecoder")
def ctc_decoder(name):
    def case(x, lengths, **attributes):
        merges = attributes.get("merge_repeated", False)
        rows = [wide(x)[:length, n] for n, length in enumerate(lengths)]
        decoded = [collapsed(row.argmax(1), x.shape[2] - 1, merges) for row in rows]
        places = [(n, i) for n, labels in enumerate(decoded) for i in range(len(labels))]
        expected = [
            np.int64(places).reshape(-1, 2),
            np.int64([label for labels in decoded for label in labels]),
            np.int64([len(rows), max(map(len, decoded), default=0)]),
            np.array([-row.max(1).sum() for row in rows]).reshape(-1, 1).astype(x.dtype),
        ]
        return Case([x, np.int32(lengths)], expected, attributes)

    for dtype in types_of(name):
        yield case(sample(9, 3, 3, dtype=dtype), [9, 0, 6])
    yield case(sample(9, 3, 3), [9, 4, 8], merge_repeated=True)
    yield case(sample(2, 0, 3), [])

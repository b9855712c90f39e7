"""A step of each optimiser. Every engine updates its state, and returns a copy of the weights.

PyTorch runs its fused kernel where it has one, and otherwise the same formula as NumPy.
"""

from functools import cache
from operator import iadd, isub
from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Constant,
    Peer,
    Size,
    Variable,
    both,
    distinct,
    normal,
    scalar,
    torch,
    uniform,
    with_library,
)

_RATE, _DECAY, _EPSILON = 0.01, 0.9, 1e-8
_BETA1, _BETA2 = 0.9, 0.999
_L1, _L2 = 0.001, 0.01


@cache
def _first_step() -> list[Any]:
    return [torch.ones(())]


def _assign(var: Any, value: Any) -> Any:
    var[...] = value
    return var


def _descend(var: Any, grad: Any) -> Any:
    var -= _RATE * grad
    return var


def _momentum(var: Any, accum: Any, grad: Any) -> Any:
    accum *= _DECAY
    accum += grad
    return _descend(var, accum)


def _fused_momentum(var: Any, accum: Any, grad: Any) -> Any:
    settings = {"dampening": 0.0, "nesterov": False, "maximize": False, "is_first_step": False}
    torch._fused_sgd_(
        [var], [grad], [accum], weight_decay=0.0, momentum=_DECAY, lr=_RATE, **settings
    )
    return var


def _keras_momentum(var: Any, accum: Any, grad: Any) -> Any:
    accum *= _DECAY
    accum -= _RATE * grad
    var += accum
    return var


def _adagrad(var: Any, accum: Any, grad: Any) -> Any:
    accum += grad * grad
    return _descend(var, grad / accum**0.5)


def _fused_adagrad(var: Any, accum: Any, grad: Any) -> Any:
    settings = {"lr_decay": 0.0, "weight_decay": 0.0, "eps": _EPSILON, "maximize": False}
    torch._fused_adagrad_([var], [grad], [accum], _first_step(), lr=_RATE, **settings)
    return var


def _sparse_adagrad(var: Any, accum: Any, grad: Any, rows: Any) -> Any:
    accum[rows] = squares = accum[rows] + grad * grad
    var[rows] -= _RATE * grad / squares**0.5
    return var


def _proximal_adagrad(lib: Any, var: Any, accum: Any, grad: Any) -> Any:
    accum += grad * grad
    rate = _RATE / accum**0.5
    var -= rate * grad
    var[...] = lib.sign(var) * (abs(var) - rate * _L1).clip(0) / (1 + rate * _L2)
    return var


def _ftrl(var: Any, accum: Any, linear: Any, grad: Any) -> Any:
    old_root = accum**0.5
    accum += grad * grad
    root = accum**0.5
    linear += grad - (root - old_root) / _RATE * var
    var[...] = (linear.clip(-_L1, _L1) - linear) / (root / _RATE + 2 * _L2)
    return var


def _average(mean: Any, value: Any, decay: float) -> None:
    mean *= decay
    mean += (1 - decay) * value


def _adadelta(var: Any, squares: Any, step_squares: Any, grad: Any) -> Any:
    _average(squares, grad * grad, _DECAY)
    step = ((step_squares + _EPSILON) / (squares + _EPSILON)) ** 0.5 * grad
    _average(step_squares, step * step, _DECAY)
    return _descend(var, step)


def _rms_prop(var: Any, squares: Any, moment: Any, grad: Any, mean: Any = None) -> Any:
    _average(squares, grad * grad, _DECAY)
    spread = squares if mean is None else squares - mean * mean
    moment *= _DECAY
    moment += _RATE * grad / (spread + 1) ** 0.5
    var -= moment
    return var


def _centered_rms_prop(var: Any, mean: Any, squares: Any, moment: Any, grad: Any) -> Any:
    _average(mean, grad, _DECAY)
    return _rms_prop(var, squares, moment, grad, mean)


def _adamax(lib: Any, var: Any, mean: Any, largest: Any, grad: Any) -> Any:
    _average(mean, grad, _BETA1)
    lib.maximum(_BETA2 * largest, abs(grad), out=largest)
    var -= _RATE / (1 - _BETA1) * mean / (largest + _EPSILON)
    return var


def _adam(var: Any, mean: Any, squares: Any, grad: Any) -> Any:
    _average(mean, grad, _BETA1)
    _average(squares, grad * grad, _BETA2)
    var -= _RATE * (1 - _BETA2) ** 0.5 / (1 - _BETA1) * mean / (squares**0.5 + _EPSILON)
    return var


def _fused_adam(weight_decay: float = 0.0) -> Peer:
    def step(var: Any, mean: Any, squares: Any, *rest: Any) -> Any:
        *largest, grad = rest
        torch._fused_adamw_(
            *([var], [grad], [mean], [squares], largest, _first_step()),
            lr=_RATE,
            beta1=_BETA1,
            beta2=_BETA2,
            eps=_EPSILON,
            weight_decay=weight_decay,
            amsgrad=bool(largest),
            maximize=False,
        )
        return var

    return step


def _lars(w: Any, grad: Any, w_squares: Any, grad_squares: Any) -> Any:
    trust = 0.001 * w_squares**0.5 / (grad_squares**0.5 + _L2 * w_squares**0.5 + 1e-5)
    return (grad + _L2 * w) * trust


def cases(size: Size) -> Cases:
    shape = size.matrix
    grad = normal(*shape, seed=1)
    # Small, so that an error in the step shows.
    var = Variable(normal(*shape) / 100)
    a, b, c = (Variable(uniform(*shape, seed=seed)) for seed in range(3))
    rate, decay, epsilon, l1, l2 = map(scalar, (_RATE, _DECAY, _EPSILON, _L1, _L2))
    beta1, beta2, one = map(scalar, (_BETA1, _BETA2, 1))

    yield Case("Assign", [var, grad], *both(_assign))
    yield Case("AssignAdd", [var, grad], *both(iadd))
    yield Case("AssignSub", [var, grad], *both(isub))
    yield Case(
        "ApplyGradientDescent",
        [var, rate, grad],
        _descend,
        lambda var, grad: var.sub_(grad, alpha=_RATE),
    )
    for name in ("ApplyMomentum", "ApplyMomentumD"):
        yield Case(name, [var, a, rate, grad, decay], _momentum, _fused_momentum)
    yield Case(
        "SGD",
        [var, grad, rate, a, decay, Constant(np.zeros(shape, np.float32))],
        lambda var, grad, accum: _momentum(var, accum, grad),
        lambda var, grad, accum: _fused_momentum(var, accum, grad),
    )
    yield Case("ApplyKerasMomentum", [var, a, rate, grad, decay], *both(_keras_momentum))
    yield Case("ApplyAdagrad", [var, a, rate, grad], _adagrad, _fused_adagrad)
    yield Case("ApplyAdagradV2", [var, a, rate, epsilon, grad], _adagrad, _fused_adagrad)
    rows = distinct(shape[0] // 2, shape[0])
    yield Case(
        "SparseApplyAdagrad", [var, a, rate, grad[: len(rows)], rows], *both(_sparse_adagrad)
    )
    yield Case(
        "ApplyProximalAdagrad", [var, a, rate, l1, l2, grad], *with_library(_proximal_adagrad)
    )
    yield Case("ApplyFtrl", [var, a, b, grad, rate, l1, l2, scalar(-0.5)], *both(_ftrl))
    yield Case("ApplyAdadelta", [var, a, b, rate, decay, epsilon, grad], *both(_adadelta))
    yield Case("ApplyRMSProp", [var, a, b, rate, decay, decay, one, grad], *both(_rms_prop))
    mean = Variable(normal(*shape) / 10)
    yield Case(
        "ApplyCenteredRMSProp",
        [var, mean, a, b, rate, decay, decay, one, grad],
        *both(_centered_rms_prop),
    )
    settings = [beta1, beta2, epsilon, grad]
    yield Case("ApplyAdaMax", [var, a, b, beta1, rate, *settings], *with_library(_adamax))
    for name in ("ApplyAdam", "ApplyAdamD"):
        yield Case(name, [var, a, b, beta1, beta2, rate, *settings], _adam, _fused_adam())
    yield Case(
        "ApplyAdamWithAmsgrad", [var, a, b, c, beta1, beta2, rate, *settings], None, _fused_adam()
    )
    yield Case("ApplyAdamW", [var, a, b, one, one, rate, l2, *settings], None, _fused_adam(_L2))
    norms = [np.asarray(np.vdot(x, x)) for x in (var.array, grad)]
    yield Case("LarsV2Update", [var.array, grad, *norms, l2, rate], *both(_lars))

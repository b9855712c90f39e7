"""Optimisers. Each formula gives the new values of the inputs that its operator updates."""

import inspect
from functools import partial

import numpy as np

import ge
from ge.es import GraphBuilder, ops
from ge_ops.harness import Case, Scenario, assert_close, cases, is_float, sample, types_of, wide


def gradient_descent(var, alpha, delta):
    return {"var": var - alpha * delta}


def momentum(var, accum, lr, grad, momentum, *, use_nesterov=False):
    accum = accum * momentum + grad
    step = grad * lr + accum * momentum * lr if use_nesterov else lr * accum
    return {"var": var - step, "accum": accum}


def keras_momentum(var, accum, lr, grad, momentum, *, use_nesterov=False):
    accum = accum * momentum - grad * lr
    return {"var": var + (accum * momentum - grad * lr if use_nesterov else accum), "accum": accum}


def sgd(
    parameters,
    gradient,
    learning_rate,
    accum,
    momentum,
    stat,
    *,
    dampening=0,
    weight_decay=0,
    nesterov=False,
):
    gradient = gradient + weight_decay * parameters
    if momentum != 0:
        accum = np.where(stat > 0, gradient, momentum * accum + (1 - dampening) * gradient)
        stat = np.zeros_like(stat)
        gradient = gradient + momentum * accum if nesterov else accum
    return {"parameters": parameters - learning_rate * gradient, "accum": accum, "stat": stat}


def adagrad_v2(var, accum, lr, epsilon, grad, *, update_slots=True):
    accum = accum + grad**2 * update_slots
    return {"var": var - lr * grad / (np.sqrt(accum) + epsilon), "accum": accum}


def adagrad(var, accum, lr, grad, *, update_slots=True):
    return adagrad_v2(var, accum, lr, 0, grad, update_slots=update_slots)


def proximal_adagrad(var, accum, lr, l1, l2, grad):
    accum = accum + grad**2
    rate = lr / np.sqrt(accum)
    moved = var - grad * rate
    var = np.sign(moved) * np.maximum(np.abs(moved) - np.real(rate * l1), 0) / (1 + l2 * rate)
    return {"var": var, "accum": accum}


def adadelta(var, accum, accum_update, lr, rho, epsilon, grad):
    accum = rho * accum + (1 - rho) * grad**2
    update = np.sqrt(accum_update + epsilon) / np.sqrt(accum + epsilon) * grad
    accum_update = rho * accum_update + (1 - rho) * update**2
    return {"var": var - lr * update, "accum": accum, "accum_update": accum_update}


def rms_prop(var, ms, mom, lr, rho, momentum, epsilon, grad):
    ms = rho * ms + (1 - rho) * grad**2
    mom = momentum * mom + lr * grad / np.sqrt(ms + epsilon)
    return {"var": var - mom, "ms": ms, "mom": mom}


def centered_rms_prop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad):
    mg = rho * mg + (1 - rho) * grad
    return rms_prop(var, ms, mom, lr, rho, momentum, epsilon - mg**2, grad) | {"mg": mg}


def ftrl(var, accum, linear, grad, lr, l1, l2, lr_power):
    total = accum + grad**2
    linear = linear + grad - (total**-lr_power - accum**-lr_power) / lr * var
    var = -np.sign(linear) * np.maximum(np.abs(linear) - np.real(l1), 0)
    var = var / (total**-lr_power / lr + 2 * l2)
    return {"var": var, "accum": total, "linear": linear}


def adam(
    var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, *, use_nesterov=False
):
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    direction = beta1 * m + (1 - beta1) * grad if use_nesterov else m
    return {"var": var - rate * direction / (np.sqrt(v) + epsilon), "m": m, "v": v}


def amsgrad(var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad):
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    vhat = np.maximum(vhat, v)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return {"var": var - rate * m / (np.sqrt(vhat) + epsilon), "m": m, "v": v, "vhat": vhat}


def adam_w(
    var,
    m,
    v,
    beta1_power,
    beta2_power,
    lr,
    weight_decay,
    beta1,
    beta2,
    epsilon,
    grad,
    max_grad_norm,
    *,
    amsgrad=False,
    maximize=False,
):
    grad = -grad if maximize else grad
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    largest = np.maximum(max_grad_norm, v) if amsgrad else max_grad_norm
    spread = np.sqrt(largest if amsgrad else v) / np.sqrt(1 - beta2_power * beta2) + epsilon
    var = var - lr * weight_decay * var - lr * m / (1 - beta1_power * beta1) / spread
    return {"var": var, "m": m, "v": v, "max_grad_norm": largest}


def ada_max(var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad):
    m, v = beta1 * m + (1 - beta1) * grad, np.maximum(beta2 * v, np.abs(grad))
    return {"var": var - lr / (1 - beta1_power) * m / (v + epsilon), "m": m, "v": v}


# For each operator: its formula, its number of outputs, and other attributes to try.
NESTEROV = {"use_nesterov": True}
OPTIMIZERS = {
    "ApplyGradientDescent": (gradient_descent, 1, {}),
    "ApplyMomentum": (momentum, 1, NESTEROV),
    "ApplyMomentumD": (momentum, 2, NESTEROV),
    "ApplyKerasMomentum": (keras_momentum, 1, NESTEROV),
    "SGD": (sgd, 1, {"dampening": 0.25, "weight_decay": 0.5, "nesterov": True}),
    "ApplyAdagrad": (adagrad, 1, {"update_slots": False}),
    "ApplyAdagradV2": (adagrad_v2, 1, {"update_slots": False}),
    "ApplyProximalAdagrad": (proximal_adagrad, 1, {}),
    "ApplyAdadelta": (adadelta, 1, {}),
    "ApplyRMSProp": (rms_prop, 1, {}),
    "ApplyCenteredRMSProp": (centered_rms_prop, 1, {}),
    "ApplyFtrl": (ftrl, 1, {}),
    "ApplyAdam": (adam, 1, NESTEROV),
    "ApplyAdamD": (adam, 3, NESTEROV),
    "ApplyAdamWithAmsgrad": (amsgrad, 1, {}),
    "ApplyAdamW": (adam_w, 3, {"amsgrad": True, "maximize": True}),
    "ApplyAdaMax": (ada_max, 1, {}),
}
COEFFICIENTS = {
    **dict.fromkeys(["alpha", "lr", "learning_rate"], 0.25),
    "momentum": 0.75,
    "rho": 0.875,
    "epsilon": 0.125,
    "l1": 0.5,
    "l2": 0.375,
    "beta1": 0.625,
    "beta2": 0.9375,
    "beta1_power": 0.25,
    "beta2_power": 0.5,
    "lr_power": -0.5,
    "weight_decay": 0.125,
}
SQUARES = {"accum", "accum_update", "ms", "v", "vhat", "max_grad_norm"}


def inputs_for(formula, shape, dtype):
    def make(seed, port):
        if port in COEFFICIENTS:
            whole = 2 if port in ("alpha", "lr") else 1 if port in ("epsilon", "momentum") else 0
            return np.array(COEFFICIENTS[port] if is_float(dtype) else whole).astype(dtype)
        x = wide(sample(*shape, dtype=dtype, seed=seed))
        if not is_float(dtype):
            # Large weights and small steps, so that no result leaves the type's range.
            return np.asarray(np.abs(x) % 3 + (100 if port == "var" else 1)).astype(dtype)
        return np.asarray(np.abs(x) + 9 if port in SQUARES else x).astype(dtype)

    parameters = inspect.signature(formula).parameters.values()
    ports = [p.name for p in parameters if p.kind != p.KEYWORD_ONLY]
    return {port: make(seed, port) for seed, port in enumerate(ports)}


def step(formula, inputs, attributes):
    dtype = next(iter(inputs.values())).dtype
    exact = {port: wide(x) if is_float(dtype) else x.astype(float) for port, x in inputs.items()}
    results = formula(**exact, **attributes)
    if not is_float(dtype):  # A real result saturates.
        results = {port: np.maximum(x, np.iinfo(dtype).min) for port, x in results.items()}
    return {port: np.asarray(x).astype(dtype) for port, x in results.items()}


def check_two_steps_on_variables(name, attributes):
    formula = OPTIMIZERS[name][0]
    inputs = inputs_for(formula, (5,), np.dtype(np.float32))
    held = {port: ops.Variable(name=port, value=inputs[port]) for port in step(formula, inputs, {})}
    update = getattr(ops, name)(*(held.get(port, x) for port, x in inputs.items()), **attributes)
    builder = GraphBuilder()
    builder.add_target(update[0] if isinstance(update, tuple) else update)
    for variable in held.values():
        builder.set_graph_output(variable)
    model = ge.load(builder.build_and_reset())
    for _ in range(2):
        expected = step(formula, inputs, attributes)
        actual = dict(zip(held, model.run([]), strict=True))
        for port in held:
            assert_close(actual[port], expected[port], magnitude=4)
        inputs |= actual


@cases(*OPTIMIZERS)
def optimizer(name):
    formula, outputs, others = OPTIMIZERS[name]

    def case(shape, dtype, attributes, **changes):
        inputs = inputs_for(formula, shape, np.dtype(dtype)) | changes
        expected = list(step(formula, inputs, attributes).values())[:outputs]
        return Case(list(inputs.values()), expected, attributes, magnitude=4)

    for dtype in types_of(name):
        yield case((2, 3), dtype, {})
    yield case((), np.float32, others)
    yield case((0, 2), np.float64, {})
    if name == "SGD":
        yield case((3,), np.float32, others, momentum=np.zeros(1, np.float32))
    yield Scenario(partial(check_two_steps_on_variables, name, others))


@cases("SparseApplyAdagrad")
def sparse_adagrad(name):
    lr = np.array(0.25, np.float32)
    for shape, rows, update_slots in [
        ((4, 2), [3, 0, 3], True),
        ((3,), [1], False),
        ((2, 2), [], True),
    ]:
        start = [sample(*shape), np.abs(sample(*shape, seed=1)) + 1]
        grad = sample(len(rows), *shape[1:], seed=2)
        var, accum = map(wide, start)
        for row, g in zip(rows, grad, strict=True):
            var[row], accum[row] = adagrad(
                var[row], accum[row], lr, g, update_slots=update_slots
            ).values()
        inputs = [*start, lr, grad, np.array(rows, np.int32)]
        yield Case(
            inputs,
            [np.float32(var), np.float32(accum)],
            {"update_slots": update_slots},
            magnitude=4,
        )


@cases("LarsV2Update")
def lars(name):
    for dtype in types_of(name):
        for use_clip, lr in [(False, 0.125), (True, 0.125), (True, 4)][
            : 3 if dtype == np.float32 else 1
        ]:
            w, g = sample(2, 3, dtype=dtype), sample(2, 3, dtype=dtype, seed=1)
            trust = 0.5 * 3 / (2 + 0.25 * 3 + 1e-5)
            expected = (wide(g) + 0.25 * wide(w)) * (min(trust / lr, 1) if use_clip else trust)
            scalars = [np.array(x).astype(dtype) for x in (9, 4, 0.25, lr)]
            yield Case(
                [w, g, *scalars], expected.astype(dtype), {"hyperpara": 0.5, "use_clip": use_clip}
            )

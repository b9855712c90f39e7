"""LSTM and GRU layers."""

import numpy as np
from scipy.special import expit

from ge_ops.harness import Case, cases, sample, wide
from ge_ops.normalization import float_types, typed

TIME, BATCH, FEATURES, HIDDEN = 4, 2, 5, 3
LENGTHS = np.int32([4, 2])


def small(*shape, dtype=np.float32, seed=0):
    return (sample(*shape, seed=seed) / 4).astype(dtype)


def unrolled(cell, x, state, lengths=(TIME,) * BATCH, reverse=False):
    """y, and each value that `cell` gives, states first, at each step."""
    steps = [None] * TIME
    for time in range(TIME)[:: -1 if reverse else 1]:
        counts = (time < np.array(lengths))[:, None]
        values = cell(wide(x[time]), *state)
        kept = [
            np.where(counts, value, old)
            for value, old in zip(values, [*state, *[0] * 5], strict=False)
        ]
        state = kept[: len(state)]
        steps[time] = [values[0] * counts, *kept]
    return [np.stack(each) for each in zip(*steps, strict=True)]


def lstm_cell(w, b, order, peepholes=(0, 0, 0), forget_bias=0, limit=np.inf):
    def cell(x, h, c):
        sums = dict(zip(order, np.split(np.hstack([x, h]) @ wide(w) + wide(b), 4, 1), strict=True))
        i, j = expit(sums["i"] + peepholes[0] * c), np.tanh(sums["j"])
        f = expit(sums["f"] + forget_bias + peepholes[1] * c)
        c = np.clip(f * c + i * j, -limit, limit)
        o = expit(sums["o"] + peepholes[2] * c)
        return o * np.tanh(c), c, i, j, f, o, np.tanh(c)

    return cell


def gru_cell(w, r, bw, br, order, reset_after):
    w, r, bw, br = (dict(zip(order, np.split(wide(v), 3, -1), strict=True)) for v in (w, r, bw, br))

    def cell(x, h):
        update, reset = (expit(x @ w[g] + bw[g] + h @ r[g] + br[g]) for g in "zr")
        share = (h if reset_after else reset * h) @ r["h"] + br["h"]
        new = np.tanh(x @ w["h"] + bw["h"] + (reset * share if reset_after else share))
        return (1 - update) * new + update * h, update, reset, new, share

    return cell


@cases("DynamicRNN")
def dynamic_lstm(name):
    def operands(dtype):
        shapes = [(TIME, BATCH, FEATURES), (FEATURES + HIDDEN, 4 * HIDDEN), (4 * HIDDEN,)]
        return [small(*shape, dtype=dtype) for shape in shapes]

    zeros = [np.zeros((BATCH, HIDDEN))] * 2
    for dtype in float_types(name):
        x, w, b = operands(dtype)
        yield Case([x, w, b], typed(dtype, *unrolled(lstm_cell(w, b, "ijfo"), x, zeros)), {}, 1)
    x, w, b = operands(np.float32)
    h, c, *peepholes = small(2, 1, BATCH, HIDDEN)[0], small(1, BATCH, HIDDEN), *small(3, HIDDEN)
    cell = lstm_cell(w, b, "ifjo", peepholes, 1, 0.25)
    expected = [
        np.float32(v.swapaxes(0, 1)) for v in unrolled(cell, x, [h[0], c[0]], LENGTHS, True)
    ]
    attributes = {"direction": "REDIRECTIONAL", "time_major": False, "gate_order": "ifjo"}
    attributes |= {"use_peephole": True, "forget_bias": 1.0, "cell_clip": 0.25}
    yield Case([x.swapaxes(0, 1), w, b, LENGTHS, h, c, *peepholes], expected, attributes, 1)


@cases("DynamicGRUV2")
def dynamic_gru(name):
    def operands(dtype):
        shapes = [
            (TIME, BATCH, FEATURES),
            (FEATURES, 3 * HIDDEN),
            (HIDDEN, 3 * HIDDEN),
            *[(3 * HIDDEN,)] * 2,
        ]
        return [small(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]

    for dtype in float_types(name):
        x, *weights = operands(dtype)
        expected = unrolled(gru_cell(*weights, "zrh", True), x, [np.zeros((BATCH, HIDDEN))])
        yield Case([x, *weights], typed(dtype, *expected), {}, 1)
    (x, *weights), h = operands(np.float32), small(BATCH, HIDDEN)
    expected = typed(np.float32, *unrolled(gru_cell(*weights, "rzh", False), x, [h], LENGTHS))
    mask = np.float16(np.arange(TIME)[:, None] < LENGTHS)[..., None].repeat(HIDDEN, 2)
    for lengths in (LENGTHS, mask):
        yield Case(
            [x, *weights, lengths, h], expected, {"gate_order": "rzh", "reset_after": False}, 1
        )


@cases("CommonLSTM", "CommonGRU")
def common(name):
    gates, states = (4, 2) if name == "CommonLSTM" else (3, 1)
    for dtype in float_types(name):
        directions = 2 if dtype == np.float32 else 1
        x = small(TIME, BATCH, FEATURES, dtype=dtype)
        w, r = (small(directions, gates * HIDDEN, size, dtype=dtype) for size in (FEATURES, HIDDEN))
        b = small(directions, 2 * gates * HIDDEN, dtype=dtype)
        initial = small(states, directions, BATCH, HIDDEN, dtype=dtype)
        results = []
        for way in range(directions):
            biases = np.split(wide(b[way]), 2)
            if name == "CommonLSTM":
                cell = lstm_cell(np.hstack([w[way], r[way]]).T, sum(biases), "iofj")
            else:
                cell = gru_cell(w[way].T, r[way].T, *biases, "zrh", False)
            y, *steps = unrolled(cell, x, list(wide(initial[:, way])), LENGTHS, way == 1)
            results.append([y, *(each[way - 1] for each in steps[:states])])
        expected = typed(dtype, *(np.stack(each, -3) for each in zip(*results, strict=True)))
        direction = "bidirectional" if directions == 2 else "forward"
        yield Case(
            [x, w, r, b, LENGTHS, *initial],
            expected,
            {"hidden_size": HIDDEN, "direction": direction},
            1,
        )

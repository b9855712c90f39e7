"""Normalisation layers, and their gradients."""

import numpy as np
from scipy import ndimage

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, ints, is_float, sample, types_of, wide


def typed(dtype, *arrays):
    return [np.asarray(array).astype(dtype) for array in arrays]


def at_least_single(dtype):
    return np.dtype(np.float64 if dtype == np.float64 else np.float32)


def float_types(name):
    return [dtype for dtype in types_of(name) if is_float(dtype)]


def standardized(x, axes, epsilon):
    """The result, the mean and the variance."""
    mean, variance = wide(x).mean(axes, keepdims=True), wide(x).var(axes, keepdims=True)
    return (wide(x) - mean) / np.sqrt(variance + epsilon), mean, variance


def along(vector, x, axis):
    return np.expand_dims(wide(vector), tuple(range(1, x.ndim - axis % x.ndim)))


def others(x, axis):
    return tuple(each for each in range(x.ndim) if each != axis % x.ndim)


def batch_norm(x, scale, offset, axis=1, epsilon=1e-4, statistics=None):
    mean, variance = statistics or batch_statistics(x, axis)
    y = (wide(x) - along(mean, x, axis)) / np.sqrt(along(variance, x, axis) + epsilon)
    return y * along(scale, x, axis) + along(offset, x, axis)


def batch_statistics(x, axis=1, ddof=0):
    return wide(x).mean(others(x, axis)), wide(x).var(others(x, axis), ddof=ddof)


def channel_vectors(channels, dtype):
    """A scale, an offset, a mean and a variance."""
    vectors = [sample(channels, dtype=dtype, seed=seed) for seed in range(1, 5)]
    return typed(dtype, *vectors[:3], np.abs(wide(vectors[3])) + 0.5)


def batches(name, shape=(2, 3, 2, 2), axis=1):
    """x of each type, and then its four vectors."""
    for dtype in float_types(name):
        yield sample(*shape, dtype=dtype), *channel_vectors(shape[axis], at_least_single(dtype))


def blend(old, new, weight):
    return wide(old) * (1 - weight) + new * weight


@cases("BNInfer", "BNInference")
def inference(name):
    empty = (sample(0, 3), *channel_vectors(3, np.float32))
    for x, scale, offset, mean, variance in [*batches(name), empty]:
        y = batch_norm(x, scale, offset, 1, 0.25, (mean, variance)).astype(x.dtype)
        inputs = [x, scale, offset, mean, variance]
        if name == "BNInference":
            inputs = [x, mean * 4, variance * 4, np.array([4], mean.dtype), scale, offset]
        yield Case(inputs, y, {"epsilon": 0.25}, magnitude=4)
    if name == "BNInfer":
        x = sample(2, 2, 2, 3)
        y = np.float32(batch_norm(x, scale, offset, -1, 0.25, (mean, variance)))
        yield Case([x, *inputs[1:]], y, {"epsilon": 0.25}, magnitude=4, formats={0: "NHWC"})
    else:
        x = sample(2, 3)
        yield Case([x, mean, variance, np.float32([0])], x * 2, {"epsilon": 0.25})


@cases("BatchNorm", "BatchNorm3D")
def fused_batch_norm(name):
    is_3d = name == "BatchNorm3D"
    axis, shape = (1, (2, 3, 1, 2, 2)) if is_3d else (-1, (2, 2, 2, 3))

    def case(inputs, y, statistics, **attributes):
        expected = typed(inputs[1].dtype, *statistics, *([] if is_3d else [[0]]))
        return Case(inputs, [y.astype(inputs[0].dtype), *expected], attributes, magnitude=4)

    for x, scale, offset, *_ in batches(name, shape, axis):
        statistics = [*batch_statistics(x, axis, ddof=1), *batch_statistics(x, axis)]
        yield case([x, scale, offset], batch_norm(x, scale, offset, axis), statistics)
    x, axis = sample(*shape), -axis
    scale, offset, mean, variance = vectors = channel_vectors(x.shape[axis], np.float32)
    layout = {"data_format": "NDHWC" if is_3d else "NCHW"}
    y = batch_norm(x, scale, offset, axis, statistics=(mean, variance))
    yield case([x, *vectors], y, [mean, variance] * 2, is_training=False, **layout)
    if not is_3d:
        running = map(blend, (mean, variance), batch_statistics(x, ddof=1), [0.25] * 2)
        statistics = [*running, *batch_statistics(x)]
        y = batch_norm(x, scale, offset)
        yield case([x, *vectors], y, statistics, exponential_avg_factor=0.25, **layout)


@cases("BatchNormV3", "BNTrainingUpdate")
def training_batch_norm(name):
    for x, scale, offset, mean, variance in batches(name):
        y = batch_norm(x, scale, offset, epsilon=1e-5).astype(x.dtype)
        running = map(blend, (mean, variance), batch_statistics(x, ddof=1), [0.1] * 2)
        centre, spread = batch_statistics(x)
        inputs, attributes = [x, scale, offset, mean, variance], {}
        if name == "BatchNormV3":
            spread = (spread + 1e-5) ** -0.5
        else:
            inputs[1:1] = typed(mean.dtype, *channel_sums(x))
            attributes = {"factor": 0.1, "epsilon": 1e-5}
        yield Case(inputs, [y, *typed(mean.dtype, *running, centre, spread)], attributes, 4)
    if name == "BatchNormV3":
        y = batch_norm(x, scale, offset, 1, 1e-5, (mean, variance)).astype(x.dtype)
        expected = [y, mean, variance, mean, (variance + 1e-5) ** -0.5]
        yield Case(inputs, expected, {"is_training": False}, 4)


def channel_sums(x):
    return wide(x).sum(others(x, 1)), (wide(x) ** 2).sum(others(x, 1))


@cases("BNTrainingReduce")
def training_reduce(name):
    for x, scale, *_ in batches(name):
        yield Case([x], typed(scale.dtype, *channel_sums(x)))
    yield Case([sample(0, 2)], [np.zeros(2, np.float32)] * 2)


@cases("SyncBatchNormGatherStats")
def gather_statistics(name):
    for dtype in float_types(name):
        x = np.trunc(wide(sample(5, 3)))
        *_, mean, variance = channel_vectors(3, dtype)
        sums = typed(dtype, *zip(channel_sums(x[:2]), channel_sums(x[2:]), strict=True))
        running = map(blend, (mean, variance), batch_statistics(x, ddof=1), [0.1] * 2)
        expected = typed(dtype, x.mean(0), (x.var(0) + 1e-5) ** -0.5, *running)
        yield Case([*sums, np.int32([2, 3]), mean, variance], expected, magnitude=1)


@cases("BatchNormGrad", "BatchNormGradV3")
def batch_norm_gradients(name):
    axis, epsilon = (-1, 1e-4) if name == "BatchNormGrad" else (1, 1e-5)
    examples = [(*each, True) for each in batches(name, (2, 3, 2, 3))]
    examples.append((sample(2, 3, 2, 3), *channel_vectors(3, np.float32), False))
    for x, scale, offset, mean, variance, is_training in examples:
        dy = sample(*x.shape, dtype=x.dtype, seed=7)
        given = None if is_training else (mean, variance)
        dx, *rest = vjp(batch_norm, [x, scale, offset, axis, epsilon, given], dy, [0, 1, 2])
        centre, spread = given or batch_statistics(x, axis)
        if name == "BatchNormGrad":
            saved, rest = [centre, spread], [*rest, [], []]
        else:
            saved = [mean, variance, centre, (spread + epsilon) ** -0.5]
        inputs = [dy, x, scale, *typed(scale.dtype, *saved)]
        expected = [dx.astype(x.dtype), *typed(scale.dtype, *rest)]
        yield gradient_case(inputs, expected, {"is_training": is_training}, 4)


@cases(
    "BNInferGrad",
    "BNTrainingUpdateGrad",
    "BN3DTrainingUpdateGrad",
    "BNTrainingReduceGrad",
    "SyncBatchNormBackwardElemt",
)
def batch_norm_gradient_steps(name):
    shape = (2, 3, 2, 1, 2) if "3D" in name else (2, 3, 2, 2)
    for x, scale, offset, *running in batches(name, shape):
        dy = sample(*shape, dtype=x.dtype, seed=7)
        given = running if name == "BNInferGrad" else None
        dx, *rest = vjp(batch_norm, [x, scale, offset, 1, 1e-4, given], dy, [0, 1, 2])
        dx, rest = dx.astype(x.dtype), typed(scale.dtype, *rest)
        mean, variance = batch_statistics(x)
        statistics = typed(scale.dtype, mean, variance)
        if name == "BNInferGrad":
            yield gradient_case([dy, scale, running[1]], dx)
        elif name == "BNTrainingReduceGrad":
            yield gradient_case([dy, x, *rest, scale, *statistics], dx, magnitude=4)
        elif name.endswith("UpdateGrad"):
            yield gradient_case([dy, x, *statistics], rest, magnitude=4)
        else:
            means = [batch_statistics(v)[0] for v in (dy, wide(dy) * (wide(x) - along(mean, x, 1)))]
            vectors = typed(scale.dtype, mean, (variance + 1e-4) ** -0.5, scale, *means)
            yield gradient_case([dy, x, *vectors], dx, magnitude=4)
            if x.dtype == np.float32:
                spread = [np.broadcast_to(v[:, None, None], shape).copy() for v in vectors]
                yield gradient_case([dy, x, *spread], dx, magnitude=4)


@cases("SyncBatchNormBackwardReduce")
def backward_reduce(name):
    for dtype in float_types(name):
        x, dy = np.trunc(wide(sample(4, 3))), np.trunc(wide(sample(4, 3, seed=1)))
        *_, mean, rstd = channel_vectors(3, dtype)
        centred = (dy * (x - wide(mean))).sum(0)
        inputs = [*typed(dtype, dy.sum(0), (dy * x).sum(0)), mean, rstd]
        yield Case(inputs, typed(dtype, centred, centred * wide(rstd)))


def layer_norm(x, gamma, beta, epsilon):
    y, mean, variance = standardized(x, tuple(range(-gamma.ndim, 0)), epsilon)
    return y * wide(gamma) + wide(beta), mean, (variance + epsilon) ** -0.5


def rms_norm(x, gamma):
    rstd = ((wide(x) ** 2).mean(tuple(range(-gamma.ndim, 0)), keepdims=True) + 1e-6) ** -0.5
    return wide(x) * rstd * wide(gamma), rstd


def rows(name):
    """Two tensors and two parameters: over one axis in each type, and then over two."""
    for dtype, axes in [*((dtype, 1) for dtype in float_types(name)), (np.dtype(np.float32), 2)]:
        shapes = [(2, 3, 4)] * 2 + [(2, 3, 4)[-axes:]] * 2
        yield [sample(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]


@cases("LayerNormV4")
def layer_norm_v4(name):
    for x, _, gamma, beta in rows(name):
        expected = typed(x.dtype, *layer_norm(x, gamma, beta, 1e-5))
        yield Case([x, ints(gamma.shape, np.int32), gamma, beta], expected, magnitude=4)
    for x in (sample(2, 4), sample(0, 4)):
        expected = typed(x.dtype, *layer_norm(x, np.ones(4), np.zeros(4), 1e-5))
        yield Case([x, ints([4], np.int32)], expected, magnitude=1)


@cases("AddLayerNorm", "AddRmsNorm", "AddRmsNormCast")
def norm_of_sum(name):
    for x1, x2, gamma, beta in rows(name):
        x, single = wide(x1) + wide(x2), at_least_single(x1.dtype)
        if name == "AddLayerNorm":
            inputs, x = [x1, x2, gamma, beta, gamma], x + wide(gamma)
            y, *statistics = layer_norm(x, gamma, beta, 1e-5)
        else:
            inputs = [x1, x2, gamma]
            y, *statistics = rms_norm(x, gamma)
        expected = [y.astype(x1.dtype), *typed(single, *statistics), x.astype(x1.dtype)]
        yield Case(inputs, [y.astype(single)] * name.endswith("Cast") + expected, magnitude=4)


@cases("LayerNormGrad", "LayerNormGradV3")
def layer_norm_gradients(name):
    for x, dy, gamma, beta in rows(name):
        _, mean, rstd = layer_norm(x, gamma, beta, 1e-7)
        spread = rstd if name.endswith("V3") else rstd**-2 - 1e-7
        gradients = vjp(lambda *given: layer_norm(*given, 1e-7)[0], [x, gamma, beta], dy)
        inputs = [dy, x, *typed(at_least_single(x.dtype), spread, mean), gamma]
        yield gradient_case(inputs, typed(x.dtype, *gradients), magnitude=4)


@cases("RmsNormGrad")
def rms_norm_gradients(name):
    for x, dy, gamma, _ in rows(name):
        dx, dgamma = vjp(lambda *given: rms_norm(*given)[0], [x, gamma], dy)
        rstd, dgamma = typed(at_least_single(x.dtype), rms_norm(x, gamma)[1], dgamma)
        yield gradient_case([dy, x, rstd, gamma], [dx.astype(x.dtype), dgamma], magnitude=4)


def group_norm(x, gamma, beta, epsilon):
    """In two groups."""
    y, mean, variance = standardized(x.reshape(len(x), 2, -1), 2, epsilon)
    y = y.reshape(x.shape) * along(gamma, x, 1) + along(beta, x, 1)
    return y, mean[..., 0], variance[..., 0]


@cases("GroupNorm", "GroupNormV2", "GroupNormSilu")
def group_norms(name):
    for x, gamma, beta, *_ in batches(name, (3, 4, 2, 2)):
        y, mean, variance = group_norm(x, gamma, beta, 0.25)
        y = y / (1 + np.exp(-y)) if name == "GroupNormSilu" else y
        spread = variance if name == "GroupNorm" else (variance + 0.25) ** -0.5
        yield Case(
            [x, gamma, beta], typed(x.dtype, y, mean, spread), {"num_groups": 2, "eps": 0.25}, 4
        )
    if name == "GroupNormSilu":
        x = sample(2, 6)
        y, mean, variance = group_norm(x, np.ones(6), np.zeros(6), 1e-5)
        expected = typed(x.dtype, y, mean, (variance + 1e-5) ** -0.5)
        yield Case([x], expected, {"num_groups": 2, "activate_silu": False}, 1)


@cases("GroupNormGrad")
def group_norm_gradients(name):
    for x, gamma, beta, *_ in batches(name, (3, 4, 2)):
        dy = sample(*x.shape, dtype=x.dtype, seed=7)
        _, mean, variance = group_norm(x, gamma, beta, 1e-4)
        dx, *rest = vjp(lambda *given: group_norm(*given, 1e-4)[0], [x, gamma, beta], dy)
        inputs = [dy, *typed(gamma.dtype, mean, (variance + 1e-4) ** -0.5), x, gamma]
        rest = typed(gamma.dtype, *rest)
        yield gradient_case(inputs, [dx.astype(x.dtype), *rest], {"num_groups": 2}, 4)
        if x.dtype == np.float32:
            dy, x, dx = typed(x.dtype, *(v.swapaxes(1, 2) for v in (dy, x, dx)))
            inputs = [dy, *inputs[1:3], x, gamma]
            yield gradient_case(inputs, [dx, *rest], {"num_groups": 2, "data_format": "NHWC"}, 4)


def instance_norm(x, gamma, beta, axis=-1):
    y, mean, variance = standardized(x, others(x, axis)[1:], 1e-6)
    return y * along(gamma, x, axis) + along(beta, x, axis), mean, variance


@cases("InstanceNorm", "InstanceNormGrad")
def instance_norms(name):
    for x, gamma, beta, *_ in batches(name, (2, 1, 2, 2, 3), -1):
        y, mean, variance = instance_norm(x, gamma, beta)
        if name == "InstanceNorm":
            yield Case([x, gamma, beta], typed(x.dtype, y, mean, variance), magnitude=4)
            continue
        dy = sample(*x.shape, dtype=x.dtype, seed=7)
        dx, *rest = vjp(lambda *given: instance_norm(*given)[0], [x, gamma, beta], dy)
        inputs = [dy, x, *typed(gamma.dtype, variance, mean), gamma]
        yield gradient_case(inputs, [dx.astype(x.dtype), *typed(gamma.dtype, *rest)], magnitude=4)
    if name == "InstanceNorm":
        inputs = [sample(2, 3, 4), *channel_vectors(3, np.float32)[:2]]
        expected = typed(np.float32, *instance_norm(*inputs, 1))
        yield Case(inputs, expected, {"data_format": "NCHW"}, magnitude=4)
        yield Case(inputs, expected, magnitude=4, formats={0: "NCHW"})


def response_norm(x, depth_radius=5, bias=1, alpha=1, beta=0.5):
    channels = np.arange(x.shape[-1])
    near = np.abs(channels - channels[:, None]) <= depth_radius
    return wide(x) / (bias + alpha * wide(x) ** 2 @ near) ** beta


def response_norm_in_image(x, depth_radius, bias, alpha, beta):
    side = 2 * depth_radius + 1
    means = ndimage.uniform_filter(wide(x) ** 2, (1, side, side, 1), mode="constant")
    return wide(x) / (bias + alpha * side**2 * means) ** beta


@cases("LRN", "LRNGrad")
def response_norms(name):
    chosen = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}
    for dtype, attributes in [*((dtype, chosen) for dtype in float_types(name)), (np.float32, {})]:
        x, dy = sample(1, 2, 2, 5, dtype=dtype), sample(1, 2, 2, 5, dtype=dtype, seed=1)
        y = response_norm(x, **attributes).astype(dtype)
        if name == "LRN":
            yield Case([x], y, attributes)
        else:
            dx = vjp(lambda x, given=attributes: response_norm(x, **given), [x], dy)[0]
            yield gradient_case([dy, x, y], dx.astype(dtype), attributes)
    if name == "LRN":
        yield Case([x.swapaxes(1, 3)], y.swapaxes(1, 3), formats={0: "NCHW"})
        # The second radius is past the channels and the height, but not the width.
        for radius in (1, 4):
            x, attributes = sample(2, 3, 7, 2), {**chosen, "depth_radius": radius}
            y = response_norm_in_image(x, **attributes).astype(np.float32)
            attributes["norm_region"] = "WITHIN_CHANNEL"
            yield Case([x], y, attributes)
        yield Case([x.swapaxes(1, 3)], y.swapaxes(1, 3), attributes, formats={0: "NCHW"})


def l2_normalize(x, axes):
    return wide(x) / np.maximum(np.sqrt((wide(x) ** 2).sum(axes, keepdims=True)), 0.5)


@cases("L2Normalize", "L2NormalizeGrad")
def l2_normalization(name):
    for dtype, axes in [*((dtype, (-1,)) for dtype in float_types(name)), (np.float32, (0, 2))]:
        x, dy = sample(2, 3, 4, dtype=dtype), sample(2, 3, 4, dtype=dtype, seed=1)
        x[0, 0], x[0, 1] = 0, 0.125
        y = l2_normalize(x, axes).astype(dtype)
        if name == "L2Normalize":
            yield Case([x], y, {"axis": list(axes), "eps": 0.5})
        else:
            dx = vjp(l2_normalize, [x, axes], dy, [0])[0].astype(dtype)
            yield gradient_case([x, y, dy], dx, {"dim": list(axes), "eps": 0.5})


@cases("MVNV2")
def mean_variance_norm(name):
    def expected(x, axes, eps):
        _, mean, variance = standardized(x, axes, 0)
        return ((wide(x) - mean) / (np.sqrt(variance) + eps)).astype(x.dtype)

    for x, *_ in batches(name):
        yield Case([x], expected(x, (0, 2, 3), 1e-9), magnitude=1)
    x = sample(2, 5)
    yield Case([x], expected(x, -1, 0.5), {"axes": [-1], "eps": 0.5}, magnitude=1)

"""Normalisations and their gradients."""

from functools import partial
from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Size,
    Unused,
    aten,
    both,
    functional,
    normal,
    scalar,
    torch,
    uniform,
)
from workloads.workload import Array

_EPSILON = 1e-5
_ALL = [True, True, True]
_IMAGE_AXES = (0, 2, 3)


def _rstd(variance: Any) -> Any:
    return (variance + _EPSILON) ** -0.5


def _rows(size: Size) -> Cases:
    width = size.matrix[1]
    x, other = normal(*size.matrix), normal(*size.matrix, seed=1)
    gamma, beta = uniform(width), normal(width)
    mean, variance = x.mean(1, keepdims=True), x.var(1, keepdims=True)

    def layer_norm(x: Any, gamma: Any, beta: Any) -> Any:
        return torch.native_layer_norm(x, [width], gamma, beta, _EPSILON)

    def rms_norm(x: Any, gamma: Any) -> Any:
        return torch.rms_norm(x, [width], gamma, 1e-6)

    def numpy_rms_norm(x: Array, gamma: Array) -> Any:
        return x / np.sqrt(np.vecdot(x, x)[:, None] / width + 1e-6) * gamma

    last: dict[str, Any] = {"begin_norm_axis": 1, "begin_params_axis": 1, "epsilon": _EPSILON}
    yield Case("LayerNorm", [x, gamma, beta], None, lambda *inputs: layer_norm(*inputs)[0], **last)
    yield Case("LayerNormV3", [x, gamma, beta], None, layer_norm, **last)
    yield Case("LayerNormV4", [x, [width], gamma, beta], None, layer_norm)
    yield Case(
        "AddLayerNorm",
        [x, other, gamma, beta],
        None,
        lambda x, y, gamma, beta: layer_norm(x + y, gamma, beta),
    )
    yield Case("RmsNorm", [x, gamma], numpy_rms_norm, rms_norm)
    yield Case(
        "AddRmsNorm",
        [x, other, gamma],
        lambda x, y, gamma: (numpy_rms_norm(total := x + y, gamma), total),
        lambda x, y, gamma: (rms_norm(total := x + y, gamma), total),
        outputs=[0, 2],
    )
    halves = [array.astype(np.float16) for array in (x, other, gamma)]
    yield Case(
        "AddRmsNormCast",
        halves,
        None,
        lambda x, y, gamma: ((result := rms_norm(x + y, gamma)).float(), result),
        tolerance=2e-3,
    )
    yield Case(
        "L2Normalize",
        [x],
        lambda x: x / np.sqrt(np.vecdot(x, x))[:, None],
        functional.normalize,
        axis=[1],
    )

    def layer_norm_gradients(dy: Any, x: Any, rstd: Any, mean: Any, gamma: Any) -> Any:
        return aten.native_layer_norm_backward(dy, x, [width], mean, rstd, gamma, gamma, _ALL)

    def rms_norm_gradients(dy: Any, x: Any, rstd: Any, gamma: Any) -> Any:
        unit, scaled = x * rstd, dy * gamma
        return (scaled - unit * (scaled * unit).mean(1)[:, None]) * rstd, (dy * unit).sum(0)

    def normalize_gradient(x: Any, y: Any, dy: Any) -> Any:
        return (dy - y * (y * dy).sum(1)[:, None]) / (x * x).sum(1)[:, None] ** 0.5

    yield Case(
        "LayerNormGradV3", [other, x, _rstd(variance), mean, gamma], None, layer_norm_gradients
    )
    yield Case(
        "LayerNormGrad",
        [other, x, variance, mean, gamma],
        None,
        lambda dy, x, variance, *rest: layer_norm_gradients(dy, x, variance.rsqrt(), *rest),
    )
    yield Case(
        "RmsNormGrad", [other, x, _rstd(variance + mean**2), gamma], *both(rms_norm_gradients)
    )
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    yield Case("L2NormalizeGrad", [x, unit, other], *both(normalize_gradient), dim=[1])


def _batches(size: Size) -> Cases:
    channels = size.image[1]
    x, dy, volume = normal(*size.image), normal(*size.image, seed=1), normal(*size.volume)
    scale, offset = uniform(channels), normal(channels)
    mean, variance = x.mean(_IMAGE_AXES), x.var(_IMAGE_AXES)
    count = x.size // channels

    def infer(x: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
        return functional.batch_norm(x, mean, variance, scale, offset)

    def train(x: Any, scale: Any, offset: Any) -> Any:
        return functional.batch_norm(x, None, None, scale, offset, training=True)

    def gradients(dy: Any, x: Any, scale: Any, mean: Any, rstd: Any, wanted: list[bool]) -> Any:
        return aten.native_batch_norm_backward(
            dy, x, scale, None, None, mean, rstd, True, _EPSILON, wanted
        )

    def for_parameters(dy: Any, x: Any, mean: Any, variance: Any) -> Any:
        return gradients(dy, x, None, mean, _rstd(variance), [False, True, True])[1:]

    def for_input(dy: Any, x: Any, mean: Any, gain: Any, mean_dy: Any, slope: Any) -> Any:
        mean, gain, mean_dy, slope = (each[:, None, None] for each in (mean, gain, mean_dy, slope))
        return (dy - mean_dy - (x - mean) * slope) * gain

    running = [Unused(mean), Unused(variance)]
    nchw: dict[str, Any] = {"data_format": "NCHW", "epsilon": _EPSILON}
    yield Case("BNInfer", [x, scale, offset, mean, variance], None, infer, epsilon=_EPSILON)
    yield Case(
        "BNInference",
        [x, mean, variance, scalar(1), scale, offset],
        None,
        lambda x, mean, variance, scale, offset: infer(x, scale, offset, mean, variance),
    )
    yield Case("BatchNorm", [x, scale, offset], None, train, **nchw)
    yield Case("BatchNormV3", [x, scale, offset, *running], None, train)
    yield Case(
        "BatchNorm3D",
        [volume, uniform(size.volume[1]), normal(size.volume[1])],
        None,
        train,
        epsilon=_EPSILON,
    )
    sums = [x.sum(_IMAGE_AXES), (x * x).sum(_IMAGE_AXES)]
    yield Case(
        "BNTrainingReduce", [x], *both(lambda x: (x.sum(_IMAGE_AXES), (x * x).sum(_IMAGE_AXES)))
    )
    yield Case(
        "BNTrainingUpdate",
        [x, *sums, scale, offset, *running],
        None,
        lambda x, total, squares, scale, offset: infer(
            x, scale, offset, total / count, squares / count - (total / count) ** 2
        ),
        factor=0.1,
        epsilon=_EPSILON,
    )

    yield Case(
        "BatchNormGradV3",
        [dy, x, scale, *running, mean, _rstd(variance)],
        None,
        partial(gradients, wanted=_ALL),
    )
    yield Case(
        "BatchNormGrad",
        [dy, x, scale, mean, variance],
        None,
        lambda dy, x, scale, mean, variance: gradients(dy, x, scale, mean, _rstd(variance), _ALL),
        **nchw,
    )
    yield Case(
        "BNTrainingUpdateGrad", [dy, x, mean, variance], None, for_parameters, epsilon=_EPSILON
    )
    statistics = [volume.mean((0, 2, 3, 4)), volume.var((0, 2, 3, 4))]
    yield Case(
        "BN3DTrainingUpdateGrad",
        [normal(*size.volume, seed=1), volume, *statistics],
        None,
        for_parameters,
        epsilon=_EPSILON,
    )
    yield Case(
        "BNInferGrad",
        [dy, scale, variance],
        *both(lambda dy, scale, variance: dy * (scale * _rstd(variance))[:, None, None]),
        epsilon=_EPSILON,
    )

    def from_sums(
        dy: Any, x: Any, dscale: Any, doffset: Any, scale: Any, mean: Any, variance: Any
    ) -> Any:
        rstd = _rstd(variance)
        return for_input(dy, x, mean, scale * rstd, doffset / count, dscale * rstd / count)

    def from_means(
        dy: Any, x: Any, mean: Any, rstd: Any, scale: Any, mean_dy: Any, product: Any
    ) -> Any:
        return for_input(dy, x, mean, scale * rstd, mean_dy, product * rstd * rstd)

    first, second = normal(channels, seed=1), normal(channels, seed=2)
    yield Case(
        "BNTrainingReduceGrad",
        [dy, x, first, second, scale, mean, variance],
        *both(from_sums),
        epsilon=_EPSILON,
    )
    yield Case(
        "SyncBatchNormBackwardElemt",
        [dy, x, mean, _rstd(variance), scale, first, second],
        *both(from_means),
    )


def _devices(size: Size) -> Cases:
    """These take a number for each channel, so even the large ones are short."""
    channels = size.pick(8, 2048)
    vectors = [uniform(channels, seed=seed) for seed in range(4)]
    yield Case(
        "SyncBatchNormBackwardReduce",
        vectors,
        *both(lambda dy, product, mean, rstd: (centred := product - mean * dy, centred * rstd)),
    )

    def gather(sums: Any, squares: Any, counts: Any) -> Any:
        count = int(counts.sum())
        mean = sums.sum(0) / count
        return mean, _rstd(squares.sum(0) / count - mean * mean)

    inputs = [normal(8, channels), 100 * uniform(8, channels), np.full(8, 100, np.int32)]
    yield Case("SyncBatchNormGatherStats", [*inputs, *map(Unused, vectors[:2])], *both(gather))


def _groups(size: Size) -> Cases:
    n, c, h, w = size.image
    groups = size.pick(4, 32)
    x, dy, gamma, beta = normal(n, c, h, w), normal(n, c, h, w, seed=1), uniform(c), normal(c)

    def group_norm(x: Any, gamma: Any, beta: Any) -> Any:
        return torch.native_group_norm(x, gamma, beta, n, c, h * w, groups, _EPSILON)

    def gradients(dy: Any, mean: Any, rstd: Any, x: Any, gamma: Any) -> Any:
        return aten.native_group_norm_backward(
            dy, x, mean, rstd, gamma, n, c, h * w, mean.shape[1], _ALL
        )

    settings: dict[str, Any] = {"num_groups": groups, "eps": _EPSILON}
    yield Case(
        "GroupNorm", [x, gamma, beta], None, lambda *inputs: group_norm(*inputs)[0], **settings
    )
    yield Case("GroupNormV2", [x, gamma, beta], None, group_norm, **settings)
    yield Case(
        "GroupNormSilu",
        [x, gamma, beta],
        None,
        lambda *inputs: functional.silu(group_norm(*inputs)[0], inplace=True),
        **settings,
    )
    grouped = x.reshape(n, groups, -1)
    yield Case(
        "GroupNormGrad",
        [dy, grouped.mean(2), _rstd(grouped.var(2)), x, gamma],
        None,
        gradients,
        num_groups=groups,
    )
    yield Case(
        "InstanceNorm",
        [x, gamma, beta],
        None,
        lambda x, gamma, beta: functional.instance_norm(x, weight=gamma, bias=beta),
        data_format="NCHW",
        epsilon=_EPSILON,
    )
    statistics = [x.var((2, 3), keepdims=True), x.mean((2, 3), keepdims=True)]
    yield Case(
        "InstanceNormGrad",
        [dy, x, *statistics, gamma],
        None,
        lambda dy, x, variance, mean, gamma: gradients(
            dy, mean.view(n, c), variance.view(n, c).rsqrt(), x, gamma
        ),
        formats={0: "NCHW", 1: "NCHW"},
    )
    yield Case("MVNV2", [x], None, lambda x: functional.batch_norm(x, None, None, training=True))
    yield Case(
        "Normalize",
        [x, gamma],
        *both(lambda x, gamma: x * (gamma[:, None, None] / (x * x).sum(1)[:, None] ** 0.5)),
        across_spatial=False,
        channel_shared=False,
    )
    # AlexNet's settings. PyTorch divides alpha by the size of the window.
    yield Case(
        "LRN",
        [x],
        None,
        lambda x: functional.local_response_norm(x, 5, 5e-4, 0.75, 2.0),
        formats={0: "NCHW"},
        depth_radius=2,
        bias=2.0,
        alpha=1e-4,
        beta=0.75,
    )


def cases(size: Size) -> Cases:
    for group in (_rows, _batches, _devices, _groups):
        yield from group(size)

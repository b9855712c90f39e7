"""For each GE operator, a small and a large call, and the same in NumPy and PyTorch."""

from collections.abc import Callable

from operator_cases import (
    activation,
    convolution,
    elementwise,
    foreach,
    image,
    indexing,
    linear_algebra,
    loss,
    normalization,
    optimizer,
    pooling,
    products,
    quantization,
    random_numbers,
    reduction,
    shape,
    transformer,
)
from operator_cases.case import Cases, Size
from operator_cases.without_equivalent import WITHOUT_EQUIVALENT

__all__ = ["FAMILIES", "WITHOUT_EQUIVALENT"]

FAMILIES: dict[str, Callable[[Size], Cases]] = {
    module.__name__.rpartition(".")[2]: module.cases
    for module in (
        *(elementwise, activation, foreach, reduction, loss, shape, indexing, products),
        *(linear_algebra, convolution, pooling, image, normalization, transformer, quantization),
        *(optimizer, random_numbers),
    )
}

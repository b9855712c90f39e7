"""GE's tensor, as a view of a NumPy array."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ge import _arrays, _dlpack, _native
from ge._errors import error
from ge.graph.types import DataType, Format


class Tensor(_arrays.Wrapper):
    """Elements in host memory, with a type, a shape and a format.

    `data` is a flat or nested list or an array, and is copied. Without `data_type` an array keeps
    its type and a list is DT_FLOAT. Without `shape` the data keeps its own. The second argument
    is there for GE's order of arguments, and must be None.
    """

    __slots__ = ("_format",)

    def __init__(
        self,
        data: ArrayLike,
        reserved: None = None,
        data_type: DataType | DTypeLike | None = None,
        format: Format = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
    ) -> None:
        if reserved is not None:
            raise error(
                f"the second argument of Tensor is {reserved!r}",
                "write Tensor(data, None, data_type, format, shape)",
            )
        array = _arrays.as_numbers(data, "the tensor's data")
        if data_type is None:
            single = np.complex64 if array.dtype.kind == "c" else np.float32
            data_type = single if _arrays.is_literal(data) else array.dtype
        array = _arrays.convert_values(array, _arrays.as_dtype(data_type), "the tensor's data")
        if shape is not None:
            if min(shape, default=0) < 0 or math.prod(shape) != array.size:
                raise error(
                    f"{array.size} elements do not make a tensor of shape {list(shape)}",
                    "give every size, and one element for each position",
                )
            array = array.reshape(shape)
        self._array = array.copy()
        self._format = Format(format)

    @classmethod
    def from_numpy(cls, array: ArrayLike, format: Format = Format.FORMAT_ND) -> "Tensor":
        """Shares the array's memory if it is dense, and copies it otherwise."""
        tensor = cls.__new__(cls)
        tensor._array = _arrays.as_numbers(array, "the tensor's data")
        tensor._format = format
        return tensor

    @classmethod
    def from_dlpack(cls, tensor: object, format: Format = Format.FORMAT_ND) -> "Tensor":
        """The same for a tensor of any library with DLPack."""
        return cls.from_numpy(_arrays.view_of(tensor, "the tensor's data"), format)

    def numpy(self) -> _arrays.Array:
        """The elements, not a copy."""
        return self._array

    def get_data(self) -> Any:
        """The elements as nested lists, or as a number for rank 0."""
        return self._array.tolist()

    def get_shape(self) -> list[int]:
        """The size of each axis."""
        return list(self._array.shape)

    def get_data_type(self) -> DataType:
        """The type of the elements."""
        return DataType(_native.dtype_to_ge(self._array.dtype))

    def get_format(self) -> Format:
        """What the axes mean."""
        return self._format

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> _arrays.Array:
        return np.array(self._array, dtype=dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        return _dlpack.export(self._array, options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.HOST, 0

    def __repr__(self) -> str:
        return f"Tensor({self._array!r})"

"""Users' operators: computations, functions on NumPy arrays and native kernels."""

import ctypes
import os
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack, overload

from ge import _arrays, _native
from ge._errors import error
from ge._signature import Function, Signature
from ge.es import GraphBuilder
from ge.es._operator import make_function
from ge.es._value import sizes_of

Specs = list[_native.TensorSpec]
Given = dict[str, Any]
Decorator = Callable[[Function], Function]

# The base class of ctypes' functions has no public name.
_C_FUNCTION = ctypes.CFUNCTYPE(None).__mro__[1]


class _Options(TypedDict, total=False):
    name: str | None
    outputs: Sequence[str]
    prototype: Function
    onnx: str


def _decorate(
    function: Function | None,
    options: _Options,
    register: Callable[[Signature, str, Function], None],
) -> Function:
    if unknown := options.keys() - _Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

    def define(callback: Function) -> Function:
        prototype = options.get("prototype")
        signature = Signature(callback, options.get("name"), options.get("outputs"), prototype)
        register(signature, options.get("onnx", ""), callback)
        return prototype or make_function(signature.operator, callback.__module__)

    return define if function is None else define(function)


@overload
def custom_op(function: Function, /) -> Function: ...
@overload
def custom_op(**options: Unpack[_Options]) -> Decorator: ...
def custom_op(function: Function | None = None, /, **options: Unpack[_Options]) -> Function:
    """Defines an operator, and gives a function that is called like those of `ge.es.ops`.

        @ge.custom_op
        def ScaledAdd(x, y, *, scale: float = 1.0):
            return x + y * scale

    Positional parameters are inputs: optional if their default is None, dynamic if written `*xs`.
    Keyword-only parameters are attributes. The function runs when a graph is compiled, on values
    whose `dtype` and `shape` are known, and returns a value for each output.

    name: the operator's type, by default the function's name.
    outputs: their names, by default one called "y".
    prototype: a function that `foothill gen-es` wrote, in place of the signature and those two.
    onnx: also binds the ONNX nodes of this type in a domain, "com.example", or "com.example::Type".
    """

    def register(signature: Signature, onnx: str, callback: Function) -> None:
        def compile_node(specs: Specs, given: Given) -> _native.Graph:
            builder = GraphBuilder(signature.operator.type)
            values = [
                builder.create_input(data_type=_arrays.as_dtype(spec.dtype), shape=spec.shape)
                for spec in specs
            ]
            returned = signature.call(callback, values, given)
            for result in signature.results(returned, isinstance(returned, tuple | list)):
                builder.set_graph_output(result)
            return builder.build_and_reset()

        _native.register_computation(signature.operator, onnx, compile_node)

    return _decorate(function, options, register)


def _described(item: Any, specs: Specs) -> int | tuple[_arrays.DType, list[int]]:
    """The position of the input that an output is like, or else its type and sizes."""
    if isinstance(item, _native.TensorSpec) and item in specs:
        return specs.index(item)
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise error(f"it returned {item!r}", "describe an output by an input, or as (dtype, shape)")
    return _arrays.as_dtype(item[0]), sizes_of(item[1])


def _shape_function(signature: Signature, infer: Function | None) -> Callable[..., list[Any]]:
    def describe_outputs(specs: Specs, given: Given) -> list[Any]:
        if infer is not None:
            returned = signature.call(infer, specs, given)
            results = signature.results(returned, signature.has_several_outputs)
            return [_described(item, specs) for item in results]
        if not specs or any(port.dynamic for port in signature.operator.outputs):
            raise error("its outputs cannot be like its first input", "describe them with infer=")
        return [0] * len(signature.operator.outputs)

    return describe_outputs


@overload
def numpy_op(function: Function, /) -> Function: ...
@overload
def numpy_op(*, infer: Function | None = None, **options: Unpack[_Options]) -> Decorator: ...
def numpy_op(
    function: Function | None = None,
    /,
    *,
    infer: Function | None = None,
    **options: Unpack[_Options],
) -> Function:
    """Defines an operator that calls a function on NumPy arrays in every run.

        @ge.numpy_op(infer=lambda x: (x.dtype, [None]))
        def Distinct(x):
            return np.unique(x)

    infer: takes the same arguments, with a TensorSpec for each array. It describes each output as
        `(dtype, shape)`, or by the input that it is like. By default all are like the first input.

    The signature and the other options are those of `custom_op`.
    """

    def register(signature: Signature, onnx: str, callback: Function) -> None:
        def build(specs: Specs, given: Given, outputs: Specs) -> Function:
            def run(arrays: list[_arrays.Array]) -> list[Any]:
                returned = signature.call(callback, arrays, given)
                return signature.results(returned, signature.has_several_outputs)

            return run

        _native.register_kernel(signature.operator, onnx, _shape_function(signature, infer), build)

    return _decorate(function, options, register)


def _address_of(kernel: object) -> int:
    function: Any = kernel
    is_function = isinstance(kernel, _C_FUNCTION)
    address = ctypes.cast(function, ctypes.c_void_p).value if is_function else None
    if not address:
        raise error(
            f"it returned {kernel!r}, which is not native code",
            "return a function of ctypes, such as one of a CDLL",
        )
    return address


@overload
def native_op(function: Function, /) -> Function: ...
@overload
def native_op(*, infer: Function | None = None, **options: Unpack[_Options]) -> Decorator: ...
def native_op(
    function: Function | None = None,
    /,
    *,
    infer: Function | None = None,
    **options: Unpack[_Options],
) -> Function:
    """Defines an operator whose compile callback builds native code for the given shapes.

    The callback gets a TensorSpec, with every size known, for each input. It returns a ctypes
    function, `int kernel(void* const* inputs, void* const* outputs)`, that gives 0 on success.
    Runs call that without the GIL. The options are those of `numpy_op`.
    """

    def register(signature: Signature, onnx: str, callback: Function) -> None:
        def build(specs: Specs, given: Given, outputs: Specs) -> tuple[int, object]:
            if any(None in (spec.shape or ()) for spec in outputs):
                raise error(
                    "the sizes of its outputs do not follow from those of its inputs",
                    "make infer give every size, or use numpy_op",
                )
            kernel = signature.call(callback, specs, given)
            return _address_of(kernel), kernel

        _native.register_kernel(signature.operator, onnx, _shape_function(signature, infer), build)

    return _decorate(function, options, register)


def load_op_library(path: str | os.PathLike[str]) -> None:
    """Loads a shared library of operators and passes that are written in C++. Its code runs."""
    _native.load_op_library(os.fsencode(os.path.expanduser(path)))

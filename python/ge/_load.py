"""Opens and compiles models."""

import numbers
import os

from ge import _native
from ge._errors import error

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | _native.Graph

_MAX_THREADS = 2**31 - 1


def read(source: Source) -> _native.Graph:
    if isinstance(source, _native.Graph):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return _native.read_bytes(bytes(source))
    if isinstance(source, str | os.PathLike):
        return _native.read_path(os.path.expanduser(source))
    raise error(
        f"cannot load a model from a {type(source).__name__}",
        "give a path, a Graph, or bytes such as those from an ONNX model's SerializeToString()",
    )


def compile_model(
    source: Source,
    *,
    threads: int = 0,
    vector_bits: int = 0,
    interpret: bool = False,
    precision: str | None = None,
) -> _native.Model:
    """`load`, with the settings that only tests and diagnosis need. 0 takes the default."""
    return _native.compile(read(source), threads, vector_bits, interpret, precision)


def load(
    path_or_bytes: Source,
    threads: int | None = None,
    precision: str | None = None,
    device: str = "cpu",
) -> _native.Model:
    """Reads a model, or takes a built Graph, and compiles it for this machine.

    The file is ONNX, .om, a frozen TensorFlow graph, or a .prototxt beside its .caffemodel.

    threads: how many cores a run may use. By default FOOTHILL_THREADS, or else all of them.
    precision: None computes in the model's own types. "bf16" is quicker and less accurate:
        float32 matrix products and convolutions round their operands to bfloat16.
    device: "cpu".
    """
    if threads is not None and not (
        isinstance(threads, numbers.Integral) and 1 <= threads <= _MAX_THREADS
    ):
        raise error(f"threads is {threads!r}", "give a positive whole number, or None")
    if not isinstance(precision, str | None):
        raise error(f"precision is {precision!r}", 'give "bf16", or None')
    if device != "cpu":
        raise error(f"the device {device!r} is not supported", 'use device="cpu"')
    return compile_model(path_or_bytes, threads=int(threads or 0), precision=precision)

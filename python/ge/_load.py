"""Opens and compiles models."""

import numbers
import os
from typing import overload

from ge import _native, _options
from ge._errors import error

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | _native.Graph

_MAX_THREADS = 2**31 - 1


def load_graph(source: Source) -> _native.Graph:
    """Reads any model that `load` takes without compiling it, to inspect or edit."""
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
    return _native.compile(load_graph(source), threads, vector_bits, interpret, precision)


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


@overload
def build_model(
    source: Source, path: None = None, options: _options.Options | None = None
) -> bytes: ...
@overload
def build_model(
    source: Source, path: str | os.PathLike[str], options: _options.Options | None = None
) -> None: ...
def build_model(
    source: Source,
    path: str | os.PathLike[str] | None = None,
    options: _options.Options | None = None,
) -> bytes | None:
    """Builds an .om model from a Graph or a model file, as aclgrphBuildModel and atc do.

    It is written to exactly `path`, or returned if there is none. `options` are theirs, such as
    {"input_shape": "x:-1,4", "output_type": "FP16"}; an unknown one is an error.
    """
    if not isinstance(path, str | os.PathLike | None):
        raise error(f"the path is {path!r}", "give a path or None, and the options as options=")
    graph, settings = load_graph(source), _options.as_text(options)
    contents = None
    if path is None:
        contents = _native.build_bytes(graph, settings)
    else:
        _native.build_file(graph, settings, os.path.expanduser(path))
    _options.pass_on_warnings()
    return contents

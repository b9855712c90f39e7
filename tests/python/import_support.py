"""Writes TensorFlow and Caffe models with generated weights, and runs them in OpenCV."""

import struct
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

TYPE_NUMBERS = {"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int64": 9, "bool": 10}


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    """One field of a Protocol Buffers message."""
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def assert_close(actual, expected, tolerance=2e-5):
    """Relative to the largest expected value."""
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def run_opencv(net, x, *outputs):
    net.enableWinograd(False)
    net.setInput(x)
    return net.forward(list(outputs)) if outputs else net.forward()


@dataclass
class Raw:
    """An AttrValue that is already encoded."""

    data: bytes


def shape_proto(shape):
    return b"".join(field(2, field(1, int(size))) for size in shape)


def tensor_attribute(type_number, shape, values):
    return Raw(field(8, field(1, type_number) + field(2, shape_proto(shape)) + values))


def attribute(value):
    match value:
        case Raw():
            return value.data
        case np.ndarray():
            number = TYPE_NUMBERS[value.dtype.name]
            # TensorFlow lists the value of an int32 scalar, and OpenCV relies on that.
            is_listed = value.shape == () and value.dtype == np.int32
            values = field(7, int(value)) if is_listed else field(4, value.tobytes())
            return tensor_attribute(number, value.shape, values).data
        case type():
            return field(6, TYPE_NUMBERS[np.dtype(value).name])
        case tuple():
            return field(7, shape_proto(value))
        case list():
            return field(1, field(3, b"".join(map(varint, value))))
    return field({str: 2, int: 3, float: 4, bool: 5}[type(value)], value)


class FrozenGraph:
    """An input is a node's name, or an array for a constant. A tuple attribute is a shape."""

    def __init__(self):
        self.nodes = []

    def add(self, op, *inputs, name=None, **attributes):
        inputs = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        name = name or f"{op}_{len(self.nodes)}"
        node = field(1, name) + field(2, op) + b"".join(field(3, item) for item in inputs)
        for key, value in attributes.items():
            node += field(5, field(1, key) + field(2, attribute(value)))
        self.nodes.append(node)
        return name

    def constant(self, value, *control_inputs):
        if not isinstance(value, np.ndarray):
            value = np.array(value)
            value = value.astype({"i": np.int32, "f": np.float32, "b": bool}[value.dtype.kind])
        return self.add("Const", *control_inputs, value=value, dtype=value.dtype.type)

    def placeholder(self, name, shape, dtype=np.float32):
        return self.add("Placeholder", name=name, dtype=dtype, shape=tuple(shape))

    def weights(self, *shape):
        return noise(*shape, seed=len(self.nodes)) / np.float32(np.prod(shape[:-1]) ** 0.5)

    def conv(self, x, shape, stride=1, op="Conv2D", padding="SAME", **attributes):
        strides = [1, stride, stride, 1]
        attributes |= {"strides": strides, "padding": padding, "data_format": "NHWC"}
        return self.add(op, x, self.weights(*shape), T=np.float32, **attributes)

    def data(self):
        return b"".join(field(1, node) for node in self.nodes) + field(4, field(1, 1000))

    def save(self, path="m.pb"):
        Path(path).write_bytes(self.data())
        return path


def blob(array, old=False):
    if old:
        sizes = (1,) * (4 - array.ndim) + array.shape
        shape = b"".join(field(i + 1, size) for i, size in enumerate(sizes))
    else:
        shape = field(7, field(1, b"".join(map(varint, array.shape))))
    return shape + field(5, array.astype(np.float32).tobytes())


class CaffeNet:
    """With `old`, in the first generation's form. The input is "data"."""

    def __init__(self, *shape, old=False):
        self.old = old
        self.text = 'name: "net"\ninput: "data"\n' + "".join(f"input_dim: {n}\n" for n in shape)
        self.weights = field(1, "net")
        self.count = 0

    def add(self, kind, bottoms, parameters="", *blobs, name=None, tops=None):
        """A blob is an array, or the shape of a random one. Returns the first top."""
        self.count += 1
        name = name or f"{kind.lower()}{self.count}"
        tops = tops or [name]
        bottoms = [bottoms] if isinstance(bottoms, str) else bottoms
        lines = [f'name: "{name}"', f"type: {kind}" if self.old else f'type: "{kind}"']
        lines += [f'bottom: "{item}"' for item in bottoms] + [f'top: "{item}"' for item in tops]
        body = "".join(f"  {line}\n" for line in [*lines, parameters] if line)
        self.text += f"{'layers' if self.old else 'layer'} {{\n{body}}}\n"
        layer = field(4, name) if self.old else field(1, name) + field(2, kind)
        for i, item in enumerate(blobs):
            if isinstance(item, tuple):
                item = noise(*item, seed=10 * self.count + i) / np.prod(item[1:]) ** 0.5
            layer += field(6 if self.old else 7, blob(item, self.old))
        self.weights += field(2 if self.old else 100, layer)
        return tops[0]

    def conv(self, x, inputs, outputs, size, more="", groups=1, name=None):
        parameters = f"num_output: {outputs} kernel_size: {size} pad: {size // 2} group: {groups}"
        return self.add(
            "CONVOLUTION" if self.old else "Convolution",
            x,
            f"convolution_param {{ {parameters} {more} }}",
            (outputs, inputs // groups, size, size),
            (outputs,),
            name=name,
        )

    def relu(self, x):
        return self.add("RELU" if self.old else "ReLU", x, tops=[x])

    def save(self):
        Path("m.prototxt").write_text(self.text)
        Path("m.caffemodel").write_bytes(self.weights)
        return "m.prototxt"

    def in_opencv(self, x, *outputs):
        return run_opencv(cv2.dnn.readNetFromCaffe(self.save(), "m.caffemodel"), x, *outputs)


def damaged_copies(data, count=150):
    """Cut short, and with a byte changed."""
    rng = np.random.default_rng(0)
    for position in rng.integers(0, len(data), count):
        yield data[:position]
        yield data[:position] + rng.bytes(1) + data[position + 1 :]

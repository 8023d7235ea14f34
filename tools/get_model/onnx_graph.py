# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds an ONNX file node by node. The numbers are the fields of ONNX's messages."""

import struct
from collections.abc import Sequence
from pathlib import Path

from .formats import Tensor, field, field_header, integer_field

IR_VERSION = 8
OPSET = 17  # the first with LayerNormalization
FLOAT, INT64 = 1, 7  # types of elements
ONE_INTEGER, INTEGERS = 2, 7  # types of attributes

Shape = Sequence[int | str]  # an axis with a name is open


def text_field(number: int, text: str) -> bytes:
    """Encode a string."""
    return field(number, text.encode())


def encode_attribute(name: str, value: int | Sequence[int]) -> bytes:
    """Encode an AttributeProto."""
    if isinstance(value, int):
        return text_field(1, name) + integer_field(3, value) + integer_field(20, ONE_INTEGER)
    values = b"".join(integer_field(8, each) for each in value)
    return text_field(1, name) + values + integer_field(20, INTEGERS)


def encode_port(name: str, shape: Shape) -> bytes:
    """Encode the ValueInfoProto of a tensor of floats."""
    axes = (text_field(2, n) if isinstance(n, str) else integer_field(1, n) for n in shape)
    tensor_type = integer_field(1, FLOAT) + field(2, b"".join(field(1, axis) for axis in axes))
    return text_field(1, name) + field(2, field(1, tensor_type))


class Graph:
    """Each call adds a tensor, and returns its name."""

    def __init__(self, name: str) -> None:
        self.fields = [text_field(2, name)]
        self.scope = ""  # begins the names of the next nodes, for whoever reads a profile

    def input(self, name: str, shape: Shape) -> str:
        """Declare an input."""
        self.fields.append(field(11, encode_port(name, shape)))
        return name

    def output(self, name: str, tensor: str, shape: Shape) -> None:
        """Declare that a tensor is the output of this name."""
        self.fields.append(
            field(1, text_field(1, tensor) + text_field(2, name) + text_field(4, "Identity"))
        )
        self.fields.append(field(12, encode_port(name, shape)))

    def node(self, operator: str, *inputs: str, **attributes: int | Sequence[int]) -> str:
        """Add an operator that has one output."""
        name = f"{self.scope}/{operator}_{len(self.fields)}"
        parts = [text_field(1, each) for each in inputs]
        parts += [text_field(2, name), text_field(3, name), text_field(4, operator)]
        parts += [field(5, encode_attribute(*each)) for each in attributes.items()]
        self.fields.append(field(1, b"".join(parts)))
        return name

    def constant(self, tensor: Tensor, element_type: int = FLOAT) -> str:
        """Add an initialiser."""
        name = f"constant_{len(self.fields)}"
        head = b"".join(integer_field(1, size) for size in tensor.shape)
        head += integer_field(2, element_type) + text_field(8, name)
        self.fields.append(field(5, head + field(9, tensor.data)))
        return name

    def scalar(self, value: float) -> str:
        """Add a float without axes."""
        return self.constant(Tensor([], struct.pack("<f", value)))

    def floats(self, values: Sequence[float]) -> str:
        """Add a row of floats."""
        return self.constant(Tensor([len(values)], struct.pack(f"<{len(values)}f", *values)))

    def reshape(self, tensor: str, *shape: int) -> str:
        """Add a Reshape."""
        sizes = Tensor([len(shape)], struct.pack(f"<{len(shape)}q", *shape))
        return self.node("Reshape", tensor, self.constant(sizes, INT64))

    def save(self, path: Path) -> None:
        """Write the ModelProto."""
        head = integer_field(1, IR_VERSION) + text_field(2, "gst-oclvision-get-model")
        head += field(8, integer_field(2, OPSET))
        with path.open("wb") as file:
            file.write(head + field_header(7, sum(map(len, self.fields))))
            file.writelines(self.fields)

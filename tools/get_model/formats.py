# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reading safetensors files, and writing the protocol buffers that Caffe and ONNX are made of."""

import json
import struct
from collections.abc import Sequence
from typing import NamedTuple


class Tensor(NamedTuple):
    """Little-endian floats, as safetensors, Caffe and ONNX all store them."""

    shape: Sequence[int]
    data: bytes


def read_safetensors(content: bytes) -> dict[str, Tensor]:
    """Return the float tensors by name. The others only count training steps."""
    (length,) = struct.unpack_from("<Q", content)
    tensors = {}
    for name, entry in json.loads(content[8 : 8 + length]).items():
        if entry.get("dtype") == "F32":
            begin, end = (8 + length + offset for offset in entry["data_offsets"])
            tensors[name] = Tensor(entry["shape"], content[begin:end])
    return tensors


def varint(value: int) -> bytes:
    """Encode a protocol buffer's integer."""
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field_header(number: int, length: int) -> bytes:
    """Encode what comes before the payload of field()."""
    return varint(number << 3 | 2) + varint(length)


def field(number: int, payload: bytes) -> bytes:
    """Encode a protocol buffer's string, message or packed list."""
    return field_header(number, len(payload)) + payload


def integer_field(number: int, value: int) -> bytes:
    """Encode a protocol buffer's integer with its field number."""
    return varint(number << 3) + varint(value)

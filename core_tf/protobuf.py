"""Reads and writes the fields of a protocol buffer, for the few messages that we meet.

The generated classes cannot serve. SentencePiece's need a newer protobuf than TensorFlow 2.15
allows, Paddle's need Paddle, and TensorFlow's take longer to import than a corpus takes to encode.
"""

import functools
import io
from collections.abc import Iterator
from typing import Any

_NUMBER, _BYTES = 0, 2  # These are the only wire types in those messages.


def fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """Yields each field's number, and its integer or bytes. Damage is a ValueError."""
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        number, wire_type = divmod(_read_varint(stream), 8)
        if wire_type not in (_NUMBER, _BYTES):
            raise ValueError("unknown wire type")
        value = _read_varint(stream)
        if wire_type == _BYTES and value > len(message) - stream.tell():
            raise ValueError("a field is cut short")
        yield number, stream.read(value) if wire_type == _BYTES else value


def field(number: int, content: bytes) -> bytes:
    """Encodes a field that holds bytes, such as another message."""
    return varint(number << 3 | _BYTES) + varint(len(content)) + content


@functools.cache
def varint(value: int) -> bytes:
    value %= 1 << 64  # A negative number is written in two's complement.
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def _read_varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("a number is cut short, or too long")

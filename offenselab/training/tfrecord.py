"""Writes `tf.train.Example` records of int64 features.

Starting TensorFlow would take a worker process longer than encoding all of OLID, so the few bytes
of protobuf and TFRecord framing are put together here. TensorFlow's own reader checks them in the
tests.
"""

import functools
import struct
from collections.abc import Iterable, Mapping

import google_crc32c


def encode_record(features: Mapping[str, Iterable[int]]) -> bytes:
    """Returns the bytes of one record, as they stand in a file."""
    entries = (
        _field(1, _field(1, name.encode()) + _field(2, _int64_feature(values)))
        for name, values in features.items()
    )
    example = _field(1, b"".join(entries))
    length = struct.pack("<Q", len(example))
    return length + _masked_crc(length) + example + _masked_crc(example)


def _int64_feature(values: Iterable[int]) -> bytes:
    return _field(3, _field(1, b"".join(map(_varint, values))))


def _field(number: int, payload: bytes) -> bytes:
    """Encodes a length-delimited protobuf field."""
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


@functools.cache
def _varint(value: int) -> bytes:
    value %= 1 << 64  # A negative number is written in two's complement.
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _masked_crc(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

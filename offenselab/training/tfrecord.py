"""Writes `tf.train.Example` records of int64 features, without starting TensorFlow.

TensorFlow's own reader checks them in the tests.
"""

import struct
from collections.abc import Iterable, Mapping

import google_crc32c

from core_tf.protobuf import field, varint


def packed(values: Iterable[int], padding: int = 0, pad_value: int = 0) -> bytes:
    """Encodes a feature's numbers, and then `padding` more that are all `pad_value`."""
    return b"".join(map(varint, values)) + varint(pad_value) * padding


def encode_record(features: Mapping[str, bytes]) -> bytes:
    """Returns one record of `packed` features, as it stands in a file."""
    entries = (
        field(1, field(1, name.encode()) + field(2, _int64_feature(values)))
        for name, values in features.items()
    )
    example = field(1, b"".join(entries))
    length = struct.pack("<Q", len(example))
    return length + _masked_crc(length) + example + _masked_crc(example)


def _int64_feature(values: bytes) -> bytes:
    return field(3, field(1, values))


def _masked_crc(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

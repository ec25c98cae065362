"""Our fields, against those of the protobuf library."""

import pytest
from google.protobuf.descriptor_pb2 import UninterpretedOption
from hypothesis import given
from hypothesis import strategies as st

from core_tf import protobuf


@given(st.integers(0, 2**64 - 1), st.binary(min_size=100, max_size=300) | st.binary())
def test_fields_are_read_and_written_as_the_library_does(number, content):
    message = UninterpretedOption(positive_int_value=number, string_value=content)
    assert list(protobuf.fields(message.SerializeToString())) == [(4, number), (7, content)]
    assert UninterpretedOption.FromString(protobuf.field(7, content)).string_value == content


@pytest.mark.parametrize(
    "message", [b"\x08", b"\x08\x80", b"\x08" + b"\xff" * 11, b"\x0d0000", b"\x0a\x03ab"]
)
def test_damage_is_a_value_error(message):
    with pytest.raises(ValueError):
        list(protobuf.fields(message))

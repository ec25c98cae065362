"""Reads Paddle's two kinds of weight file, without Paddle."""

import collections
import pickle
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from core_tf import protobuf
from core_tf.torch_files import StrictUnpickler
from offenselab_lite.errors import UserError

# It holds a version, the LoD levels, another version, and the size of the description.
_HEADER = struct.Struct("<IQIi")
_TYPE_FIELD, _DIMENSION_FIELD = 1, 2  # The description is a protocol buffer with these fields.
_FLOAT_TYPES = {4: "<f2", 5: "<f4", 6: "<f8"}


def read_tensor(path: Path) -> np.ndarray:
    """Reads one file of a `params/` folder."""
    data = path.read_bytes()
    try:
        *zeros, size = _HEADER.unpack_from(data)
        start = _HEADER.size + size
        (first, code), *dimensions = protobuf.fields(data[_HEADER.size : start])
        if any(zeros) or first != _TYPE_FIELD or any(n != _DIMENSION_FIELD for n, _ in dimensions):
            raise ValueError("unknown header")
        values = np.frombuffer(data, _FLOAT_TYPES[code], offset=start)
        return values.reshape([length for _, length in dimensions])
    except (struct.error, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is cut short, or is not a Paddle tensor of floats. Unpack the release again."
        ) from error


def read_pdparams(path: Path) -> dict[str, np.ndarray]:
    """Reads a pickled `{name: array}`, without running anything that the file names."""
    with path.open("rb") as file:
        try:
            state = _ArrayUnpickler(file, encoding="latin1").load()
            state.pop("StructuredToParameterName@@", None)
            return {str(name): pickled.array for name, pickled in state.items()}
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise UserError(
                f"{path} is damaged, or is not a plain dictionary of arrays ({error}). "
                "Download it again, or write it with paddle.save(model.state_dict(), path)."
            ) from error


# NumPy's own constructors would let a pickle make an array of object pointers from raw bytes, so
# these stand in for them. They also make it irrelevant which NumPy wrote the file.


class _PickledType:
    def __init__(self, code: str, *_flags: object) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "fiub":
            raise pickle.UnpicklingError(f"it holds an array of type {self.dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _PickledArray:
    def __init__(self, *_placeholders: object) -> None:
        """Ignores its arguments, since everything of use arrives as the state."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _version, shape, pickled_type, fortran_order, data = state
        values = np.frombuffer(_latin1(data) if isinstance(data, str) else data, pickled_type.dtype)
        self.array = values.reshape(shape, order="F" if fortran_order else "C")


def _latin1(text: str, _encoding: str = "latin1") -> bytes:
    """Turns text back into the bytes that Python 2 and pickle protocol 2 store as text."""
    return text.encode("latin1")


class _ArrayUnpickler(StrictUnpickler):
    admitted: ClassVar[Mapping[str, Any]] = {
        "collections.OrderedDict": collections.OrderedDict,
        "_codecs.encode": _latin1,
        "numpy.dtype": _PickledType,
        "numpy.ndarray": _PickledArray,
        "numpy.core.multiarray._reconstruct": _PickledArray,
        "numpy._core.multiarray._reconstruct": _PickledArray,
    }

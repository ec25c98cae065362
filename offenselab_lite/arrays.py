"""Reads and writes named arrays in safetensors files."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from offenselab_lite.errors import UserError

Arrays = Mapping[str, np.ndarray]


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load_file(path)
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing.") from error
    except (safetensors.SafetensorError, TypeError) as error:
        raise UserError(f"{path} is damaged, or holds a type that NumPy lacks: {error}.") from error


def write_arrays(
    path: Path, arrays: Mapping[str, Any], metadata: Mapping[str, str] | None = None
) -> None:
    """Writes arrays or variables as safetensors, one at a time.

    The library's own writers need them all in memory at once, which for a checkpoint of BERT is
    gigabytes, and its file writer neither respects the umask nor raises OSError on a full disk.
    """
    types = {name: np.dtype(array.dtype.name) for name, array in arrays.items()}
    entries, end = {}, 0
    # Arrays with the widest items come first, so that all stay aligned.
    for name in sorted(arrays, key=lambda name: (-types[name].itemsize, name)):
        kind, size, shape = types[name].kind, types[name].itemsize, tuple(arrays[name].shape)
        start, end = end, end + size * math.prod(shape)
        code = "BOOL" if kind == "b" else f"{kind.upper()}{8 * size}"
        entries[name] = {"dtype": code, "shape": shape, "data_offsets": (start, end)}
    about: dict[str, Any] = {"__metadata__": metadata} if metadata else {}
    header = json.dumps(about | entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for name in entries:
            value = arrays[name].numpy() if hasattr(arrays[name], "numpy") else arrays[name]
            file.write(np.ascontiguousarray(value, types[name].newbyteorder("<")).data)
        file.flush()
        os.fsync(file.fileno())

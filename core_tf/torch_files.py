"""Reads the files that `torch.save` writes, without PyTorch and without running what they name."""

import collections
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

import ml_dtypes
import numpy as np

from offenselab_lite.errors import UserError


def read_state_dict(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            tensors, storages = _read_zip(file) if is_zip else _read_pickles(file)
        return {str(name): _cut_out(tensor, storages) for name, tensor in tensors.items()}
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(
            f"{path} is damaged, or is not a plain dictionary of tensors ({error}). Download it "
            "again, or load it with transformers and call save_pretrained."
        ) from error


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class StrictUnpickler(pickle._Unpickler):
    """Gives a pickle only what `admitted` lists.

    It extends Python's unpickler, since a damaged file makes the one in C take much memory.
    """

    admitted: ClassVar[Mapping[str, Any]]

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.admitted:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which was not run")
        return self.admitted[f"{module}.{name}"]


_STORAGE_TYPES = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
}


class _TensorUnpickler(StrictUnpickler):
    admitted: ClassVar[Mapping[str, Any]] = {
        "collections.OrderedDict": collections.OrderedDict,
        "torch._utils._rebuild_tensor_v2": lambda *parts: _Tensor(*parts[:4]),
        "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        **{f"torch.{name}": name for name in _STORAGE_TYPES},
    }

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.types: dict[str, np.dtype] = {}  # This holds the type of each storage.

    def persistent_load(self, reference: Any) -> str:
        _, storage_type, key, *_ = reference
        self.types[key] = np.dtype(_STORAGE_TYPES[storage_type])
        return key


def _read_zip(file: IO[bytes]) -> tuple[dict[str, _Tensor], dict[str, np.ndarray]]:
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{root}/data.pkl") as index:
            unpickler = _TensorUnpickler(index)
            tensors = unpickler.load()
        return tensors, {
            key: np.frombuffer(archive.read(f"{root}/data/{key}"), dtype)
            for key, dtype in unpickler.types.items()
        }


def _read_pickles(file: IO[bytes]) -> tuple[dict[str, _Tensor], dict[str, np.ndarray]]:
    """Before version 1.6, PyTorch wrote five pickles in a row, and then each storage."""
    unpickler = _TensorUnpickler(file)
    _magic, _version, _system, tensors, keys = (unpickler.load() for _ in range(5))
    storages = {}
    for key in keys:
        dtype, length = unpickler.types[key], int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(length * dtype.itemsize), dtype, length)
    return tensors, storages


def _cut_out(tensor: _Tensor, storages: dict[str, np.ndarray]) -> np.ndarray:
    """Returns a tensor as a view of its storage. NumPy checks that it lies within it."""
    storage = storages[tensor.storage][tensor.offset :]
    strides = [stride * storage.itemsize for stride in tensor.strides]
    return np.ndarray(tensor.shape, storage.dtype, storage.view(np.uint8), strides=strides)

"""Opens an export, with TensorFlow as the engine of a network that is a SavedModel.

It is copied into every export, so it imports nothing of ours but `offenselab_lite`.
"""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from offenselab_lite import store
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model
from offenselab_lite.networks import ExportedNetwork, load_onnx
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers import load_tokenizer

SAVED_MODEL = Path("saved_model/1")  # TensorFlow Serving wants a folder of numbered versions.

_TOKENS_PER_PASS = 1024
_LEAST_FILL = 0.75  # A sequence joins a batch only if it fills this share of a padded row.

_tensorflow_runs_in: int | None = None  # This is the id of the process that first used TensorFlow.


def load_export(folder: Path) -> Model:
    return Model(*store.load(folder, load_network))


def load_network(folder: Path, saved: Description, labels: LabelScheme) -> ExportedNetwork:
    if not (folder / SAVED_MODEL).is_dir():
        return load_onnx(folder, saved, labels)
    engine = _SavedModelEngine((folder / SAVED_MODEL).resolve(), len(labels.names))
    return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)


def refuse_if_forked() -> None:
    """Raises in a process that was forked after TensorFlow started, where computing would hang."""
    global _tensorflow_runs_in
    _tensorflow_runs_in = _tensorflow_runs_in or os.getpid()
    if _tensorflow_runs_in != os.getpid():
        raise UserError(
            "TensorFlow cannot run in a process that was forked after it started. Use an export "
            'with --export_format=onnx, or multiprocessing.get_context("spawn").'
        )


class _FullFloat32:
    """Turns TensorFloat-32 off while any thread scores, and then restores it for training.

    Newer GPUs use it by default, and it rounds the inputs of float32 products to 10 bits.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._scorers, self._was_on = 0, True

    def __enter__(self) -> None:
        import tensorflow as tf

        with self._lock:
            if not self._scorers:
                self._was_on = tf.config.experimental.tensor_float_32_execution_enabled()
                tf.config.experimental.enable_tensor_float_32_execution(False)
            self._scorers += 1

    def __exit__(self, *_: object) -> None:
        import tensorflow as tf

        with self._lock:
            self._scorers -= 1
            if not self._scorers:
                tf.config.experimental.enable_tensor_float_32_execution(self._was_on)


full_float32 = _FullFloat32()


class _SavedModelEngine:
    def __init__(self, folder: Path, labels: int) -> None:
        refuse_if_forked()
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        # oneDNN is faster, but is off by default on AMD.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
        import tensorflow as tf  # core_tf.runtime is avoided, since it needs Keras 2.

        self._folder, self._labels = folder, labels
        self._saved_model = tf.saved_model.load(str(folder))

    def __reduce__(self) -> tuple[type["_SavedModelEngine"], tuple[Path, int]]:
        return _SavedModelEngine, (self._folder, self._labels)

    def __call__(self, sequences: list[list[int]]) -> np.ndarray:
        """Returns the raw logits, since windows are chosen before the calibration is applied."""
        refuse_if_forked()
        serve = self._saved_model.signatures["serving_default"]
        logits = np.empty((len(sequences), self._labels), np.float32)
        lengths = np.array([len(ids) for ids in sequences])
        for rows in _batches(lengths):
            mask = np.arange(lengths[rows].max()) < lengths[rows, None]
            ids = np.zeros(mask.shape, np.int32)
            ids[mask] = np.concatenate([sequences[row] for row in rows])
            with full_float32:
                logits[rows] = serve(input_ids=ids, input_mask=mask.astype(np.int32))["logits"]
        return logits


def _batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Yields batches of indices whose sequences are alike in length, so little is padding."""
    waiting = np.argsort(-lengths)
    while len(waiting):
        longest = lengths[waiting[0]]
        first = waiting[: max(1, _TOKENS_PER_PASS // longest)]
        batch, waiting = np.split(waiting, [np.sum(lengths[first] >= _LEAST_FILL * longest)])
        yield batch

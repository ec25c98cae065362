"""Opens an export: the model's own tree of predictors, with a SavedModel for each network.

This module and all that it imports are copied into every export.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import store
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model
from offenselab_lite.predictor import Description
from offenselab_lite.tokenized import score_posts
from offenselab_lite.tokenizers.saved import load_tokenizer

MANIFEST_FILE = "export.json"
SAVED_MODEL = Path("saved_model/1")  # TensorFlow Serving wants a folder of numbered versions.

_TOKENS_PER_PASS = 1024
_LEAST_FILL = 0.75  # Of a row in a padded batch.


def load_export(folder: Path) -> Model:
    with store.opened(folder, MANIFEST_FILE) as manifest:
        labels = store.labels_of(manifest)
        return Model(store.load_predictor(folder, manifest["predictor"], labels, _ServedNetwork))


class _ServedNetwork:
    def __init__(self, folder: Path, saved: Description, labels: LabelScheme) -> None:
        import tensorflow as tf  # Not from core_tf.runtime, which needs Keras 2.

        self.labels = labels
        self._tokenizer = load_tokenizer(folder)
        self._lengths = saved["max_seq_length"], saved["long_posts"]
        self._saved_model = tf.saved_model.load(str(folder / SAVED_MODEL))

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return score_posts(texts, self._tokenizer, self._logits, self.labels, *self._lengths)

    def save(self, folder: Path) -> Description:
        raise TypeError("An exported network cannot be saved as a model. Copy the export.")

    def _logits(self, sequences: list[list[int]]) -> np.ndarray:
        """The raw ones: windows are chosen before the calibration, which wraps this predictor."""
        serve = self._saved_model.signatures["serving_default"]
        logits = np.empty((len(sequences), len(self.labels.names)), np.float32)
        lengths = np.array([len(ids) for ids in sequences])
        for rows in _batches(lengths):
            mask = np.arange(lengths[rows].max()) < lengths[rows, None]
            ids = np.zeros(mask.shape, np.int32)
            ids[mask] = np.concatenate([sequences[row] for row in rows])
            logits[rows] = serve(input_ids=ids, input_mask=mask.astype(np.int32))["logits"]
        return logits


def _batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Indices of like length go together, so that little is padding."""
    waiting = np.argsort(-lengths)
    while len(waiting):
        longest = lengths[waiting[0]]
        first = waiting[: max(1, _TOKENS_PER_PASS // longest)]
        batch, waiting = np.split(waiting, [np.sum(lengths[first] >= _LEAST_FILL * longest)])
        yield batch

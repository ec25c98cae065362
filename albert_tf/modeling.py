"""ALBERT as a Keras model that classifies posts."""

from pathlib import Path

from albert_tf import presets
from core_tf.classifier import EncoderClassifier
from core_tf.family import EncoderFamily


class AlbertClassifier(EncoderClassifier):
    """ALBERT v2 (Lan et al. 2020) under a classification head.

    Its embeddings are narrower than its layers, and every layer runs the same block of weights.

    Example:
        network = AlbertClassifier.from_preset("albert_base", num_labels=3, num_layers=4)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        network.compile(albert_tf.LAMB(1e-4), loss)
        network.fit({"input_ids": ids, "input_mask": mask}, labels)
    """

    @classmethod
    def family_of(cls, source: str | Path) -> EncoderFamily:
        return presets.ALBERT

"""ERNIE 2.0 as a Keras model that classifies posts."""

from pathlib import Path

from core_tf.classifier import EncoderClassifier
from core_tf.family import EncoderFamily
from ernie_tf import presets


class ErnieClassifier(EncoderClassifier):
    """ERNIE 2.0 (Sun et al. 2020) under a classification head.

    It has BERT's graph with Paddle's LayerNorm epsilon. `from_preset` also takes one of Baidu's
    release archives, or weights that Paddle saved.

    Example:
        network = ErnieClassifier.from_preset("ernie_base", num_labels=3, num_layers=4)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        network.compile(albert_tf.LAMB(1e-4), loss)
        network.fit({"input_ids": ids, "input_mask": mask}, labels)
    """

    @classmethod
    def family_of(cls, source: str | Path) -> EncoderFamily:
        return presets.ERNIE

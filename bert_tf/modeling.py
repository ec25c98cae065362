"""BERT and its descendants as one Keras model that classifies posts."""

from pathlib import Path

from bert_tf import presets
from core_tf.classifier import EncoderClassifier
from core_tf.family import EncoderFamily


class BertClassifier(EncoderClassifier):
    """BERT (Devlin et al. 2019), DistilBERT, ELECTRA, MiniLM, RoBERTa or XLM-R under a head.

    They share one graph. The head of a MiniLM preset reads the mean of the tokens, and any other
    reads the first token through the pooler.

    Example:
        network = BertClassifier.from_preset("minilm_l6", num_labels=3, num_layers=4)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        network.compile(albert_tf.LAMB(1e-4), loss)
        network.fit({"input_ids": ids, "input_mask": mask}, labels)
    """

    @classmethod
    def family_of(cls, source: str | Path) -> EncoderFamily:
        return presets.family_of(source)

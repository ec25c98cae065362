"""RoBERTa, DistilRoBERTa and XLM-RoBERTa in Keras. Importing them does not start TensorFlow."""

from roberta_tf.family import FAMILY
from roberta_tf.pretrained import PRESETS, load_pretrained, load_tokenizer

__all__ = ["FAMILY", "PRESETS", "load_pretrained", "load_tokenizer"]

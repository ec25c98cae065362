"""RoBERTa, DistilRoBERTa and XLM-RoBERTa in Keras. Importing them does not start TensorFlow."""

from bert_tf.presets import FAMILY
from bert_tf.roberta import PRESETS, load_pretrained, load_tokenizer

__all__ = ["FAMILY", "PRESETS", "load_pretrained", "load_tokenizer"]

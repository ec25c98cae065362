"""BERT and its descendants in Keras: their classifier, tokenizers and pretrained weights.

Names are imported on first use, so that the tokenizer does not start TensorFlow.
"""

from core_tf.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)

"""ALBERT in Keras: its classifier, tokenizer, pretrained weights and optimizers.

Names are imported on first use, so that the tokenizer does not start TensorFlow.
"""

from core_tf.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)

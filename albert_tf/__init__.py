"""ALBERT in Keras: its tokenizer, pretrained encoder and optimizers.

Names are imported on first use, so that the tokenizer does not start TensorFlow.
"""

import lazy_loader

from albert_tf import aliases as aliases

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

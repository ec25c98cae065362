"""ERNIE 2.0 and BERT in Keras: their tokenizer, pretrained encoders and weight converter.

Names are imported on first use, so that the tokenizer does not start TensorFlow.
"""

import lazy_loader

from ernie_tf import aliases as aliases

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

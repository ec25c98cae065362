"""Train, compare and use hate-speech and offensive-language classifiers."""

from core_tf.lazy import attach
from offenselab_lite import __version__ as __version__

__getattr__, __dir__, __all__ = attach(__name__, __file__)

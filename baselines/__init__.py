"""The theses' baselines: linear models that learn from a stream, and Kim's CNN.

Names are imported on first use, so that only the CNN starts TensorFlow.
"""

from core_tf.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)

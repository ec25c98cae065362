"""The theses' baselines: linear models that learn from a stream, and Kim's CNN.

Names are imported on first use, so that only the CNN starts TensorFlow.
"""

import lazy_loader

from baselines import aliases as aliases

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

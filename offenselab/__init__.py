"""Train, compare and use hate-speech and offensive-language classifiers."""

import lazy_loader

from offenselab import aliases as aliases
from offenselab_lite import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

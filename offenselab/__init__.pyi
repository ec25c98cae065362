from .api import Model as Model
from .api import load as load

__version__: str

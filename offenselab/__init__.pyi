from .api import Model as Model
from .api import load as load
from .api.dataframes import score_dask as score_dask
from .api.dataframes import score_frame as score_frame
from .api.estimator import TextClassifier as TextClassifier
from .api.searching import search as search
from .api.training import Run as Run
from .api.training import match as match
from .api.training import pretrain as pretrain
from .api.training import train as train

__version__: str

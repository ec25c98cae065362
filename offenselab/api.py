"""What `import offenselab` offers to programs."""

import os
from pathlib import Path

from offenselab.models import loading
from offenselab_lite.model import Model as Model


def load(folder: str | os.PathLike[str]) -> Model:
    """Opens a run, its `model` folder or an export. It works offline, and runs no stored code."""
    predictor, _ = loading.load(Path(folder))
    return Model(predictor)

"""What `import offenselab` offers to programs."""

import os

from offenselab.models import loading
from offenselab_lite.manifests import model_path
from offenselab_lite.model import Model as Model


def load(
    folder: str | os.PathLike[str],
    rules: str | os.PathLike[str] | None = None,
    early_exit: bool = True,
) -> Model:
    """Opens a model. It works offline, and runs no stored code.

    Args:
        folder: A run, its `model` folder, an export, or "moderation" for the ready model.
        rules: A TOML file of allowed phrases, denied words, thresholds and a policy.
        early_exit: With False, plainly harmless posts pass through all layers too.

    Example:
        >>> offenselab.load("moderation").predict(["you absolute clown", "lovely day"])
        [('toxic', 'insult'), ()]
    """
    return Model(*loading.load(model_path(folder)), rules, early_exit)

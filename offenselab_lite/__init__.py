"""Scores posts with a model that offenselab trained, without TensorFlow."""

import os
from typing import TYPE_CHECKING

from offenselab_lite.errors import UserError as UserError
from offenselab_lite.version import __version__ as __version__

if TYPE_CHECKING:
    from offenselab_lite.model import Model

# These libraries report to their makers unless this is set before they are imported. Both
# installs, the exports and the image import this package first, and child processes inherit it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def load(
    folder: str | os.PathLike[str] = "moderation",
    rules: str | os.PathLike[str] | None = None,
    early_exit: bool = True,
) -> "Model":
    """Opens a model without TensorFlow. It works offline, and runs no stored code.

    Args:
        folder: An ONNX export, a linear model or its run, or "moderation" for the ready model.
            A model folder of that name wins.
        rules: A TOML file of allowed phrases, denied words, thresholds and a policy.
        early_exit: With False, plainly harmless posts pass through all layers too.

    Example:
        >>> model = offenselab_lite.load("moderation")
        >>> model.predict(["lovely day"])
        [()]
    """
    from offenselab_lite import manifests, model, store

    return model.Model(*store.load(manifests.model_path(folder)), rules, early_exit)

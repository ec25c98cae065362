"""The software and hardware of a run, for run.json."""

import contextlib
import platform
from importlib import metadata

from offenselab import processor
from offenselab_lite import __version__, text
from offenselab_lite.cores import available_cores

_LIBRARIES = (
    "tensorflow",
    "tf-models-official",
    "sentencepiece",
    "scikit-learn",
    "numpy",
    "pandas",
)


def described() -> dict[str, object]:
    return {"libraries": libraries(), "hardware": hardware()}


def libraries() -> dict[str, str]:
    versions = {"python": platform.python_version(), "offenselab": __version__}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions | text.library_versions()


def hardware() -> dict[str, object]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor.name(),
        "cores": available_cores(),
    }

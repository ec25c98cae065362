"""This machine's CPU and libraries, as a run shows and records them."""

import contextlib
import platform
from importlib import metadata
from pathlib import Path

from offenselab_lite import __version__, text
from offenselab_lite.cores import available_cores
from offenselab_lite.plurals import counted

CPU_INFO = Path("/proc/cpuinfo")
_LIBRARIES = (
    "tensorflow",
    "tf-models-official",
    "sentencepiece",
    "scikit-learn",
    "numpy",
    "pandas",
)


def described() -> dict[str, object]:
    """Returns the entries for run.json."""
    return {"libraries": libraries(), "hardware": hardware()}


def libraries() -> dict[str, str]:
    versions = {"python": platform.python_version(), "offenselab": __version__}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions | text.library_versions()


def hardware() -> dict[str, object]:
    # Linux leaves `platform.processor()` empty.
    named = (line for line in _cpu_info().splitlines() if line.startswith("model name"))
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": next(named, "").partition(":")[2].strip() or platform.processor(),
        "cores": available_cores(),
    }


def cpu_as_device() -> str:
    return f"CPU, {counted(available_cores(), 'core')}"


def lacks_bfloat16() -> bool:
    """Tells whether the CPU is known to lack bfloat16. Some systems do not say."""
    description = _cpu_info()
    return bool(description) and "bf16" not in description


def _cpu_info() -> str:
    try:
        return CPU_INFO.read_text()
    except OSError:
        return ""

"""What the system says of this machine's CPU."""

import platform
from pathlib import Path

from offenselab_lite.cores import available_cores

CPU_INFO = Path("/proc/cpuinfo")


def name() -> str:
    for line in _description().splitlines():  # Linux leaves `platform.processor()` empty.
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor()


def as_device() -> str:
    cores = available_cores()
    return "CPU, 1 core" if cores == 1 else f"CPU, {cores} cores"


def lacks_bfloat16() -> bool:
    """Tells whether the CPU is known to lack bfloat16. Some systems do not say."""
    description = _description()
    return bool(description) and "bf16" not in description


def _description() -> str:
    try:
        return CPU_INFO.read_text()
    except OSError:
        return ""

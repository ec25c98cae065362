"""Counts the cores and threads that this process may use."""

import os

from offenselab_lite.errors import UserError

THREADS_VARIABLE = "OFFENSELAB_THREADS"


def available_cores() -> int:
    """Counts the cores that this process may use. Under Slurm, the machine has more."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """Returns one thread for each core, unless the environment names a number."""
    asked = os.environ.get(THREADS_VARIABLE) or str(available_cores())
    if not (asked.isdecimal() and int(asked) > 0):
        raise UserError(f"{THREADS_VARIABLE} is {asked!r}, and must be a number above 0.")
    return int(asked)

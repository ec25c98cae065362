"""Loads things on first use, safely in a process that has threads or forks."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Loaded = TypeVar("Loaded")

_LOADING = threading.RLock()
# A fork waits for any loading, or the child would inherit half a table and a held lock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOADING.acquire, after_in_parent=_LOADING.release, after_in_child=_LOADING.release
    )


def once(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """Caches a loader, which only one thread runs. Results are big, so only two are kept."""
    remembered = functools.lru_cache(2)(load)

    @functools.lru_cache(2)  # Later calls need no lock.
    def in_turn(*arguments: Any) -> Loaded:
        with _LOADING:
            return remembered(*arguments)

    return in_turn

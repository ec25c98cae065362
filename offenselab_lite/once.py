"""What is loaded on first use, in a process that may have threads and may fork."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Loaded = TypeVar("Loaded")

_LOADING = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child would inherit half a table, and a lock held for ever.
    os.register_at_fork(
        before=_LOADING.acquire, after_in_parent=_LOADING.release, after_in_child=_LOADING.release
    )


def once(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """Threads that ask while it loads wait for it. Only two results are kept: models are large."""
    remembered = functools.lru_cache(2)(load)

    @functools.lru_cache(2)  # Later calls need no lock.
    def in_turn(*arguments: Any) -> Loaded:
        with _LOADING:
            return remembered(*arguments)

    return in_turn

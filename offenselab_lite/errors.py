"""Defines the errors that the commands show without a traceback."""

import difflib
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class UserError(Exception):
    """The user can put this error right. The message names the cause and the cure."""


class UnavailableError(UserError):
    """Data or weights are not here and cannot be fetched. Batch scripts go on to the next run."""


def choose(kind: str, name: str, table: Mapping[str, T]) -> T:
    """Looks `name` up, and answers an unknown one with the valid choices."""
    if name in table:
        return table[name]
    close = difflib.get_close_matches(name, list(table), n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    raise UserError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(table)}.")

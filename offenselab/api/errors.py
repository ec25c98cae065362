"""Rewrites errors for programs, which pass as arguments what a command passes as flags."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from offenselab_lite.errors import UserError

# A flag is a word of its own, and so no part of a path or of a quoted cell.
_FLAG = r"(?<![^\s(])--(no(?=[a-z]))?([a-z][a-z_0-9]*)(?![\w/-]|\.\w)(?:=('[^']*'|\S*[^\s.,;]))?"
_LITERAL = r"[0-9.e-]+|'.*'"


@contextlib.contextmanager
def flags_as_arguments(given: Iterable[Any] = ()) -> Iterator[None]:
    """Rewrites the flags in an error as arguments, but leaves the values in `given` alone."""
    try:
        yield
    except UserError as error:
        texts = (os.fspath(value) for value in given if isinstance(value, str | os.PathLike))
        pattern = "|".join([*(re.escape(text) for text in texts if "--" in text), _FLAG])
        error.args = (re.sub(pattern, _as_argument, str(error)),)
        raise


def _as_argument(flag: re.Match[str]) -> str:
    negated, name, value = flag.groups()
    if name is None:
        return flag[0]
    name = "data" if name == "train_file" else name
    if negated or name == "overwrite":
        return f"{name}={not negated}"
    if value is None:
        return f"`{name}`"
    return f"{name}={value if re.fullmatch(_LITERAL, value) else repr(value)}"

"""Errors name a setting by its flag. To a program, it is an argument."""

import contextlib
import re
from collections.abc import Iterator

from offenselab_lite.errors import UserError

_FLAG = re.compile(r"(?<![\w-])--(no(?=[a-z]))?([a-z][a-z_0-9]*)(?:=(\S*[^\s.,;]))?")


@contextlib.contextmanager
def flags_as_arguments() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.args = (_FLAG.sub(_as_argument, str(error)),)
        raise


def _as_argument(flag: re.Match[str]) -> str:
    negated, name, value = flag.groups()
    name = "data" if name == "train_file" else name
    if negated or name == "overwrite":
        return f"{name}={not negated}"
    if value is None:
        return f"`{name}`"
    return f"{name}={value if re.fullmatch(r'[0-9.e-]+', value) else repr(value)}"

"""Keeps users' text from being read as a formula or as markup, and their folders private."""

import re
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# What would start markup, a table cell or a link. An underscore within a word starts none.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
# Of a path that stands alone or after "=", which may hold spaces, or of one in a sentence.
_ROOT = r"(?:~|\.{1,2})?/"
_FOLDERS = re.compile(rf"(?:^|(?<==)){_ROOT}(?:[^/|,]+/)*|(?<=[\s\"'(]){_ROOT}(?:[^\s/]+/)+")


def for_spreadsheet(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def for_markdown(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(value))


def one_line(value: object) -> str:
    return " ".join(str(value).split())


def without_folders(value: Any) -> Any:
    """JSON with each path cut to its last name. Where a file lay is of no use elsewhere."""
    if isinstance(value, dict):
        return {key: without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_folders(each) for each in value]
    return _FOLDERS.sub("", value) if isinstance(value, str) else value

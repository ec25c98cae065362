"""Keeps users' text from being read as a formula or as markup."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# What would start markup, a table cell or a link. An underscore within a word starts none.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def for_spreadsheet(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def for_markdown(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(value))


def one_line(value: object) -> str:
    return " ".join(str(value).split())

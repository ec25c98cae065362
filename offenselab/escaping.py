"""Keeps users' text from being read as a formula or as markup."""

import re

# Text that looks guarded already is guarded too, so that the guard can be undone exactly.
_FORMULA = re.compile("'* *[-=+@\t\r\n\uff0d\uff1d\uff0b\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-\d+([.,]\d+)?([eE][-+]?\d+)?")
# What would start markup, a table cell or a link. An underscore within a word starts none.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def for_spreadsheet(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def from_spreadsheet(text: str) -> str:
    """Undoes `for_spreadsheet`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def for_markdown(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(value))


def one_line(value: object) -> str:
    return " ".join(str(value).split())

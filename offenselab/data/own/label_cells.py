"""What a row's label cells say: one name, a list of names, or a share for each label."""

import ast
import contextlib
import math
import re
from collections.abc import Iterable
from typing import Any

from offenselab.data.own import labels
from offenselab.tabular import cell_text
from offenselab.tabular.names import keyword

_SHARES = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_UNKNOWN = {"", "na", "n/a", "nan", "null", "<na>", "-1"}  # Jigsaw writes -1.
_LONGEST_LIST = 2000


def share(cell: Any) -> float:
    """NaN for unknown. Raises a ValueError on anything but yes, no or a share of votes."""
    word = keyword(cell_text(cell))
    if word in _UNKNOWN:
        return math.nan
    if word in _SHARES:
        return _SHARES[word]
    number = float(word.removesuffix("%").replace(",", ".")) / (100 if word[-1] == "%" else 1)
    if not 0 <= number <= 1:
        raise ValueError(word)
    return number


def names_in(cell: Any, separator: str | None) -> list[str] | None:
    """None for an empty cell, as against an empty list."""
    if isinstance(cell, str) and re.fullmatch(
        r"""\[\s*(["'\d].*)?\]""", cell.strip()[:_LONGEST_LIST]
    ):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):  # A list, as CSV holds it.
            cell = ast.literal_eval(cell.strip())
    if isinstance(cell, list | tuple):
        parts = list(map(cell_text, cell))
    elif text := labels.spelling(cell_text(cell)):
        parts = text.split(separator) if separator else [text]
    else:
        return None
    return list(filter(None, map(labels.spelling, parts)))


def are_shares(names: Iterable[str]) -> bool:
    """Up to three, such as 0, 0.5 and 1, may well be meant as classes."""
    numbers = [name for name in names if re.fullmatch(r"[01]|0[.,]\d+", name)]
    return len(numbers) > 3 and numbers == list(names)

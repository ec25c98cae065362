"""What a table's cells may hold. Nothing is guessed: a cell is text until its column says more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from offenselab.tabular.names import bare, keyword


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # What a header may call it, in snake case, the usual name first.
    parse: Callable[[str], Any] = str  # Raises a ValueError that says what the cell should be.


def label_column(names: tuple[str, ...], labels: Mapping[str, str] | tuple[str, ...]) -> Column:
    """A column that holds one of `labels`, or one of its keys if it maps codes to labels."""
    spellings = labels if isinstance(labels, Mapping) else {label: label for label in labels}
    by_keyword = {keyword(spelling): label for spelling, label in spellings.items()}

    @lru_cache(maxsize=64)
    def parse(cell: str) -> str:
        label = by_keyword.get(keyword(cell))
        if label is None:
            raise ValueError(f"one of {', '.join(filter(None, spellings))}")
        return label

    return Column(names, parse)


def probability(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))  # Below 1, a comma can only be a decimal comma.
    except ValueError:
        value = -1.0
    if not 0 <= value <= 1:
        raise ValueError("a number from 0 to 1")
    return value


def identifier(cell: str) -> str:
    if not (value := bare(cell)):
        raise ValueError("filled in")
    return value


ID = Column(("id",), identifier)
TEXT = Column(("text", "tweet", "comment_text", "tweet_text", "full_text"))

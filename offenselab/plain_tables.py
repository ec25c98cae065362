"""Tables as text."""

import re
import textwrap
from collections.abc import Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def table(rows: Sequence[Sequence[object]], indent: str = "  ", left: int = 1) -> str:
    """Lays out rows for the terminal, with numbers rounded and control characters spelled out."""
    return textwrap.indent(laid_out([list(map(cell, row)) for row in rows], "plain", left), indent)


def laid_out(rows: list[list[str]], style: str, left: int, headings: Sequence[str] = ()) -> str:
    """Aligns the first `left` columns to the left, and the others to the right."""
    from tabulate import tabulate  # Importing it would slow down the commands that print no table.

    return tabulate(
        rows,
        headings,
        style,
        colglobalalign="right",
        colalign=["left"] * left,
        disable_numparse=True,
        preserve_whitespace=True,
    )


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    # A label may hold a tab, which would push the columns apart.
    return "-" if value is None else _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(value))

"""Tables for the terminal."""

import re
from collections.abc import Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def table(rows: Sequence[Sequence[object]], indent: str = "  ", left: int = 1) -> str:
    """The first `left` columns to the left, and the others to the right."""
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join([*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])])
        for row in cells
    )
    return "\n".join(indent + line.rstrip() for line in lines)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    # A label may hold a tab, which would push the columns apart.
    return "-" if value is None else _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(value))

"""Which of the first rows of a CSV file or a sheet names its columns."""

import statistics
from collections.abc import Sequence
from typing import Any

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, cell_text, filled_width
from offenselab.tabular.names import ID_NAMES, LABEL_NAMES, TEXT_NAMES, matches
from offenselab_lite.errors import UserError

_TITLE_ROWS = 3  # At most, where their width does not set them apart from the table.


def find_header(head: Sequence[Row], options: FileOptions) -> Row | None:
    """The row that names the text column, or else the first that is as wide as the table."""
    if options.header_row is not None:
        return next((row for row in head if row.number == options.header_row), None)
    rows = [row for row in head if filled_width(row.cells)]
    widths = [filled_width(row.cells) for row in rows]
    usual = max(statistics.multimode(widths), default=0)
    for place, (row, width) in enumerate(zip(rows, widths, strict=True)):
        # Titles are narrower than the table, and may read "Comments". So may a cell further down.
        is_under_title = 0 < place <= _TITLE_ROWS and rows[place - 1].number < row.number - 1
        is_widest_yet = width > max(widths[:place], default=0)
        could_be = width >= min(usual, 2) and (is_widest_yet or (usual == 1 and is_under_title))
        if names_text(row, options) and (could_be or names_more(row, options)):
            below = rows[place + 1 : place + 1 + _TITLE_ROWS]
            return next((later for later in below if _outranks(later, row, options)), row)
    return next((row for row, width in zip(rows, widths, strict=True) if width >= usual), None)


def _outranks(later: Row, row: Row, options: FileOptions) -> bool:
    """A caption such as `Type,Comments`, or a band of merged cells, may stand above the header."""

    def filled(cells: Sequence[Any]) -> int:
        return sum(bool(cell_text(cell).strip()) for cell in cells[1:])  # An index has no name.

    is_fuller = filled(later.cells) > filled(row.cells) > 0
    return is_fuller and names_text(later, options) and names_more(later, options)


def names_text(row: Row, options: FileOptions) -> bool:
    names = [cell_text(cell) for cell in row.cells]
    if options.text_column is None and names and names[0].strip().isdecimal():
        return False  # A row such as `1,comment,hello`.
    return bool(matches(names, options.text_column, TEXT_NAMES))


def names_more(row: Row, options: FileOptions) -> bool:
    """Whether the row names a label or an id, which leaves no doubt that it is the header."""
    names = [cell_text(cell) for cell in row.cells]
    label = options.label_column or (options.label_columns or "").partition(",")[0] or None
    return bool(matches(names, label, LABEL_NAMES) or matches(names, None, ID_NAMES))


def column_names(name: str, header: Row | None, width: int, options: FileOptions) -> list[str]:
    if options.header_row == 0:
        return [str(place + 1) for place in range(width)]
    if header is None or not filled_width(header.cells):
        if options.header_row:
            raise UserError(f"{name} has nothing in row {options.header_row}. Check --header_row.")
        raise UserError(f"{name} is empty. Replace it with a whole copy.")
    names = [cell_text(cell) for cell in header.cells[:width]]
    return names + [""] * (width - len(names))

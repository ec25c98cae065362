"""Finds the row that names a table's columns, and the columns of the text, label and id."""

import re
import statistics
from collections.abc import Sequence
from typing import Any

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, cell_text, filled_width
from offenselab.tabular.names import ID_NAMES, LABEL_NAMES, TEXT_NAMES, matches
from offenselab_lite.errors import UserError

_TITLE_ROWS = 3  # At most, where their width does not set them apart from the table.

_TWEET_ID = re.compile(r"\d{15,20}")
_NUMBER_OR_LINK = re.compile(r"[-+]?\d[\d.,]*|https?://\S+")
_JSON = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:.*[}\]]', re.DOTALL)
_HAVE_HEADER_ROWS = ("csv", "tsv", "xlsx")
_MOST_COLUMNS_LISTED = 40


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


def find_columns(
    name: str, table: Table, options: FileOptions, labelled: bool
) -> tuple[int, int | None, int | None]:
    """The places of the text, the label and the id."""
    if not table.columns:
        raise UserError(f"{name} is empty. Replace it with a whole copy.")
    text = _text_column(name, table, options)
    label = None
    if labelled and not options.label_columns:
        found = _places(table, options.label_column, LABEL_NAMES, options)
        label = _only(name, table, "label", found, options.label_column, options)
        if label == text:
            raise UserError(
                f"The column {table.columns[text]!r} of {name} cannot be both the text and the "
                "label. Check --text_column and --label_column."
            )
    ids = [place for place in matches(table.columns, None, ID_NAMES) if place not in (text, label)]
    return text, label, ids[0] if len(ids) == 1 else None


def find_label_columns(name: str, table: Table, options: FileOptions) -> list[int]:
    wanted = filter(None, map(str.strip, (options.label_columns or "").split(",")))
    places = []
    for column in wanted:
        if len(found := _places(table, column, (), options)) != 1:
            raise UserError(
                f"{name} has {len(found) or 'no'} columns named {column!r}. Its columns are "
                f"{_listed(table.columns)}. Check --label_columns."
            )
        places += found
    if options.label_columns and not places:
        raise UserError("--label_columns names no column. Write it as in toxic,threat.")
    return list(dict.fromkeys(places))


def _holds_json(table: Table, place: int) -> bool:
    cells = [cell_text(cell).strip() for cell in _sampled(table, place)]
    return 2 * sum(bool(_JSON.fullmatch(cell)) for cell in cells) > len(cells)


def _text_column(name: str, table: Table, options: FileOptions) -> int:
    # Plain lines have no columns to choose from, so the flag is meant for another file.
    given = None if table.file_format == "lines" else options.text_column
    columns = table.columns
    found = _places(table, given, TEXT_NAMES, options)
    if found and all(_is_nested(table, place) for place in found):
        raise UserError(
            f"The column {columns[found[0]]!r} of {name} holds objects or lists, not posts. Give "
            "each post a row, with its text at the top level (in pandas, `json_normalize` and "
            "`to_json(orient='records', lines=True)`), or pass another --text_column."
        )
    if given is None:
        if table.file_format != "lines" and len(found) == 1 and _holds_json(table, found[0]):
            raise UserError(
                f"The column {columns[found[0]]!r} of {name} holds JSON. Take the text out of it, "
                "or name the column with --text_column to have it read as it is."
            )
        if _header_is_guessed(table, options):
            found = found if names_text(Row(0, columns), options) else []
        elif len(columns) == 1:
            found = [0]
        found = [place for place in found if _could_hold_posts(table, place)]
        if _holds_only_ids(table, found):
            raise UserError(
                f"{name} holds ids, but no text: its columns are {_listed(columns)}. Tweet "
                "datasets are often shared so. Ask the publisher for the text (Founta's is at "
                "https://zenodo.org/record/3706866), or pass --text_column if one column has it."
            )
    return _only(name, table, "text", found, given, options)


def _places(
    table: Table, given: str | None, obvious: Sequence[set[str]], options: FileOptions
) -> list[int]:
    places = matches(table.columns, given, obvious)
    # A number is taken only once the header is known, or a first post might pass for one.
    if not places and given and given.isdecimal() and not _header_is_guessed(table, options):
        return [int(given) - 1] if 1 <= float(given) <= len(table.columns) else []
    return places


def _only(
    name: str, table: Table, role: str, places: list[int], given: str | None, options: FileOptions
) -> int:
    if len(places) == 1:
        return places[0]
    cure = f"Pass --{role}_column"
    if places:
        rivals = " or ".join(repr(table.columns[place]) for place in places)
        problem = f"could have its {role} in {rivals}"
    else:
        problem = f"has no column named {given!r}" if given else f"has no obvious {role} column"
    if _header_is_guessed(table, options):
        if not places:
            cure += ". If those are not its column names, pass --header_row (0 if it has none, "
            cure += "and then a column's number), --separator or --file_format"
        elif len({table.columns[place] for place in places}) == 1:
            cure += " with the column's number, and --header_row"
    raise UserError(f"{name} {problem}. Its columns are {_listed(table.columns)}. {cure}.")


def _header_is_guessed(table: Table, options: FileOptions) -> bool:
    return table.file_format in _HAVE_HEADER_ROWS and options.header_row is None


def _sampled(table: Table, place: int) -> list[Any]:
    cells = (row.cells[place] for row in table.sample if place < len(row.cells))
    return [cell for cell in cells if cell_text(cell)]


def _is_nested(table: Table, place: int) -> bool:
    cells = _sampled(table, place)
    return bool(cells) and all(isinstance(cell, dict | list) for cell in cells)


def _could_hold_posts(table: Table, place: int) -> bool:
    cells = _sampled(table, place)
    if any(isinstance(cell, dict | list) for cell in cells):
        return False
    if len(table.columns) == 1:
        return True
    texts = [cell_text(cell).strip() for cell in cells]
    # `comments` may count them, and `post` may link to one.
    is_plainly_named = matches([table.columns[place]], None, TEXT_NAMES[:1])
    if not is_plainly_named and len(texts) > 1 and all(map(_NUMBER_OR_LINK.fullmatch, texts)):
        return False
    # In a column of words like "comment", the name is only the first of them.
    kinds = sum(bool(matches([text], None, TEXT_NAMES)) for text in texts)
    return kinds <= max(1, len(texts) / 2)


def _holds_only_ids(table: Table, text_places: list[int]) -> bool:
    def texts(place: int) -> list[str]:
        return [cell_text(cell).strip() for cell in _sampled(table, place)]

    def are_ids(place: int) -> bool:
        return len(texts(place)) > 1 and all(map(_TWEET_ID.fullmatch, texts(place)))

    if text_places:
        return all(map(are_ids, text_places))
    everywhere = range(len(table.columns))
    has_ids = any(map(are_ids, everywhere)) or bool(matches(table.columns, None, ID_NAMES))
    has_prose = any(" " in text for place in everywhere for text in texts(place))
    return has_ids and bool(table.sample) and not has_prose


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in columns[:_MOST_COLUMNS_LISTED])
    more = len(columns) - _MOST_COLUMNS_LISTED
    return f"{shown} and {more} more" if more > 0 else shown

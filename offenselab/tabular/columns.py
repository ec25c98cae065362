"""Finds the row that names a table's columns, and the columns of the text, label and id."""

import re
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, cell_text, filled_width
from offenselab.tabular.fields import Field, columns_of, is_in_pieces, joined_text, nested_fields
from offenselab.tabular.names import (
    ID_NAMES,
    LABEL_NAMES,
    TEXT_NAMES,
    Wanted,
    could_be_text,
    is_text_name,
    matches,
    with_samples,
)
from offenselab.tabular.threads import leads_to_replies
from offenselab.tabular.votes import Votes
from offenselab_lite.errors import UserError

_TITLE_ROWS = 3  # At most this many title rows are skipped where they are as wide as the table.

_TWEET_ID = re.compile(r"\d{15,20}")
_JSON = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:.*[}\]]', re.DOTALL)
_HAVE_HEADER_ROWS = ("csv", "tsv", "xlsx")
_MOST_COLUMNS_LISTED = 40
# A labelling tool keeps a model's guesses and unfinished work beside the labels.
_NOT_JUDGED = re.compile(r"(^|\.)(prediction|suggestion|draft)s?(\.|$)")


def find_header(head: Sequence[Row], options: FileOptions) -> Row | None:
    """Returns the row that names the text column, or else the first as wide as the table."""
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
    """Tells whether `later` is the header, under a caption or a band of merged cells."""

    def filled(cells: Sequence[Any]) -> int:
        # The first cell is not counted, since an index column has no name.
        return sum(bool(cell_text(cell).strip()) for cell in cells[1:])

    is_fuller = filled(later.cells) > filled(row.cells) > 0
    return is_fuller and names_text(later, options) and names_more(later, options)


def names_text(row: Row, options: FileOptions) -> bool:
    names = [cell_text(cell) for cell in row.cells]
    if not options.text_fields and names and names[0].strip().isdecimal():
        return False  # A row such as `1,comment,hello` is data, and no header.
    return bool(matches(names, next(iter(options.text_fields), TEXT_NAMES)))


def names_more(row: Row, options: FileOptions) -> bool:
    """Tells whether the row names a label or an id, which proves that it is the header."""
    names = [cell_text(cell) for cell in row.cells]
    label = options.label_column or (options.label_columns or "").partition(",")[0]
    return bool(matches(names, label or LABEL_NAMES) or matches(names, ID_NAMES))


def column_names(name: str, header: Row | None, width: int, options: FileOptions) -> list[str]:
    if options.header_row == 0:
        return [str(place + 1) for place in range(width)]
    if header is None or not filled_width(header.cells):
        if options.header_row:
            raise UserError(f"{name} has nothing in row {options.header_row}. Check --header_row.")
        raise UserError(f"{name} is empty. Replace it with a whole copy.")
    names = [cell_text(cell) for cell in header.cells[:width]]
    return names + [""] * (width - len(names))


class Fields:
    """Finds the text, the labels and the id among a table's columns, and inside their cells."""

    def __init__(self, name: str, table: Table, options: FileOptions) -> None:
        if not table.columns:
            raise UserError(f"{name} is empty. Replace it with a whole copy.")
        self._name, self._table, self._options = name, table, options
        self._columns = columns_of(table)
        self._nested = [] if table.file_format == "lines" else nested_fields(table)
        self._all = self._columns + self._nested

    def texts(self) -> list[Field]:
        # Plain lines have no columns to choose from, so the flags are meant for another file.
        if self._table.file_format == "lines" or not self._options.text_fields:
            text = self._only("text", self._obvious_texts())
            # Reddit's `selftext` is only what follows the title.
            title = text.name.removesuffix("selftext") + "title"
            return [*(self._named(title) if text.path[-1] == "selftext" else []), text]
        if given := self._options.text_column:
            found = [self._only("text", self._named(given), given)]
        else:
            found = self._each_named("text_columns", self._options.text_fields)
        for field in found:
            if _is_nested(self._table, field):
                raise self._not_posts(field)
        return found

    def label(self, texts: Sequence[Field]) -> Votes:
        given = self._options.label_column
        field = self._only("label", self._named(given) if given else self._obvious_labels(), given)
        if field in texts:
            raise UserError(
                f"The column {field.name!r} of {self._name} cannot be both the text and the "
                "label. Check --text_column and --label_column."
            )
        return self._votes(field)

    def labels(self) -> list[Votes]:
        wanted = [name.strip() for name in (self._options.label_columns or "").split(",")]
        if not any(wanted):
            raise UserError("--label_columns names no column. Write it as in toxic,threat.")
        return list(map(self._votes, self._each_named("label_columns", [*filter(None, wanted)])))

    def id_place(self, taken: Sequence[Field]) -> int | None:
        ids = [each for each in _matching(self._columns, ID_NAMES) if each not in taken]
        return ids[0].place if len(ids) == 1 else None

    def _votes(self, field: Field) -> Votes:
        return Votes(field, self._table, self._all)

    def _named(self, given: str) -> list[Field]:
        within = self._table.within
        above = (".".join(within[start:]) + "." for start in range(len(within)))
        for name in (given, *map(given.removeprefix, above)):
            if found := _matching(self._columns, name) or _matching(self._nested, name):
                return found
        # A number is taken only once the header is known, or a first post might pass for one.
        if given.isdecimal() and not _header_is_guessed(self._table, self._options):
            return (
                [self._columns[int(given) - 1]] if 1 <= float(given) <= len(self._columns) else []
            )
        return []

    def _each_named(self, flag: str, names: Sequence[str]) -> list[Field]:
        fields = []
        for name in names:
            if len(found := self._named(name)) != 1:
                raise UserError(
                    f"{self._name} has {len(found) or 'no'} columns named {name!r}. Its columns "
                    f"are {_listed([field.name for field in self._all])}. Check --{flag}."
                )
            fields += found
        return list(dict.fromkeys(fields))

    def _by_depth(self) -> Iterator[list[Field]]:
        for depth in sorted({len(field.keys) for field in self._nested}):
            yield [field for field in self._nested if len(field.keys) == depth]

    def _obvious_texts(self) -> list[Field]:
        table = self._table
        plain = [field for field in self._columns if not _is_nested(table, field)]
        found = _matching(plain, TEXT_NAMES)
        if _header_is_guessed(table, self._options):
            found = found if names_text(Row(0, table.columns), self._options) else []
        elif len(table.columns) == 1:
            found = plain
        spelled = [f for f in found if table.file_format != "lines" and _holds_json(table, f)]
        found = [f for f in found if f not in spelled and _could_hold_posts(table, f)]
        for level in self._by_depth():
            if not found:
                named = (f for f in level if _obvious([f], TEXT_NAMES) and f.sampled(table))
                usable = [f for f in named if _could_hold_posts(table, f)]
                found = _obvious([f for f in usable if not _gathers_replies(table, f)], TEXT_NAMES)
        if spelled and not found:
            raise UserError(
                f"The column {spelled[0].name!r} of {self._name} holds JSON. Pass the path of the "
                "text as --text_column, or name the column to have it read as it is."
            )
        if not found and (nested := set(_matching(self._columns, TEXT_NAMES)) - set(plain)):
            raise self._not_posts(min(nested))
        if _holds_only_ids(table, found):
            raise UserError(
                f"{self._name} holds ids, but no text: its columns are {_listed(table.columns)}. "
                "Tweet datasets are often shared so. Ask the publisher for the text (Founta's "
                "is at https://zenodo.org/record/3706866), or pass --text_column if one has it."
            )
        return found

    def _obvious_labels(self) -> list[Field]:
        if found := _matching(self._columns, LABEL_NAMES):
            return found
        for level in (self._columns, *self._by_depth()):
            judged = [field for field in level if not _NOT_JUDGED.search(field.name)]
            votes = [field for field in judged if self._votes(field).are_signed]
            if found := _obvious(votes, LABEL_NAMES) or votes or _obvious(judged, LABEL_NAMES):
                return found
        return []

    def _not_posts(self, field: Field) -> UserError:
        inside = [each for each in self._nested if each.name.startswith(f"{field.name}.")]
        paths = f", such as {self._with_samples(inside)}" if inside else ""
        return UserError(
            f"The column {field.name!r} of {self._name} holds objects or lists, not posts. Pass "
            f"the path of the text as --text_column{paths}. Or give each post a row, as pandas "
            "does with `to_json(orient='records', lines=True)`."
        )

    def _with_samples(self, fields: Sequence[Field]) -> str:
        firsts = (next(iter(field.sampled(self._table)), "") for field in fields)
        return with_samples(zip((f.name for f in fields), map(cell_text, firsts), strict=True))

    def _only(self, role: str, found: list[Field], given: str | None = None) -> Field:
        if len(found) == 1:
            return found[0]
        cure = f"Pass --{role}_column"
        if any(field.keys for field in found):
            problem = f"could have its {role} in any of {self._with_samples(found)}"
        elif found:
            problem = f"could have its {role} in {' or '.join(repr(f.name) for f in found)}"
        else:
            problem = f"has no column named {given!r}" if given else f"has no obvious {role} column"
        if _header_is_guessed(self._table, self._options):
            if not found:
                cure += ". If those are not its column names, pass --header_row (0 if it has none, "
                cure += "and then a column's number), --separator or --file_format"
            elif len({field.name for field in found}) == 1:
                cure += " with the column's number, and --header_row"
        names = _listed([field.name for field in (self._columns if found else self._all)])
        raise UserError(f"{self._name} {problem}. Its columns are {names}. {cure}.")


def _matching(fields: list[Field], wanted: Wanted) -> list[Field]:
    return [fields[at] for at in matches([field.name for field in fields], wanted)]


def _obvious(fields: list[Field], names: Sequence[set[str]]) -> list[Field]:
    """Returns the fields that have an obvious name. A nested field goes by its last key."""
    return [fields[at] for at in matches([f.path[-1] for f in fields], names)]


def _gathers_replies(table: Table, field: Field) -> bool:
    """Tells whether a field lists replies, and not pieces of one post, as `body.children.text`."""
    if not leads_to_replies(field.path[:-1]) or is_in_pieces(field.path[:-1], []):
        return False
    return all(isinstance(value, list) for value in field.sampled(table))


def _holds_json(table: Table, field: Field) -> bool:
    cells = [cell.strip() if isinstance(cell, str) else "" for cell in field.sampled(table)]
    return 2 * sum(bool(_JSON.fullmatch(cell)) for cell in cells) > len(cells)


def _header_is_guessed(table: Table, options: FileOptions) -> bool:
    return table.file_format in _HAVE_HEADER_ROWS and options.header_row is None


def _is_nested(table: Table, field: Field) -> bool:
    cells = field.sampled(table)
    return bool(cells) and not any(_is_post(table, field, cell) for cell in cells)


def _is_post(table: Table, field: Field, cell: Any) -> bool:
    if not isinstance(cell, dict | list):
        return True
    # A lone object with a list of strings is a table that was saved column by column.
    is_column = len(table.sample) == 1 and all(isinstance(piece, str) for piece in cell)
    return not is_column and is_in_pieces(field.path, cell)


def _could_hold_posts(table: Table, field: Field) -> bool:
    cells = field.sampled(table)
    if not all(_is_post(table, field, cell) for cell in cells):
        return False
    if len(table.columns) == 1 and not field.keys:
        return True
    texts = [joined_text(cell).strip() for cell in cells]
    if len(texts) > 1 and not any(could_be_text(field.path[-1], text) for text in texts):
        return False
    # In a column of words like "comment", the name is only the first of them.
    kinds = sum(map(is_text_name, texts))
    return kinds <= max(1, len(texts) / 2)


def _holds_only_ids(table: Table, found: list[Field]) -> bool:
    def texts(field: Field) -> list[str]:
        return [cell_text(cell).strip() for cell in field.sampled(table)]

    def are_ids(field: Field) -> bool:
        return len(texts(field)) > 1 and all(map(_TWEET_ID.fullmatch, texts(field)))

    if found:
        return all(map(are_ids, found))
    everywhere = columns_of(table)
    has_ids = any(map(are_ids, everywhere)) or bool(matches(table.columns, ID_NAMES))
    has_prose = any(" " in text for field in everywhere for text in texts(field))
    return has_ids and bool(table.sample) and not has_prose


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in columns[:_MOST_COLUMNS_LISTED])
    more = len(columns) - _MOST_COLUMNS_LISTED
    return f"{shown} and {more} more" if more > 0 else shown

"""Fields of a record, at any depth, and the text that they hold."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from offenselab.tabular.cells import Row, Table, cell_text, is_missing, is_too_deep
from offenselab.tabular.names import ID_NAMES, TEXT_NAMES, is_text_name, matches
from offenselab_lite.limits import MAX_JSON_KEYS, MAX_POST_CHARACTERS

Keys = tuple[str, ...]

_PIECES = {(name,) for name in ("fragments", "parts", "pieces", "runs", "text_entities")}
_STRUCTURE = re.compile(r"""\s*(\[\s*["'\d{\[\]]|\{\s*["'])""")


class Field(NamedTuple):
    """A column, or a part of its cells."""

    name: str  # The name is the dotted path.
    place: int  # This is the index of the field's column.
    keys: Keys = ()  # These keys lead from the cell down to the value.

    @property
    def path(self) -> Keys:
        """Returns the column's name, followed by the keys."""
        return (self.name.removesuffix(".".join(["", *self.keys])), *self.keys)

    def cell(self, row: Row) -> Any:
        return row.cells[self.place] if self.place < len(row.cells) else None

    def value(self, row: Row) -> Any:
        return dig(self.cell(row), self.keys)

    def text(self, row: Row) -> str:
        value = self.value(row)
        if self.keys and isinstance(dig(self.cell(row), self.keys[:-1]), list):
            return "".join(map(_piece_text, value))  # The path leads into each piece.
        return joined_text(value)

    def sampled(self, table: Table) -> list[Any]:
        """Returns its values in the first rows, without the empty ones."""
        return [value for value in map(self.value, table.sample) if cell_text(value)]


def decoded(cell: Any) -> Any:
    """Returns the list or object that a cell spells in JSON or Python, or else the cell."""
    if isinstance(cell, str) and len(cell) <= MAX_POST_CHARACTERS and _STRUCTURE.match(cell):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            ):
                value = parse(cell.strip())
                return value if isinstance(value, dict | list) and not is_too_deep(value) else cell
    return cell


def dig(value: Any, keys: Keys) -> Any:
    """Follows the keys. A list on the way gives the list of what its items hold."""
    if not keys:
        return value
    value = decoded(value)
    if isinstance(value, list):
        return [found for item in value if not is_missing(found := dig(item, keys))]
    return dig(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else None


def columns_of(table: Table) -> list[Field]:
    return [Field(column, place) for place, column in enumerate(table.columns)]


def nested_fields(table: Table) -> list[Field]:
    """Returns the fields inside the cells of the first rows."""
    found: dict[Field, None] = {}
    for column in columns_of(table):
        for row in table.sample:
            for keys in _paths(decoded(column.cell(row))):
                if len(found) < MAX_JSON_KEYS:
                    found[Field(".".join([column.name, *keys]), column.place, keys)] = None
    return list(found)


def _paths(value: Any) -> Iterator[Keys]:
    if isinstance(value, list):
        for item in value:
            yield from _paths(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield (str(key),)
            yield from ((str(key), *keys) for keys in _paths(inner))


def is_in_pieces(path: Keys, value: Any) -> bool:
    """Tells the parts of one post, such as plain and bold runs, from a list of posts."""
    if not isinstance(value, list) or any(map(_names_posts, path[-1:])):
        return False
    if path[-1:] in _PIECES:
        return True
    if value and all(
        isinstance(item, dict) and matches(list(map(str, item)), ID_NAMES) for item in value
    ):
        return False
    is_named = any(is_text_name(key) and not _names_posts(key) for key in path[-2:])
    return is_named or any(isinstance(piece, str) for piece in value)


def _names_posts(key: str) -> bool:
    """Tells whether the key is a plural such as `comments`."""
    return is_text_name(key) and key.lower().endswith("s")


def joined_text(value: Any) -> str:
    """Returns a cell's text. Pieces are joined in order."""
    if not isinstance(value, list):
        return cell_text(value)
    if all(isinstance(piece, str) and piece == piece.strip() for piece in value):
        return cell_text(" ".join(value))  # Words or paragraphs bring no spaces of their own.
    return "".join(map(_piece_text, value))


def _piece_text(piece: Any) -> str:
    if not isinstance(piece, dict):
        return joined_text(piece)
    keys = list(map(str, piece))
    places = matches(keys, (*TEXT_NAMES, {"value", "children", "elements"}))
    # A piece without text is a picture or a line break.
    return _piece_text(piece.get(keys[places[0]])) if places else " "

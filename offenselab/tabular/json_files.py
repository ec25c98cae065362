"""Reads JSON Lines, an array of objects, or an object that holds one such array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from offenselab.tabular.cells import Absent, Row, SpelledFloat, Table
from offenselab.tabular.names import TEXT_NAMES, matches
from offenselab.tabular.records import HEAD_LINES, LineError
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_JSON_CHARACTERS, MAX_JSON_KEYS, MAX_JSON_NESTING

Objects = Iterator[tuple[int, dict[str, Any]]]  # Each with its line, or its place in the array.

_decode = json.JSONDecoder(parse_float=SpelledFloat, strict=False).decode  # Raw tabs pass.
_OPEN_END = re.compile(r"[\[{,]\s*$")


def is_json(head: list[str]) -> bool:
    start = "".join("".join(head[:3])[:200].split())
    return start.startswith(('{"', '[{"'))


def read_json_lines(
    name: str, head: list[str], rest: Iterator[str], text_column: str | None = None
) -> Table:
    filled = [line for line in head if line.strip()]
    if filled and (filled[0].lstrip().startswith("[") or _OPEN_END.search(filled[0][-20:])):
        found = _array(name, _document(name, chain(head, rest)), text_column)
        sample = list(islice(found, HEAD_LINES))
    else:
        sample, found = list(_lines(head, 1)), _lines(rest, len(head) + 1)
        if len(sample) == 1 and len(head) < HEAD_LINES and _is_a_wrapper(sample[0][1], text_column):
            found = _array(name, sample[0][1], text_column)
            sample = list(islice(found, HEAD_LINES))
    columns: list[str] = []

    def rows(objects: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Row]:
        known = set(columns)
        for number, fields in objects:
            if not known.issuperset(fields):
                columns.extend([key for key in fields if key not in known])
                known.update(fields)
            if len(columns) > MAX_JSON_KEYS:
                raise LineError(number, f"the objects have over {MAX_JSON_KEYS:,} different keys.")
            yield Row(number, [fields.get(key, Absent.KEY) for key in columns])

    list(rows(sample))  # So that the first rows have each other's keys.
    return Table("jsonl", columns, list(rows(sample)), rows(chain(sample, found)))


def _lines(lines: Iterable[str], first_number: int) -> Objects:
    cure = 'Each line should hold one whole object, such as {"text": "hello"}.'
    for number, line in enumerate(lines, first_number):
        if not line.strip():
            continue
        if not isinstance(fields := _parsed(line, number, cure), dict):
            raise LineError(number, f"{line.strip()[:30]!r} is not a JSON object. {cure}")
        yield number, fields


def _document(name: str, lines: Iterable[str]) -> Any:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line)) > MAX_JSON_CHARACTERS:
            raise UserError(
                f"{name} is one JSON document of over {MAX_JSON_CHARACTERS:,} characters. Write "
                "one object on each line (JSON Lines), as `jq -c '.[]'` does."
            )
    return _parsed("".join(kept), 1, "It should be one array of objects, or one object a line.")


def _parsed(text: str, number: int, cure: str) -> Any:
    too_deep = LineError(number, f"the JSON is nested over {MAX_JSON_NESTING} deep.")
    try:
        value = _decode(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        cause = error.msg.removesuffix(" at") if hasattr(error, "msg") else error
        line = number + min(getattr(error, "lineno", 1) - 1, text.rstrip().count("\n"))
        raise LineError(line, f"this is not valid JSON ({cause}). {cure}") from None
    level = [value] * (text.count("[") + text.count("{") > MAX_JSON_NESTING)
    for _ in range(MAX_JSON_NESTING):
        if not (nested := [each for each in level if isinstance(each, dict | list)]):
            return value
        level = [
            part for each in nested for part in (each.values() if isinstance(each, dict) else each)
        ]
    raise too_deep


def _is_a_wrapper(fields: dict[str, Any], text_column: str | None) -> bool:
    """As against the only row of a file, which has a text of its own."""
    plain = [key for key, value in fields.items() if not isinstance(value, dict | list)]
    return any(map(_holds_objects, fields.values())) and not matches(plain, text_column, TEXT_NAMES)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _array(name: str, document: Any, text_column: str | None) -> Objects:
    if isinstance(document, dict) and not _is_a_wrapper(document, text_column):
        document = [document]
    elif isinstance(document, dict):
        arrays = [key for key, value in document.items() if _holds_objects(value)]
        if len(arrays) > 1:
            raise UserError(
                f"{name} holds several arrays of objects: {', '.join(map(repr, arrays[:9]))}. Save "
                "the one with the posts by itself, as `jq .NAME` does."
            )
        document = document[arrays[0]]
    if document and not _holds_objects(document):
        raise UserError(f'{name} is a JSON array, but not of objects such as {{"text": "hello"}}.')
    return enumerate(document, 1)

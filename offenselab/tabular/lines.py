"""Reads the formats that have one post on each line: JSON Lines, and plain lines."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from offenselab.tabular.cells import Absent, Row, SpelledFloat, Table
from offenselab.tabular.records import LineError
from offenselab_lite.errors import UserError

_decode = json.JSONDecoder(parse_float=SpelledFloat, strict=False).decode  # Raw tabs pass.


def read_plain_lines(head: list[str], rest: Iterator[str]) -> Table:
    has_line_feeds = any(line.endswith("\n") for line in head)

    def rows(lines: Iterable[str]) -> Iterator[Row]:
        whole = _up_to_line_feeds(lines) if has_line_feeds else lines
        return (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(whole, 1))

    return Table("lines", ["text"], list(rows(head)), rows(chain(head, rest)))


def _up_to_line_feeds(lines: Iterable[str]) -> Iterator[str]:
    """A stray carriage return in a post must not add a row."""
    pieces = []
    for line in lines:
        pieces.append(line)
        if line.endswith("\n"):
            yield "".join(pieces)
            pieces.clear()
    if pieces:
        yield "".join(pieces)


def is_json(head: list[str]) -> bool:
    start = "".join("".join(head[:3])[:200].split())
    return start.startswith(('{"', '[{"'))


def read_json_lines(name: str, head: list[str], rest: Iterator[str]) -> Table:
    if "".join(head).lstrip().startswith("["):
        raise UserError(
            f"{name} is a JSON array, which cannot be read a row at a time. Write one object on "
            "each line (JSON Lines), as `jq -c '.[]'` does."
        )
    columns = list(dict.fromkeys(key for _, fields in _objects(head) for key in fields))

    def rows(lines: Iterable[str]) -> Iterator[Row]:
        known = set(columns)
        for number, fields in _objects(lines):
            if not known.issuperset(fields):
                columns.extend([key for key in fields if key not in known])
                known.update(fields)
            yield Row(number, [fields.get(key, Absent.KEY) for key in columns])

    return Table("jsonl", columns, list(rows(head)), rows(chain(head, rest)))


def _objects(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    cure = 'Each line should hold one whole object, such as {"text": "hello"}.'
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = _decode(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg.removesuffix(" at") if hasattr(error, "msg") else error
            raise LineError(number, f"this is not valid JSON ({cause}). {cure}") from None
        if not isinstance(fields, dict):
            raise LineError(number, f"{line.strip()[:30]!r} is not a JSON object. {cure}")
        yield number, fields

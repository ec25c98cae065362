"""Reads JSON Lines, an array of objects, or a document that holds the posts in a list."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Absent, Row, SpelledFloat, Table, is_too_deep
from offenselab.tabular.fields import Keys, is_in_pieces, joined_text
from offenselab.tabular.lists import Leaf, choose_list, thread_start
from offenselab.tabular.names import REPLY_NAMES, with_samples
from offenselab.tabular.records import HEAD_LINES, LineError
from offenselab.tabular.threads import with_replies
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_JSON_CHARACTERS, MAX_JSON_KEYS, MAX_JSON_NESTING

# Each object comes with its line, or its place in the array.
Objects = Iterator[tuple[int, dict[str, Any]]]

# Without `strict`, a string may hold tabs.
_decode = json.JSONDecoder(parse_float=SpelledFloat, strict=False).decode
_OPEN_END = re.compile(r"[\[{,]\s*$")


def is_json(head: list[str]) -> bool:
    start = "".join("".join(head[:3])[:200].split())
    return start.startswith(('{"', '[{"'))


def read_json_lines(name: str, head: list[str], rest: Iterator[str], options: FileOptions) -> Table:
    filled = [line for line in head if line.strip()]
    if filled and (filled[0].lstrip().startswith("[") or _OPEN_END.search(filled[0][-20:])):
        document = _document(name, chain(head, rest))
        top_is_list = isinstance(document, list)
        found = _array(name, document if top_is_list else [document])
        first = list(islice(found, HEAD_LINES))
    else:
        first, found = list(_lines(head, 1)), _lines(rest, len(head) + 1)
        top_is_list = len(first) != 1 or len(head) >= HEAD_LINES
    leaves: dict[Keys, Leaf] = {}
    for _, fields in first:
        _note_leaves(fields, (), (), leaves)
    lists = {leaf.records for leaf in leaves.values()}
    plain = [leaf for leaf in leaves.values() if leaf.path not in lists]
    replies = frozenset() if options.text_fields else REPLY_NAMES
    path = thread_start(plain) if replies and not top_is_list else None
    warnings: list[str] = []
    if path is None:
        path, warnings = choose_list(name, plain, options, replies, top_is_list=top_is_list)
    if path is None and not top_is_list:
        path = _only_list(name, list(leaves.values()))
    if not path:
        # Only the head is sampled, since a pipe may have fallen silent.
        count = sum(1 for _ in with_replies(first, replies))
        threads = with_replies(chain(first, found), replies)
        return table_of("jsonl", threads, min(count, HEAD_LINES), warnings=warnings)
    inner = (each for _, fields in chain(first, found) for each in _objects_at(fields, path))
    threads = with_replies(enumerate(inner, 1), replies)
    return table_of("jsonl", threads, within=path, warnings=warnings)


def table_of(file_format: str, found: Objects, sampled: int = HEAD_LINES, **details: Any) -> Table:
    """Turns objects into a table with a column for each key."""
    sample = list(islice(found, sampled))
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

    list(rows(sample))  # This first pass collects the columns of all the sampled rows.
    return Table(file_format, columns, list(rows(sample)), rows(chain(sample, found)), **details)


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
    if text.count("[") + text.count("{") > MAX_JSON_NESTING and is_too_deep(value):
        raise too_deep
    return value


def _array(name: str, items: list[Any]) -> Objects:
    if not all(isinstance(item, dict) for item in items):
        raise UserError(f'{name} is a JSON array, but not of objects such as {{"text": "hello"}}.')
    return enumerate(items, 1)


def _note_leaves(value: Any, path: Keys, records: Keys, leaves: dict[Keys, Leaf]) -> None:
    """Adds the plain fields in `value`, each with its first value that is not empty."""
    if isinstance(value, dict):
        for key, inner in value.items():
            _note_leaves(inner, (*path, key), records, leaves)
        return
    is_plain = not isinstance(value, list) or is_in_pieces(path, value[:HEAD_LINES])
    if is_plain and not (path in leaves and leaves[path].sample):
        leaves[path] = Leaf(path, records, joined_text(value).strip())
    for item in value[:HEAD_LINES] if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            _note_leaves(item, path, records if is_plain else path, leaves)


def _only_list(name: str, leaves: list[Leaf]) -> Keys:
    """Returns the document's only list, for when no field is known to be the text."""
    lists = {leaf.records for leaf in leaves if leaf.records}
    outermost = min(lists, key=len, default=())
    if any(path[: len(outermost)] != outermost for path in lists):
        longest = sorted((leaf for leaf in leaves if leaf.records), key=lambda x: -len(x.sample))
        raise UserError(
            f"{name} holds several lists, and none with a known text field. They have "
            f"{with_samples((leaf.name, leaf.sample) for leaf in longest)}. Pass --text_column."
        )
    return outermost


def _objects_at(value: Any, path: Keys) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _objects_at(item, path)
    elif isinstance(value, dict):
        yield from _objects_at(value.get(path[0]), path[1:]) if path else [value]

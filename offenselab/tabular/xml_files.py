"""Reads XML as records, in two passes: one finds the list of posts, and one streams it."""

import codecs
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Table
from offenselab.tabular.fields import Keys
from offenselab.tabular.json_files import table_of
from offenselab.tabular.lists import Leaf, choose_list
from offenselab.tabular.names import ID_NAMES, REPLY_NAMES, matches, with_samples
from offenselab.tabular.source import Source
from offenselab.tabular.threads import with_replies
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_JSON_KEYS, MAX_JSON_NESTING, MAX_LINE_CHARACTERS
from offenselab_lite.text.characters import resolve_entities
from offenselab_lite.text.markup import without_markup

_HTML_TAG = re.compile("[abipsu]|br|div|span|em|strong|blockquote|[ou]l|li|pre|img|h[1-6]")
_REPLY_TAGS = REPLY_NAMES | {"reply", "comment", "answer"}
_SAMPLE_CHARACTERS = 200


def read_xml(source: Source, encoding: str, options: FileOptions) -> Table:
    leaves = _leaves(source, encoding)
    replies = frozenset() if options.text_fields else _REPLY_TAGS
    path, warnings = choose_list(source.name, leaves, options, replies, top_is_list=False)
    if path is None:
        raise UserError(
            f"{source.name} has no {(options.text_fields or ['obvious text'])[0]} field. It has "
            f"{with_samples((leaf.name, leaf.sample) for leaf in leaves)}. Pass --text_column."
        )
    elements = (each for at, each in _elements(source, encoding, whole=path) if at == path)
    records = with_replies(enumerate(map(_record, elements), 1), replies)
    return table_of("xml", records, within=path, warnings=warnings, shown=_as_shown)


def _as_shown(post: str) -> str:
    return resolve_entities(without_markup(post, "\n")).strip()


def _leaves(source: Source, encoding: str) -> list[Leaf]:
    """Lists the plain fields of the whole file, since the posts may follow any other records."""
    samples: dict[Keys, str] = {}
    lists: set[Keys] = set()
    # This holds the tags seen so far at each depth.
    siblings: list[set[str]] = [set() for _ in range(MAX_JSON_NESTING + 2)]
    for path, element in _elements(source, encoding, whole=None):
        siblings[len(path) + 1].clear()
        if len(path) > 1 and _HTML_TAG.fullmatch(path[-1]):
            while len(path) > 1 and _HTML_TAG.fullmatch(path[-1]):
                path = path[:-1]
            values = {path: element.text or ""}
        else:
            if path and path[-1] in siblings[len(path)]:
                lists.add(path)
            siblings[len(path)].update(path[-1:])
            values = {(*path, _local(key)): value for key, value in element.items()}
            values[path] = element.text or ""
        for at, value in values.items():
            if not samples.get(at):
                samples[at] = value.strip()[:_SAMPLE_CHARACTERS]
        if len(samples) > MAX_JSON_KEYS:
            raise UserError(f"{source.name} has over {MAX_JSON_KEYS:,} different fields.")
    # An element with an id is a record, even where it has no sibling.
    with_ids = {path[:-1] for path in samples if matches(path[-1:], ID_NAMES)}
    parents = {path[:-1] for path in samples}
    # The fields of such an element describe the document.
    around_lists = {path[:-1] for path in lists}

    def leaf(path: Keys) -> Leaf:
        above = (path[:end] for end in range(len(path), 0, -1))
        records = (at for at in above if at in lists or (at in with_ids and at != path))
        only = () if path[:-1] in around_lists else path[:-1]
        return Leaf(path, next(records, only), samples[path])

    return [leaf(path) for path in samples if path and (samples[path] or path not in parents)]


def _elements(source: Source, encoding: str, whole: Keys | None) -> Iterator[tuple[Keys, Element]]:
    """Yields each element as it ends, with its path below the root.

    Only those at the path `whole` keep their children, so that memory stays flat.
    """
    blocks = codecs.iterdecode(source.blocks(), encoding)
    parents: list[tuple[Keys, Element]] = []
    held = 0  # This counts the characters read since an element was last dropped.

    def read(_size: int) -> str:
        nonlocal held
        block = next(blocks, "")
        if (held := held + len(block)) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{source.name} has a record of over {MAX_LINE_CHARACTERS:,} characters."
            )
        # Sites often print blank lines before the declaration, where XML allows none.
        return block if parents else block.lstrip("\ufeff \t\r\n") or block

    try:
        for event, element in ElementTree.iterparse(SimpleNamespace(read=read), ("start", "end")):
            if event == "start":
                if len(parents) > MAX_JSON_NESTING:
                    raise UserError(f"{source.name} is nested over {MAX_JSON_NESTING} deep.")
                parents.append(((*parents[-1][0], _local(element.tag)) if parents else (), element))
                continue
            yield parents.pop()
            if parents and (whole is None or parents[-1][0][: len(whole)] != whole):
                parents[-1][1].remove(element)
                held = 0
    except DefusedXmlException:
        raise UserError(f"{source.name} declares XML entities, which are never read.") from None
    except ElementTree.ParseError as error:
        raise UserError(f"{source.name} is not valid XML ({error}). Export it again.") from None
    except UnicodeError as error:
        raise UserError(f"{source.name} is not {encoding} ({error}). Check --encoding.") from None


def _record(element: Element) -> dict[str, Any]:
    """Turns attributes and children into fields. A name that is repeated gives a list."""
    attributes = {_local(key): value for key, value in element.items()}
    if _is_text(element):
        text = _inner_html(element)
        return attributes | ({_local(element.tag): text} if text.strip() or not attributes else {})
    found: dict[str, list[Any]] = {}
    for child in element:
        name, fields = _local(child.tag), _record(child)
        if _is_text(child) and name in fields:
            found.setdefault(name, []).append(fields.pop(name))
            for key, value in fields.items():
                found.setdefault(f"{name}.{key}", []).append(value)
        else:
            found.setdefault(name, []).append(fields)
    # Where a child has the name of an attribute, as an id may, both are kept.
    own = {"@" * (key in found) + key: value for key, value in attributes.items()}
    return own | {name: each[0] if len(each) == 1 else each for name, each in found.items()}


def _is_text(element: Element) -> bool:
    has_words = bool((element.text or "").strip())
    return has_words or all(_HTML_TAG.fullmatch(_local(child.tag)) for child in element)


def _inner_html(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        tag, inner = _local(child.tag), _inner_html(child)
        pieces += [
            f"<{tag}>{inner}</{tag}>" if _HTML_TAG.fullmatch(tag) else inner,
            child.tail or "",
        ]
    return "".join(pieces)


def _local(name: str) -> str:
    """Drops the namespace."""
    return name.rpartition("}")[2]

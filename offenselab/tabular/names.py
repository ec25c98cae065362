"""Matches names of columns and labels in any spelling, and lists the obvious names."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

Wanted = str | Sequence[set[str]]

_WHOLE_NUMBER_WITH_POINT = re.compile(r"-?\d+\.0+")
_NUMBER_OR_LINK = re.compile(r"[-+]?\d[\d.,]*|https?://\S+")
_MOST_PATHS_LISTED = 12
_LONGEST_NAME = 500  # Any cell may be tried as a name, however long a post it holds.

_POSTS = ("tweet", "comment", "message", "post", "review")
# Each set is a rank, and a name in an earlier set wins. Names are compared without underscores.
TEXT_NAMES = (
    {"text", "fulltext", *(post + part for post in _POSTS for part in ("text", "body", "content"))},
    {*_POSTS, "body", "content", "sentence", "texts", "tweets", "comments", "messages", "posts"},
    {"selftext", "cooked", "postraw", "textoriginal", "contents", "rendered"},
)
REPLY_NAMES = frozenset({"replies", "comments", "answers", "children"})
LABEL_NAMES = (
    {"label", "labels", "goldlabel", "labelgold"},
    {"class", "verdict", "category", "target", "annotation", "classification", "decision"},
    {"accept"},
)
ID_NAMES = ({"id"}, {f"{post}id" for post in _POSTS}, {"idstr", "statusid", "uuid"})


def bare(cell: str) -> str:
    # Files joined with `cat` have byte-order marks in the middle.
    cell = unicodedata.normalize("NFKC", cell).lstrip("\ufeff").strip()
    return cell.partition(".")[0] if _WHOLE_NUMBER_WITH_POINT.fullmatch(cell) else cell


def keyword(cell: str) -> str:
    """Returns one spelling for `Hateful`, `hateful ` and `HATEFUL`, or for `1` and `1.0`."""
    return bare(cell).casefold()


def column_name(cell: str) -> str:
    return keyword(keyword(cell).strip('"')).replace(" ", "_")


def matches(columns: Sequence[str], wanted: Wanted) -> list[int]:
    """Returns the places of the columns that best fit a name, or the best rank of obvious names."""
    if wanted in columns:
        return [place for place, column in enumerate(columns) if column == wanted]
    keys = [_key(column[:_LONGEST_NAME]) for column in columns]
    for rank in [{_key(wanted[:_LONGEST_NAME])}] if isinstance(wanted, str) else wanted:
        if places := [place for place, key in enumerate(keys) if key in rank]:
            return places
    return []


def is_text_name(name: str) -> bool:
    return bool(matches([name], TEXT_NAMES))


def could_be_text(name: str, value: str) -> bool:
    """Rules out numbers and links, since `comments` may count them and `post` may link to one."""
    return not _NUMBER_OR_LINK.fullmatch(value) or bool(matches([name], TEXT_NAMES[:1]))


def with_samples(fields: Iterable[tuple[str, str]]) -> str:
    """Lists paths for a message, each with the start of a value."""
    shown = [f"{path[:80]!r} ({sample[:30]!r})" for path, sample in fields]
    more = len(shown) - _MOST_PATHS_LISTED
    return ", ".join(shown[:_MOST_PATHS_LISTED]) + f" and {more:,} more" * (more > 0)


@functools.lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", column_name(name))

"""Decides when two spellings are one label, and which label is harmless."""

import dataclasses
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from offenselab_lite.errors import UserError

_WHOLE_NUMBER_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_NAME = r"(?:\\.|[^\\,=])*"
_PAIR = re.compile(rf"({_NAME})=({_NAME})")

# This matches a plain word, or a harm that is denied, as in "not_hate".
_HARMLESS = re.compile(
    r"ok(ay)?|neither|none|normal|clean|not|notabu|keep|kept|allow(ed)?|approved?|accept(ed)?"
    r"|harmless|benign|safe|fine|good|civil|neutral|acceptable|inoffensive|ham|pass(ed)?"
    r"|publish(ed)?"
    r"|(no|non|not)[\s_-]*(hate.*|toxic.*|offens.*|abus.*|spam|violat.*|action|flag.*|harm.*"
    r"|racis.*|sexis.*|bully.*|remove.*)"
)
# A code is harmless only beside its opposite. Among 0, 1 and 2, Davidson's 0 is hate.
_NO_AND_YES = (("0", "1"), ("no", "yes"), ("false", "true"))


@functools.lru_cache(maxsize=1024)
def spelling(cell: str) -> str:
    """Returns a label as it is shown: on one line, without outer spaces, and `1` for `1.0`."""
    text = " ".join(unicodedata.normalize("NFC", cell).lstrip("\ufeff").strip().splitlines())
    return whole[1] if (whole := _WHOLE_NUMBER_WITH_POINT.fullmatch(text)) else text


@functools.lru_cache(maxsize=1024)
def key(label: str) -> str:
    """Returns a form of the label that is the same for all its spellings."""
    return re.sub(" +", " ", unicodedata.normalize("NFKC", spelling(label)).casefold())


def usual_spelling(seen: Counter[str]) -> str:
    """Returns the spelling that most rows have, or else lower case, so that no one row decides."""
    [(commonest, rows)] = seen.most_common(1)
    return commonest if 2 * rows > seen.total() else min(seen).lower()


def guess_harmless(names: Sequence[str], column: str = "") -> str | None:
    """Returns the only name that says it is harmless, or None. `column` holds the labels."""
    for no, yes in _NO_AND_YES:
        if set(map(key, names)) == {no, yes}:
            # In a column such as "approved", 1 is the harmless one.
            asks_for_harm = not _HARMLESS.fullmatch(re.sub(r"^is[\s_-]?|\?$", "", key(column)))
            return find(no, names) if asks_for_harm else None
    found = [name for name in names if _HARMLESS.fullmatch(key(name))]
    return found[0] if len(found) == 1 else None


def find(name: str, names: Iterable[str]) -> str | None:
    """Returns the spelling that `name` has among `names`."""
    return next((other for other in names if key(other) == key(name)), None)


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name) if re.search(r"[,\t]", name) else name for name in names)


def escaped(name: str) -> str:
    """Escapes the characters that have a meaning in a label map."""
    return re.sub(r"[\\,=]", r"\\\g<0>", name)


@dataclasses.dataclass(frozen=True)
class LabelMap:
    """New names for labels, whichever task or file has them. Several may get the same one."""

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str | None) -> "LabelMap":
        """Reads `old=new,old=new`, in which a backslash keeps a comma or `=` inside a name."""
        pairs: dict[str, tuple[str, str]] = {}
        for entry in filter(str.strip, re.findall(r"(?:\\.?|[^\\,])+", text or "")):
            sides = pair.groups() if (pair := _PAIR.fullmatch(entry)) else ("", "")
            old, new = (spelling(re.sub(r"\\(.)", r"\1", side)) for side in sides)
            if not (old and new):
                raise UserError(
                    f"--label_map has {entry!r} where old=new should be. Write it as in "
                    "bad=hateful,ok=neither, with a backslash before a comma or = inside a name."
                )
            if key(pairs.setdefault(key(old), (old, new))[1]) != key(new):
                raise UserError(f"--label_map gives {old!r} two new names. Keep one.")
        return cls(tuple(pairs[each] for each in sorted(pairs)))

    def __call__(self, name: str) -> str:
        return next((new for old, new in self.pairs if key(old) == key(name)), name)

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def __or__(self, other: "LabelMap") -> "LabelMap":
        pairs = {key(old): (old, new) for old, new in (*self.pairs, *other.pairs)}
        return LabelMap(tuple(pairs[each] for each in sorted(pairs)))

    def __str__(self) -> str:
        return ",".join(f"{escaped(old)}={escaped(new)}" for old, new in self.pairs)

    def then(self, later: "LabelMap") -> "LabelMap":
        return LabelMap(tuple((old, later(new)) for old, new in self.pairs)) | later

    def within(self, names: Sequence[str]) -> "LabelMap":
        """Returns the part of the map that changes any of `names`."""
        pairs = ((old, new) for old, new in self.pairs if old != new)
        return LabelMap(tuple(pair for pair in pairs if find(pair[0], names)))

"""Finds labels that may not be meant as classes. The user settles each before training."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from offenselab.data.own import labels
from offenselab.tabular.cells import RowList

_MISSING = re.compile(
    r"#?n/?a|n\.a\.?|nan|null|nil|<na>|\\n|[-–—?.]+|#\w+[!?]|unknown|undefined|missing"
    r"|unlabell?ed|tbd|todo|pending|skip(ped)?"
)
_JOINERS = ",;|#+/& "
_RARER = 5  # A slip has this many times fewer rows than the label that was meant.


class Doubt(NamedTuple):
    label: str
    message: str


def find_doubts(rows: Mapping[str, RowList]) -> Iterator[Doubt]:
    """Yields a doubt for each label that looks like a mistake. `rows` holds each label's rows."""
    for name in rows:
        others = {other: rows[other] for other in rows if other != name}
        if _may_be_missing(name, others):
            problem = "may stand for a missing label"
            cure = f"To leave those rows out, pass {_flag('missing_labels', name)}"
        elif meant := next((o for o in others if _may_be_slip(name, o, rows)), None):
            problem = f"may be a slip for {meant!r}"
            cure = f"If it is, correct it, or pass {_map(name, meant)}"
        elif joiner := next((j for j in _JOINERS if _may_be_joined(name, j, others)), None):
            problem = "may be several labels"
            cure = f"If it is, pass {_flag('label_separator', joiner)}"
        else:
            continue
        yield Doubt(
            name,
            f"{name!r}, in {rows[name]}, {problem}.\n  {cure}\n"
            f"  If it is a label of its own, pass {_map(name, name)}",
        )


def _may_be_missing(name: str, others: Mapping[str, RowList]) -> bool:
    """Tells whether a label may stand for no label. "None" can also be the harmless one."""
    if labels.key(name) == "none":
        return labels.guess_harmless(list(others)) is not None
    return bool(_MISSING.fullmatch(labels.key(name)))


def _may_be_slip(name: str, other: str, rows: Mapping[str, RowList]) -> bool:
    """Tells whether the commoner `other` differs only by punctuation, or by one wrong key."""
    if (rows[name].count, other) > (rows[other].count, name):
        return False
    one, two = (re.findall(r"-?\d+|[^\W\d_]+", labels.key(each)) for each in (name, other))
    if re.search(r"\d", name + other) or not (one and two):  # 1.5 is not 15.
        return bool(one) and one == two
    if "".join(one) == "".join(two):
        return True
    differing = set(one) ^ set(two)
    is_rare = _RARER * rows[name].count <= rows[other].count
    return is_rare and len(differing) == 2 and _one_key_apart(*differing)


def _one_key_apart(one: str, two: str) -> bool:
    """Tells whether two words differ by one key. Short words must also have the same letters."""

    def shortened(word: str) -> set[str]:
        return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}

    is_telling = len(one) + len(two) > 8 or set(one) == set(two)
    return is_telling and not shortened(one).isdisjoint(shortened(two))


def _may_be_joined(name: str, joiner: str, others: Mapping[str, RowList]) -> bool:
    def parts(label: str) -> set[str]:
        return set(map(labels.key, label.split(joiner)))

    own, theirs = parts(name), list(map(parts, others))
    if len(own) < 2:
        return False
    if joiner in ",;|":
        return any(own & each for each in theirs)
    # The other characters also stand within one label, as in "not spam" or "OFF/TIN".
    alone = sum({part} in theirs for part in own)
    return own in theirs or alone >= (len(own) if joiner == " " else 1)


def _map(old: str, new: str) -> str:
    return _flag("label_map", str(labels.LabelMap(((old, new),))))


def _flag(name: str, value: str) -> str:
    """Quotes the value for a shell, and also where its end would pass for punctuation."""
    quoted = shlex.quote(value)
    return f"--{name}={quoted!r}" if quoted[-1] in ".," else f"--{name}={quoted}"

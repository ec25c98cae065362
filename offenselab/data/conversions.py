"""Converts one task's posts to another task's labels, to train on before that task."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable
from pathlib import Path

from offenselab.data.corpora import olid, toxcom
from offenselab.data.corpus import ABUSE_LABELS, Corpus, has_moderation_labels
from offenselab.data.examples import Example, Target, TaskData, stratum
from offenselab.data.loading import load
from offenselab.data.moderation.corpus import LABELS as MODERATION_LABELS
from offenselab.data.own.labels import key, listed
from offenselab.data.own.tasks import how_to_map
from offenselab.data.sampling import sample
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

_SEED = 42
_THREE_CLASSES = TASKS["davidson"].labels.names
_TOXCOM = TASKS["toxcom"].labels
_NO_ABUSE = set(MODERATION_LABELS.names) - set(ABUSE_LABELS)
_FROM_TOXCOM = [list(map(key, names)) for names in (*olid.LABELS.values(), _THREE_CLASSES)]
_AS_THREE_CLASSES = {"NOT": "neither", "OFF/TIN/GRP": "hateful"}  # Any other label is offensive.


def require_convertible(source: Corpus, labels: LabelScheme) -> None:
    own = source.labels
    if (own.names, own.multi_label) == (labels.names, labels.multi_label):
        return
    if _is_yes_or_no(labels) and (own.multi_label or own.names == _THREE_CLASSES):
        return
    if own.multi_label and not labels.multi_label and _keys(labels.names) in _FROM_TOXCOM:
        cure = _lacking_for_toxcoms_table(own, labels)
        if not cure:
            return
    elif own.multi_label:
        cure = (
            " They can become two labels, if --harmless_label names one, or hateful, offensive and "
            "neither, which are names that --label_map can give yours."
        )
    else:
        cure = (
            "" if labels.multi_label else f" To keep the head, map them. {how_to_map(own, labels)}"
        )
    raise UserError(
        f"The labels of {source.name} ({listed(own.names)}) cannot be converted to "
        f"{listed(labels.names)}. Pass --adaptation=standard, which puts on a new head.{cure}"
    )


def _lacking_for_toxcoms_table(own: LabelScheme, labels: LabelScheme) -> str:
    """Returns what the user must do before Singh's table can read these labels, if anything."""
    known = MODERATION_LABELS if has_moderation_labels(own) else _TOXCOM
    if not set(_keys(own.names)) <= set(known.names):
        return f" Or give them Toxcom's names. {how_to_map(own, _TOXCOM)}"
    deciding = ["identity_hate"]
    if _keys(labels.names) != _keys(_THREE_CLASSES):
        deciding += ["insult", "threat"]
    if lacking := [name for name in deciding if name not in _keys(own.names)]:
        return f" Or add what decides between them: {listed(lacking)}, if need be by --label_map."
    return ""


def load_as_source(task: Corpus, labels: LabelScheme, data_dir: Path | None = None) -> TaskData:
    """Reads `task` in `labels`, which are its own or ones that `require_convertible` accepts.

    As in Singh (2020), every row of a `whole_as_source` task is for training, and once its labels
    are converted, the harmless comments are sampled down to the number of the others.
    """
    data = load(task, data_dir)
    if task.whole_as_source:
        rows = list(data.posts_in(data.splits))
        if labels != task.labels:
            abusive = [row for row in rows if any(row.target)]
            clean = [row for row in rows if not any(row.target)]
            kept = {row.id for row in itertools.chain(abusive, sample(clean, len(abusive), _SEED))}
            rows = [row for row in rows if row.id in kept]
        data = dataclasses.replace(data, train=rows, dev=[], test=[])
    if labels == task.labels:
        return data
    train, dev, test = (convert(split, task.labels, labels) for split in data.splits.values())
    return dataclasses.replace(data, labels=labels, train=train, dev=dev, test=test)


def convert(examples: Iterable[Example], own: LabelScheme, labels: LabelScheme) -> list[Example]:
    """Converts posts to `labels`, and leaves out those whose known labels decide on none."""
    names, is_moderation = _keys(own.names), has_moderation_labels(own)
    if not _is_yes_or_no(labels):
        read = set(toxcom.LABELS)
    else:  # Spam and self-harm are no offence.
        read = set(names) - (_NO_ABUSE if is_moderation else {key(own.harmless or "")})

    @functools.cache
    def converted(strata: tuple[bool | None, ...]) -> Target:
        has = {name: value for name, value in zip(names, strata, strict=True) if name in read}
        given = [name for name in has if has[name]]
        unknown = {name for name in has if has[name] is None}
        if not _is_yes_or_no(labels):
            path = toxcom.olid_label(given)
            equivalents = _keys([*path.split("/"), _AS_THREE_CLASSES.get(path, "offensive")])
            return () if unknown else tuple(float(key(n) in equivalents) for n in labels.names)
        # In the moderation labels, toxic covers all other abuse.
        if is_moderation and has["toxic"] is False:
            unknown -= set(ABUSE_LABELS)
        if unknown and not given:
            return ()
        return tuple(float((name == labels.harmless) != bool(given)) for name in labels.names)

    posts = (post._replace(target=converted(stratum(post.target))) for post in examples)
    return [post for post in posts if any(post.target)]


def _is_yes_or_no(labels: LabelScheme) -> bool:
    return len(labels.names) == 2 and labels.harmless is not None


def _keys(names: Iterable[str]) -> list[str]:
    return list(map(key, names))

"""One task's posts under another task's labels, to train on before that task."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from offenselab.data.corpora import olid, toxcom
from offenselab.data.examples import Example, TaskData
from offenselab.data.moderation.corpus import ABUSE_LABELS
from offenselab.data.own.labels import key, listed
from offenselab.data.own.tasks import how_to_map, load
from offenselab.data.sampling import sample
from offenselab.data.targets import stratum
from offenselab.data.tasks import TASKS, Task
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

_SEED = 42
_THREE_CLASSES = TASKS["davidson"].labels.names
_FROM_TOXCOM = (*olid.LABELS.values(), _THREE_CLASSES)
_AS_THREE_CLASSES = {"NOT": "neither", "OFF/TIN/GRP": "hateful"}  # The rest is offensive.


def require_convertible(source: Task, labels: LabelScheme) -> None:
    own = source.labels
    if own.multi_label:
        possible = _is_yes_or_no(labels) or _keys(labels.names) in map(_keys, _FROM_TOXCOM)
    else:
        possible = _is_yes_or_no(labels) and own.names == _THREE_CLASSES
    if possible or own.names == labels.names:
        return
    cure = "" if labels.multi_label else f" To keep the head, map them. {how_to_map(own, labels)}"
    if own.multi_label:
        cure = (
            " They can become two labels, if --harmless_label names one, or hateful, offensive and "
            "neither, which are names that --label_map can give yours."
        )
    raise UserError(
        f"The labels of {source.name} ({listed(own.names)}) cannot be converted to "
        f"{listed(labels.names)}. Pass --adaptation=standard, which puts on a new head.{cure}"
    )


def load_as_source(task: Task, labels: LabelScheme, data_dir: Path | None = None) -> TaskData:
    """`task` in `labels`, its own or ones that `require_convertible` accepts.

    As in Singh (2020), every row of a `whole_as_source` task is for training, and once its labels
    are converted, the harmless comments are sampled down to the number of the others.
    """
    data = load(task, data_dir)
    if task.whole_as_source:
        rows = list(itertools.chain(data.train, data.dev, data.test))
        if labels != task.labels:
            abusive = [row for row in rows if any(row.target)]
            clean = [row for row in rows if not any(row.target)]
            kept = {row.id for row in itertools.chain(abusive, sample(clean, len(abusive), _SEED))}
            rows = [row for row in rows if row.id in kept]
        data = dataclasses.replace(data, train=rows, dev=[], test=[])
    if labels == task.labels:
        return data
    train, dev, test = (
        convert(split, task.labels, labels) for split in (data.train, data.dev, data.test)
    )
    return dataclasses.replace(data, labels=labels, train=train, dev=dev, test=test)


def convert(examples: Iterable[Example], own: LabelScheme, labels: LabelScheme) -> list[Example]:
    """Leaves out the posts that have no label on the wanted level of OLID's hierarchy."""

    def converted() -> Iterator[Example]:
        for example in examples:
            has = stratum(example.target[:read])
            names = list(itertools.compress(own.names, has))
            if None in has and not (_is_yes_or_no(labels) and (names or has[0] is False)):
                continue  # What is known of it does not decide. The first label is the widest.
            if _is_yes_or_no(labels):
                is_harmless = names in ([], [own.harmless])
                chosen = [(name == labels.harmless) == is_harmless for name in labels.names]
            else:
                path = toxcom.olid_label(names)
                equivalents = _keys([*path.split("/"), _AS_THREE_CLASSES.get(path, "offensive")])
                chosen = [name in equivalents for name in keys]
            if any(chosen):
                yield example._replace(target=tuple(map(float, chosen)))

    keys = _keys(labels.names)
    # Singh's table reads Toxcom's labels, which come first, so a post need not know any others.
    read = None if _is_yes_or_no(labels) else len(toxcom.LABELS)
    if own == TASKS["moderation"].labels:  # Spam and self-harm are no offence.
        read = read or len(ABUSE_LABELS)
    return list(converted())


def _is_yes_or_no(labels: LabelScheme) -> bool:
    return len(labels.names) == 2 and labels.harmless is not None


def _keys(names: Iterable[str]) -> list[str]:
    return list(map(key, names))

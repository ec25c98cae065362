"""The table of tasks. Nothing here reads a file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace

from core_tf.credit import Credit
from offenselab.data.corpora import abuseval, davidson, demo, founta, olid, solid, toxcom
from offenselab.data.moderation.corpus import ABUSE_LABELS
from offenselab.data.moderation.corpus import LABELS as MODERATION_LABELS
from offenselab.data.moderation.mixture import MIXTURE
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.weights import WEIGHTS
from offenselab.data.splits import Splits
from offenselab_lite.errors import UserError, choose
from offenselab_lite.labels import LabelScheme


@dataclass(frozen=True)
class Task:
    name: str
    labels: LabelScheme
    description: str
    # The splits of each task that it is made of, by name. Only a merge has more than one.
    parts: Mapping[str, Splits] = field(repr=False, compare=False)
    individuals_hateful: bool = False  # True only where that option changes the labels.
    _: KW_ONLY
    credits: tuple[Credit, ...] = field(default=(), repr=False, compare=False)
    # As a stage before another task, it is trained on whole, with its dev and test sets.
    whole_as_source: bool = field(default=False, repr=False, compare=False)
    # The tasks whose test sets stand for its own.
    scored_on: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def is_mixture(self) -> bool:
        """Whether it is drawn from several corpora, each with a test set of its own."""
        return bool(self.scored_on)

    @property
    def is_for_moderation(self) -> bool:
        return has_moderation_labels(self.labels)


def has_moderation_labels(labels: LabelScheme) -> bool:
    """The ready model's labels of abuse, in whatever order and case, and beside any others."""
    return labels.multi_label and set(ABUSE_LABELS) <= set(map(str.lower, labels.names))


def default_tests(name: str) -> tuple[str, ...]:
    """The tasks that a model is scored on, if it was trained on this one."""
    return (name in TASKS and TASKS[name].scored_on) or (name,)


def _task(
    name: str, labels: LabelScheme, description: str, splits: Splits, *credits: Credit
) -> Task:
    return Task(name, labels, description, {name: splits}, credits=credits)


def _merge(name: str, tasks: list[Task]) -> Task:
    first = tasks[0]
    for task in tasks:
        if task.labels != first.labels:
            raise UserError(
                f"Cannot merge {first.name} ({', '.join(first.labels.names)}) with {task.name} "
                f"({', '.join(task.labels.names)}). Merge tasks that have the same labels."
            )
    [(part, count)] = Counter(part for task in tasks for part in task.parts).most_common(1)
    if count > 1:
        raise UserError(f"{name} holds {part} more than once. Name each task once.")
    parts = {part: splits for task in tasks for part, splits in task.parts.items()}
    credits = tuple(dict.fromkeys(credit for task in tasks for credit in task.credits))
    description = f"{' + '.join(parts)}, merged and shuffled"
    return Task(name, first.labels, description, parts, credits=credits)


_THREE_CLASSES = LabelScheme(davidson.LABELS, harmless="neither")
_LEVELS = {
    "a": (LabelScheme(olid.LABELS["a"], harmless="NOT"), "is a tweet offensive?"),
    "b": (LabelScheme(olid.LABELS["b"]), "is the offence targeted?"),
    "c": (LabelScheme(olid.LABELS["c"]), "is the target an individual, a group or other?"),
}
_SOLID_CREDITS = [olid.CREDIT, solid.CREDIT]
_COMBINED = [
    _task("davidson", _THREE_CLASSES, "Davidson's tweets (D)", davidson.SPLITS, davidson.CREDIT),
    _task(
        "founta_star",
        _THREE_CLASSES,
        "Founta's tweets without spam (F*)",
        founta.WITHOUT_SPAM,
        founta.CREDIT,
    ),
    _task(
        "solid",
        _THREE_CLASSES,
        "Three classes, trained on OLID (O*) and tested on SOLID (S)",
        solid.three_classes(individuals_hateful=False),
        *_SOLID_CREDITS,
    ),
]
_ROWS = [
    _task(
        "demo",
        _THREE_CLASSES,
        "Model-written posts that ship with the package",
        demo.SPLITS,
        demo.CREDIT,
    ),
    *_COMBINED,
    _merge("combined", _COMBINED),
    _task(
        "founta",
        LabelScheme(founta.LABELS, "normal"),
        "Founta's tweets (F)",
        founta.SPLITS,
        founta.CREDIT,
    ),
    *(
        _task(
            f"{name}_{level}",
            labels,
            f"{name.upper()} level {level.upper()}: {asks}",
            of(level),
            *by,
        )
        for name, of, by in (
            ("olid", olid.splits, [olid.CREDIT]),
            ("solid", solid.splits, _SOLID_CREDITS),
        )
        for level, (labels, asks) in _LEVELS.items()
    ),
    Task(
        "toxcom",
        LabelScheme(toxcom.LABELS, multi_label=True),
        "Wikipedia comments with six independent labels",
        {"toxcom": toxcom.SPLITS},
        credits=(toxcom.CREDIT,),
        whole_as_source=True,
    ),
    _task(
        "abuseval",
        LabelScheme(abuseval.LABELS, harmless="NOTABU"),
        "OLID's tweets, labelled for explicit and implicit abuse",
        abuseval.SPLITS,
        abuseval.CREDIT,
        olid.CREDIT,
    ),
    *(
        _task(name, MODERATION_LABELS, corpus.description, corpus.splits, corpus.credit)
        for name, corpus in CORPORA.items()
    ),
    Task(
        "moderation",
        MODERATION_LABELS,
        "The ready model's mixture of corpora, each with some of the labels",
        {"moderation": MIXTURE},
        credits=tuple(dict.fromkeys(CORPORA[name].credit for name in WEIGHTS)),
        scored_on=tuple(WEIGHTS),
    ),
]

TASKS: Mapping[str, Task] = {task.name: task for task in _ROWS}


def find_task(name: str, *, individuals_hateful: bool = False) -> Task:
    """The task called `name`, or the merge that `a+b` describes.

    `individuals_hateful` makes offence aimed at an individual hateful too, in `solid`.
    """
    tasks = [choose("task", part.strip(), TASKS) for part in name.split("+")]
    task = tasks[0] if len(tasks) == 1 else _merge("+".join(task.name for task in tasks), tasks)
    if individuals_hateful and "solid" in task.parts:
        parts = {**task.parts, "solid": solid.three_classes(individuals_hateful=True)}
        return replace(task, parts=parts, individuals_hateful=True)
    return task

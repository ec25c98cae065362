"""The table of the corpora that `--task` can name. Nothing here reads a file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from offenselab.data.corpora import abuseval, davidson, demo, founta, olid, solid, toxcom
from offenselab.data.corpus import Corpus
from offenselab.data.moderation import mixture
from offenselab.data.moderation import table as moderation_table
from offenselab_lite.errors import UserError, choose


def _merge(name: str, corpora: list[Corpus]) -> Corpus:
    first = corpora[0]
    for other in corpora:
        if other.labels != first.labels:
            raise UserError(
                f"Cannot merge {first.name} ({', '.join(first.labels.names)}) with {other.name} "
                f"({', '.join(other.labels.names)}). Merge tasks that have the same labels."
            )
    [(part, count)] = Counter(part for corpus in corpora for part in corpus.parts).most_common(1)
    if count > 1:
        raise UserError(f"{name} holds {part} more than once. Name each task once.")
    parts = {part: splits for corpus in corpora for part, splits in corpus.parts.items()}
    credits = tuple(dict.fromkeys(credit for corpus in corpora for credit in corpus.credits))
    return Corpus(name, first.labels, f"{' + '.join(parts)}, merged and shuffled", parts, credits)


_COMBINED = [davidson.CORPUS, founta.WITHOUT_SPAM, solid.three_classes(individuals_hateful=False)]

TASKS: Mapping[str, Corpus] = {
    corpus.name: corpus
    for corpus in (
        demo.CORPUS,
        *_COMBINED,
        _merge("combined", _COMBINED),
        founta.CORPUS,
        olid.JOINT,
        *map(olid.on_level, olid.LABELS),
        *map(solid.on_level, olid.LABELS),
        toxcom.CORPUS,
        abuseval.CORPUS,
        *moderation_table.CORPORA.values(),
        mixture.CORPUS,
    )
}


def default_tests(name: str) -> tuple[str, ...]:
    """Returns the tasks that a model is scored on, if it was trained on this one."""
    return (name in TASKS and TASKS[name].scored_on) or (name,)


def find_task(name: str, *, individuals_hateful: bool = False) -> Corpus:
    """Returns the corpus called `name`, or the merge that `a+b` describes.

    `individuals_hateful` makes offence aimed at an individual hateful too, in `solid`.
    """
    found = [choose("task", part.strip(), TASKS) for part in name.split("+")]
    corpus = found[0] if len(found) == 1 else _merge("+".join(each.name for each in found), found)
    if individuals_hateful and "solid" in corpus.parts:
        parts = {**corpus.parts, **solid.three_classes(individuals_hateful=True).parts}
        return replace(corpus, parts=parts, individuals_hateful=True, from_olid={})
    return corpus

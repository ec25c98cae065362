"""Measures what a model misses and what it wrongly flags, on HateCheck and on AbuseEval."""

from collections.abc import Sequence

import numpy as np

from offenselab.data.corpora.hatecheck import HateCheck
from offenselab.data.corpus import ABUSE_LABELS
from offenselab.data.examples import Example, TaskData
from offenselab.evaluation.audits.findings import Cases, HateCheckScores, ImplicitScores, Rate
from offenselab.evaluation.intervals import rate_interval
from offenselab.evaluation.scoring import score
from offenselab_lite.errors import UserError, choose
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Predictor

# OLID's level A and AbuseEval have no class for hate, so the classes that contain it stand in.
_HATEFUL = ("hateful", "identity_hate", "off", "exp", "imp")
_ABUSIVE = (*_HATEFUL, "offensive", "abusive", *ABUSE_LABELS)


def score_hatecheck(
    predictor: Predictor, suite: HateCheck, labels: Sequence[str] | None = None
) -> HateCheckScores:
    """Counts how many of HateCheck's cases the model flags, by test and by group.

    Args:
        predictor: A saved model, as in the example.
        suite: The cases from `offenselab.data.load_hatecheck`.
        labels: The answers that count as a flag. Default: the labels that mean hate.

    Example:
        >>> predictor, _ = offenselab.models.loading.load(Path("moderation"))  # doctest: +SKIP
        >>> audits.score_hatecheck(predictor, load_hatecheck())  # doctest: +SKIP
    """
    chosen = _flagging_labels(predictor.labels, labels, _HATEFUL, "hateful")
    cases = suite.cases
    examples = [Example(case.id, case.text, (float(case.hateful),)) for case in cases]
    flagged = _flag(predictor, examples, chosen, "HateCheck")
    hateful = np.array([case.hateful for case in cases])
    shared = np.array([case.from_shared_template for case in cases])

    def figures(rows: np.ndarray, answers: np.ndarray = flagged) -> Cases:
        return {
            "cases": int(rows.sum()),
            "accuracy": float((answers == hateful)[rows].mean()) if rows.any() else None,
            "hateful": _rate(answers[rows & hateful]),
            "non_hateful": _rate(answers[rows & ~hateful]),
        }

    def rows_by(values: Sequence[str | None]) -> dict[str, np.ndarray]:
        return {name: np.array(values) == name for name in dict.fromkeys(values) if name}

    functionalities = rows_by([case.functionality for case in cases])
    groups = rows_by([case.group for case in cases])
    everything = np.ones(len(cases), bool)
    return {
        "labels": chosen,
        "overall": figures(everything),
        "always_hateful": figures(everything, answers=everything),
        "functionalities": {name: figures(rows) for name, rows in functionalities.items()},
        "groups": {
            name: {**figures(rows), "shared_templates": figures(rows & shared)}
            for name, rows in groups.items()
        },
    }


def score_implicit(
    predictor: Predictor, abuseval: TaskData, labels: Sequence[str] | None = None
) -> ImplicitScores:
    """Counts how many of AbuseEval's test posts the model flags, in each class.

    Args:
        predictor: A saved model, as in the example.
        abuseval: The dataset from `load_task("abuseval")`.
        labels: The answers that count as a flag. Default: the labels that mean abuse.

    Example:
        >>> predictor, _ = offenselab.models.loading.load(Path("moderation"))  # doctest: +SKIP
        >>> audits.score_implicit(predictor, load_task("abuseval"))  # doctest: +SKIP
    """
    chosen = _flagging_labels(predictor.labels, labels, _ABUSIVE, "abusive")
    examples = list(abuseval.test)
    flagged = _flag(predictor, examples, chosen, "AbuseEval")
    truth = np.array([example.target for example in examples]) > 0.5
    rates = {
        name: _rate(flagged[rows])
        for name, rows in zip(abuseval.labels.names, truth.T, strict=True)
    }
    return {
        "labels": chosen,
        "explicit": rates["EXP"],
        "implicit": rates["IMP"],
        "not_abusive": rates["NOTABU"],
    }


def _flagging_labels(
    scheme: LabelScheme, wanted: Sequence[str] | None, usual: Sequence[str], meaning: str
) -> list[str]:
    if wanted is None:
        chosen = [name for name in scheme.names if name.casefold() in usual]
    else:
        names = {name: name for name in scheme.names}
        chosen = [choose("label of this model", name, names) for name in dict.fromkeys(wanted)]
    if not chosen:
        raise UserError(
            f"None of this model's labels ({', '.join(scheme.names)}) is known to mean {meaning}. "
            "Name those that do with --labels."
        )
    if len(chosen) == len(scheme.names) and not scheme.multi_label:
        raise UserError(
            f"If all of {', '.join(chosen)} count as {meaning}, every post is flagged. "
            "Name fewer with --labels."
        )
    return chosen


def _flag(
    predictor: Predictor, examples: list[Example], labels: list[str], description: str
) -> np.ndarray:
    scored = score(predictor, examples, description)
    return scored.decisions[:, np.isin(scored.labels.names, labels)].any(axis=1)


def _rate(flagged: np.ndarray) -> Rate:
    posts, hits = len(flagged), int(flagged.sum())
    rate, interval = (hits / posts, list(rate_interval(hits, posts))) if posts else (None, None)
    return {"posts": posts, "flagged": hits, "rate": rate, "interval": interval}

"""Scores a saved model on test sets, into a run's folder."""

import dataclasses
import functools
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log
from offenselab.evaluation.intervals import macro_f1_interval
from offenselab.evaluation.metrics import Metrics, f1_by_label
from offenselab.evaluation.old_scale import agreements
from offenselab.evaluation.scoring import Scored, score
from offenselab.experiment.label_matching import regroup
from offenselab.experiment.reloading import learnt_by
from offenselab.experiment.test_sets import TestSet, without_learnt
from offenselab.models import loading
from offenselab.models.catalog import MODELS
from offenselab.recipes.published import find_published
from offenselab.report import terminal
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import about_of
from offenselab.runs.record import About, ScoredSet
from offenselab.runs.signature import as_line, posts_mark, signature
from offenselab_lite.decisions import rule_of, without_rule
from offenselab_lite.errors import UserError
from offenselab_lite.pairs import Blended
from offenselab_lite.predictor import Predictor


def score_into(
    folder: RunFolder, model_dir: Path, tests: Sequence[TestSet], data_dir: Path | None = None
) -> dict[str, Metrics]:
    """Shows and returns each test set's results. Those already in the folder are not redone.

    Posts that the model has learnt, and labels that it was not taught, do not count.
    """
    # The model is loaded even straight after training, so that the scores are the saved model's.
    load = functools.cache(lambda: loading.load(model_dir))
    learnt = functools.cache(lambda: learnt_by(model_dir, data_dir))
    results = {}
    for test in _answerable(tests):
        record = folder.read_record()
        metrics, then = folder.read_metrics().get(test.name), record.tests.get(test.name)
        is_same = then and (then.checksums, then.own_data) == (test.checksums, test.own_data)
        if not (metrics and is_same):
            unseen = without_learnt(test, learnt(), data_dir)
            predictor, manifest = load()
            about, started = about_of(manifest), time.monotonic()
            scored = score(predictor, unseen.examples, f"Scoring {test.name}")
            scored = regroup(dataclasses.replace(scored, untaught=tuple(about.untaught)), test)
            seconds = round(time.monotonic() - started, 1)
            facts = scored_set(test, unseen, about, seconds)
            metrics = assess(scored, unseen, about, facts)
            metrics |= _network_alone(predictor, scored, unseen)
            folder.add_results(test.name, scored, metrics)
            folder.update_record(tests=record.tests | {test.name: facts})
            if not test.holds_old_scores:
                _warn_of_one_label(scored, about, record.settings)
        if test.holds_old_scores:
            log.info(f"\n{terminal.agreement(metrics)}")
        else:
            log.info(f"\n{terminal.results(test.name, metrics)}")
        results[test.name] = metrics
    return results


def scored_set(test: TestSet, unseen: TestSet, about: About, seconds: float) -> ScoredSet:
    """Describes a scored set. `unseen` is `test` without the posts that the model has learnt."""
    left_out = len(test.examples) - len(unseen.examples)
    fields = signature(test.name, unseen.examples, about, sampled=test.is_sample)
    return ScoredSet(
        posts=len(unseen.examples),
        mark=fields["test"],
        signature=fields,
        sampled=test.is_sample,
        checksums=dict(test.checksums),
        seconds=seconds,
        learnt_posts=left_out,
        whole=posts_mark(test.name, test.examples) if left_out else None,
        own_data=test.own_data,
    )


def _answerable(tests: Sequence[TestSet]) -> list[TestSet]:
    """Drops the test sets that know only labels that the model lacks, such as `spam`."""
    kept = [test for test in tests if not all(np.isnan(e.target).all() for e in test.examples)]
    if others := [test.name for test in tests if all(test is not each for each in kept)]:
        problem = f"The model has none of the labels that are known in {', '.join(others)}."
        if not kept:
            raise UserError(f"{problem} Pass other --eval_tasks.")
        log.warning(f"{problem} It is scored on the other tasks.")
    return kept


def assess(scored: Scored, test: TestSet, about: About, facts: ScoredSet) -> Metrics:
    measured = scored.measured()
    notes = list(dict.fromkeys([*about.notes, *test.notes]))
    metrics = Metrics(
        {
            "macro_f1": measured.macro_f1,
            "interval": list(macro_f1_interval(*scored.judged())),
            "signature": as_line(facts.signature),
            **measured,
            "notes": notes,
        }
    )
    if test.holds_old_scores:
        old = np.array([post.target for post in test.examples])
        metrics["agreement"] = agreements(scored.probabilities, old, scored.labels.names)
    run = (about.model, about.recipe, about.tasks, about.method, test.name)
    published = find_published(*run, about.changes)
    if published and not notes:
        metrics["published"] = published._asdict()
    elif nearest := published or find_published(*run):
        cause = "data differs" if published else "recipe was changed"
        notes.append(f"Not comparable with {nearest.source}'s figure: the {cause}.")
    return metrics


def _network_alone(predictor: Predictor, scored: Scored, test: TestSet) -> dict[str, Any]:
    """Scores a blend's network alone, since the blend's score says little about it."""
    blend = without_rule(predictor)
    if not isinstance(blend, Blended) or test.answers or rule_of(predictor).thresholds:
        return {}  # The network has no answers of its own under a label map or a threshold.
    linear = score(blend.linear, test.examples, f"Scoring {test.name}")
    probabilities = blend.unblend(scored.probabilities, linear.probabilities)
    truth, _, decisions = scored.judged(rule_of(blend.inner).decide(probabilities, scored.labels))
    figures = {
        "macro_f1": float(f1_by_label(truth, decisions).mean()),
        "interval": list(macro_f1_interval(truth, decisions)),
    }
    return {"network_alone": figures}


def _warn_of_one_label(scored: Scored, about: About, settings: Mapping[str, Any]) -> None:
    answers = np.unique(scored.decisions, axis=0)
    if len(answers) == 1 and len(np.unique(scored.truth, axis=0)) > 1:
        label = ", ".join(scored.labels.marked(answers[0])) or "no label"
        cure = ", ".join([*_transformer_cures(about, settings), "more training posts"])
        log.warning(
            f"The model gives every post the same answer ({label}). "
            f"Try {cure}, or --balance=weights."
        )


def _transformer_cures(about: About, settings: Mapping[str, Any]) -> list[str]:
    model = MODELS.get(about.model)
    if not model or model.parts.architecture != "transformer":
        return []
    gentler = ["a longer warm-up", "a lower --learning_rate"]
    if about.recipe == "tuned":
        return gentler
    is_corrected = settings.get("bias_correction")
    can_correct = settings.get("optimizer") in ("adamw", "lamb") and not is_corrected
    correction = ["--bias_correction"] if model.family == "albert" and can_correct else []
    return [*correction, "--recipe=tuned", *gentler]

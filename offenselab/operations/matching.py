"""Makes a model that scores on the scale of the service that a site used before."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log
from offenselab.data.own.old_scores import OLD_SCORES, OldScores, read_old_scores
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.old_scale import LEVELS, backed_range, fit_map
from offenselab.evaluation.scoring import score
from offenselab.experiment.pipeline import carry_out, save_model
from offenselab.experiment.reloading import learnt_by
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record
from offenselab.runs.signature import posts_mark
from offenselab.runs.trained import TrainedModel
from offenselab.settings.commands import Match
from offenselab_lite.decisions import DecisionRule, Ruled, rule_of, without_rule
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.matched import Matched, ScoreMap
from offenselab_lite.predictor import Predictor

_FEWEST_POSTS = 25
_LEAST_CORRELATION = 0.1  # By rank. Below it, the old scores measure something else.
# The entries of a manifest that stay true, since the network stays as it is.
_KEPT = ("language", "languages", "quantization", "early_exit")


def match_scores(command: Match) -> dict[str, Metrics]:
    """Fits the model to most of the file's posts, and reports the agreement on the others."""
    source, folder = TrainedModel.at(command.model_dir), RunFolder(command.output_dir)
    if folder.model.resolve().is_relative_to(source.folder.resolve()):
        raise UserError(f"{folder.path} is the model to start from. Pass another --output_dir.")
    predictor, about, options = source.load(), source.about, command.spec.file_options
    _require_matchable(command.model_dir, predictor, source.manifest)
    columns = ",".join(command.score_column or ())
    old = read_old_scores(command.file, columns, options, predictor.labels.names)
    for warning in old.warnings:
        log.warning(warning)

    settings = {
        "task": about.task,
        "model": about.model,
        "trained_model": source.fingerprint,
        "labels": list(predictor.labels.names),
        "score_column": ",".join(f"{name}={label}" for label, name in old.columns.items()),
    }
    checksums = {"the file of scores": posts_mark(OLD_SCORES, old.fitting + old.held_out)}
    record = Record(kind="match", settings=settings, checksums=checksums)
    # The fit comes before the claim, so that scores that cannot be matched leave nothing behind.
    maps = [] if folder.has_model_of(record, overwrite=command.overwrite) else _fit(predictor, old)

    def provide_model(work: RunFolder) -> Path:
        if maps:
            work.write_learnt(learnt_by(source.folder, None))
            matched = _with_maps(predictor, maps)
            save_model(work, Ruled(matched, _rule(predictor, maps)), _about(source, matched))
        reading = {"scores_file": str(command.file.absolute()), **dataclasses.asdict(options)}
        work.update_record(settings=settings | reading)
        return work.model

    test = TestSet(OLD_SCORES, old.held_out, checksums, [], holds_old_scores=True)
    return carry_out(folder, record, provide_model, [test], command, inputs={"FILE": command.file})


def _require_matchable(path: Path, predictor: Predictor, manifest: dict[str, Any]) -> None:
    if not predictor.labels.multi_label:
        raise UserError(
            f"{path} gives each post one label, so its scores cannot move one by one. Match the "
            "ready model, and tune the result with --init_checkpoint."
        )
    rule = rule_of(predictor)
    if rule.thresholds or rule.policy or "rules" in manifest:
        raise UserError(
            f"{path} has thresholds or rules for its present scale. Match the model that it was "
            "made from, and set them again."
        )


def _fit(predictor: Predictor, old: OldScores) -> list[ScoreMap]:
    """Returns a map for each column that can have one. At least one must."""
    inner = without_rule(predictor)
    inner = inner.inner if isinstance(inner, Matched) else inner
    probabilities = score(inner, old.fitting, "Scoring").probabilities
    scores, scheme = np.array([post.target for post in old.fitting]), predictor.labels
    maps, problems = [], []
    for label, column in old.columns.items():
        theirs = scores[:, scheme.names.index(label)]
        is_known = ~np.isnan(theirs)
        try:
            maps.append(_fit_column(probabilities[is_known], theirs[is_known], scheme, label))
        except UserError as error:
            problems.append(f"The column {column!r} cannot be matched: {error}")
        else:
            log.info(f"{label} is fitted to {column!r}, on {is_known.sum():,} posts.")
            _warn_of_unbacked_levels(theirs[is_known], column)
    if not maps:
        raise UserError(" ".join(problems))
    for problem in problems:
        log.warning(f"{problem} Its label keeps the scale that it has.")
    return maps


def _fit_column(ours: np.ndarray, theirs: np.ndarray, scheme: LabelScheme, label: str) -> ScoreMap:
    from scipy.stats import spearmanr

    if len(theirs) < _FEWEST_POSTS:
        raise UserError(
            f"it leaves {len(theirs)} scores to fit on, and {_FEWEST_POSTS} are the least. "
            "A few hundred are better."
        )
    if len(np.unique(theirs)) < 3:
        raise UserError("it holds verdicts, not scores. To learn from those, use --train_file.")
    fitted = fit_map(ours, theirs, scheme, label)
    new = fitted.scores(ours)
    if np.ptp(new) == 0 or spearmanr(new, theirs).statistic < _LEAST_CORRELATION:
        raise UserError(
            f"its scores do not rise with the model's {label}. Check that each belongs to the "
            "post in its row, and that a high one means harm."
        )
    return fitted


def _warn_of_unbacked_levels(scores: np.ndarray, column: str) -> None:
    lowest, highest = backed_range(scores)
    if lowest > LEVELS[0] or highest < LEVELS[-1]:
        log.warning(
            f"Hardly any score in {column!r} lies outside {lowest:.2g} to {highest:.2g}, so "
            "beyond those the scale is an estimate. A longer stretch of traffic would settle it."
        )


def _with_maps(predictor: Predictor, maps: list[ScoreMap]) -> Matched:
    """A model that was matched before keeps its maps for the other labels."""
    inner = without_rule(predictor)
    if not isinstance(inner, Matched):
        return Matched(inner, tuple(maps))
    by_label = {each.label: each for each in (*inner.maps, *maps)}
    return Matched(inner.inner, tuple(by_label.values()))


def _rule(predictor: Predictor, maps: list[ScoreMap]) -> DecisionRule:
    """A matched label is given above 0.5, since its offset was chosen for the earlier scale."""
    matched = {each.label for each in maps}
    offsets = zip(predictor.labels.names, rule_of(predictor).offsets, strict=False)
    return DecisionRule(tuple(0.0 if name in matched else offset for name, offset in offsets))


def _about(source: TrainedModel, matched: Matched) -> About:
    about, manifest = source.about, source.manifest
    changes = about.changes | {"match": "+".join(each.label for each in matched.maps)}
    kept = {key: manifest[key] for key in _KEPT if key in manifest}
    return about.model_copy(update=kept | {"changes": changes})

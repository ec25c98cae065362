"""Gives a finished run's model a policy: keep, review or remove."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab.console import log
from offenselab.data.examples import TaskData
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.policies import (
    PER,
    Forecast,
    Removal,
    Traffic,
    estimate_base_rate,
    odds_shift,
)
from offenselab.evaluation.scoring import Scored
from offenselab.experiment.dev_choices import OnDev
from offenselab.experiment.reloading import RunPosts
from offenselab.models.families import innermost
from offenselab.operations.derived import Derivation
from offenselab.plain_tables import table
from offenselab.runs.saved import SavedRun
from offenselab.runs.trained import TrainedModel
from offenselab.settings.aim import Aim
from offenselab.settings.commands import Threshold
from offenselab.settings.files import FileOptions
from offenselab.tabular.posts import open_posts
from offenselab_lite import store
from offenselab_lite.bases import BASE
from offenselab_lite.decisions import SELF_HARM, DecisionRule, Policy, Ruled, harm
from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import sha256
from offenselab_lite.labels import LabelScheme
from offenselab_lite.model import Model
from offenselab_lite.predictor import Calibrated, Predictor

_POSTS_TO_ESTIMATE_BY = 20_000


def set_policy(command: Threshold) -> dict[str, Metrics]:
    """Makes a run that has the policy, and checks it on the test sets."""
    aim, traffic_file = command.aim, command.base_rate_file
    derivation = Derivation("policy", command, "policy")
    scheme, base = derivation.model.labels, _base_of(derivation.model)
    labels = _harmful_labels(scheme, aim)
    unlabelled = _first_posts(traffic_file, command.spec.file_options) if traffic_file else []

    def make(model: OnDev, rule: DecisionRule, data: TaskData) -> Predictor:
        dev = _traffic(model.dev, labels)
        rate, least_rate = aim.base_rate or dev.base_rate, None
        if unlabelled and 0 < rate < 1:
            harms = harm(model.predictor.predict_proba(unlabelled), scheme, labels)
            rate, least_rate = _estimated_rates(dev, harms, aim)
        elif not aim.base_rate:
            log.info(
                f"The policy is for traffic of which {rate:.0%} is abusive, as dev is. "
                "--base_rate names another share."
            )
        if rate != dev.base_rate and 0 < dev.base_rate < 1:
            if rule.thresholds:
                raise UserError(
                    f"A base rate would void the threshold of {command.source}. Pass the run "
                    "before it."
                )
            model, rule = _at_base_rate(model, rule, labels, odds_shift(dev.base_rate, rate))
        of_base = base.predict(post.text for post in data.dev) if base else ()
        traffic = _traffic(model.dev, labels, rate, of_base)
        policy = Policy(labels, *traffic.thresholds(aim, least_rate), base_rate=rate)
        _show(policy, traffic)
        return Ruled(model.predictor, dataclasses.replace(rule, policy=policy))

    estimated = f", base rate of {sha256(traffic_file)[:12]}" if traffic_file else ""
    results = derivation.carry_out(f"{aim}{estimated}", make)
    folder = derivation.folder
    policy = DecisionRule.load(TrainedModel.at(folder.model).manifest["predictor"]["rule"]).policy
    assert policy
    made, posts = SavedRun.read(folder.path), RunPosts(folder, command.resources.data_dir)
    for test in results:
        scored = made.predictions(test)
        texts = posts.scored_texts(test) if base else {}
        of_base = base.predict(map(texts.__getitem__, scored.ids)) if base else ()
        traffic = _traffic(scored, labels, policy.base_rate, of_base)
        if len(traffic.abusive) and len(traffic.harmless):
            _check(_forecast(policy, traffic), aim, test)
    return results


def _harmful_labels(scheme: LabelScheme, aim: Aim) -> tuple[str, ...]:
    if aim.label:
        return (choose("harmful label", aim.label, {name: name for name in scheme.harms}),)
    if not scheme.knows_harm:
        raise UserError(
            f"Nothing says which of the labels {', '.join(scheme.names)} is harmless. Name the "
            "one to act on with --label, or train again with --harmless_label."
        )
    return scheme.harms


def _base_of(model: TrainedModel) -> Model | None:
    if "base_labels" not in model.manifest:
        return None
    return Model(store.load_base(model.folder, innermost(model.manifest)[BASE]).predictor)


def _first_posts(path: Path, options: FileOptions) -> list[str]:
    with open_posts(path, options, labelled=False) as table:
        table.warn()
        rows = itertools.islice(table.rows, _POSTS_TO_ESTIMATE_BY)
        posts = [table.text(row) for row in rows]
    if not posts:
        raise UserError(f"{path} holds no posts to estimate the base rate by.")
    return posts


def _traffic(
    scored: Scored,
    labels: tuple[str, ...],
    base_rate: float | None = None,
    of_base: Sequence[Sequence[str]] = (),
) -> Traffic:
    """Splits the scores by truth. A post is harmless only if it is known to lack every label.

    `of_base` holds each post's labels from a tuned model's base, whose self-harm gives review.
    """
    columns = np.isin(scored.labels.names, labels) & scored.is_known.any(axis=0)
    is_abusive = scored.truth[:, columns].any(axis=1)
    is_harmless = ~is_abusive & scored.is_known[:, columns].all(axis=1)
    harms = harm(scored.probabilities, scored.labels, labels)
    own_rate = is_abusive.sum() / max(1, (is_abusive | is_harmless).sum())
    abuse = [label for label in labels if label != SELF_HARM]
    scores = harm(scored.probabilities, scored.labels, abuse)
    in_distress = [place for place, given in enumerate(of_base) if SELF_HARM in given]
    harms[in_distress] = 1
    scores[[place for place in in_distress if len(of_base[place]) == 1]] = 0
    removal = None
    if SELF_HARM in labels or in_distress:
        has_abuse = (scored.truth & np.isin(scored.labels.names, abuse)).any(axis=1)
        removal = Removal(scores[is_abusive], scores[is_harmless], ~has_abuse[is_abusive])
    return Traffic(harms[is_abusive], harms[is_harmless], base_rate or float(own_rate), removal)


def _estimated_rates(dev: Traffic, harms: np.ndarray, aim: Aim) -> tuple[float, float]:
    """Returns the likeliest share of abuse among unlabelled posts, and the least that it may be."""
    rate = estimate_base_rate(harms, dev.base_rate)
    least = min(rate, dev.least_base_rate(harms))
    estimate = f"About {rate:.1%} of {len(harms):,} posts are abusive, if they are like dev's"
    if aim.precision and not least > 0:
        raise UserError(
            f"{estimate}. But it may be none of them, and then no precision holds. Judge a random "
            "sample of them, and pass the share that is abusive as --base_rate."
        )
    log.info(f"{estimate}, and at least {max(least, 0):.1%}.")
    return rate, least


def _at_base_rate(
    model: OnDev, rule: DecisionRule, labels: tuple[str, ...], shift: float
) -> tuple[OnDev, DecisionRule]:
    """Shifts the probabilities, and the offsets the other way, so that no label changes."""
    biases = tuple(shift * (name in labels) for name in model.dev.labels.names)
    rule = DecisionRule(tuple(np.subtract(rule.offsets or 0, biases).tolist()))
    return model.adjusted(Calibrated(model.predictor, 1.0, biases)), rule


def _forecast(policy: Policy, traffic: Traffic) -> Forecast:
    return traffic.forecast(policy.review_above, policy.remove_above)


def _show(policy: Policy, traffic: Traffic) -> None:
    forecast = _forecast(policy, traffic)
    but = f" {SELF_HARM} alone gets review at most." * bool(traffic.without_self_harm)
    log.info(
        f"By the probability of {' or '.join(policy.labels)}: keep up to "
        f"{policy.review_above:.3g}, "
        f"remove above {policy.remove_above:.3g}, and review between.{but}\n"
        f"Expected from dev, where {traffic.base_rate:.1%} of posts are "
        f"abusive:\n{_table(forecast)}"
    )


def _check(found: Forecast, aim: Aim, test: str) -> None:
    log.info(f"\nAs the test set of {test} has it:\n{_table(found)}")
    for name, wanted in aim.levels.items():
        if name in ("precision", "recall") and (most := getattr(found, name).high) < wanted:
            log.warning(
                f"There the {name} is {most:.2f} at most, not {wanted:g}. A policy holds only for "
                "posts like dev's: train with a --dev_file from your own traffic."
            )


def _table(forecast: Forecast) -> str:
    rows = [[f"per {PER:,} posts", "", "95% interval"]]
    for name, (value, low, high) in forecast._asdict().items():
        form = ".2f" if name in ("precision", "recall") else ",.0f"
        if name != "precision" or forecast.removals.high >= 1:
            rows.append(
                [name.replace("_", " "), f"{value:{form}}", f"{low:{form}} to {high:{form}}"]
            )
    return table(rows)

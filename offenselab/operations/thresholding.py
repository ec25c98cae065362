"""Gives a finished run's model a threshold, for a wanted precision or recall on one label."""

from pathlib import Path

from offenselab.console import log
from offenselab.data import TaskData
from offenselab.evaluation.intervals import rate_interval
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.promises import Aim, choose_threshold
from offenselab.experiment.dev_choices import OnDev, with_rule
from offenselab.operations.derived import Parent, derive
from offenselab_lite import manifests
from offenselab_lite.decisions import DecisionRule
from offenselab_lite.errors import UserError, choose
from offenselab_lite.predictor import Predictor


def set_threshold(
    run: Path,
    aim: Aim,
    output_dir: Path | None = None,
    *,
    data_dir: Path | None = None,
    overwrite: bool = False,
) -> dict[str, Metrics]:
    """Makes a run that has the threshold. It goes beside `run`, unless `output_dir` is given."""
    parent = Parent.read(run)
    if parent.record.kind == "cascade":
        raise UserError(
            f"{run} is a cascade, whose cut-off was chosen for its present decisions. "
            "Set the threshold on the run that it was made from, and make the cascade from that."
        )
    if parent.record.kind == "policy":
        raise UserError(f"{run} has a policy. Set the threshold first, and then the policy.")
    labels = manifests.read_labels(parent.folder.model)
    choose("label", aim.label, dict.fromkeys(labels.names))

    def make(model: OnDev, rule: DecisionRule, _: TaskData) -> Predictor:
        threshold = choose_threshold(model.dev, aim)
        others = rule.thresholds if labels.multi_label else {}
        for replaced in rule.thresholds.keys() - (others.keys() - {aim.label}):
            log.warning(
                f"This replaces the earlier threshold on {replaced}, whose aim is given up."
            )
        predictor, dev = with_rule(
            model, DecisionRule(rule.offsets, {**others, aim.label: threshold})
        )
        log.info(f"A post is {aim.label} when that probability is above {threshold:.3g}.")
        log.info(_outcome("dev", dev.measured(), aim))
        if aim.measure == "precision":
            share = dev.of_label(labels.names.index(aim.label)).truth.mean()
            log.info(
                f"That is where {share:.0%} of posts are {aim.label}. Where fewer are, precision "
                "falls: pass --base_rate."
            )
        return predictor

    earlier = parent.record.settings.get("threshold") if labels.multi_label else None
    results = derive(
        parent,
        "threshold",
        f"{earlier}; {aim}" if earlier else str(aim),
        make,
        output_dir or parent.beside(f"{aim.measure}{100 * aim.level:g}"),
        data_dir=data_dir,
        overwrite=overwrite,
    )
    for test, metrics in results.items():
        log.info(_outcome(f"the test set of {test}", metrics, aim))
    return results


def _outcome(where: str, metrics: Metrics, aim: Aim) -> str:
    label, confusion = metrics["labels"].index(aim.label), metrics["confusion"]
    if metrics.multi_label:  # Each label has a matrix of its own.
        label, confusion = 1, confusion[label]
    hits = confusion[label][label]
    totals = {"precision": sum(row[label] for row in confusion), "recall": sum(confusion[label])}
    figures = [
        "{} {:.2f} ({:.2f} to {:.2f})".format(name, hits / posts, *rate_interval(hits, posts))
        for name, posts in totals.items()
        if posts
    ]
    return f"On {where}, {aim.label} has {' and '.join(figures) or 'no posts'}."

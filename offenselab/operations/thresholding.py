"""Gives a finished run's model a threshold, for a wanted precision or recall on one label."""

from offenselab.console import log
from offenselab.data.examples import TaskData
from offenselab.evaluation.intervals import rate_interval
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.promises import choose_threshold
from offenselab.experiment.dev_choices import OnDev, with_rule
from offenselab.operations.derived import Derivation
from offenselab.operations.policy_setting import set_policy
from offenselab.settings.commands import Threshold
from offenselab_lite.decisions import DecisionRule
from offenselab_lite.errors import choose
from offenselab_lite.predictor import Predictor


def set_threshold(command: Threshold) -> dict[str, Metrics]:
    """Makes a run that has the threshold, or a policy if the command asks for more than that."""
    aim = command.aim
    if command.text_column and not command.base_rate_file:
        log.warning("--text_column does nothing here. It acts with a --base_rate_file.")
    (measure, level), *others = aim.levels.items()
    if not aim.label or others or aim.review_share or command.base_rate_file:
        return set_policy(command)
    derivation = Derivation("threshold", command, f"{measure}{100 * level:g}")
    labels, label = derivation.model.labels, aim.label
    choose("label", label, dict.fromkeys(labels.names))

    def make(model: OnDev, rule: DecisionRule, _: TaskData) -> Predictor:
        threshold = choose_threshold(model.dev, aim)
        others = rule.thresholds if labels.multi_label else {}
        for replaced in rule.thresholds.keys() - (others.keys() - {label}):
            log.warning(
                f"This replaces the earlier threshold on {replaced}, whose aim is given up."
            )
        predictor, dev = with_rule(model, DecisionRule(rule.offsets, {**others, label: threshold}))
        log.info(f"A post is {label} when that probability is above {threshold:.3g}.")
        log.info(_outcome("dev", dev.measured(), label))
        if aim.precision:
            share = dev.of_label(labels.names.index(label)).truth.mean()
            log.info(
                f"That is where {share:.0%} of posts are {label}. Where fewer are, precision "
                "falls: pass --base_rate."
            )
        return predictor

    earlier = derivation.parent_record.settings.get("threshold") if labels.multi_label else None
    results = derivation.carry_out(f"{earlier}; {aim}" if earlier else str(aim), make)
    for test, metrics in results.items():
        log.info(_outcome(f"the test set of {test}", metrics, label))
    return results


def _outcome(where: str, metrics: Metrics, label: str) -> str:
    place, confusion = metrics["labels"].index(label), metrics["confusion"]
    if metrics.multi_label:  # Each label has a matrix of its own.
        place, confusion = 1, confusion[place]
    hits = confusion[place][place]
    totals = {"precision": sum(row[place] for row in confusion), "recall": sum(confusion[place])}
    figures = [
        "{} {:.2f} ({:.2f} to {:.2f})".format(name, hits / posts, *rate_interval(hits, posts))
        for name, posts in totals.items()
        if posts
    ]
    return f"On {where}, {label} has {' and '.join(figures) or 'no posts'}."

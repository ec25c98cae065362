"""Puts a linear model in front of a finished run's network, to answer the easy posts."""

from offenselab.console import log
from offenselab.data.examples import TaskData
from offenselab.data.summary import summarize
from offenselab.evaluation.cutoffs import choose_cutoff
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment.dev_choices import OnDev, calibrated, with_rule
from offenselab.models.catalog import find_model
from offenselab.operations.derived import Derivation
from offenselab.settings import commands
from offenselab.training import linear
from offenselab_lite.bases import base_of
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.languages import languages_learnt
from offenselab_lite.pairs import Cascade
from offenselab_lite.predictor import Predictor


def build_cascade(command: commands.Cascade) -> dict[str, Metrics]:
    """Makes a run with the cascade, which may cost the command's `tolerance` of macro-F1."""
    run, tolerance = command.source, command.tolerance
    suffix = "cascade" if tolerance == commands.DEFAULT_TOLERANCE else f"cascade{tolerance:g}"
    derivation = Derivation("cascade", command, suffix)
    spec = derivation.parent_record.spec
    if not find_model(str(spec.model)).is_network:
        raise UserError(f"{run} is a linear model, and fast already. Pass the run of a network.")

    def make(slow: OnDev, rule: DecisionRule, data: TaskData) -> Predictor:
        summary = summarize({"train": data.train})
        svm = linear.train_tuned(data, summary, spec.seed, spec.overrides["preprocessing"])
        fast = calibrated(OnDev.of(svm, data.dev))
        margins = rule.margins(fast.dev.probabilities, data.labels)
        promised = [data.labels.names.index(name) for name in rule.thresholds]
        cutoff = choose_cutoff(slow.dev, with_rule(fast, rule).dev, margins, tolerance, promised)
        log.info(f"On dev, the linear model answers {(margins >= cutoff).mean():.0%} of the posts.")
        if base_of(slow.predictor):
            log.warning(
                "A cascade gives only your own labels, so Perspective's attributes and the check "
                f"for self-harm are lost. An ONNX export of {run} keeps them, and is fast too."
            )
        learnt = languages_learnt((post.text for post in data.train), summary.rows["train"])
        languages = () if set(derivation.model.languages) <= set(learnt) else tuple(learnt)
        return Ruled(Cascade(slow.predictor, fast.predictor, rule, cutoff, languages), rule)

    results = derivation.carry_out(tolerance, make)
    without = derivation.parent.read_metrics()
    for test in filter(without.__contains__, results):
        scores = results[test]["macro_f1"], without[test]["macro_f1"]
        log.info(
            f"On {test}, macro-F1 is {scores[0]:.3f} with the cascade, {scores[1]:.3f} without."
        )
    return results

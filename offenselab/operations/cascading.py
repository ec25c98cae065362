"""Puts a linear model in front of a finished run's network, to answer the easy posts."""

from pathlib import Path

from offenselab.console import log
from offenselab.data import TaskData, summarize
from offenselab.evaluation.cutoffs import choose_cutoff
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.promises import require_level
from offenselab.evaluation.scoring import score
from offenselab.experiment.dev_choices import OnDev, calibrated, with_rule
from offenselab.models.catalog import find_model
from offenselab.operations.derived import Parent, derive
from offenselab.training import linear
from offenselab_lite import manifests
from offenselab_lite.bases import base_of
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.languages import languages_learnt
from offenselab_lite.pairs import Cascade
from offenselab_lite.predictor import Predictor

DEFAULT_TOLERANCE = 0.005


def build_cascade(
    run: Path,
    output_dir: Path | None = None,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    data_dir: Path | None = None,
    overwrite: bool = False,
) -> dict[str, Metrics]:
    """Makes the cascade, by default beside `run`. It may cost `tolerance` of macro-F1."""
    require_level("tolerance", tolerance, usual=DEFAULT_TOLERANCE)
    parent = Parent.read(run)
    spec = parent.record.spec
    if not find_model(parent.about.model).is_network:
        raise UserError(f"{run} is a linear model, and fast already. Pass the run of a network.")
    if parent.record.kind == "cascade":
        raise UserError(f"{run} has a linear model in front already. Pass the run of a network.")
    if parent.record.kind == "policy":
        raise UserError(f"{run} has a policy. Make the cascade first, and then set the policy.")

    def make(slow: OnDev, rule: DecisionRule, data: TaskData) -> Predictor:
        svm = linear.train_tuned(
            data, summarize({"train": data.train}), spec.seed, spec.overrides["preprocessing"]
        )
        fast = calibrated(OnDev(svm, score(svm, data.dev, "Scoring dev")))
        margins = rule.margins(fast.dev.probabilities, data.labels)
        promised = [data.labels.names.index(name) for name in rule.thresholds]
        cutoff = choose_cutoff(slow.dev, with_rule(fast, rule).dev, margins, tolerance, promised)
        log.info(f"On dev, the linear model answers {(margins >= cutoff).mean():.0%} of the posts.")
        if base_of(slow.predictor):
            log.warning(
                "A cascade gives only your own labels, so Perspective's attributes and the check "
                f"for self-harm are lost. An ONNX export of {run} keeps them, and is fast too."
            )
        learnt = languages_learnt([post.text for post in data.train])
        with manifests.opened(parent.folder.model) as manifest:
            reads_more = not set(manifests.languages_of(manifest)) <= set(learnt)
        languages = tuple(learnt) if reads_more else ()
        return Ruled(Cascade(slow.predictor, fast.predictor, rule, cutoff, languages), rule)

    suffix = "cascade" if tolerance == DEFAULT_TOLERANCE else f"cascade{tolerance:g}"
    results = derive(
        parent,
        "cascade",
        tolerance,
        make,
        output_dir or parent.beside(suffix),
        data_dir=data_dir,
        overwrite=overwrite,
    )
    without = parent.folder.read_metrics()
    for test in filter(without.__contains__, results):
        scores = results[test]["macro_f1"], without[test]["macro_f1"]
        log.info(
            f"On {test}, macro-F1 is {scores[0]:.3f} with the cascade, {scores[1]:.3f} without."
        )
    return results
